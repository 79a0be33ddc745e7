// The inputs of each program, and how it is run.

import { arange, cast, map, random } from "bun-opencl/algorithms";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";
import type { Type } from "./programs.ts";
import * as programs from "./programs.ts";

export type Name = keyof typeof programs;
type Arrays = Record<string, DeviceArray<Type>>;
type Doubles = DeviceArray<"double">;

interface Case {
  /** The inputs' shapes, from a size that is `large` on a GPU, and else `small`. */
  readonly shapes: (n: number) => Record<string, number[]>;
  readonly sizes: readonly [large: number, small: number];
  readonly type?: Type;
  /** What takes the place of those inputs that cannot be just any numbers. */
  readonly suited?: (drawn: Arrays) => Arrays;
  /** Of a simulation. */
  readonly steps?: number;
  /** The function that torch.compile gets in place of the program, whose long loop it would unroll. */
  readonly compiled?: string;
}

// biome-ignore format: a table
export const CASES: Record<Name, Case> = {
  gemm: { sizes: [2500, 600], shapes: (n) => ({ a: [n, n + 500], b: [n + 500, n + 250], c: [n, n + 250] }) },
  k3mm: { sizes: [2000, 400], shapes: (n) => ({ a: [n, n + 200], b: [n + 200, n + 100], c: [n + 100, n + 400], d: [n + 400, n + 300] }) },
  gemver: { sizes: [7000, 2000], shapes: (n) => ({ a: [n, n], u1: [n, 1], v1: [n], u2: [n, 1], v2: [n], y: [n], z: [n] }) },
  gesummv: { sizes: [5000, 2000], shapes: (n) => ({ a: [n, n], b: [n, n], x: [n] }) },
  atax: { sizes: [7000, 2000], shapes: (n) => ({ a: [n, n + 1000], x: [n + 1000] }) },
  doitgen: { sizes: [250, 50], shapes: (n) => ({ a: [n - 30, n, 270], c: [270, 270] }) },
  cholesky: { sizes: [2200, 600], shapes: (n) => ({ a: [n, n] }), suited: ({ a }) => ({ a: positiveDefinite(a as Doubles) }) },
  trisolv: { sizes: [7000, 2000], shapes: (n) => ({ a: [n, n], b: [n] }), suited: ({ a }) => ({ a: positiveDefinite(a as Doubles) }) },
  spmv: { sizes: [262_144, 65_536], shapes: (n) => ({ offsets: [n + 1], columns: [n, 8], values: [n * 8], x: [n] }), suited: ({ columns }) => rowsOf(columns as Doubles) },
  floydWarshall: { sizes: [850, 400], type: "int", shapes: (n) => ({ path: [n, n] }), compiled: "torch_shortened" },
  stockhamFft: { sizes: [2 ** 21, 2 ** 18], shapes: (n) => ({ z: [2 * n] }) },
  covariances: { sizes: [3200, 500], shapes: (n) => ({ data: [n + 800, n] }) },
  azimint: { sizes: [2e7, 1e6], shapes: (n) => ({ data: [n], radius: [n] }) },
  jacobi1d: { sizes: [32_000, 32_000], steps: 200, shapes: (n) => ({ a: [n], b: [n] }) },
  jacobi2d: { sizes: [2800, 700], steps: 20, shapes: (n) => ({ a: [n, n], b: [n, n] }) },
  heat3d: { sizes: [120, 70], steps: 20, shapes: (n) => ({ a: [n, n, n], b: [n, n, n] }) },
  fdtd2d: { sizes: [1000, 500], steps: 50, shapes: (n) => ({ hz: [n, n + 200], ex: [n, n + 200], ey: [n, n + 200] }) },
  hdiff: { sizes: [384, 96], shapes: (n) => ({ field: [n + 4, n + 4, 160], coeff: [n, n, 160] }) },
  nbody: { sizes: [2000, 500], steps: 10, shapes: (n) => ({ position: [n, 3], velocity: [n, 3], mass: [n] }) },
  cavityFlow: { sizes: [201, 201], steps: 10, shapes: (n) => ({ u: [n, n], v: [n, n], p: [n, n] }) },
  mandelbrot: { sizes: [1000, 300], shapes: (n) => ({ re: [n], im: [n, 1] }) },
  softmax: { sizes: [64, 4], type: "float", shapes: (n) => ({ x: [n, 16, 224, 224] }) },
  mlp: { sizes: [8000, 2000], type: "float", shapes: (n) => ({ x: [8, 3], w1: [3, n], b1: [n], w2: [n, n], b2: [n], w3: [n, 2000], b3: [2000] }) },
  conv2d: { sizes: [256, 64], type: "float", shapes: (n) => ({ images: [8, n, n, 3], weights: [5, 5, 3, 16], bias: [16] }) },
  arcDistance: { sizes: [1e7, 1e6], shapes: (n) => ({ theta1: [n], phi1: [n], theta2: [n], phi2: [n] }) },
  compute: { sizes: [5000, 2000], type: "long", shapes: (n) => ({ a: [n, n], b: [n, n] }) },
  goFast: { sizes: [5500, 2000], shapes: (n) => ({ a: [n, n] }) },
};

function positiveDefinite(a: Doubles): Doubles {
  return map({ a, t: a.permute(), n: a.shape[0] as number }, ({ a, t, n }, [i, j]) => a + t + (i === j ? 2 * n : 0));
}

/** A square sparse matrix with an entry for each of these numbers. A row has one in each of as many bands of columns. */
function rowsOf(drawn: Doubles): Arrays {
  const [rows, each] = drawn.shape as [number, number];
  const columns = map({ drawn, band: rows / each }, ({ drawn, band }, [, k]) => k * band + Math.floor(drawn * band), {
    type: "int",
  });
  return { offsets: arange(drawn.gpu, "int", 0, drawn.length + 1, each), columns: columns.reshape([-1]) };
}

/** Floats are small and of either sign, so that a network's sums stay moderate. */
function draw(gpu: ComputeDevice, type: Type, shape: number[], seed: number): DeviceArray<Type> {
  if (type === "int" || type === "long") return cast(random(gpu, "float", shape, { seed, max: 1000 }), type);
  return random(gpu, type, shape, { seed, ...(type === "float" && { min: -0.05, max: 0.05 }) });
}

export function inputsOf(gpu: ComputeDevice, name: Name, size: number): Arrays {
  const { shapes, type = "double", suited } = CASES[name];
  const drawn = Object.fromEntries(
    Object.entries(shapes(size)).map(([key, shape], seed) => [key, draw(gpu, type, shape, seed)]),
  );
  return { ...drawn, ...suited?.(drawn) };
}

/** A simulation starts from copies of the inputs, and gives the first. */
export function run(gpu: ComputeDevice, name: Name, inputs: Arrays): DeviceArray<Type> {
  const { steps } = CASES[name];
  const program = Reflect.get(programs, name) as (arrays: Arrays) => DeviceArray<Type>;
  if (steps === undefined) return program(inputs);
  const state = Object.fromEntries(Object.entries(inputs).map(([key, x]) => [key, x.copy()]));
  for (let step = 0; step < steps; step++) gpu.scope(() => program(state));
  return Object.values(state)[0] as DeviceArray<Type>;
}
