import type { ComputeDevice } from "../../compute/index.ts";
import { createHostBuffer, hasHostBuffers, quirksOf } from "../../core/internal.ts";
import type { Buffer, Context } from "../../index.ts";
import { remember } from "../../memo.ts";

/** Which form of the algorithms' kernels a device runs. */
export interface Target {
  /** Work-items in a group: 256, 128, 64 or 32. It is 1 for the serial target, in which each takes a long run. */
  readonly group: number;
  /** Warps talk through NVIDIA's inline PTX, and not through local memory and barriers. */
  readonly ptx: boolean;
  /**
   * With this, scan and filter take one pass: a group polls an earlier one this many times, then does its work
   * itself. Without it they take two.
   */
  readonly maxSpins?: number;
  /** Makes a buffer whose mapping shows what a kernel stores, where the device has such a thing. */
  readonly hostBuffer?: ((context: Context, byteSize: number) => Buffer) | undefined;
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
  return Math.min(PORTABLE_LOCAL_BYTES, powerOfTwoUpTo(info.localMemSize));
}

const targets = new WeakMap<ComputeDevice, Target>();

export function targetOf(gpu: ComputeDevice): Target {
  return remember(targets, gpu, () => bestTarget(gpu));
}

/** Tests call this to run a GPU's kernels on a CPU. */
export function setTarget(gpu: ComputeDevice, target: Target): void {
  targets.set(gpu, target);
}

const SMALLEST_GROUP = 32;

/** What to try when a kernel cannot have this target's group: half of it, and in the end the serial target. */
export function smallerTarget(target: Target): Target {
  return target.group > SMALLEST_GROUP
    ? { ...target, group: target.group / 2 }
    : { ...TARGETS.serial, ptx: target.ptx };
}

function bestTarget({ device, info }: ComputeDevice): Target {
  if (info.deviceType === "cpu" || info.localMemSize < PORTABLE_LOCAL_BYTES) return TARGETS.serial;
  let target: Target = quirksOf(device).takesInlinePtx ? TARGETS.nvidia : TARGETS.portable;
  if (target.hostBuffer && !hasHostBuffers(info)) target = { ...target, hostBuffer: undefined };
  const widest = Math.min(info.maxWorkGroupSize, info.maxWorkItemSizes[0] as number);
  while (target.group > widest) target = smallerTarget(target);
  return target;
}

export function isSerial(gpu: ComputeDevice): boolean {
  return targetOf(gpu).group === 1;
}

/** Shares `count` things among at most `mostGroups` groups, in equal runs that are a whole number of `unit`. */
export function share(count: number, unit: number, mostGroups: number): { groups: number; run: number } {
  const run = Math.max(Math.ceil(count / unit / mostGroups), 1) * unit;
  return { groups: Math.max(Math.ceil(count / run), 1), run };
}

/** The greatest power of two that is at most `limit`, and at least 1. */
export function powerOfTwoUpTo(limit: number): number {
  return limit < 2 ? 1 : 2 ** Math.floor(Math.log2(limit));
}
