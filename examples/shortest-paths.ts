// Shortest paths, as messages between the vertices of a graph that stays on the device.
// `bun examples/shortest-paths.ts 1000` takes another number of vertices.
import { open, struct } from "bun-opencl/compute";
import { launch } from "bun-opencl/ring";

const vertices = Number(process.argv[2] ?? 50_000);
const DEGREE = 4;
const UNREACHED = 2 ** 32 - 1;

// The edges of vertex v are those from v * DEGREE on.
const randomBelow = (limit: number) => Math.floor(Math.random() * limit);
const graph = Array.from({ length: vertices * DEGREE }, () => ({
  to: randomBelow(vertices),
  weight: 1 + randomBelow(9),
}));

const Edge = struct("Edge", { to: "uint", weight: "uint" });
const Offer = struct("Offer", { vertex: "uint", distance: "uint" });

using gpu = open();
using edges = gpu.array(Edge, graph);
using distances = gpu.empty("uint", vertices).fill(UNREACHED);

// A vertex that is offered a shorter path keeps it, and makes offers to its neighbours.
await using ring = await launch(gpu, {
  message: Offer,
  reply: Offer,
  maxReplies: DEGREE,
  state: { edges, distances },
  block: 64,
  handler: `
    if (atomic_min(&distances[message.vertex], message.distance) <= message.distance) return;
    for (uint i = 0; i < ${DEGREE}; i++) {
      Edge edge = edges[message.vertex * ${DEGREE} + i];
      emit((Offer){ edge.to, message.distance + edge.weight });
    }`,
});

let offers = [{ vertex: 0, distance: 0 }];
while (offers.length > 0) [, offers] = await Promise.all([ring.sendBatch(offers), ring.drain()]);
const found = await distances.read();

/** Dijkstra's algorithm, with a bucket for each distance. */
function distancesOnHost(): Uint32Array {
  const best = new Uint32Array(vertices).fill(UNREACHED);
  const buckets: number[][] = [[0]];
  for (const [distance, bucket = []] of buckets.entries()) {
    for (const vertex of bucket) {
      if (best[vertex] !== UNREACHED) continue;
      best[vertex] = distance;
      for (const { to, weight } of graph.slice(vertex * DEGREE, (vertex + 1) * DEGREE)) {
        buckets[distance + weight] ??= [];
        buckets[distance + weight]?.push(to);
      }
    }
  }
  return best;
}

const wrong = distancesOnHost().filter((distance, vertex) => distance !== found[vertex]).length;
const reached = found.filter((distance) => distance !== UNREACHED).length;
const { processed, mode } = ring.status();
console.log(`${reached} of ${vertices} vertices reached with ${processed} messages (${mode}), ${wrong} wrong`);
if (wrong > 0) process.exitCode = 1;
