import { failure, show } from "../errors.ts";
import { caught, ok, type Result } from "../result.ts";

// The boundary of the functional API. Code inside throws, so that a check reads as one line; here that becomes a
// Result. Each function passes its `arguments`, and not a rest parameter, so that its type stays fit for a callback.

/** Whether the extra arguments are what `map`, `forEach` or `Array.from` pass to a callback after the element. */
function isFromIteration(extra: readonly unknown[], arity: number): boolean {
  const last = extra.at(-1);
  if (arity + extra.length === 2 && Number.isInteger(last)) return true;
  const isCollection = Array.isArray(last) || ArrayBuffer.isView(last) || last instanceof Set || last instanceof Map;
  return extra.length >= 2 && isCollection;
}

/** Throws if `args` has more than the `arity` that its function takes. They would be ignored in silence. */
export function refuseExtra(args: ArrayLike<unknown>, arity: number): void {
  if (args.length <= arity) return;
  const extra = Array.from(args).slice(arity);
  const index = extra.findIndex((value) => value !== undefined);
  if (index < 0 || isFromIteration(extra, arity)) return;
  throw failure(
    "InvalidArgument",
    `Argument ${arity + index + 1} is ${show(extra[index])}, but this function takes only ${arity}. Leave it out.`,
  );
}

/** Runs the body of a public function that takes `arity` arguments, and was given `args`. */
export function apiCall<T>(args: ArrayLike<unknown>, arity: number, body: () => T): Result<T> {
  try {
    refuseExtra(args, arity);
    return ok(body());
  } catch (thrown) {
    return caught(thrown, args);
  }
}

export async function apiCallAsync<T>(
  args: ArrayLike<unknown>,
  arity: number,
  body: () => Promise<T>,
): Promise<Result<T>> {
  try {
    refuseExtra(args, arity);
    return ok(await body());
  } catch (thrown) {
    return caught(thrown, args);
  }
}
