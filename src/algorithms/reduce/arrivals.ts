import type { ComputeDevice } from "../../compute/index.ts";
import { runtimeOf } from "../../compute/internal.ts";
import { type Buffer, createBufferFrom } from "../../index.ts";
import { remember } from "../../memo.ts";

const counters = new WeakMap<ComputeDevice, Buffer>();

/** The counter by which a work-group of reduce.cl learns that it is the last. Each launch leaves it at 0 again. */
export function arrivalsOf(gpu: ComputeDevice): Buffer {
  return remember(counters, gpu, () => runtimeOf(gpu).own(createBufferFrom(gpu.context, new Uint32Array(1))));
}
