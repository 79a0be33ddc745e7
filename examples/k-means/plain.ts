// Sample points, and k-means in plain Bun to check and to time against.
import { repeatableRandom } from "../shared/random.ts";
import type { Clustering } from "./k-means.ts";

/** Points in `k` clouds that touch, where point `i` is in cloud `i % k`. */
export function clouds(count: number): Clustering {
  const [dimensions, k] = [16, 16];
  const random = repeatableRandom();
  const middles = Float32Array.from({ length: k * dimensions }, random);
  const data = new Float32Array(count * dimensions).map((_, i) => middles[i % middles.length]! + random() - 0.5);
  return { data, dimensions, k, rounds: 10 };
}

export function plainKMeans({ data, dimensions, k, rounds }: Clustering): Float32Array {
  let centers = data.slice(0, k * dimensions);
  for (let round = 0; round < rounds; round++) {
    const totals = new Float64Array(centers.length);
    const sizes = new Uint32Array(k);
    for (let start = 0; start < data.length; start += dimensions) {
      const center = nearest(data, start, centers, dimensions);
      for (let d = 0; d < dimensions; d++) totals[center * dimensions + d]! += data[start + d]!;
      sizes[center]!++;
    }
    centers = centers.map((old, i) => {
      const size = sizes[Math.floor(i / dimensions)]!;
      return size > 0 ? totals[i]! / size : old;
    });
  }
  return centers;
}

function nearest(data: Float32Array, start: number, centers: Float32Array, dimensions: number): number {
  let best = 0;
  let least = Infinity;
  for (let center = 0; center * dimensions < centers.length; center++) {
    let distance = 0;
    for (let d = 0; d < dimensions; d++) distance += (data[start + d]! - centers[center * dimensions + d]!) ** 2;
    if (distance < least) {
      best = center;
      least = distance;
    }
  }
  return best;
}
