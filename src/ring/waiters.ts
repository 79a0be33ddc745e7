import { abortError } from "../core/internal.ts";

/** What an attempt gives when it must be tried again. */
export const NOT_YET: unique symbol = Symbol("not yet");

export type Attempt<Value> = () => Value | typeof NOT_YET;

interface Waiter extends PromiseWithResolvers<unknown> {
  readonly attempt: Attempt<unknown>;
  readonly signal: AbortSignal | undefined;
  previous: Waiter | undefined;
  next: Waiter | undefined;
}

/** Callers that wait for the same thing, served in the order that they came. There may be very many. */
export class Waiters {
  #first: Waiter | undefined;
  #last: Waiter | undefined;
  /** A signal gets one listener for all its waiters, since adding or removing one takes longer the more it has. */
  readonly #bySignal = new Map<AbortSignal, Set<Waiter>>();

  get isEmpty(): boolean {
    return this.#first === undefined;
  }

  /** Settles with what `attempt` gives or throws, in a later `serve`. */
  join<Value>(attempt: Attempt<Value>, signal: AbortSignal | undefined): Promise<Value> {
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    const waiter: Waiter = { promise, resolve, reject, attempt, signal, previous: this.#last, next: undefined };
    if (this.#last) this.#last.next = waiter;
    this.#first ??= waiter;
    this.#last = waiter;
    if (signal && !this.#bySignal.get(signal)?.add(waiter)) {
      this.#bySignal.set(signal, new Set([waiter]));
      signal.addEventListener("abort", this.#abort);
    }
    return promise as Promise<Value>;
  }

  serve(): void {
    for (let waiter = this.#first; waiter !== undefined; waiter = this.#first) {
      try {
        const value = waiter.attempt();
        if (value === NOT_YET) return;
        waiter.resolve(value);
      } catch (error) {
        waiter.reject(error);
      }
      this.#remove(waiter);
    }
  }

  readonly #abort = ({ target }: Event): void => {
    const signal = target as AbortSignal;
    const error = abortError(signal);
    for (const waiter of this.#bySignal.get(signal) ?? []) {
      waiter.reject(error);
      this.#remove(waiter);
    }
  };

  #remove(waiter: Waiter): void {
    const { previous, next, signal } = waiter;
    if (previous) previous.next = next;
    else this.#first = next;
    if (next) next.previous = previous;
    else this.#last = previous;
    if (signal === undefined) return;
    const sharers = this.#bySignal.get(signal);
    if (sharers?.delete(waiter) && sharers.size > 0) return;
    this.#bySignal.delete(signal);
    signal.removeEventListener("abort", this.#abort);
  }
}
