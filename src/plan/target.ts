// The device, as far as a planner cares.

import type { ScalarName } from "../layout/index.ts";
import { remember } from "../memo.ts";

/** An opened device has this shape too, so a call's checks and its planner ask the same questions. */
export interface Device {
  readonly info: {
    readonly name: string;
    readonly deviceType: string;
    readonly driverVersion: string;
    readonly extensions: readonly string[];
    readonly maxComputeUnits: number;
    readonly localMemSize: number;
    readonly nativeVectorWidthFloat: number;
    readonly maxWorkGroupSize: number;
    readonly maxWorkItemSizes: readonly number[];
  };
}

/** Which form of the kernels a device runs. */
interface Form {
  /** Work-items in a group: 256, 128, 64 or 32. It is 1 for the serial target, in which each takes a long run. */
  readonly group: number;
  /** Warps talk through NVIDIA's inline PTX, and not through local memory and barriers. */
  readonly ptx: boolean;
  /**
   * With this, scan and filter take one pass: a group polls an earlier one this many times, then does its work
   * itself. Without it they take two.
   */
  readonly maxSpins?: number | undefined;
}

export interface Target extends Device, Form {
  /** Which instructions an NVIDIA GPU has, as in 86 for compute capability 8.6. It is 0 for any other device. */
  readonly capability: number;
  /** The most instructions that one launch may give each compute unit, if there is a limit. See parts.ts. */
  readonly mostWork?: number | undefined;
}

export const TARGETS = {
  serial: { group: 1, ptx: false, maxSpins: undefined },
  portable: { group: 256, ptx: false, maxSpins: undefined },
  // NVIDIA starts groups in order and never parks one, so these spins, about a millisecond, are not used up.
  nvidia: { group: 256, ptx: true, maxSpins: 4096 },
} as const satisfies Record<string, Form>;

/** The local memory that OpenCL 1.2 promises, and that the portable target keeps within. */
const PORTABLE_LOCAL_BYTES = 32 * 1024;
const SMALLEST_GROUP = 32;
/** The weakest compute units, which are Intel's of 8 lanes at 1 GHz, take an eighth of a second for this at best. */
const MOST_WORK_ON_WINDOWS = 2 ** 30;

export function targetFor({ info }: Device, takesPtx: boolean, capability: number, system: string): Target {
  const isSerial = info.deviceType === "cpu" || info.localMemSize < PORTABLE_LOCAL_BYTES;
  const mostWork = system === "win32" && info.deviceType === "gpu" ? MOST_WORK_ON_WINDOWS : undefined;
  let target: Target = {
    info,
    capability,
    mostWork,
    ...TARGETS[isSerial ? "serial" : takesPtx ? "nvidia" : "portable"],
  };
  const widest = Math.min(info.maxWorkGroupSize, info.maxWorkItemSizes[0] as number);
  while (target.group > widest) target = smallerTarget(target);
  return target;
}

/** What to try when a kernel cannot have this target's group: half of it, and in the end the serial target. */
export function smallerTarget(target: Target): Target {
  return target.group > SMALLEST_GROUP
    ? { ...target, group: target.group / 2 }
    : { ...target, group: 1, maxSpins: undefined };
}

export function isSerial({ group }: Target): boolean {
  return group === 1;
}

/** What a work-group may use. A device of the embedded profile can have as little as 1 KiB. */
export function localBytesOf({ info }: Device): number {
  return Math.min(PORTABLE_LOCAL_BYTES, powerOfTwoUpTo(info.localMemSize));
}

const extensionSets = new WeakMap<object, Set<string>>();

/** Searching the list would be a twentieth of a small call. */
function has({ info: { extensions } }: Device, extension: string): boolean {
  return (extensionSets.get(extensions) ?? remember(extensionSets, extensions, () => new Set(extensions))).has(
    extension,
  );
}

export function hasDoubles(device: Device): boolean {
  return has(device, "cl_khr_fp64");
}

/** The type that a kernel holds an element in. Every device can store a `half`, but most must calculate in `float`. */
export function valueType(device: Device, type: ScalarName): ScalarName {
  return type === "half" && !has(device, "cl_khr_fp16") ? "float" : type;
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

export function powerOfTwoFrom(least: number): number {
  return powerOfTwoUpTo(2 * Math.ceil(least) - 1);
}
