import type { ComputeDevice, DeviceArray } from "../compute/index.ts";
import type { NumericName, TypedArray } from "../layout/elements.ts";

/** Has `enqueue` launch a kernel that stores one value at `results[slot]`, and gives that value's components. */
export async function receive(
  gpu: ComputeDevice,
  type: NumericName,
  enqueue: (results: DeviceArray, slot: number) => void,
): Promise<TypedArray> {
  using results = gpu.empty(type, 1);
  enqueue(results, 0);
  return await results.read();
}
