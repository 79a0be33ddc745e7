// A result that is several arrays.

import type { DeviceArray } from "../../compute/index.ts";

/** `Disposable` as a type literal. An interface would keep tsc from taking the record as the inputs of a later call. */
export type DisposableRecord = { [Symbol.dispose](): void };

/** Makes `using` dispose each of the arrays. The method is not enumerable, so the record can be spread or passed on. */
export function disposableRecord<Arrays extends Readonly<Record<string, DeviceArray>>>(
  arrays: Arrays,
): Arrays & DisposableRecord {
  const parts = Object.values(arrays);
  const dispose = (): void => {
    for (const array of parts) array.dispose();
  };
  return Object.defineProperty({ ...arrays }, Symbol.dispose, { value: dispose }) as Arrays & DisposableRecord;
}
