import type { AsyncLocalStorage } from "node:async_hooks";

/** A value that a function and all that it calls can see, across awaits, while other requests run in between. */
export class Ambient<Value> {
  /** Made on first use, so that programs that need none do not load node:async_hooks. */
  #storage: AsyncLocalStorage<Value | undefined> | undefined;

  get current(): Value | undefined {
    return this.#storage?.getStore();
  }

  run<T>(value: Value | undefined, work: () => T): T {
    if (value === this.current) return work();
    this.#storage ??= new (process.getBuiltinModule("node:async_hooks").AsyncLocalStorage)<Value | undefined>();
    return this.#storage.run(value, work);
  }
}
