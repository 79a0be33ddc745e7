import { cast, matmul, random } from "bun-opencl/algorithms";
import { arrayRace, arraySuite, type Python } from "../arrays/race.ts";

/** A stack of products of m by k and k by n, on a GPU and elsewhere. */
function product(large: Sizes, small: Sizes | undefined, target?: number, type: "float" | "half" | "double" = "float") {
  const python: Python = { expression: "a @ b" };
  return arrayRace({
    inputs(gpu, pick) {
      const [batch, m, k, n] = pick(large, small ?? large);
      const stack = (shape: number[], seed: number) =>
        cast(random(gpu, "float", [...batch, ...shape], { seed, min: -1 }), type);
      return { a: stack([m, k], 1), b: stack([k, n], 2) };
    },
    ours: ({ a, b }) => matmul(a, b),
    torch: { ...python, target },
    cupy: python,
    plain: small && (({ a, b }) => plainProduct(a as Float32Array, b as Float32Array, small)),
    tolerance: type === "half" ? 1e-2 : 1e-4,
  });
}

type Sizes = readonly [batch: readonly number[], m: number, k: number, n: number];

function plainProduct(a: Float32Array, b: Float32Array, [, m, k, n]: Sizes): Float32Array {
  const c = new Float32Array((a.length / k) * n);
  for (let row = 0; row < a.length / k; row++) {
    const first = Math.floor(row / m) * k * n;
    for (let step = 0; step < k; step++) {
      const [factor, from] = [a[row * k + step] as number, first + step * n];
      for (let column = 0, at = row * n; column < n; column++, at++)
        c[at] = (c[at] as number) + factor * (b[from + column] as number);
    }
  }
  return c;
}

export default arraySuite({
  "a batch of products": product([[256], 256, 64, 256], [[64], 256, 16, 256], 0.8),
  "a batch of tiny products": product([[2 ** 20], 4, 4, 4], [[2 ** 18], 4, 4, 4]),
  "a large product": product([[], 4096, 4096, 4096], undefined),
  "a medium product": product([[], 1024, 1024, 1024], undefined),
  "a product of odd sizes": product([[], 1023, 1025, 1027], undefined),
  "a product with a long inner side": product([[], 64, 262144, 64], undefined),
  "a matrix times a vector": product([[], 16384, 4096, 1], [[], 4096, 1024, 1]),
  "a product of halves": product([[], 4096, 4096, 4096], undefined, undefined, "half"),
  "a product of doubles": product([[], 4096, 4096, 4096], undefined, undefined, "double"),
});
