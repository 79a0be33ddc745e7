import type { Address } from "../../ffi/index.ts";
import { ok, type Result } from "../../result.ts";

let liveCount = 0;

/**
 * The driver's side of an object. It is destroyed once its owner, the objects made from it and the work that needs it
 * have all let go. So the driver sees children go before parents, whatever order the caller releases them in.
 *
 * It must never refer to the handle, because the handle's finalizer holds it.
 */
export class Native {
  /** Once this is true the driver would not answer, so neither this nor anything made from it is destroyed. */
  isCutOff: (() => unknown) | undefined;
  #holders = 1;
  readonly #destroy: (address: Address) => unknown;
  readonly #parents: Native[];
  #postponed: { count: number; readonly dropped: Native[] } | undefined;

  constructor(
    public address: Address,
    destroy: (address: Address) => unknown,
    parents: readonly Native[] = [],
  ) {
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

  /** Destroys the driver's object now, and stands for another from here on. */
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

  /** Neither this nor anything made from it is destroyed until the returned function is called. */
  postpone(): () => void {
    this.#postponed ??= { count: 0, dropped: [] };
    const postponed = this.#postponed;
    postponed.count++;
    return () => {
      if (--postponed.count > 0) return;
      this.#postponed = undefined;
      for (const native of postponed.dropped) native.#end();
    };
  }

  #waitingList(): Native[] | undefined {
    let list = this.isCutOff?.() ? [] : this.#postponed?.dropped;
    for (const parent of this.#parents) list ??= parent.#waitingList();
    return list;
  }

  #end(): void {
    if (this.#waitingList()?.push(this)) return;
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
