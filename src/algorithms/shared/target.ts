import type { ComputeDevice } from "../../compute/index.ts";
import { createHostBuffer, hasHostBuffers } from "../../core/internal.ts";
import type { Buffer, Context } from "../../index.ts";
import { remember } from "../../memo.ts";

/** Which form of the kernels a device runs. */
export interface Target {
  /** Work-items in a group. A group of 1 is the serial target, in which each work-item takes a long run. */
  readonly group: 1 | 256;
  /** Warps talk through NVIDIA's inline PTX, and not through local memory and barriers. */
  readonly ptx: boolean;
  /**
   * With this, scan and filter take one pass: a group polls an earlier one this many times, then does its work
   * itself. Without it they take two.
   */
  readonly maxSpins?: number;
  /** Makes a buffer whose mapping shows what a kernel stores, where the device has such a thing. */
  readonly hostBuffer?: (context: Context, byteSize: number) => Buffer;
}

export const TARGETS = {
  serial: { group: 1, ptx: false },
  portable: { group: 256, ptx: false },
  // NVIDIA starts groups in order and never parks one, so these spins, about a millisecond, are not used up.
  nvidia: { group: 256, ptx: true, maxSpins: 4096, hostBuffer: createHostBuffer },
} as const satisfies Record<string, Target>;

/** The local memory that OpenCL 1.2 promises, and that the portable target keeps within. */
const PORTABLE_LOCAL_BYTES = 32 * 1024;

/** What a work-group may use. A device of the embedded profile can have as little as 1 KiB. */
export function localBytesOf({ info }: ComputeDevice): number {
  return Math.min(PORTABLE_LOCAL_BYTES, 2 ** Math.floor(Math.log2(info.localMemSize)));
}

const targets = new WeakMap<ComputeDevice, Target>();

export function targetOf(gpu: ComputeDevice): Target {
  return remember(targets, gpu, () => bestTarget(gpu));
}

/** Tests call this to run a GPU's kernels on a CPU. */
export function setTarget(gpu: ComputeDevice, target: Target): void {
  targets.set(gpu, target);
}

function bestTarget({ info }: ComputeDevice): Target {
  const widest = Math.min(info.maxWorkGroupSize, info.maxWorkItemSizes[0] as number);
  const fits = widest >= TARGETS.portable.group && info.localMemSize >= PORTABLE_LOCAL_BYTES;
  if (info.deviceType === "cpu" || !fits) return TARGETS.serial;
  // Only NVIDIA's own driver has them.
  return hasHostBuffers(info) ? TARGETS.nvidia : TARGETS.portable;
}

export function isSerial(gpu: ComputeDevice): boolean {
  return targetOf(gpu).group === 1;
}

/** Shares `count` things among at most `mostGroups` groups, in equal runs that are a whole number of `unit`. */
export function share(count: number, unit: number, mostGroups: number): { groups: number; run: number } {
  const run = Math.max(Math.ceil(count / unit / mostGroups), 1) * unit;
  return { groups: Math.max(Math.ceil(count / run), 1), run };
}
