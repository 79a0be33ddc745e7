/**
 * Races one call of an algorithm: on a GPU against PyTorch and CuPy, and elsewhere against a plain loop. Everyone
 * allocates the result in each call, and all the outputs must agree with ours.
 */
import type { ScalarName, TypedArray } from "bun-opencl";
import { type ComputeDevice, DeviceArray } from "bun-opencl/compute";
import type { Bench, Check, Rival, Suite } from "../harness/bench.ts";
import { bytesOf } from "../harness/data.ts";
import type { Local } from "../harness/race.ts";

type Arrays = Record<string, DeviceArray<ScalarName>>;
export type Outcome = DeviceArray<ScalarName> | number;

/** What a peer runs. */
export interface Python {
  /** Over the inputs' names, and `torch` or `cupy`. Its value is converted to the type of ours after the timing. */
  expression: string;
  /** Untimed statements, such as one that gives PyTorch the 64-bit indices that it needs. */
  setup?: string;
  /** The least that our speed over theirs should be. */
  target?: number;
}

export interface Case<Inputs extends Arrays> {
  /** At most 512 MiB in all. `pick` gives its first value on a GPU, and its second elsewhere. */
  inputs(gpu: ComputeDevice, pick: <T>(gpu: T, cpu: T) => T): Inputs;
  /** It runs in a scope, so only what it returns is kept. Only the first 256 MiB of that are compared. */
  ours(inputs: Inputs): Outcome | Promise<Outcome>;
  torch?: Python;
  cupy?: Python;
  /** Off a GPU. `library` names it in the report, if its setup imports another. */
  numpy?: Python & { library?: string };
  /** On a GPU: a call of ours that only reads the same memory, and the least that the speed over its own should be. */
  onePass?: { run(inputs: Inputs): Outcome | Promise<Outcome>; target?: number };
  /** Without this or `numpy`, the case runs on a GPU only. */
  plain?(host: { [Name in keyof Inputs]: ReturnType<Inputs[Name]["readSync"]> }, inputs: Inputs): TypedArray | number;
  /** The least that our speed over the plain loop's should be. The default is 1. */
  plainTarget?: number;
  /** How far elements may differ, as a share of the greatest. The default is not at all. */
  tolerance?: number;
  /** Calls in a timed round on a GPU. The default is 10. */
  repeats?: number;
  /** Gets our speed over that of the fastest other library, and over that of `onePass`. */
  onSpeed?(speed: number, overOnePass?: number): void;
}

// biome-ignore format: a table
export const DTYPES: Record<ScalarName, string> = {
  char: "int8", uchar: "uint8", short: "int16", ushort: "uint16", int: "int32", uint: "uint32",
  long: "int64", ulong: "uint64", half: "float16", float: "float32", double: "float64",
};
const COMPARED_BYTES = 2 ** 28;
const WARM_UP_MS = 100;

/** Makes a measurement of a suite from a case. */
export function arrayRace<Inputs extends Arrays>(race: Case<Inputs>): (title: string) => Suite[string] {
  return (title) => (bench) =>
    bench.onGpu || race.plain || race.numpy ? bench.gpu.scope(() => run(bench, title, race)) : undefined;
}

/** A suite from cases by their titles. */
export function arraySuite(cases: Record<string, ReturnType<typeof arrayRace>>): Suite {
  return Object.fromEntries(Object.entries(cases).map(([title, measure]) => [title, measure(title)]));
}

function contentsOf(outcome: Outcome | TypedArray): TypedArray {
  if (typeof outcome === "number") return Float64Array.of(outcome);
  const all = outcome instanceof DeviceArray ? outcome.readSync() : outcome;
  return all.subarray(0, COMPARED_BYTES / all.BYTES_PER_ELEMENT);
}

export function agreesWith(expected: TypedArray, tolerance: number): Check {
  return (output) => {
    if (Buffer.compare(output, bytesOf(expected)) === 0) return;
    if (output.length !== expected.byteLength)
      throw new Error(`it gave ${output.length} bytes, and we ${expected.byteLength}`);
    const Elements = expected.constructor as Float64ArrayConstructor;
    const actual = new Elements(output.buffer as ArrayBuffer, output.byteOffset, expected.length);
    let [greatest, worst, at] = [0, 0, 0];
    for (let i = 0; i < expected.length; i++) {
      greatest = Math.max(greatest, Math.abs(Number(expected[i])));
      const error = actual[i] === expected[i] ? 0 : Math.abs(Number(actual[i]) - Number(expected[i])) || Infinity;
      if (error > worst) [worst, at] = [error, i];
    }
    if (!(worst <= tolerance * greatest))
      throw new Error(`its element ${at} is ${actual[at]}, and ours ${expected[at]}`);
  };
}

/** The inputs' bytes one after another, and for each its type, shape and place. */
export function pack(inputs: Arrays, host: Record<string, TypedArray>): [Uint8Array, object] {
  let end = 0;
  const places = Object.entries(inputs).map(([name, { type, shape, byteSize }]) => {
    const start = Math.ceil(end / 8) * 8;
    end = start + byteSize;
    return [name, [DTYPES[type], shape, start, end]] as const;
  });
  const bytes = new Uint8Array(end);
  for (const [name, place] of places) bytes.set(bytesOf(host[name] as TypedArray), place[2]);
  return [bytes, Object.fromEntries(places)];
}

/** Each call of `work` runs in a scope, and replaces the result before it, starting with `first`. */
export function onDevice(
  gpu: ComputeDevice,
  work: () => Outcome | Promise<Outcome>,
  first: Outcome,
  read: (last: Outcome) => TypedArray = contentsOf,
): Local {
  let last = first;
  return {
    async run(repeats) {
      for (let i = 0; i < repeats; i++) {
        if (last instanceof DeviceArray) last.dispose();
        const outcome = gpu.scope(work);
        last = outcome instanceof Promise ? await outcome : outcome;
      }
      gpu.finishSync();
    },
    result: () => read(last),
  };
}

/** A function's first calls take JavaScript several times as long, and can outlast the kernels that they launch. */
export async function warmUp({ run }: Local): Promise<void> {
  for (const end = performance.now() + WARM_UP_MS; performance.now() < end; ) await run(10);
}

/** Its result is converted to `type`, and every `step`th element of that is compared. */
export function pythonRival(
  peer: "torch" | "cupy" | "jax" | "numpy",
  { expression, setup = "", target }: Python,
  { inputs = {}, type, step = 1 }: { inputs?: object; type: ScalarName; step?: number },
): Rival {
  const job = Buffer.from(JSON.stringify({ inputs, setup, expression, dtype: DTYPES[type], step })).toBase64();
  return { peer, job, [peer === "numpy" ? "cpu" : "gpu"]: target === undefined ? undefined : { speedAtLeast: target } };
}

async function run<Inputs extends Arrays>(bench: Bench, title: string, race: Case<Inputs>): Promise<void> {
  const { gpu, onGpu } = bench;
  const inputs = race.inputs(gpu, (large, small) => (onGpu ? large : small));
  const host = Object.fromEntries(Object.entries(inputs).map(([name, array]) => [name, array.readSync()]));
  const first = await gpu.scope(() => race.ours(inputs));
  const check = agreesWith(contentsOf(first), race.tolerance ?? 0);
  const [bytes, places] = onGpu || race.numpy ? pack(inputs, host) : [];

  const peer = (name: "torch" | "cupy" | "numpy", python: Python): Rival =>
    pythonRival(name, python, { inputs: places, type: typeof first === "number" ? "double" : first.type });
  const ours = onDevice(gpu, () => race.ours(inputs), first);
  if (onGpu) await warmUp(ours);
  let looped: TypedArray | number = 0;
  const loop: Rival = {
    run() {
      looped = race.plain?.(host as never, inputs) ?? 0;
    },
    result: () => contentsOf(looped),
    cpu: { speedAtLeast: race.plainTarget ?? 1 },
  };
  const { onePass } = race;
  const peers = {
    ...(race.torch && { PyTorch: peer("torch", race.torch) }),
    ...(race.cupy && { CuPy: peer("cupy", race.cupy) }),
    ...(onePass && {
      "one pass": {
        ...onDevice(
          gpu,
          () => onePass.run(inputs),
          0,
          () => new Uint8Array(),
        ),
        check() {},
        ...(onePass.target && { gpu: { speedAtLeast: onePass.target } }),
      },
    }),
  };
  const timings = await bench.race({
    title: `${title} (${Object.values(inputs)
      .map(({ shape }) => shape.join("×"))
      .join(", ")})`,
    rounds: 6,
    repeats: onGpu ? (race.repeats ?? 10) : 1,
    job: { name: "", size: 0 },
    inputs: bytes && [bytes],
    ours,
    rivals: onGpu
      ? peers
      : {
          ...(race.numpy && { [race.numpy.library ?? "NumPy"]: peer("numpy", race.numpy) }),
          ...(race.plain && { "plain loop": loop }),
        },
    check,
  });
  const speeds = timings.filter(({ name }) => name !== "one pass" && name !== "plain loop").map(({ speed }) => speed);
  if (speeds.length > 0) race.onSpeed?.(Math.min(...speeds), timings.find(({ name }) => name === "one pass")?.speed);
}
