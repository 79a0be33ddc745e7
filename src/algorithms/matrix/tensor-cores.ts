// Which GPUs run matmul-tensor.cl.

import { TARGETS, type Target } from "../../plan/index.ts";

export interface TensorCores {
  /** A work-group's panels must take less than this. */
  readonly localBytes: number;
  /** They multiply doubles faster than the other cores do floats, so floats are best multiplied as doubles. */
  readonly hasFastDoubles: boolean;
}

/** The first GPUs with asynchronous copies and with doubles, and the first driver that knows all of our PTX. */
const OLDEST = { capability: 80, driver: 495 };
/** The local memory that the driver reports for every GPU. */
export const REPORTED_BYTES = 48 * 1024;
/** Only on this capability is it known to allow a kernel all that there is. */
const HOPPER = { capability: 90, localBytes: 227 * 1024 };
/** No query tells the speed of doubles, and an H20 or H800 has the same capability with very slow ones. */
const FAST_DOUBLES = /\b(H100|G?H200)\b/;

/** Undefined for a device that has none that we can use. */
export function tensorCoresOf({ ptx, group, capability, info }: Target): TensorCores | undefined {
  const isRecent = capability >= OLDEST.capability && Number.parseInt(info.driverVersion, 10) >= OLDEST.driver;
  if (!ptx || group < TARGETS.nvidia.group || !isRecent) return undefined;
  if (capability !== HOPPER.capability) return { localBytes: REPORTED_BYTES, hasFastDoubles: false };
  return { localBytes: HOPPER.localBytes, hasFastDoubles: FAST_DOUBLES.test(info.name) };
}
