// Transfers copy through staging blocks: asynchronous ones because the driver must never keep a pointer to a typed
// array, and large ones because several threads can then share the copying.
// A block is "pinned" when the system cannot page it out, so that a GPU can copy from it directly.

import { failure } from "../../errors.ts";
import { type Address, allocate, CL, cl, create, invokeOnThread, libc, nativeMemory } from "../../ffi/index.ts";
import type { DeviceState } from "./device.ts";

/** Native memory that the driver may use after a call has returned, which JavaScript's own memory never is. */
export interface StagingBlock {
  readonly address: Address;
  readonly bytes: Uint8Array;
  /** The mapped buffer, if the block is pinned. */
  readonly pinned: Address | undefined;
}

/** NVIDIA blocks the caller of a "non-blocking" read unless the memory is pinned. A CPU gains nothing by it. */
export const needsPinning = ({ facts }: DeviceState): boolean => facts.deviceType !== "cpu";

function blockAt(address: Address, size: number, pinned?: Address): StagingBlock {
  return { address, pinned, bytes: new Uint8Array(nativeMemory(address, size)) };
}

/** Makes and frees one context's staging blocks. Pinning a megabyte takes NVIDIA half a millisecond. */
export class StagingMemory {
  readonly #context: Address;
  /** Idle at all times, so that a blocking map on it waits for nothing else. */
  #mapQueue: Address | undefined;

  constructor(context: Address) {
    this.#context = context;
  }

  allocate(size: number, device: DeviceState): StagingBlock {
    if (!needsPinning(device)) return blockAt(allocate(size), size);
    using onFailure = new DisposableStack();
    const [buffer, mapping] = this.#toPin(size, device, onFailure);
    const block = blockAt(create("clEnqueueMapBuffer", ...mapping), size, buffer);
    onFailure.move();
    return block;
  }

  /** `allocate`, leaving the event loop running. */
  async allocateOnThread(size: number, device: DeviceState): Promise<StagingBlock> {
    if (!needsPinning(device)) return this.allocate(size, device);
    using onFailure = new DisposableStack();
    const [buffer, mapping] = this.#toPin(size, device, onFailure);
    const address = await invokeOnThread("clEnqueueMapBuffer", ...mapping, null);
    if (!address) throw failure("OutOfMemory", `The driver could not pin ${size} bytes.`);
    onFailure.move();
    return blockAt(address as Address, size, buffer);
  }

  free({ address, pinned }: StagingBlock): void {
    if (pinned === undefined) {
      libc.free(address);
    } else {
      cl.clEnqueueUnmapMemObject(this.#mapQueue as Address, pinned, address, 0, null, null);
      cl.clReleaseMemObject(pinned);
    }
  }

  /** Only once every block has been freed. */
  close(): void {
    if (this.#mapQueue === undefined) return;
    cl.clFinish(this.#mapQueue);
    cl.clReleaseCommandQueue(this.#mapQueue);
  }

  /** A new buffer, and the arguments of the map that pins it. */
  #toPin(size: number, device: DeviceState, onFailure: DisposableStack) {
    this.#mapQueue ??= create("clCreateCommandQueue", this.#context, device.address, 0);
    const buffer = create("clCreateBuffer", this.#context, CL.MEM_ALLOC_HOST_PTR, size, null);
    onFailure.defer(() => cl.clReleaseMemObject(buffer));
    return [buffer, [this.#mapQueue, buffer, CL.TRUE, CL.MAP_READ | CL.MAP_WRITE, 0, size, 0, null, null]] as const;
  }
}
