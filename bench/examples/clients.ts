// A process of clients for the search service, apart from it so that they share neither its event loop nor its memory.
import { sameHits } from "../../examples/search/plain.ts";
import type { Hit } from "../../examples/search/vector-index.ts";

/** Each client sends `requests`, one after another. One with no `queries` asks for the health route until told to stop. */
export interface Order {
  port: number;
  clients: number;
  requests: number;
  queries: { body: string; expected: Hit[] }[];
}

const MOST_PROBES = 30_000;

async function search({ port, requests, queries }: Order, client: number, latencies: number[]): Promise<void> {
  for (let request = 0; request < requests; request++) {
    const { body, expected } = queries[(client + request) % queries.length] as Order["queries"][number];
    const start = performance.now();
    const response = await fetch(`http://127.0.0.1:${port}/search`, { method: "POST", body });
    const hits = (await response.json()) as Hit[];
    latencies.push(performance.now() - start);
    if (!sameHits(hits, expected)) throw new Error(`a wrong answer: ${JSON.stringify(hits)}`);
  }
}

let stopped = false;

async function probe({ port }: Order, _client: number, latencies: number[]): Promise<void> {
  while (!stopped && latencies.length < MOST_PROBES) {
    const start = performance.now();
    await (await fetch(`http://127.0.0.1:${port}/health`)).json();
    latencies.push(performance.now() - start);
    await Bun.sleep(2);
  }
}

process.on("disconnect", () => process.exit());
process.on("message", async (order: Order | "stop") => {
  stopped = order === "stop";
  if (order === "stop") return;
  const latencies: number[] = [];
  const work = order.queries.length > 0 ? search : probe;
  await Promise.all(Array.from({ length: order.clients }, (_, client) => work(order, client, latencies)));
  process.send?.(latencies);
});
