// The search in plain Bun, to check and to time against.
import { DIMENSIONS, type Hit } from "./vector-index.ts";

export function plainSearch(embeddings: Float32Array, vector: Float32Array, k: number): Hit[] {
  const best: Hit[] = [];
  for (let id = 0; id < embeddings.length / DIMENSIONS; id++) {
    const score = scoreOf(embeddings, id, vector);
    if (score <= (best[k - 1]?.score ?? -Infinity)) continue;
    best.splice(best.findLastIndex((hit) => hit.score >= score) + 1, 0, { id, score });
    if (best.length > k) best.pop();
  }
  return best;
}

/** Two sums, so that the processor need not wait for one addition before the next. */
function scoreOf(embeddings: Float32Array, id: number, vector: Float32Array): number {
  let even = 0;
  let odd = 0;
  for (let i = 0, at = id * DIMENSIONS; i < DIMENSIONS; i += 2, at += 2) {
    even += (embeddings[at] as number) * (vector[i] as number);
    odd += (embeddings[at + 1] as number) * (vector[i + 1] as number);
  }
  return even + odd;
}

/** The same rows in the same order, and the same scores but for rounding. */
export function sameHits(actual: readonly Hit[], expected: readonly Hit[]): boolean {
  const same = ({ id, score }: Hit, rank: number) =>
    id === actual[rank]?.id && Math.abs(score - actual[rank].score) <= 1e-4 * Math.max(1, Math.abs(score));
  return actual.length === expected.length && expected.every(same);
}
