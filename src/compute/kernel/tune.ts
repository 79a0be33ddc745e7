import { checkKeys, flag, listOf, triple } from "../../check.ts";
import { invalid } from "../../errors.ts";
import {
  createQueue,
  enqueueKernel,
  eventProfile,
  finish,
  kernelWorkGroupInfo,
  type Queue,
  unwrap,
  wait,
} from "../../index.ts";
import { attempt, type Result } from "../../result.ts";
import { DeviceArray } from "../memory/array.ts";
import { DeviceImage } from "../memory/image.ts";
import { cacheKey } from "../program/disk-cache.ts";
import { localBytes, type Values } from "./binding.ts";
import { axes, type Launch, type Launcher, type Sizes } from "./launcher.ts";

/** Options of `kernel.tune`. */
export interface TuneOptions extends Omit<Launch, "local"> {
  /** The local sizes to try. Give them if the kernel is right for some only. Default: powers of two that divide `global`. */
  readonly candidates?: readonly Sizes[];
  /** Measure even if the disk cache has the answer. */
  readonly force?: boolean;
}

/** What `kernel.tune` found. */
export interface Tuning {
  /** The fastest local size. Empty if the driver's own choice was. */
  readonly local: readonly number[];
  /** The median device time of each size that ran, fastest first. */
  readonly timings: readonly { readonly local: readonly number[]; readonly ms: number }[];
}

const SAMPLES = 5;
/** A size that has taken this long is not sampled further. */
const ENOUGH_MS = 100;
/** PoCL compiles anew for each. */
const MOST_CANDIDATES = 16;

function itemsIn(sizes: readonly number[]): number {
  return sizes.reduce((product, size) => product * size, 1);
}

function defaultCandidates(
  { runtime, handle, parameters }: Launcher,
  values: Values,
  global: readonly number[],
): (readonly number[])[] {
  const { requiredWorkGroupSize, maxWorkGroupSize, preferredWorkGroupSizeMultiple } = unwrap(
    kernelWorkGroupInfo(handle, runtime.device),
  );
  if (requiredWorkGroupSize[0] !== 0) return [requiredWorkGroupSize.slice(0, global.length)];
  // A kernel usually indexes local memory by work-item, so a larger group could run past the end of it.
  const tiles = parameters.flatMap((parameter) => {
    if (parameter.kind !== "local") return [];
    const bytesFor = (items: number): number => localBytes(parameter, values[parameter.index], [items]);
    return bytesFor(2) > bytesFor(1) ? Infinity : Math.max(1, bytesFor(1) / (parameter.byteSize ?? 1));
  });
  const limit = Math.min(maxWorkGroupSize, 1024, ...tiles);
  let shapes: number[][] = [[]];
  for (const total of global) {
    const sizes = Array.from({ length: 11 }, (_, power) => 2 ** power).filter((size) => total % size === 0);
    shapes = shapes
      .flatMap((shape) => sizes.map((size) => [...shape, size]))
      .filter((shape) => itemsIn(shape) <= limit);
  }
  const smallest = Math.min(preferredWorkGroupSizeMultiple, Math.max(...shapes.map(itemsIn)));
  // Groups near 256, and wide along the first axis, where memory is contiguous, are the likeliest winners.
  const oddness = (shape: number[]): number =>
    Math.abs(Math.log2(itemsIn(shape) / 256)) + Math.abs(Math.log2((shape[0] as number) / 32));
  const likely = shapes.filter((shape) => itemsIn(shape) >= smallest).sort((a, b) => oddness(a) - oddness(b));
  return [...(tiles.length > 0 ? [] : [[]]), ...likely].slice(0, MOST_CANDIDATES);
}

/** The arguments with a copy in place of all that the kernel may write, and a way to make the copies fresh again. */
function rehearsal(
  { parameters }: Launcher,
  values: Values,
  owned: DisposableStack,
): [values: Values, reset: () => void] {
  const copies = new Map<unknown, unknown>();
  const resets: (() => unknown)[] = [];
  const copy = <T extends Disposable & { copy(): T; copyTo(target: T): T }>(original: T): void => {
    const scratch = owned.use(original.copy());
    copies.set(original, scratch);
    resets.push(() => original.copyTo(scratch));
  };
  for (const { kind, index, isReadOnly, label } of parameters) {
    const value = values[index];
    if (isReadOnly || value === null || copies.has(value) || !["pointer", "image", "memory", "pipe"].includes(kind)) {
      continue;
    }
    if (value instanceof DeviceArray) copy(value);
    else if (value instanceof DeviceImage) copy(value);
    else throw invalid(label, value, "a DeviceArray or a DeviceImage, which tune can copy");
  }
  const reset = (): void => {
    for (const restore of resets) restore();
  };
  return [values.map((value) => copies.get(value) ?? value), reset];
}

function timeOnce(
  { runtime, handle, binding }: Launcher,
  queue: Queue,
  values: Values,
  { global, local, offset }: Grid,
): number {
  try {
    binding.bind(values, local);
    unwrap(finish(runtime.queue));
    using event = unwrap(enqueueKernel(queue, handle, global, local, { offset, event: true }));
    unwrap(wait([event]));
    const { start, end } = unwrap(eventProfile(event));
    return Number(end - start) / 1e6;
  } finally {
    binding.release();
  }
}

interface Grid {
  readonly global: readonly number[];
  readonly local: readonly number[];
  readonly offset: readonly number[] | undefined;
}

function measure(launcher: Launcher, values: Values, grids: readonly Grid[]): Tuning["timings"] {
  const { context, device } = launcher.runtime;
  using owned = new DisposableStack();
  const queue = owned.use(unwrap(createQueue(context, device, { profiling: true })));
  const [scratch, reset] = rehearsal(launcher, values, owned);
  const results = grids.map((grid) =>
    attempt(() => {
      const samples: number[] = [];
      // The first run is left out: it may include compiling.
      for (let run = 0; run <= SAMPLES && samples.reduce((sum, ms) => sum + ms, 0) < ENOUGH_MS; run++) {
        reset();
        const ms = timeOnce(launcher, queue, scratch, grid);
        if (run > 0) samples.push(ms);
      }
      return { local: grid.local, ms: samples.sort((a, b) => a - b)[samples.length >> 1] as number };
    }),
  );
  // A size may fail for want of registers or local memory. If all do, the reason is the caller's to hear.
  const timings = results.flatMap((result) => (result.ok ? result.value : []));
  if (timings.length === 0) unwrap(results[0] as Result<unknown>);
  return timings.sort((a, b) => a.ms - b.ms);
}

export function tune(launcher: Launcher, programKey: string | undefined, args: unknown, options: TuneOptions): Tuning {
  const { cache } = launcher.runtime.live();
  const values = launcher.values(args);
  const global = axes(checkKeys("options", options, ["global", "offset", "candidates", "force"]).global);
  triple("global", global, 1);
  const offset = options.offset === undefined ? undefined : axes(options.offset);
  const candidates =
    options.candidates === undefined
      ? defaultCandidates(launcher, values, global)
      : listOf("candidates", options.candidates, axes, 1);
  const localMemory = launcher.parameters.flatMap(({ kind, index }) => (kind === "local" ? [values[index]] : []));
  const key = programKey && cacheKey(programKey, launcher.name, global, candidates, localMemory);
  const stored = key && !flag("force", options.force) ? cache?.get(key) : undefined;
  const timings: Tuning["timings"] = stored
    ? JSON.parse(new TextDecoder().decode(stored))
    : measure(
        launcher,
        values,
        candidates.map((local) => ({ global, local, offset })),
      );
  if (key && !stored) cache?.set(key, Buffer.from(JSON.stringify(timings)));
  const { local } = timings[0] as Tuning["timings"][number];
  launcher.tuned.set(String(global), [...local]);
  return { local, timings };
}
