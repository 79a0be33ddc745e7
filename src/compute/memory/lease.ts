import type { BufferState } from "../../core/internal.ts";
import type { Buffer } from "../../index.ts";
import type { ComputeDevice } from "../device.ts";
import type { Batch } from "../execute/batch.ts";
import type { Mark } from "../faults.ts";
import type { Runtime } from "../runtime.ts";
import type { Block } from "./block.ts";
import type { Scope } from "./scope.ts";
import type { Snapshot } from "./snapshot.ts";

/**
 * The memory that an array and its views share, until the array is disposed or all are forgotten. It borrows a block
 * from the pool when it first needs one, which a fused temporary never does.
 */
export class Lease {
  readonly gpu: ComputeDevice;
  readonly runtime: Runtime;
  readonly byteSize: number;
  /** Gone with the block, or a disposed array would keep the block's next borrower from being collected. */
  state: BufferState | undefined;
  returned = false;
  /** How many calls that have yet to run use it. It keeps its block for them. */
  pins = 0;
  /** The batch of those among them that write it. */
  writer: Batch | undefined;
  /** The parts that a fault may have touched. */
  marks: Mark[] | undefined;
  snapshots: Set<Snapshot> | undefined;
  #block: Block | undefined;
  /** The scope that will return it, while it has no block for that to hold. */
  #scope: Scope | undefined;
  /** Where it is in that scope's `unplaced`. */
  #position = 0;

  constructor(gpu: ComputeDevice, runtime: Runtime, byteSize: number) {
    this.gpu = gpu;
    this.runtime = runtime;
    this.byteSize = byteSize;
  }

  /** Only until it is returned and unpinned. */
  get buffer(): Buffer {
    if (this.state !== undefined) return this.state.handle;
    const scope = this.#scope;
    const block = this.runtime.pool.take(this.byteSize);
    this.moveTo(undefined);
    this.#block = block;
    this.state = block.lend(this);
    block.moveTo(scope);
    return this.state.handle;
  }

  /** Has it returned when `scope` ends, or by no scope. */
  moveTo(scope: Scope | undefined): void {
    if (this.#block) {
      this.#block.moveTo(scope);
      return;
    }
    if (this.#scope) {
      const { unplaced } = this.#scope;
      const last = unplaced.pop() as Lease;
      if (last !== this) unplaced[this.#position] = last;
      last.#position = this.#position;
    }
    this.#scope = scope;
    if (scope) this.#position = scope.unplaced.push(this) - 1;
  }

  /** Comes before a write, and before the memory is given up. */
  beforeChange(): void {
    if (this.snapshots !== undefined) for (const snapshot of this.snapshots) snapshot.preserve();
  }

  return(): void {
    if (this.returned) return;
    this.beforeChange();
    this.returned = true;
    this.moveTo(undefined);
    if (this.pins === 0) this.#free();
    else if (this.#block) this.runtime.scheduler.heldBytes += this.#block.size;
  }

  unpin(): void {
    if (--this.pins > 0) return;
    this.writer = undefined;
    if (this.returned) this.#free();
  }

  #free(): void {
    this.#block?.return(this.state as BufferState);
    this.#block = this.state = this.marks = undefined;
  }
}
