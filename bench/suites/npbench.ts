// Programs that others chose: on a GPU against CuPy, PyTorch and torch.compile, and elsewhere against NumPy.

import { readFileSync } from "node:fs";
import { cast, random } from "bun-opencl/algorithms";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";
import { agreesWith, onDevice, pack, pythonRival, warmUp } from "../arrays/race.ts";
import type { Bench, Rival, Suite } from "../harness/bench.ts";
import * as programs from "../npbench/programs.ts";

type Type = "double" | "float" | "long";
type Arrays = Record<string, DeviceArray<Type>>;

interface Case {
  /** The inputs' shapes, from a size that is `large` on a GPU, and else `small`. */
  readonly shapes: (n: number) => Record<string, number[]>;
  readonly sizes: readonly [large: number, small: number];
  readonly type?: Type;
  /** Of a simulation. */
  readonly steps?: number;
}

// biome-ignore format: a table
const CASES: Record<keyof typeof programs, Case> = {
  gemm: { sizes: [2500, 600], shapes: (n) => ({ a: [n, n + 500], b: [n + 500, n + 250], c: [n, n + 250] }) },
  k3mm: { sizes: [2000, 400], shapes: (n) => ({ a: [n, n + 200], b: [n + 200, n + 100], c: [n + 100, n + 400], d: [n + 400, n + 300] }) },
  gemver: { sizes: [7000, 2000], shapes: (n) => ({ a: [n, n], u1: [n, 1], v1: [n], u2: [n, 1], v2: [n], y: [n], z: [n] }) },
  gesummv: { sizes: [5000, 2000], shapes: (n) => ({ a: [n, n], b: [n, n], x: [n] }) },
  atax: { sizes: [7000, 2000], shapes: (n) => ({ a: [n, n + 1000], x: [n + 1000] }) },
  doitgen: { sizes: [250, 50], shapes: (n) => ({ a: [n - 30, n, 270], c: [270, 270] }) },
  covariances: { sizes: [3200, 500], shapes: (n) => ({ data: [n + 800, n] }) },
  azimint: { sizes: [2e7, 1e6], shapes: (n) => ({ data: [n], radius: [n] }) },
  jacobi1d: { sizes: [32_000, 32_000], steps: 200, shapes: (n) => ({ a: [n], b: [n] }) },
  jacobi2d: { sizes: [2800, 700], steps: 20, shapes: (n) => ({ a: [n, n], b: [n, n] }) },
  heat3d: { sizes: [120, 70], steps: 20, shapes: (n) => ({ a: [n, n, n], b: [n, n, n] }) },
  fdtd2d: { sizes: [1000, 500], steps: 50, shapes: (n) => ({ hz: [n, n + 200], ex: [n, n + 200], ey: [n, n + 200] }) },
  hdiff: { sizes: [384, 96], shapes: (n) => ({ field: [n + 4, n + 4, 160], coeff: [n, n, 160] }) },
  nbody: { sizes: [2000, 500], steps: 10, shapes: (n) => ({ position: [n, 3], velocity: [n, 3], mass: [n] }) },
  mandelbrot: { sizes: [1000, 300], shapes: (n) => ({ re: [n], im: [n, 1] }) },
  softmax: { sizes: [64, 4], type: "float", shapes: (n) => ({ x: [n, 16, 224, 224] }) },
  mlp: { sizes: [8000, 2000], type: "float", shapes: (n) => ({ x: [8, 3], w1: [3, n], b1: [n], w2: [n, n], b2: [n], w3: [n, 2000], b3: [2000] }) },
  conv2d: { sizes: [256, 64], type: "float", shapes: (n) => ({ images: [8, n, n, 3], weights: [5, 5, 3, 16], bias: [16] }) },
  arcDistance: { sizes: [1e7, 1e6], shapes: (n) => ({ theta1: [n], phi1: [n], theta2: [n], phi2: [n] }) },
  compute: { sizes: [5000, 2000], type: "long", shapes: (n) => ({ a: [n, n], b: [n, n] }) },
  goFast: { sizes: [5500, 2000], shapes: (n) => ({ a: [n, n] }) },
};

const sourceOf = (name: string) => readFileSync(new URL(`../npbench/${name}`, import.meta.url), "utf8");
const PYTHON = sourceOf("programs.py");

/** Floats are small and of either sign, so that a network's sums stay moderate. */
function draw(gpu: ComputeDevice, type: Type, shape: number[], seed: number): DeviceArray<Type> {
  if (type === "long") return cast(random(gpu, "float", shape, { seed, max: 1000 }), type);
  return random(gpu, type, shape, { seed, ...(type === "float" && { min: -0.05, max: 0.05 }) });
}

/** Our speed over each peer's, by program. */
const speeds: Record<string, number>[] = [];

async function race(bench: Bench, name: keyof typeof programs): Promise<void> {
  const { gpu, onGpu } = bench;
  const { shapes, sizes, type = "double", steps } = CASES[name];
  const inputs: Arrays = Object.fromEntries(
    Object.entries(shapes(bench.pick(...sizes))).map(([key, shape], seed) => [key, draw(gpu, type, shape, seed)]),
  );
  const host = Object.fromEntries(Object.entries(inputs).map(([key, x]) => [key, x.readSync()]));
  const [bytes, places] = pack(inputs, host);

  const program = Reflect.get(programs, name) as (arrays: Arrays) => DeviceArray<Type>;
  const work = () => {
    if (steps === undefined) return program(inputs);
    const state = Object.fromEntries(Object.entries(inputs).map(([key, x]) => [key, x.copy()]));
    for (let step = 0; step < steps; step++) gpu.scope(() => program(state));
    return Object.values(state)[0] as DeviceArray<Type>;
  };
  const first = gpu.scope(work);
  const check = agreesWith(first.readSync(), type === "float" ? 1e-4 : 1e-9);
  const ours = onDevice(gpu, work, first);
  if (onGpu) await warmUp(ours);

  const expression = steps ? `simulate(f, ${steps}, ${Object.keys(inputs)})` : `f(${Object.keys(inputs)})`;
  const peer = (library: "numpy" | "cupy" | "torch", f: string = name) => {
    const setup = `is_torch, xp = ${library === "torch" ? "True" : "False"}, ${library}\n${PYTHON}\nf = ${f}`;
    return pythonRival(library, { setup, expression }, { inputs: places, type });
  };
  const schedule = { rounds: 6, repeats: onGpu && !steps ? 5 : 1, job: { name: "", size: 0 }, inputs: [bytes] };
  const title = `${name} (${Object.values(inputs)[0]?.shape.join("×")})`;
  // A peer's process holds one job at a time, so PyTorch's two forms take a race each.
  const lineUps: Record<string, Rival>[] = onGpu
    ? [
        { CuPy: peer("cupy"), PyTorch: peer("torch") },
        { "torch.compile": peer("torch", `torch.compile(${name}, dynamic=False)`) },
      ]
    : [{ NumPy: peer("numpy") }];
  const found: Record<string, number> = {};
  for (const rivals of lineUps) {
    for (const rival of await bench.race({ ...schedule, title, ours, rivals, check })) found[rival.name] = rival.speed;
  }
  speeds.push(found);
}

/** Those of the programs' bodies, without PyTorch's own forms. */
function countLines(): number {
  const bodies = (source: string, pattern: RegExp) =>
    Object.keys(CASES).flatMap(
      (name) => new RegExp(pattern.source.replace("NAME", name), "s").exec(source)?.[1]?.split("\n") ?? [],
    );
  const ours = bodies(sourceOf("programs.ts"), /function NAME\(.*?\) \{\n(.*?)\n\}/);
  const numpy = bodies(PYTHON, /def NAME\(.*?\):\n(.*?)\n\n/).filter((line) => !line.includes("is_torch"));
  return ours.length / numpy.length;
}

function summarize(bench: Bench): void {
  const record = (peer: string, all: number[], bound: { atLeast?: number }) => {
    const mean = Math.exp(all.reduce((total, speed) => total + Math.log(speed), 0) / all.length);
    if (all.length > 0) bench.figure(`geometric mean of ${all.length} programs`, mean, `× ${peer}`, bound);
  };
  const against = (peer: string) => speeds.flatMap((found) => found[peer] ?? []);
  record("NumPy", against("NumPy"), {});
  record("CuPy", against("CuPy"), { atLeast: 3 });
  const best = speeds.filter((found) => "torch.compile" in found).map((found) => Math.min(...Object.values(found)));
  record("the fastest peer", best, { atLeast: 1 });
  bench.figure("lines of code", countLines(), "× NumPy's", { atMost: 1.3 });
}

export default {
  ...Object.fromEntries(
    (Object.keys(CASES) as (keyof typeof programs)[]).map((name) => [
      name,
      (bench: Bench) => bench.gpu.scope(() => race(bench, name)),
    ]),
  ),
  summary: summarize,
} satisfies Suite;
