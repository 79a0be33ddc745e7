import { join } from "node:path";
import { plainSearch } from "../../examples/search/plain.ts";
import { serve } from "../../examples/search/service.ts";
import { createIndex, DIMENSIONS, type Hit, randomEmbeddings } from "../../examples/search/vector-index.ts";
import { largestDifference } from "../../examples/shared/difference.ts";
import type { Bench } from "../harness/bench.ts";
import { randomFloats } from "../harness/data.ts";
import { measureGrowth } from "../harness/memory.ts";
import { quantile } from "../harness/race.ts";
import type { Order } from "./clients.ts";
import { asDoubles, contender, raceExample } from "./race.ts";

const K = 10;
const TOLERANCE = 1e-4;
const CLIENTS = 200;
/** The CPU must answer each of them too. */
const DISTINCT_QUERIES = 8;

function startClients() {
  let reply = Promise.withResolvers<number[]>();
  const child = Bun.spawn([process.execPath, join(import.meta.dir, "clients.ts")], {
    stdio: ["ignore", "inherit", "inherit"],
    ipc: (latencies) => reply.resolve(latencies),
  });
  child.exited.then(() => reply.reject(new Error("a process of clients failed")));
  return {
    /** The milliseconds that each request took. */
    run(order: Order): Promise<number[]> {
      reply = Promise.withResolvers();
      child.send(order);
      return reply.promise;
    },
    stop: () => child.send("stop"),
    [Symbol.dispose]: () => child.kill(),
  };
}

const summarize = (latencies: number[]) => ({ median: quantile(latencies, 0.5), tail: quantile(latencies, 0.99) });

async function measureService(bench: Bench, port: number, queries: Order["queries"]): Promise<void> {
  using processes = new DisposableStack();
  const prober = processes.use(startClients());
  const loaders = Array.from({ length: bench.pick(5, 1) }, () => processes.use(startClients()));
  const load = async (total: number) => {
    const order = { port, queries, clients: CLIENTS / loaders.length, requests: total / CLIENTS };
    const probes = prober.run({ ...order, queries: [], clients: 1 });
    const start = performance.now();
    const searches = (await Promise.all(loaders.map((loader) => loader.run(order)))).flat();
    const rate = (1000 * searches.length) / (performance.now() - start);
    prober.stop();
    // The latencies themselves would count as the growth of the service.
    return { rate, search: summarize(searches), health: summarize(await probes) };
  };

  const total = bench.pick(100_000, 4000);
  let last = await load(total / 2);
  const { usedBytes, spareBytes } = bench.gpu.pool.stats();
  await measureGrowth(bench, `${total} requests`, total, async (requests) => {
    last = await load(requests);
  });
  const pool = bench.gpu.pool.stats();
  const pooled = pool.usedBytes + pool.spareBytes - usedBytes - spareBytes;
  bench.figure(`device memory growth over ${total} requests`, pooled / 2 ** 20, "MiB", { atMost: 1 });
  bench.figure(`service under ${CLIENTS} clients, every answer checked`, last.rate, "requests/s");
  for (const route of ["search", "health"] as const) {
    bench.figure(`/${route} under that load, median`, last[route].median, "ms");
    bench.figure(`/${route} under that load, 99th percentile`, last[route].tail, "ms");
  }
}

export async function measureSearch(bench: Bench): Promise<void> {
  using embeddings = randomEmbeddings(bench.gpu, bench.pick(1_000_000, 20_000));
  const index = await createIndex(embeddings);
  const onHost = await embeddings.read();
  const queries = Array.from({ length: DISTINCT_QUERIES }, (_, seed) => {
    const vector = randomFloats(DIMENSIONS, seed).map((value) => value - 0.5);
    return { vector, body: JSON.stringify({ vector: [...vector], k: K }), expected: plainSearch(onHost, vector, K) };
  });
  const { vector, expected } = queries[0] as (typeof queries)[number];

  const numbers = (hits: Hit[]) => hits.flatMap(({ id, score }) => [id, score]);
  const subject = `the best ${K} of ${index.count} × ${DIMENSIONS}`;
  await raceExample(bench, {
    title: `search, one query: ${subject}`,
    ours: () => index.search(vector, K),
    plain: () => plainSearch(onHost, vector, K),
    twin: { name: "search", arguments: { embeddings: onHost, vector, k: K }, onDevice: "embeddings" },
    numbers,
    tolerance: TOLERANCE,
  });
  const many = () => Promise.all(Array.from({ length: CLIENTS }, () => index.search(vector, K)));
  await bench.race({
    title: `search, ${CLIENTS} queries at once: ${subject}`,
    rounds: bench.pick(20, 3),
    repeats: 1,
    work: CLIENTS,
    unit: "queries/s",
    ours: contender(many, (answers) => numbers(answers.at(-1) ?? [])),
    rivals: {},
    check(output) {
      if (!(largestDifference(asDoubles(output), numbers(expected)) <= TOLERANCE))
        throw new Error("its hits are wrong");
    },
  });

  await using server = serve(index, 0);
  await measureService(bench, server.port as number, queries);
}
