import type { Address } from "../../ffi/index.ts";
import { allocate, CL, cl, create, libc, nativeMemory } from "../../ffi/index.ts";
import { attempt } from "../../result.ts";
import type { DeviceState } from "./device.ts";

// Asynchronous transfers copy through staging blocks, because the driver must never keep a pointer to a typed array.
// A block is "pinned" when the system cannot page it out, so that a GPU can copy from it directly.

/** Native memory that the driver may use after a call has returned, which JavaScript's own memory never is. */
export interface StagingBlock {
  readonly address: Address;
  readonly bytes: Uint8Array;
  /** The mapped buffer, if the block is pinned. */
  readonly pinned: Address | undefined;
}

/** Copying one takes a fraction of a millisecond, which is the longest that the event loop waits. */
export const CHUNK_BYTES = 2 ** 21;
/** How many chunks of one transfer are under way at a time. */
export const RING_BLOCKS = 2;
const SMALLEST_BLOCK = 2 ** 12;
const MAX_SPARE_BYTES = 2 ** 24;

/** One context's staging blocks. Pinning a megabyte takes NVIDIA most of a millisecond, so they are reused. */
export class StagingPool {
  readonly #context: Address;
  readonly #spare: StagingBlock[] = [];
  #spareBytes = 0;
  /** Idle at all times, so that a blocking map on it returns at once. */
  #mapQueue: Address | undefined;

  constructor(context: Address) {
    this.#context = context;
  }

  /** Pins the blocks for one transfer now, while the context is made, so that the first transfer does not stall. */
  prepare(device: DeviceState): void {
    if (device.facts.deviceType === "cpu") return;
    const blocks = Array.from({ length: RING_BLOCKS }, () => attempt(() => this.take(CHUNK_BYTES, device)));
    for (const block of blocks) if (block.ok) this.give(block.value);
  }

  take(byteSize: number, device: DeviceState): StagingBlock {
    const size = Math.max(SMALLEST_BLOCK, 2 ** Math.ceil(Math.log2(byteSize)));
    // NVIDIA blocks the caller of a "non-blocking" read unless the memory is pinned. A CPU gains nothing by it.
    const pin = device.facts.deviceType !== "cpu";
    const index = this.#spare.findLastIndex((block) => block.bytes.length === size && (!pin || block.pinned));
    if (index >= 0) {
      this.#spareBytes -= size;
      return this.#spare.splice(index, 1)[0] as StagingBlock;
    }
    const [address, pinned] = pin ? this.#allocatePinned(size, device) : [allocate(size)];
    return { address, pinned, bytes: new Uint8Array(nativeMemory(address, size)) };
  }

  give(block: StagingBlock): void {
    this.#spare.push(block);
    this.#spareBytes += block.bytes.length;
    this.#trim(MAX_SPARE_BYTES);
  }

  clear(): void {
    this.#trim(0);
    if (this.#mapQueue === undefined) return;
    cl.clFinish(this.#mapQueue);
    cl.clReleaseCommandQueue(this.#mapQueue);
  }

  #allocatePinned(size: number, device: DeviceState): [address: Address, pinned: Address] {
    this.#mapQueue ??= create("clCreateCommandQueue", this.#context, device.address, 0);
    const buffer = create("clCreateBuffer", this.#context, CL.MEM_ALLOC_HOST_PTR, size, null);
    try {
      const access = CL.MAP_READ | CL.MAP_WRITE;
      return [create("clEnqueueMapBuffer", this.#mapQueue, buffer, CL.TRUE, access, 0, size, 0, null, null), buffer];
    } catch (thrown) {
      cl.clReleaseMemObject(buffer);
      throw thrown;
    }
  }

  #trim(keepBytes: number): void {
    while (this.#spareBytes > keepBytes) {
      const { address, bytes, pinned } = this.#spare.shift() as StagingBlock;
      this.#spareBytes -= bytes.length;
      if (pinned === undefined) {
        libc.free(address);
      } else {
        cl.clEnqueueUnmapMemObject(this.#mapQueue as Address, pinned, address, 0, null, null);
        cl.clReleaseMemObject(pinned);
      }
    }
  }
}
