import { matmul, random, topK } from "bun-opencl/algorithms";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";

export const DIMENSIONS = 384;
/** A pass over the embeddings costs the same memory traffic for one query as for many, so queries share passes. */
const LARGEST_BATCH = 64;

export interface Hit {
  id: number;
  score: number;
}

interface Query extends PromiseWithResolvers<Hit[]> {
  vector: ArrayLike<number>;
  k: number;
}

export type VectorIndex = Awaited<ReturnType<typeof createIndex>>;

/** Exact search by dot product over rows of `DIMENSIONS` floats. It lasts as long as they and their device do. */
export async function createIndex(embeddings: DeviceArray<"float">) {
  const { gpu } = embeddings;
  const columns = embeddings.reshape([-1, DIMENSIONS]).permute();

  async function answer(batch: readonly Pick<Query, "vector" | "k">[]): Promise<Hit[][]> {
    // Padding leaves seven sizes of batch, whose programs and memory are all ready before the first query.
    const vectors = new Float32Array(2 ** Math.ceil(Math.log2(batch.length)) * DIMENSIONS);
    for (const [row, { vector }] of batch.entries()) vectors.set(vector, row * DIMENSIONS);
    const most = Math.max(...batch.map(({ k }) => k));

    // A new `k` may still need a program, which `prepare` compiles while the event loop runs on.
    const [ids, scores] = await gpu.prepare(() => {
      const queries = gpu.array(vectors, { shape: [-1, DIMENSIONS] });
      const best = topK(matmul(queries, columns), most);
      return Promise.all([best.indices.read(), best.values.read()]);
    });
    const hits = Array.from(ids, (id, at) => ({ id, score: scores[at]! }));
    return batch.map(({ k }, row) => hits.slice(row * most, row * most + k));
  }

  // No timer collects a batch: it is whatever arrived while the device worked on the last one.
  const waiting: Query[] = [];
  let busy = false;
  async function drain(): Promise<void> {
    busy = true;
    while (waiting.length > 0) {
      const batch = waiting.splice(0, LARGEST_BATCH);
      try {
        for (const [row, hits] of (await answer(batch)).entries()) batch[row]?.resolve(hits);
      } catch (error) {
        for (const query of batch) query.reject(error);
      }
    }
    busy = false;
  }

  for (let size = 1; size <= LARGEST_BATCH; size *= 2) await answer(Array(size).fill({ vector: [], k: 1 }));

  return {
    gpu,
    count: embeddings.length / DIMENSIONS,
    /** The `k` rows that score highest, best first, and the earlier of equals. `k` is from 1 to `count`. */
    search(vector: ArrayLike<number>, k: number): Promise<Hit[]> {
      const query = { vector, k, ...Promise.withResolvers<Hit[]>() };
      waiting.push(query);
      if (!busy) void drain();
      return query.promise;
    },
  };
}

/** Stand-ins for real embeddings: rows that point anywhere, with a length near 1. */
export function randomEmbeddings(gpu: ComputeDevice, count: number): DeviceArray<"float"> {
  return random(gpu, "float", count * DIMENSIONS, { distribution: "normal", deviation: DIMENSIONS ** -0.5, seed: 1 });
}
