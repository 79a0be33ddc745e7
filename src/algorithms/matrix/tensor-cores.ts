// Which GPUs run matmul-tensor.cl.

import type { ComputeDevice } from "../../compute/index.ts";
import { computeCapability } from "../../core/internal.ts";
import { remember } from "../../memo.ts";
import type { FloatName } from "../shared/scalars.ts";
import { TARGETS, targetOf } from "../shared/target.ts";

export interface TensorCores {
  /** As in 86 for compute capability 8.6. */
  readonly capability: number;
  /** For operands of each type, a work-group's panels must take less than this. */
  readonly localBytes: Record<FloatName, number>;
  /** They multiply doubles faster than the other cores do floats, so floats are best multiplied as doubles. */
  readonly hasFastDoubles: boolean;
}

/** The first GPUs with asynchronous copies and with doubles, and the first driver that knows all of our PTX. */
const OLDEST = { capability: 80, driver: 495 };
/** The driver reports 48 KiB for every GPU. Only on these is it known to allow a kernel all that there is. */
const LOCAL_KIB: Record<number, number> = { 90: 227 };
const REPORTED_BYTES = 48 * 1024;
/** No query tells the speed of doubles, and an H20 or H800 has the same capability with very slow ones. */
const FAST_DOUBLES = /\b(H100|G?H200)\b/;

const known = new WeakMap<ComputeDevice, TensorCores>();

/** Undefined for a device that has none that we can use. */
export function tensorCoresOf(gpu: ComputeDevice): TensorCores | undefined {
  const { ptx, group } = targetOf(gpu);
  if (!ptx || group < TARGETS.nvidia.group) return undefined;
  const cores = remember(known, gpu, () => {
    const { driverVersion, name } = gpu.info;
    return describe(Number.parseInt(driverVersion, 10) >= OLDEST.driver ? computeCapability(gpu.device) : 0, name);
  });
  return cores.capability >= OLDEST.capability ? cores : undefined;
}

/**
 * Notes that a kernel whose panels take `bytes` did not build. Several of NVIDIA's drivers refuse more local memory than
 * they report, so later kernels for this type keep within that. If this one did, they do without tensor cores.
 */
export function noteFailedBuild(cores: TensorCores, type: FloatName, bytes: number): void {
  cores.localBytes[type] = bytes < REPORTED_BYTES ? 0 : REPORTED_BYTES;
}

/** Tests and the benchmark call this to run the kernels of a lesser GPU. */
export function imitateCapability(gpu: ComputeDevice, capability: number, name = ""): void {
  known.set(gpu, describe(capability, name));
}

function describe(capability: number, name: string): TensorCores {
  const most = Math.max(1024 * (LOCAL_KIB[capability] ?? 0), REPORTED_BYTES);
  return { capability, localBytes: { half: most, float: most, double: most }, hasFastDoubles: FAST_DOUBLES.test(name) };
}
