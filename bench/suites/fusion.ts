// Plain calls in a scope: on a GPU against the compilers of PyTorch and JAX, and everywhere against the same calls alone.
import { readFileSync } from "node:fs";
import { map, random } from "bun-opencl/algorithms";
import { DeviceArray } from "bun-opencl/compute";
import { agreesWith, pack, pythonRival, warmUp } from "../arrays/race.ts";
import { layerNorm, nearestCentre, rmsNorm, softmax, stencil, trainingStep } from "../fusion/programs.ts";
import type { Bench, Suite } from "../harness/bench.ts";
import type { Local } from "../harness/race.ts";

type Floats = Record<string, DeviceArray<"float">>;
type Result = DeviceArray<"float" | "uint">;

interface Case {
  readonly ours: (inputs: never) => Result | Record<string, Result>;
  /** Its name in programs.py. */
  readonly theirs: string;
  readonly shapes: Record<string, number[]>;
  readonly target: number;
  readonly repeats?: number;
}

const PYTHON = readFileSync(new URL("../fusion/programs.py", import.meta.url), "utf8");
const SETUPS = {
  torch: (name: string) =>
    `is_torch, xp, nn = True, torch, torch.nn.functional\n${PYTHON}\ntorch.compiler.reset()\nf = torch.compile(${name}, dynamic=False)`,
  jax: (name: string) => `is_torch, xp, nn = False, jax.numpy, jax.nn\n${PYTHON}\nf = jax.jit(${name})`,
};

const listOf = (result: ReturnType<Case["ours"]>): Result[] =>
  result instanceof DeviceArray ? [result] : Object.values(result);

async function race(bench: Bench, title: string, { ours, theirs, shapes, target, repeats = 20 }: Case): Promise<void> {
  const { gpu, onGpu } = bench;
  using owned = new DisposableStack();
  // On a grid of 1/64, sums of a few squares are exact, so all agree on which centre is nearest.
  const draw = (shape: number[], seed: number) =>
    gpu.scope(() => map({ u: random(gpu, "float", shape, { seed }) }, ({ u }) => Math.round(u * 64 - 32) / 64));
  const inputs: Floats = Object.fromEntries(
    Object.entries(shapes).map(([name, shape], seed) => [name, owned.use(draw(shape, seed))]),
  );
  const contender = (work: () => ReturnType<Case["ours"]>): Local => {
    let last: Result[] = [];
    const free = () => {
      for (const array of last) array.dispose();
    };
    owned.defer(free);
    const run = (repeats: number) => {
      for (let i = 0; i < repeats; i++) {
        free();
        last = listOf(work());
      }
      gpu.finishSync();
    };
    return { run, result: () => (last[0] as Result).readSync() };
  };
  const [fused, alone] = [
    contender(() => gpu.scope(() => ours(inputs as never))),
    contender(() => ours(inputs as never)),
  ];
  await Promise.all([fused, alone].map(onGpu ? warmUp : ({ run }) => run(1)));

  const [bytes, places] = onGpu
    ? pack(inputs, Object.fromEntries(Object.entries(inputs).map(([name, x]) => [name, x.readSync()])))
    : [];
  const expected = (await alone.result()) as Float32Array | Uint32Array;
  const peer = (name: "torch" | "jax") => {
    const python = { setup: SETUPS[name](theirs), expression: `f(${Object.keys(shapes)})`, target };
    return pythonRival(name, python, { inputs: places, type: expected instanceof Float32Array ? "float" : "uint" });
  };
  await bench.race({
    title: `${title} (${Object.values(shapes)[0]?.join("×")})`,
    rounds: 8,
    repeats: onGpu ? repeats : 3,
    job: { name: "", size: 0 },
    inputs: bytes && [bytes],
    ours: fused,
    rivals: {
      ...(onGpu && { "torch.compile": peer("torch"), "jax.jit": peer("jax") }),
      "no scope": { ...alone, cpu: { speedAtLeast: 1 } },
    },
    check: agreesWith(expected, 1e-4),
  });
}

const measure = (title: string, caseFor: (bench: Bench) => Case) =>
  [title, (bench: Bench) => race(bench, title, caseFor(bench))] as const;

const ROW_PROGRAMS = [
  ["softmax", softmax, "softmax", []],
  ["layer norm", layerNorm, "layer_norm", ["gain", "bias"]],
  ["RMS norm", rmsNorm, "rms_norm", ["gain"]],
] as const;

const byRows = ROW_PROGRAMS.flatMap(([title, ours, theirs, vectors]) =>
  [16, 768, 4096, 100_000].map((columns) =>
    measure(`${title}, rows of ${columns}`, (bench) => {
      const x = [Math.floor(bench.pick(2 ** 26 - 2 ** 18, 2 ** 21) / columns), columns];
      return {
        ours,
        theirs,
        shapes: { x, ...Object.fromEntries(vectors.map((name) => [name, [columns]])) },
        target: 0.95,
      };
    }),
  ),
);

export default Object.fromEntries([
  ...byRows,
  measure("nearest of 256 centres", (bench) => ({
    ours: nearestCentre,
    theirs: "nearest_centre",
    shapes: { points: [bench.pick(200_000, 10_000), 3], centres: [256, 3] },
    target: 1,
  })),
  measure("a stencil of four maps", (bench) => ({
    ours: stencil,
    theirs: "stencil",
    shapes: { u: bench.pick([8192, 8192], [2048, 2048]).slice() },
    target: 0.9,
  })),
  measure("a training step", () => ({
    ours: trainingStep,
    theirs: "training_step",
    shapes: { x: [128, 784], labels: [128, 10], w1: [784, 256], w2: [256, 10] },
    target: 1,
    repeats: 500,
  })),
]) satisfies Suite;
