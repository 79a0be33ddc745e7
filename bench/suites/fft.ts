// The Fourier transforms: on a GPU against cuFFT, through PyTorch, and elsewhere against NumPy. Moving these arrays
// between processes would take far longer than the races do. So each side makes the input from one formula, and a
// sample of the outputs is compared.

import { fft, irfft, map, rfft } from "bun-opencl/algorithms";
import { type ComputeDevice, type DeviceArray, open } from "bun-opencl/compute";
import type { Bench, Check, Rival, Suite } from "../harness/bench.ts";
import { compare, interleave, type Local, timed } from "../harness/race.ts";

interface Case {
  shape: number[];
  axes: number[];
  /** The least that our speed over the peer's should be. */
  target: number;
}

const rows = (count: number, length: number, target: number): Case => ({ shape: [count, length], axes: [1], target });

const GPU_CASES: Record<string, Case> = {
  "rows of 256": rows(131_072, 256, 0.85),
  "rows of 512": rows(65_536, 512, 0.85),
  "rows of 1,024": rows(32_768, 1024, 0.85),
  "rows of 2,048": rows(16_384, 2048, 0.85),
  "rows of 4,096": rows(8192, 4096, 0.85),
  "rows of 1,000": rows(32_768, 1000, 0.7),
  "rows of 1,009": rows(32_768, 1009, 0.4),
  "rows of 2^16": rows(512, 2 ** 16, 0.6),
  "one row of 2^25": rows(1, 2 ** 25, 0.6),
  "two axes": { shape: [4096, 4096], axes: [0, 1], target: 0.6 },
  "three axes": { shape: [256, 256, 256], axes: [0, 1, 2], target: 0.6 },
};
const CPU_CASES: Record<string, Case> = { "rows of 1,024": rows(4096, 1024, 1) };
/** Each of these needs programs of its own, so not every case has them. */
const WITH_REALS = ["rows of 256", "rows of 1,024", "rows of 1,000", "rows of 1,009", "rows of 2^16", "two axes"];

/** Scattered integers from an index `i`, in both C and Python. */
const PRIME = 2 ** 31 - 1;
const SCATTERED = `i * i % ${PRIME} * 48271 % ${PRIME}`;
const SAMPLE_STEP = 97;

const lengthOf = (shape: readonly number[]): number => shape.reduce((a, b) => a * b);
const scheduleOf = (bench: Bench) => ({ rounds: 6, repeats: bench.pick(10, 1) });

/** Within [-0.5, 0.5). */
function noise(gpu: ComputeDevice, length: number): DeviceArray<"float"> {
  const out = gpu.empty("float", length);
  return map({ out }, `(ulong)${SCATTERED} / ${PRIME}.0f - 0.5f`, { out });
}

function peerFor(bench: Bench, { shape, axes, target }: Case): Record<string, Rival> {
  const [count, values] = [2 * lengthOf(shape), `(${SCATTERED} / ${PRIME} - 0.5)`];
  const [setup, transform] = bench.onGpu
    ? [
        `i = torch.arange(${count}, device="cuda"); z = ${values}.float().view(torch.complex64)`,
        `torch.fft.fftn(z, dim=[${axes}])`,
      ]
    : [
        `i = np.arange(${count}, dtype="int64"); z = ${values}.astype("float32").view("complex64")`,
        `np.fft.fftn(z, axes=[${axes}])`,
      ];
  // Taking the sample makes a view, which costs no time.
  const job = {
    inputs: {},
    setup: `${setup}.reshape([${shape}])`,
    expression: `${transform}[..., ::${SAMPLE_STEP}]`,
    dtype: "complex64",
  };
  const rival = {
    job: Buffer.from(JSON.stringify(job)).toBase64(),
    gpu: { speedAtLeast: target },
    cpu: { speedAtLeast: target },
  };
  return bench.onGpu ? { PyTorch: { peer: "torch", ...rival } } : { NumPy: { peer: "numpy", ...rival } };
}

/** Like the peers, it allocates a result in each call. A scope would drop a call whose result it does not return. */
function repeating(gpu: ComputeDevice, transform: () => DeviceArray<"float" | "float2">): Local {
  return {
    run(repeats) {
      for (let i = 0; i < repeats; i++) gpu.scope(transform).dispose();
      gpu.finishSync();
    },
    result() {
      using whole = transform();
      return whole.slice(undefined, undefined, { axis: -1, step: SAMPLE_STEP }).readSync();
    },
  };
}

function closeTo(expected: Float32Array): Check {
  return (output) => {
    const actual = new Float32Array(output.buffer, output.byteOffset, output.length / 4);
    if (actual.length !== expected.length)
      throw new Error(`it gave ${actual.length} floats, and we ${expected.length}`);
    const squares = (of: (value: number, at: number) => number) =>
      expected.reduce((sum, value, at) => sum + of(value, at) ** 2, 0);
    const error = Math.sqrt(squares((value, at) => value - (actual[at] as number)) / squares((value) => value));
    if (!(error <= 1e-5)) throw new Error(`its relative RMS difference from ours is ${error}`);
  };
}

async function raceRealTransforms(bench: Bench, title: string, complex: Local, { shape, axes }: Case): Promise<void> {
  const { gpu } = bench;
  const x = noise(gpu, lengthOf(shape)).reshape(shape);
  const half = rfft(x, { axes });
  const reals = { rfft: () => rfft(x, { axes }), irfft: () => irfft(half, { axes, length: shape.at(-1) }) };
  for (const [name, transform] of Object.entries(reals)) {
    const samples = await interleave([complex, repeating(gpu, transform)].map(timed), scheduleOf(bench), (_, error) => {
      throw error;
    });
    const [complexSeconds = [], seconds = []] = samples.values();
    const { speed } = compare({ name: "fft", seconds: complexSeconds }, { name, seconds }, undefined);
    bench.figure(`${title}: the time of ${name} over that of fft`, speed, "×", { atMost: bench.pick(0.65) });
  }
}

async function raceCase(bench: Bench, title: string, given: Case): Promise<void> {
  const [{ gpu }, { shape, axes }] = [bench, given];
  const z = noise(gpu, 2 * lengthOf(shape))
    .as("float2")
    .reshape(shape);
  const ours = repeating(gpu, () => fft(z, { axes }));
  await bench.race({
    title: `${title} (${shape.join("×")})`,
    ...scheduleOf(bench),
    job: { name: "", size: 0 },
    ours,
    rivals: peerFor(bench, given),
    check: closeTo(ours.result() as Float32Array),
  });
  if (WITH_REALS.includes(title)) await raceRealTransforms(bench, title, ours, given);
}

function timeNewPlans(bench: Bench): void {
  // A driver keeps a cache of its own, which has never seen this option.
  using gpu = open({ cache: false, buildOptions: `-DUNSEEN=${Date.now()}` });
  for (const length of bench.pick([1009, 2 ** 25], [1009])) {
    using z = gpu.zeros("float2", length);
    gpu.finishSync();
    const start = performance.now();
    fft(z, { out: z });
    gpu.finishSync();
    bench.figure(`a new plan for ${length} points`, performance.now() - start, "ms", { atMost: bench.pick(1000) });
  }
}

const races = Object.keys(GPU_CASES).map((title): [string, Suite[string]] => [
  title,
  (bench) => {
    const given = bench.pick(GPU_CASES, CPU_CASES)[title];
    return given && bench.gpu.scope(() => raceCase(bench, title, given));
  },
]);

export default { ...Object.fromEntries(races), "new plans": timeNewPlans } satisfies Suite;
