import { matmul, random } from "bun-opencl/algorithms";
import { type ComputeDevice, type DeviceArray, struct, type ValueOf } from "bun-opencl/compute";

export const DIMENSIONS = 384;
/** A pass over the embeddings costs the same memory traffic for one query as for many, so queries share passes. */
const LARGEST_BATCH = 64;
const BLOCK = 4096;
const GROUP = 128;

const Hit = struct("Hit", { id: "int", score: "float" });
export type Hit = ValueOf<typeof Hit>;

// A tournament. Each block of scores has a peak, and the highest peak is the next hit. Taking it changes one block only.
const source = `
  Hit better(Hit a, Hit b) { return b.score > a.score || (b.score == a.score && b.id < a.id) ? b : a; }

  // The greatest of the values from start to end. The whole work-group calls this, and all get the answer.
  Hit best_of(global const float* values, int start, int end, local Hit* shared) {
    int me = get_local_id(0);
    Hit best = { start, -INFINITY };
    // Starting the loop at start + me would be shorter, but PoCL 7.1 then gives every work-item the values of the first.
    for (int i = start; i < end; i += GROUP) {
      if (i + me < end) best = better(best, (Hit){ i + me, values[i + me] });
    }
    shared[me] = best;
    for (int reach = GROUP / 2; reach > 0; reach /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      if (me < reach) shared[me] = better(shared[me], shared[me + reach]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    best = shared[0];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    return best;
  }

  Hit best_of_block(global const float* scores, int block, local Hit* shared) {
    return best_of(scores, block * BLOCK, min((block + 1) * BLOCK, COUNT), shared);
  }

  // One work-group for each block of each query.
  kernel void findPeaks(global const float* scores, global float* peaks) {
    local Hit shared[GROUP];
    size_t block = get_group_id(0), query = get_group_id(1);
    Hit peak = best_of_block(scores + query * COUNT, block, shared);
    if (get_local_id(0) == 0) peaks[query * BLOCKS + block] = peak.score;
  }

  // One work-group for each query.
  kernel void takeBest(int k, global float* scores, global float* peaks, global Hit* hits) {
    local Hit shared[GROUP];
    size_t query = get_group_id(0);
    scores += query * COUNT;
    peaks += query * BLOCKS;
    for (int rank = 0; rank < k; rank++) {
      int block = best_of(peaks, 0, BLOCKS, shared).id;
      Hit hit = best_of_block(scores, block, shared);
      if (get_local_id(0) == 0) {
        hits[query * k + rank] = hit;
        scores[hit.id] = -INFINITY;
      }
      barrier(CLK_GLOBAL_MEM_FENCE);
      Hit next = best_of_block(scores, block, shared);
      if (get_local_id(0) == 0) peaks[block] = next.score;
      barrier(CLK_GLOBAL_MEM_FENCE);
    }
  }`;

interface Query extends PromiseWithResolvers<Hit[]> {
  vector: ArrayLike<number>;
  k: number;
}

export type VectorIndex = Awaited<ReturnType<typeof createIndex>>;

/** Exact search by dot product over rows of `DIMENSIONS` floats. It lasts as long as they and their device do. */
export async function createIndex(embeddings: DeviceArray<"float">) {
  const { gpu } = embeddings;
  const count = embeddings.length / DIMENSIONS;
  const blocks = Math.ceil(count / BLOCK);
  const { findPeaks, takeBest } = gpu.compile(source, {
    structs: [Hit],
    defines: { COUNT: count, BLOCKS: blocks, BLOCK, GROUP },
  }).kernels;

  async function answer(batch: readonly Pick<Query, "vector" | "k">[]): Promise<Hit[][]> {
    // Padding leaves seven shapes of product, which can all be compiled before the first query.
    const rows = 2 ** Math.ceil(Math.log2(batch.length));
    const packed = new Float32Array(rows * DIMENSIONS);
    for (const [row, { vector }] of batch.entries()) packed.set(vector, row * DIMENSIONS);
    const k = Math.max(...batch.map((query) => query.k));

    // After the first batch of a size, these come from the pool and cost no allocation.
    using queries = gpu.array(packed);
    using scores = matmul(queries, embeddings, { m: rows, n: count, k: DIMENSIONS, transposeB: true });
    using peaks = gpu.empty("float", rows * blocks);
    using hits = gpu.empty(Hit, batch.length * k);
    findPeaks({ scores, peaks }, { global: [blocks * GROUP, batch.length], local: [GROUP, 1] });
    takeBest({ k, scores, peaks, hits }, { global: batch.length * GROUP, local: GROUP });

    const found = await hits.read();
    return batch.map((query, row) => found.slice(row * k, row * k + query.k));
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

  // A first call compiles, which would stop the event loop in the middle of serving.
  for (let size = 1; size <= LARGEST_BATCH; size *= 2) await answer(Array(size).fill({ vector: [], k: 1 }));

  return {
    gpu,
    count,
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
