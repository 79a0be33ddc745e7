// Finds a kernel's fastest work-group for one global size, by timing candidates on copies of its data.

import { checkKeys, flag, listOf, triple } from "../../check.ts";
import {
  axes,
  hostQueue,
  largestGroup,
  launchKernel,
  type NDRange,
  NO_SIZES,
  planRange,
  type QueueState,
  type RangeRequest,
  type Sizes,
  tuningKey,
} from "../../core/internal.ts";
import { invalid } from "../../errors.ts";
import { createQueue, eventProfile, finish, unwrap, wait } from "../../index.ts";
import { lengthOf } from "../../layout/index.ts";
import { attempt, type Result } from "../../result.ts";
import { DeviceArray } from "../memory/array.ts";
import { DeviceImage } from "../memory/image.ts";
import { cacheKey } from "../program/disk-cache.ts";
import { localBytes, type Values } from "./binding.ts";
import { type Launch, type Launcher, MEMORY_KINDS } from "./launcher.ts";
import type { KernelArguments } from "./types.ts";

/** Options of `kernel.tune`. */
export interface TuneOptions extends Omit<Launch, "local"> {
  /** The local sizes to try. Give them if the kernel is right for some only. Default: powers of two. */
  readonly candidates?: readonly Sizes[];
  /** Measure even if the disk cache has the answer. */
  readonly force?: boolean;
}

/** What `kernel.tune` found. */
export interface Tuning {
  /** The fastest local size. Empty if that of an untuned launch was. */
  readonly local: readonly number[];
  /** The median device time of each size that ran, fastest first. */
  readonly timings: readonly { readonly local: readonly number[]; readonly ms: number }[];
}

const SAMPLES = 5;
/** A size that has taken this long is not sampled further. */
const ENOUGH_MS = 100;
/** PoCL compiles the kernel anew for each candidate. */
const MOST_CANDIDATES = 16;

function defaultCandidates(
  { runtime, kernel, parameters }: Launcher,
  values: Values,
  { global, roundUp }: RangeRequest,
): (readonly number[])[] {
  const limits = kernel.limitsOn(hostQueue(runtime.queue).device);
  const { requiredWorkGroupSize, preferredWorkGroupSizeMultiple } = limits;
  if (requiredWorkGroupSize[0] !== 0) return [requiredWorkGroupSize.slice(0, global.length)];
  // A kernel usually indexes local memory by work-item, so a larger group could run past the end of it.
  const tiles = parameters.flatMap((parameter) => {
    if (parameter.kind !== "local") return [];
    const bytesFor = (items: number): number => localBytes(parameter, values[parameter.index], [items]);
    return bytesFor(2) > bytesFor(1) ? Infinity : Math.max(1, bytesFor(1) / (parameter.byteSize ?? 1));
  });
  const limit = Math.min(largestGroup(kernel, limits), ...tiles);
  const fits = (size: number, total: number): boolean =>
    total % size === 0 || (roundUp ? size < 2 * total : size < total && kernel.isSplittable);
  let shapes: number[][] = [[]];
  for (const total of global) {
    const sizes = Array.from({ length: 11 }, (_, power) => 2 ** power).filter((size) => fits(size, total));
    shapes = shapes
      .flatMap((shape) => sizes.map((size) => [...shape, size]))
      .filter((shape) => lengthOf(shape) <= limit);
  }
  const smallest = Math.min(preferredWorkGroupSizeMultiple, Math.max(...shapes.map(lengthOf)));
  // Groups near 256, and wide along the first axis, where memory is contiguous, are the likeliest winners.
  const distance = (shape: number[]): number =>
    Math.abs(Math.log2(lengthOf(shape) / 256)) + Math.abs(Math.log2((shape[0] as number) / 32));
  const likely = shapes.filter((shape) => lengthOf(shape) >= smallest).sort((a, b) => distance(a) - distance(b));
  return [...(tiles.length > 0 ? [] : [[]]), ...likely].slice(0, MOST_CANDIDATES);
}

/** The arguments with a copy in place of all that the kernel may write, and a way to make the copies fresh again. */
function withCopies(
  { parameters, sources }: Launcher,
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
    if (isReadOnly || value === null || copies.has(value) || !MEMORY_KINDS.includes(kind)) {
      continue;
    }
    if (value instanceof DeviceArray && !value.isContiguous)
      throw invalid(label, value, "contiguous elements to tune on; pass its copy()");
    if (value instanceof DeviceArray) copy(value);
    else if (value instanceof DeviceImage) copy(value);
    else if (typeof sources[index] === "string")
      throw invalid(label, value, "a DeviceArray or a DeviceImage, which tune can copy");
  }
  const reset = (): void => {
    for (const restore of resets) restore();
  };
  const isOffsetOfCopy = (index: number) => parameters[index - 1]?.takesOffset && copies.has(values[index - 1]);
  return [values.map((value, index) => copies.get(value) ?? (isOffsetOfCopy(index) ? 0 : value)), reset];
}

function timeOnce({ runtime, kernel, binding }: Launcher, queue: QueueState, values: Values, range: NDRange): number {
  try {
    binding.bind(values, range.group);
    unwrap(finish(runtime.queue));
    using event = launchKernel(queue, kernel, range, { event: true });
    unwrap(wait([event]));
    const { start, end } = unwrap(eventProfile(event));
    return Number(end - start) / 1e6;
  } finally {
    binding.release();
  }
}

function measure(
  launcher: Launcher,
  values: Values,
  request: RangeRequest,
  candidates: readonly (readonly number[])[],
): Tuning["timings"] {
  const { context, device, scheduler } = launcher.runtime;
  scheduler.runAll();
  using owned = new DisposableStack();
  const queue = hostQueue(owned.use(unwrap(createQueue(context, device, { profiling: true }))));
  const [scratch, reset] = withCopies(launcher, values, owned);
  const results = candidates.map((local) =>
    attempt(() => {
      const range = planRange(launcher.kernel, queue.device, request, local);
      const samples: number[] = [];
      // The first run is left out: it may include compiling.
      for (let run = 0; run <= SAMPLES && samples.reduce((sum, ms) => sum + ms, 0) < ENOUGH_MS; run++) {
        reset();
        const ms = timeOnce(launcher, queue, scratch, range);
        if (run > 0) samples.push(ms);
      }
      return { local, ms: samples.sort((a, b) => a - b)[samples.length >> 1] as number };
    }),
  );
  // A size may fail for want of registers or local memory. If all do, the first one's error is thrown.
  const timings = results.flatMap((result) => (result.ok ? result.value : []));
  if (timings.length === 0) unwrap(results[0] as Result<unknown>);
  return timings.sort((a, b) => a.ms - b.ms);
}

export function tune(
  launcher: Launcher,
  programKey: string | undefined,
  args: KernelArguments,
  options: TuneOptions,
): Tuning {
  const { kernel, parameters } = launcher;
  const { cache } = launcher.runtime.live();
  launcher.requireLive();
  checkKeys("options", options, ["global", "offset", "roundUp", "candidates", "force"]);
  const values = launcher.values(args, options);
  const isForced = flag("force", options.force);
  const request: RangeRequest = {
    global: axes(options.global),
    local: NO_SIZES,
    offset: options.offset === undefined ? undefined : axes(options.offset),
    roundUp: flag("roundUp", options.roundUp),
  };
  triple("global", request.global, 1);
  const candidates =
    options.candidates === undefined
      ? defaultCandidates(launcher, values, request)
      : listOf("candidates", options.candidates, axes, 1);
  const localMemory = parameters.flatMap(({ kind, index }) => (kind === "local" ? [values[index]] : []));
  const key = programKey && cacheKey(programKey, kernel.name, tuningKey(request), candidates, localMemory);
  const stored = key && !isForced ? cache?.get(key) : undefined;
  const timings: Tuning["timings"] = stored
    ? JSON.parse(new TextDecoder().decode(stored))
    : launcher.runtime.scope.run(undefined, () => measure(launcher, values, request, candidates));
  if (key && !stored) cache?.set(key, Buffer.from(JSON.stringify(timings)));
  const { local } = timings[0] as Tuning["timings"][number];
  kernel.tunedGroups = new Map(kernel.tunedGroups).set(tuningKey(request), [...local]);
  kernel.lastRange = undefined;
  return { local, timings };
}
