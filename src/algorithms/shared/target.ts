import type { ComputeDevice } from "../../compute/index.ts";
import { createHostBuffer, hasHostBuffers } from "../../core/drivers/nvidia-host-buffer.ts";
import type { Buffer, Context } from "../../index.ts";
import { remember } from "../../memo.ts";

/** Which form of the kernels a device runs. */
export interface Shape {
  /** Work-items in a group. A group of 1 is the serial shape, in which each work-item takes a long run. */
  readonly group: 1 | 256;
  /** Warps talk through NVIDIA's inline PTX, and not through local memory and barriers. */
  readonly ptx: boolean;
  /**
   * With this, scan and filter take one pass: a group polls an earlier one this many times, then does its work
   * itself. Without it they take two.
   */
  readonly patience?: number;
  /** Makes a buffer whose mapping shows what a kernel stores, where the device has such a thing. */
  readonly hostBuffer?: (context: Context, byteSize: number) => Buffer;
}

export const SHAPES = {
  serial: { group: 1, ptx: false },
  portable: { group: 256, ptx: false },
  // NVIDIA starts groups in order and never parks one, so the patience, about a millisecond, is not used up.
  nvidia: { group: 256, ptx: true, patience: 4096, hostBuffer: createHostBuffer },
} as const satisfies Record<string, Shape>;

/** The local memory that OpenCL 1.2 promises, and that the portable shape keeps within. */
const PORTABLE_LOCAL_BYTES = 32 * 1024;

/** What a work-group may use. A device of the embedded profile can have as little as 1 KiB. */
export function localBytesOf({ info }: ComputeDevice): number {
  return Math.min(PORTABLE_LOCAL_BYTES, 2 ** Math.floor(Math.log2(info.localMemSize)));
}

const shapes = new WeakMap<ComputeDevice, Shape>();

export function shapeOf(gpu: ComputeDevice): Shape {
  return remember(shapes, gpu, () => bestShape(gpu));
}

/** Tests call this to run a GPU's kernels on a CPU. */
export function setShape(gpu: ComputeDevice, shape: Shape): void {
  shapes.set(gpu, shape);
}

function bestShape({ info }: ComputeDevice): Shape {
  const widest = Math.min(info.maxWorkGroupSize, info.maxWorkItemSizes[0] as number);
  const fits = widest >= SHAPES.portable.group && info.localMemSize >= PORTABLE_LOCAL_BYTES;
  if (info.deviceType === "cpu" || !fits) return SHAPES.serial;
  // Only NVIDIA's own driver has them.
  return hasHostBuffers(info) ? SHAPES.nvidia : SHAPES.portable;
}

export function isSerial(gpu: ComputeDevice): boolean {
  return shapeOf(gpu).group === 1;
}

/** Shares `count` things among at most `mostGroups` groups, in equal runs that are a whole number of `unit`. */
export function share(count: number, unit: number, mostGroups: number): { groups: number; run: number } {
  const run = Math.max(Math.ceil(count / unit / mostGroups), 1) * unit;
  return { groups: Math.max(Math.ceil(count / run), 1), run };
}
