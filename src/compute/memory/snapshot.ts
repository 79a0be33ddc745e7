import { attempt, ok, type Result, unwrap } from "../../result.ts";
import { type DeviceArray, leaseOf } from "./array.ts";
import type { Lease } from "./lease.ts";

/**
 * An array's elements as they are now, for a reader that takes its time. They are copied only if the array is about to
 * be written or disposed.
 */
export class Snapshot implements Disposable {
  readonly lease: Lease;
  readonly #original: DeviceArray;
  #copy: Result<DeviceArray> | undefined;

  constructor(array: DeviceArray) {
    this.lease = leaseOf(array);
    // A view of its own, which outlives the disposal of a caller's view.
    this.#original = array.reshape(array.shape);
    this.lease.runtime.scheduler.watch(this, true);
  }

  /** Where the elements are. Ask again after every await. It throws if there was no room for the copy. */
  get array(): DeviceArray {
    return unwrap(this.#copy ?? ok(this.#original));
  }

  /** Comes before a change to the array. */
  preserve(): void {
    const { scheduler, scope } = this.lease.runtime;
    scheduler.watch(this, false);
    this.#copy = attempt(() => scope.run(undefined, () => this.#original.copy()));
  }

  [Symbol.dispose](): void {
    this.lease.runtime.scheduler.watch(this, false);
    if (this.#copy?.ok) this.#copy.value.dispose();
  }
}
