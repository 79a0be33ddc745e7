import { type Address, CallbackQueue, cl, create, watchedMemory } from "../../ffi/index.ts";
import { attempt } from "../../result.ts";
import type { Native } from "../object/native.ts";
import { tryThenWatch } from "../object/poll.ts";

/** What it takes to unmap a buffer. None of it keeps a state alive. */
export interface MappedBuffer {
  readonly context: Address;
  readonly device: Address;
  readonly buffer: Native;
}

/**
 * Lets the collector end a mapping. That the mapping is unreachable is not enough, since its memory may live on in a
 * transferred ArrayBuffer. So the unmap waits for Bun's word that the last ArrayBuffer is gone.
 */
export class ViewWatcher {
  /** The mapping was ended in the ordinary way. */
  isUnmapped = false;
  readonly #freed = new CallbackQueue("destroyed");
  readonly #mapped: MappedBuffer;

  constructor(mapped: MappedBuffer) {
    this.#mapped = mapped;
  }

  memoryAt(address: Address, byteSize: number): ArrayBuffer {
    return watchedMemory(address, byteSize, this.#freed);
  }

  /** Unmaps once the view is gone, and then calls `done`. */
  end(address: Address, done: () => void): void {
    const buffer = this.#mapped.buffer.hold();
    tryThenWatch(() => {
      if (this.#freed.posted === 0) return false;
      this.#freed.free();
      if (!this.isUnmapped) attempt(() => this.#unmap(address));
      done();
      buffer.drop();
      return true;
    });
  }

  /** On a queue of its own, since the one that mapped it may be waiting for a user event by now. */
  #unmap(address: Address): void {
    const { context, device, buffer } = this.#mapped;
    const queue = create("clCreateCommandQueue", context, device, 0);
    cl.clEnqueueUnmapMemObject(queue, buffer.address, address, 0, null, null);
    cl.clReleaseCommandQueue(queue);
  }
}
