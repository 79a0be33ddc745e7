// Decides whose fault it is when a call throws something other than an OpenCLError: the package's, or that of a getter
// or a proxy among the caller's arguments.

import { failure, isOpenCLError, type OpenCLError } from "./errors.ts";

/** What the engine throws at faulty code. The package itself throws only OpenCLErrors. */
const ENGINE_ERRORS = [TypeError, RangeError, ReferenceError, SyntaxError];
/** As deep as `[{ source: { byteOrigin: [0] } }]`, the deepest that a call reads. */
const MAX_DEPTH = 4;

/** Whether reading `value` can run the caller's code: it is, or holds, a proxy or an object with a getter. */
function runsCode(value: unknown, depth = 0): boolean {
  if (process.getBuiltinModule("node:util").types.isProxy(value)) return true;
  if (typeof value !== "object" || value === null || depth === MAX_DEPTH) return false;
  // The getters of built-in classes and of handles are not the caller's.
  if (value === Object.prototype || Symbol.toStringTag in value || Symbol.dispose in value) return false;
  const properties = Object.values(Object.getOwnPropertyDescriptors(value));
  return (
    properties.some((property) => property.get !== undefined || runsCode(property.value, depth + 1)) ||
    runsCode(Object.getPrototypeOf(value), depth + 1)
  );
}

/** A proxy among an object's prototypes can make the search itself throw. */
function mayRunCode(value: unknown): boolean {
  try {
    return runsCode(value);
  } catch {
    return true;
  }
}

/** The error to report for what a call has thrown. `args` are the caller's arguments. */
export function errorFor(thrown: unknown, args: ArrayLike<unknown>): OpenCLError {
  if (isOpenCLError(thrown)) return thrown;
  const reason = thrown instanceof Error ? thrown.message : "a value that is no Error was thrown";
  const cause = { cause: thrown };
  if (thrown instanceof RangeError && /out of memory/i.test(reason)) {
    return failure("OutOfMemory", "JavaScript has no room for an array. Work in smaller pieces.", cause);
  }
  const isEngineError = ENGINE_ERRORS.some((type) => thrown instanceof type);
  if (isEngineError && !Array.from(args).some(mayRunCode)) {
    const advice = "Please report it, with the stack of this error's cause.";
    return failure("Internal", `This is a bug in bun-opencl, not in your call: ${reason}. ${advice}`, cause);
  }
  return failure("InvalidArgument", `An argument has a getter or is a proxy, and reading it threw: ${reason}`, cause);
}
