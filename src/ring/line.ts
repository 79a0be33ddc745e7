import { abortError } from "../core/internal.ts";

/** What an attempt gives when it must be tried again. */
export const NOT_YET: unique symbol = Symbol("not yet");

export type Attempt<Value> = () => Value | typeof NOT_YET;

/** Callers that wait for the same thing, served in the order that they came. */
export class Line {
  /** Each tries to settle its caller's promise, and tells whether it did. */
  readonly #waiters = new Set<() => boolean>();

  get isEmpty(): boolean {
    return this.#waiters.size === 0;
  }

  /** Settles with what `attempt` gives or throws, in a later `serve`. */
  join<Value>(attempt: Attempt<Value>, signal: AbortSignal | undefined): Promise<Value> {
    const { promise, resolve, reject } = Promise.withResolvers<Value>();
    const abort = (): void => {
      this.#waiters.delete(waiter);
      reject(abortError(signal as AbortSignal));
    };
    const waiter = (): boolean => {
      try {
        const value = attempt();
        if (value === NOT_YET) return false;
        resolve(value);
      } catch (error) {
        reject(error);
      }
      signal?.removeEventListener("abort", abort);
      return true;
    };
    signal?.addEventListener("abort", abort, { once: true });
    this.#waiters.add(waiter);
    return promise;
  }

  serve(): void {
    if (this.isEmpty) return;
    for (const waiter of this.#waiters) {
      if (!waiter()) return;
      this.#waiters.delete(waiter);
    }
  }
}
