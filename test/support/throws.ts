import { attempt } from "../../src/result.ts";
import { expectError } from "./core.ts";

/** Asserts that `work` throws an error of this kind, with a message that has every part. Gives the error. */
export const expectThrown = (work, kind, ...parts) => expectError(attempt(work), kind, ...parts);

/** `attempt` turns a stray TypeError into an InvalidArgument with a cause, which must not pass for a clear error. */
export function expectRefused(work, ...parts) {
  const error = expectThrown(work, "InvalidArgument", ...parts);
  if (error.cause) throw error.cause;
}
