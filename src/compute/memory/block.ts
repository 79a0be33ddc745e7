import { BufferState, type Heir, type WeakResource } from "../../core/internal.ts";
import type { Lease } from "./lease.ts";
import type { Pool } from "./pool.ts";
import type { Scope } from "./scope.ts";

/**
 * One buffer of a pool. While it is lent, the pool and the scope reach it only weakly. So it is forgotten exactly when
 * nothing could use it any more: no array, no view, no `buffer` that was taken from one, and nothing made from that.
 */
export class Block implements Heir {
  readonly size: number;
  weak!: WeakResource<BufferState>;
  /** Keeps the buffer while nobody has borrowed it. */
  spare: BufferState | undefined;
  readonly #pool: Pool;
  readonly #context: BufferState["context"];
  readonly #bits: number;
  #scope: Scope | undefined;

  constructor(pool: Pool, state: BufferState) {
    this.size = state.byteSize;
    this.#pool = pool;
    this.#context = state.context;
    this.#bits = state.bits;
    this.#adopt(state);
  }

  /** Who has borrowed it. Undefined if the buffer has been collected. */
  get lease(): Lease | undefined {
    return this.weak.deref()?.tenant as Lease | undefined;
  }

  /** Scratch memory has no lease. */
  lend(lease?: Lease): BufferState {
    const state = this.spare as BufferState;
    this.spare = undefined;
    state.tenant = lease;
    this.weak.weigh(this.size);
    return state;
  }

  /** Goes back to the pool. */
  return(state: BufferState): void {
    this.moveTo(undefined);
    // The caller may have released the array's buffer through the functional API.
    if (state.released) return;
    this.spare = state;
    state.tenant = undefined;
    this.weak.weigh(0);
    this.#pool.give(this);
  }

  /** Has the block returned when `scope` ends, or by no scope. */
  moveTo(scope: Scope | undefined): void {
    this.#scope?.blocks.delete(this);
    this.#scope = scope;
    scope?.blocks.add(this);
  }

  /** A forgotten buffer's memory serves the next array, under a new handle. */
  inherit(wasForgotten: boolean): void {
    if (wasForgotten) this.return(this.#adopt(new BufferState(this.weak.native, this.#context, this.#bits, this.size)));
    else this.#pool.remove(this);
  }

  #adopt(state: BufferState): BufferState {
    this.spare = state;
    this.weak = state.weak;
    this.weak.heir = new WeakRef(this);
    return state;
  }
}
