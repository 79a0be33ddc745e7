import type { Address } from "../../ffi/index.ts";
import { ok, type Result } from "../../result.ts";

let liveCount = 0;
/** While there are none, an object can end without asking all its ancestors. */
let postponementCount = 0;

interface Postponement {
  readonly applies: () => boolean;
  /** Objects that would have been destroyed by now. */
  readonly waiting: Native[];
}

/**
 * The driver's side of an object. It is destroyed once its owner, the objects made from it and the work that needs it
 * have all let go. So the driver sees children go before parents, whatever order the caller releases them in.
 *
 * The handle's finalizer holds it, so it must never refer to the handle or its state, not even through a closure.
 * That is why each `destroy` is made in a function of its own, where no state is in scope.
 */
export class Native {
  #holders = 1;
  readonly #destroy: (address: Address) => unknown;
  readonly #parents: Native[];
  #postponements: Set<Postponement> | undefined;
  address: Address;

  constructor(address: Address, destroy: (address: Address) => unknown, parents: readonly Native[] = []) {
    this.address = address;
    this.#destroy = destroy;
    this.#parents = parents.map((parent) => parent.hold());
    liveCount++;
  }

  /** For platforms and root devices, which last as long as the process. */
  static permanent(address: Address): Native {
    liveCount--;
    return new Native(address, () => {}).hold();
  }

  get destroyed(): boolean {
    return this.#holders === 0;
  }

  hold(): this {
    this.#holders++;
    return this;
  }

  /** Destroys the driver's object now, and takes the one at `address` in its place. */
  replace(address: Address): void {
    this.#destroy(this.address);
    this.address = address;
  }

  /** Keeps `other` until this one is destroyed. */
  keep(other: Native): void {
    if (!this.#parents.includes(other)) this.#parents.push(other.hold());
  }

  drop(): void {
    if (--this.#holders === 0) this.#end();
  }

  /** Until the returned function is called, neither this nor anything made from it is destroyed while `applies`. */
  postpone(applies = (): boolean => true): () => void {
    const postponement: Postponement = { applies, waiting: [] };
    this.#postponements ??= new Set();
    this.#postponements.add(postponement);
    postponementCount++;
    return () => {
      if (this.#postponements?.delete(postponement)) postponementCount--;
      for (const native of postponement.waiting.splice(0)) native.#end();
    };
  }

  #postponement(): Postponement | undefined {
    let found = this.#postponements?.values().find(({ applies }) => applies());
    for (const parent of this.#parents) found ??= parent.#postponement();
    return found;
  }

  #end(): void {
    if (postponementCount > 0 && this.#postponement()?.waiting.push(this)) return;
    liveCount--;
    try {
      this.#destroy(this.address);
    } finally {
      for (const parent of this.#parents) parent.drop();
    }
  }

  [Symbol.dispose](): void {
    this.drop();
  }
}

/** How many driver objects this thread holds. Compare it before and after a piece of work to find leaks. */
export function liveHandleCount(): Result<number> {
  return ok(liveCount);
}
