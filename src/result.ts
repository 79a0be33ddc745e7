import { errorFor } from "./blame.ts";
import type { OpenCLError } from "./errors.ts";

/** A value, or the reason why there is none. */
export type Result<T> = { ok: true; value: T } | { ok: false; error: OpenCLError };

/** A successful Result. */
export function ok<T>(value: T): Result<T> {
  return { ok: true, value };
}

/** The success without a value, shared so that a hot path allocates nothing. */
export const DONE: Result<undefined> = Object.freeze(ok(undefined));

/** A failed Result. */
export function err(error: OpenCLError): Result<never> {
  return { ok: false, error };
}

/** The value of a Result. Throws its error if it has none. */
export function unwrap<T>(result: Result<T>): T {
  if (result.ok) return result.value;
  throw result.error;
}

/** The value of `work`, or what it throws, as a Result. */
export function attempt<T>(work: () => T): Result<T> {
  try {
    return ok(work());
  } catch (thrown) {
    return caught(thrown);
  }
}

/** What a call has thrown, as a Result. `args` are the caller's arguments. */
export function caught(thrown: unknown, args: ArrayLike<unknown> = []): Result<never> {
  return err(errorFor(thrown, args));
}
