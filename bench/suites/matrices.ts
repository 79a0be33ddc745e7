import { cast, einsum, matmul, random } from "bun-opencl/algorithms";
import { tensorCoresOf } from "../../src/algorithms/matrix/tensor-cores.ts";
import { runtimeOf } from "../../src/compute/internal.ts";
import { arrayRace, arraySuite } from "../arrays/race.ts";

/** A stack of products of m by k and k by n, on a GPU and elsewhere. */
function product(large: Sizes, small: Sizes | undefined, target?: number, type: "float" | "half" | "double" = "float") {
  return arrayRace({
    inputs(gpu, pick) {
      const [batch, m, k, n] = pick(large, small ?? large);
      const stack = (shape: number[], seed: number) =>
        cast(random(gpu, "float", [...batch, ...shape], { seed, min: -1 }), type);
      return { a: stack([m, k], 1), b: stack([k, n], 2) };
    },
    ours: ({ a, b }) => matmul(a, b),
    torch: { expression: "a @ b", target },
    plain: small && (({ a, b }) => plainProduct(a as Float32Array, b as Float32Array, small)),
    repeats: large[1] * large[2] * large[3] < 2 ** 32 ? 100 : 10,
    tolerance: type === "half" ? 1e-2 : 1e-4,
  });
}

/** CuPy's result wraps in the operands' type, so its speed is for less work unless `wraps`. */
function integerProduct(type: "char" | "int" | "long", wraps = false) {
  return arrayRace({
    inputs(gpu) {
      // Few enough are 1 for a char to hold every sum.
      const sparse = (seed: number) => cast(random(gpu, "float", [4096, 4096], { seed, max: 1.1 }), type);
      return { a: sparse(1), b: sparse(2) };
    },
    ours: ({ a, b }) => matmul(a, b, wraps ? { type } : {}),
    cupy: { expression: "a @ b" },
  });
}

function complexProduct(m: number, k: number, n: number) {
  return arrayRace({
    inputs: (gpu) => ({
      a: random(gpu, "float", [m, 2 * k], { seed: 1 }),
      b: random(gpu, "float", [k, 2 * n], { seed: 2 }),
    }),
    ours: ({ a, b }) => matmul(a.as("float2"), b.as("float2")).as("float"),
    cupy: { expression: '(a.view("complex64") @ b.view("complex64")).view("float32")', target: ANY_SHAPE },
    tolerance: 1e-4,
  });
}

function contraction(subscripts: string, a: number[], b: number[]) {
  return arrayRace({
    inputs: (gpu) => ({ a: random(gpu, "float", a, { seed: 1 }), b: random(gpu, "float", b, { seed: 2 }) }),
    ours: ({ a, b }) => einsum(subscripts, a, b),
    cupy: { expression: `cupy.einsum("${subscripts}", a, b)`, target: 1 },
    tolerance: 1e-4,
  });
}

function asConsumerCard(race: ReturnType<typeof product>): typeof race {
  return (title) => (bench) => {
    const runtime = runtimeOf(bench.gpu);
    if (tensorCoresOf(runtime.target) === undefined) return;
    runtime.target = { ...runtime.target, capability: 86 };
    runtime.schedules.clear();
    return race(title)(bench);
  };
}

type Sizes = readonly [batch: readonly number[], m: number, k: number, n: number];

function plainProduct(a: Float32Array, b: Float32Array, [, m, k, n]: Sizes): Float32Array {
  const c = new Float32Array((a.length / k) * n);
  for (let row = 0; row < a.length / k; row++) {
    const first = Math.floor(row / m) * k * n;
    for (let step = 0; step < k; step++) {
      const factor = a[row * k + step] as number;
      const from = first + step * n;
      for (let column = 0, at = row * n; column < n; column++, at++)
        c[at] = (c[at] as number) + factor * (b[from + column] as number);
    }
  }
  return c;
}

/** The least that our speed over cuBLAS's should be, on any shape of floats. */
const ANY_SHAPE = 0.8;
/** The same, on the shapes that the kernels were fitted to. */
const FITTED = 0.9;
const LARGE: Sizes = [[], 4096, 4096, 4096];

export default arraySuite({
  "a large product": product(LARGE, undefined, 0.95),
  "a product of halves": product(LARGE, undefined, 0.7, "half"),
  "a product of doubles": product(LARGE, undefined, 0.7, "double"),
  "a medium product": product([[], 1024, 1024, 1024], undefined, ANY_SHAPE),
  "a small product": product([[], 300, 300, 300], undefined, FITTED),
  "a product of odd sizes": product([[], 1023, 1025, 1027], undefined, ANY_SHAPE),
  "a large product of odd sizes": product([[], 3001, 3003, 2999], undefined, ANY_SHAPE),
  "a product with a long inner side": product([[], 64, 262144, 64], undefined, ANY_SHAPE),
  "a product with a short inner side": product([[], 4096, 32, 4096], undefined, ANY_SHAPE),
  "a product with few rows": product([[], 16, 4096, 4096], undefined, FITTED),
  "a matrix times a vector": product([[], 16384, 4096, 1], [[], 4096, 1024, 1], FITTED),
  "a vector times a matrix": product([[], 1, 4096, 16384], undefined, FITTED),
  "doubles, a matrix times a vector": product([[], 8192, 4096, 1], undefined, FITTED, "double"),
  "doubles, a vector times a matrix": product([[], 1, 4096, 8192], undefined, FITTED, "double"),
  "doubles with few rows": product([[], 32, 4096, 4096], undefined, FITTED, "double"),
  "halves, a matrix times a vector": product([[], 16384, 4096, 1], undefined, FITTED, "half"),
  "halves, a vector times a matrix": product([[], 1, 4096, 16384], undefined, FITTED, "half"),
  "halves, a batch with a short inner side": product([[64], 1024, 64, 1024], undefined, FITTED, "half"),
  "a batch of products": product([[256], 256, 64, 256], [[64], 256, 16, 256], ANY_SHAPE),
  "a batch of tiny products": product([[2 ** 20], 4, 4, 4], [[2 ** 18], 4, 4, 4], ANY_SHAPE),
  "halves of odd sizes": product([[], 1023, 1025, 1027], undefined, undefined, "half"),
  "a product of bytes": integerProduct("char"),
  "a product of ints": integerProduct("int"),
  "a product of ints that wraps": integerProduct("int", true),
  "a product of longs": integerProduct("long"),
  "a complex product": complexProduct(4096, 4096, 4096),
  "a complex matrix times a vector": complexProduct(8192, 4096, 1),
  "einsum of attention's heads": contraction("bqhd,bkhd->bhqk", [4, 1024, 16, 64], [4, 1024, 16, 64]),
  "einsum that must copy": contraction("ijk,kjl->il", [2048, 64, 64], [64, 64, 2048]),
  "einsum of tiny matrices": contraction("bij,bj->bi", [2 ** 22, 3, 3], [2 ** 22, 3]),
  // What a GeForce card would run, timed on this one. These come last, since they change the device for good.
  "a large product, without tensor cores": asConsumerCard(product(LARGE, undefined)),
  "odd sizes, without tensor cores": asConsumerCard(product([[], 1023, 1025, 1027], undefined)),
  "halves, within 48 KiB of local memory": asConsumerCard(product(LARGE, undefined, undefined, "half")),
});
