// The two forms of result besides a plain array: several arrays, and a promise.

import type { DeviceArray } from "../../compute/index.ts";
import { isPostponement } from "../../compute/internal.ts";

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

/** Runs the body of an awaited algorithm, whose errors are rejections. */
export function promised<T>(enqueue: () => Promise<T>): Promise<T> {
  const postponing = (error: unknown): never => {
    // Within `gpu.prepare`, the caller may be stopped by an earlier call, and so never get to await this one.
    if (isPostponement(error)) result.catch(() => {});
    throw error;
  };
  const result = Promise.try(enqueue).catch(postponing);
  return result;
}
