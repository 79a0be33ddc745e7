import { type BufferState, resourceOf } from "../../core/internal.ts";
import type { Buffer } from "../../index.ts";
import type { ComputeDevice } from "../device.ts";
import type { Runtime } from "../runtime.ts";
import type { Pool } from "./pool.ts";
import type { Scope } from "./scope.ts";

const forgotten = new FinalizationRegistry<[Pool, Buffer]>(([pool, block]) => pool.give(block));

/** A block borrowed from the pool. An array and its views share it, until the array is disposed or all are forgotten. */
export class Lease {
  readonly gpu: ComputeDevice;
  readonly runtime: Runtime;
  readonly block: Buffer;
  readonly state: BufferState;
  returned = false;
  #scope: Scope | undefined;

  constructor(gpu: ComputeDevice, runtime: Runtime, byteSize: number) {
    this.gpu = gpu;
    this.runtime = runtime;
    this.block = runtime.live().pool.take(byteSize);
    this.state = resourceOf(this.block) as BufferState;
    forgotten.register(this, [runtime.pool, this.block], this);
    this.moveTo(runtime.scope.current);
  }

  /** Has the block returned when `scope` ends, or by no scope. */
  moveTo(scope: Scope | undefined): void {
    this.#scope?.leases.delete(this);
    // Work that a scope started may go on after the scope has ended.
    while (scope?.hasEnded) scope = scope.parent;
    this.#scope = scope;
    scope?.leases.add(this);
  }

  return(): void {
    if (this.returned) return;
    this.returned = true;
    this.moveTo(undefined);
    forgotten.unregister(this);
    this.runtime.pool.give(this.block);
  }
}
