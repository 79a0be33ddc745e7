import { failure, isOpenCLError, type OpenCLError } from "./errors.ts";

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

/** Internals throw, so that a check reads as one line. This is the boundary where that becomes a Result. */
export function attempt<T>(work: () => T): Result<T> {
  try {
    return ok(work());
  } catch (thrown) {
    return caught(thrown);
  }
}

export async function attemptAsync<T>(work: () => Promise<T>): Promise<Result<T>> {
  try {
    return ok(await work());
  } catch (thrown) {
    return caught(thrown);
  }
}

/** Besides our own errors, a caller's getter can throw, and so can the allocation of a huge array. */
export function caught(thrown: unknown): Result<never> {
  if (isOpenCLError(thrown)) return err(thrown);
  const reason = thrown instanceof Error ? thrown.message : "a value that is no Error was thrown";
  const kind = thrown instanceof RangeError && /out of memory/i.test(reason) ? "OutOfMemory" : "InvalidArgument";
  return err(failure(kind, `The arguments could not be used: ${reason}`, { cause: thrown }));
}
