import type { BufferState } from "../../core/internal.ts";
import type { Buffer } from "../../index.ts";
import type { ComputeDevice } from "../device.ts";
import type { Runtime } from "../runtime.ts";
import type { Block } from "./block.ts";

/** A block borrowed from the pool. An array and its views share it, until the array is disposed or all are forgotten. */
export class Lease {
  readonly gpu: ComputeDevice;
  readonly runtime: Runtime;
  /** Gone once it is returned, or a disposed array would keep the block's next borrower from being collected. */
  state: BufferState | undefined;
  readonly #block: Block;

  constructor(gpu: ComputeDevice, runtime: Runtime, byteSize: number) {
    this.gpu = gpu;
    this.runtime = runtime;
    this.#block = runtime.live().pool.take(byteSize);
    this.state = this.#block.lend(this);
    this.#block.moveTo(runtime.scope.current);
  }

  get returned(): boolean {
    return this.state === undefined;
  }

  /** Only until it is returned. */
  get buffer(): Buffer {
    return (this.state as BufferState).handle;
  }

  return(): void {
    const { state } = this;
    if (state === undefined) return;
    this.state = undefined;
    this.#block.return(state);
  }
}
