import { invalid } from "../../errors.ts";
import type { ComputeDevice } from "../device.ts";

export function disposeOf(value: unknown): void {
  (value as Partial<Disposable> | undefined)?.[Symbol.dispose]?.();
}

/** One value for each device of a group. Iterating gives them in the devices' order. */
export class PerDevice<T> implements Iterable<T>, Disposable {
  readonly #values: ReadonlyMap<ComputeDevice, T>;

  constructor(values: ReadonlyMap<ComputeDevice, T>) {
    this.#values = values;
  }

  /** The value that was made for `gpu`. */
  on(gpu: ComputeDevice): T {
    if (!this.#values.has(gpu)) {
      throw invalid("gpu", gpu, "a device of the group that made this, such as a chunk's gpu");
    }
    return this.#values.get(gpu) as T;
  }

  [Symbol.iterator](): Iterator<T> {
    return this.#values.values();
  }

  /** Disposes those of the values that are disposable. */
  dispose(): void {
    for (const value of this) disposeOf(value);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
