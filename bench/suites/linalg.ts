// On a GPU, each case has a target against both PyTorch and CuPy. Elsewhere a batch should beat NumPy, and one large
// matrix should reach 0.3× of it. Every contender makes all the factors, and one that has no choice of sign is compared.

import { map, random } from "bun-opencl/algorithms";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";
import { cholesky, eigh, inv, lstsq, qr, solve, svd } from "bun-opencl/linalg";
import { arrayRace, arraySuite } from "../arrays/race.ts";
import type { Suite } from "../harness/bench.ts";

type Floats = DeviceArray<"float">;

interface Call {
  readonly ours: (a: Floats, b: Floats) => Floats;
  /** With `xp` for NumPy, CuPy or PyTorch. */
  readonly python: string;
  readonly isSymmetric?: boolean;
}

const CALLS = {
  cholesky: { ours: cholesky, python: "xp.linalg.cholesky(a)", isSymmetric: true },
  solve: { ours: solve, python: "xp.linalg.solve(a, b)" },
  inv: { ours: inv, python: "xp.linalg.inv(a)" },
  qr: {
    ours: (a) => map(qr(a).r.diagonal({ axes: [-2, -1] }), "fabs(x)"),
    python: "abs(xp.linalg.qr(a)[1].diagonal(0, -2, -1))",
  },
  eigh: { ours: (a) => eigh(a).values, python: "xp.linalg.eigh(a)[0]", isSymmetric: true },
  svd: { ours: (a) => svd(a).s, python: "xp.linalg.svd(a, full_matrices=False)[1]" },
  lstsq: { ours: (a, b) => lstsq(a, b), python: "xp.linalg.lstsq(a, b, rcond=None)[0]" },
} satisfies Record<string, Call>;

/** Random, with a ridge that keeps it well-conditioned. Unless it is symmetric, the ridge makes every step pivot. */
function matrices(gpu: ComputeDevice, shape: number[], isSymmetric = false): Floats {
  const x = random(gpu, "float", shape, { seed: 1, min: -1, max: 1 });
  const n = shape.at(-1) as number;
  const y = isSymmetric ? x.permute([...[...shape.keys()].slice(0, -2), -1, -2]) : x;
  const ridge = `i / ${n} % ${shape.at(-2)} == (i + ${isSymmetric ? 0 : 1}) % ${n}`;
  return map({ x, y, height: 2 * Math.sqrt(n) + 1 }, `(x + y) / 2 + (${ridge} ? height : 0)`);
}

type Name = keyof typeof CALLS;
type Pair<T> = readonly [gpu: T, cpu: T];

/** Against the faster peer, of the batches with sides of up to 32. */
const smallSpeeds: number[] = [];

function race(name: Name, shapes: Pair<number[]>, targets: Pair<number | undefined>, repeats: number) {
  const { ours, python, isSymmetric }: Call = CALLS[name];
  const peer = (module: string, target?: number) => ({
    expression: python.replace("xp", module),
    ...(target && { target }),
  });
  return arrayRace({
    inputs(gpu, pick) {
      const shape = pick(...shapes);
      const b = random(gpu, "float", [...shape.slice(0, -1), 1], { seed: 2 });
      return { a: matrices(gpu, shape, isSymmetric), b };
    },
    ours: ({ a, b }) => ours(a, b),
    torch: peer("torch", targets[0]),
    cupy: peer("cupy", targets[0]),
    numpy: peer("np", targets[1]),
    tolerance: 2e-3,
    repeats,
    ...((shapes[0].at(-1) as number) <= 32 && { onSpeed: (speed: number) => smallSpeeds.push(speed) }),
  });
}

const cases: Parameters<typeof arraySuite>[0] = {};

/** For each side, how many matrices a GPU eliminates, and how many it decomposes. A CPU takes fewer of the first. */
const BATCHES = [
  [3, 1_000_000, 20_000],
  [8, 100_000, 10_000],
  [16, 50_000, 4000],
  [32, 20_000, 2000],
  [64, 4000, 200],
  [128, 1000, 50],
  [256, 250, 16],
] as const;

for (const [n, eliminated, decomposed] of BATCHES) {
  for (const name of ["cholesky", "solve", "inv", "qr", "eigh", "svd"] as const) {
    const isElimination = ["cholesky", "solve", "inv"].includes(name);
    // The peers on a GPU make each Q by itself, which would take them seconds.
    const count = name === "qr" ? Math.min(decomposed, 2000) : decomposed;
    const counts = isElimination ? [eliminated, eliminated / 10] : [count, decomposed / 2];
    const shapes = counts.map((count) => [count, n, n]) as [number[], number[]];
    cases[`${name}, batch of side ${n}`] = race(
      name,
      shapes,
      [n <= 32 ? 2 : 1, 1],
      isElimination ? 10 : name === "qr" ? 1 : 2,
    );
  }
}

for (const name of ["qr", "lstsq", "svd"] as const)
  cases[`${name}, tall`] = race(
    name,
    [
      [1_000_000, 64],
      [100_000, 64],
    ],
    [3, 0.3],
    3,
  );

const LARGE_TARGETS = { cholesky: 0.7, solve: 0.7, inv: 0.7, qr: 0.7, eigh: 0.5, svd: 1 };

for (const [size, sides] of Object.entries({ small: [256, 256], medium: [1024, 512], large: [4096, 1024] })) {
  for (const [name, target] of Object.entries(LARGE_TARGETS)) {
    const shapes = sides.map((n) => [n, n]) as [number[], number[]];
    cases[`${name}, one ${size}`] = race(name as Name, shapes, [target, 0.3], size === "large" ? 1 : 3);
  }
}

export default {
  ...arraySuite(cases),
  "geometric mean": (bench) => bench.meanSpeed("small batches", smallSpeeds, "the fastest peer", bench.pick(5)),
} satisfies Suite;
