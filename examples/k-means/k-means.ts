import { argmin, dot, map, matmul, scatter } from "bun-opencl/algorithms";
import type { ComputeDevice } from "bun-opencl/compute";

export interface Clustering {
  /** A row of `dimensions` numbers for each point. The first `k` are the first guess at the centers. */
  data: Float32Array;
  dimensions: number;
  k: number;
  rounds: number;
}

/** Lloyd's algorithm: each point joins its nearest center, and each center moves to the mean of its points. */
export async function kMeans(gpu: ComputeDevice, { data, dimensions, k, rounds }: Clustering) {
  using points = gpu.array(data, { shape: [-1, dimensions] });
  using centers = points.slice(0, k).copy();

  for (let round = 0; round < rounds; round++) {
    gpu.scope(() => {
      // |p - c|² = |p|² - 2 p·c + |c|², and |p|² is the same for every center.
      const products = matmul(points, centers.permute()); // [points, k]
      const squares = dot(centers, centers, { axis: 1 }); // [k]
      const distances = map({ products, squares }, ({ products, squares }) => squares - 2 * products);
      const nearest = argmin(distances, { axis: 1 });

      const total = scatter(gpu.zeros("float", [k, dimensions]), nearest, points, { op: "add", axis: 0 });
      const size = scatter(gpu.zeros("uint", k), nearest, 1, { op: "add" }).reshape([k, 1]);
      map({ total, size, centers }, ({ total, size, centers }) => (size > 0 ? total / size : centers), {
        out: centers,
      });
    });
  }
  return await centers.read();
}
