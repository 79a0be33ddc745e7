import { CFunction } from "bun:ffi";
import { expect, test } from "bun:test";
import { CallbackQueue } from "../../src/ffi/callback-queue.ts";

// No driver faults a command on demand, so the callback is called as a driver would.
test.each([
  [0, 0],
  [2, 0],
  [-5, -5],
])("an event's callback with the status %d leaves the error status %d", (status, errorStatus) => {
  const callbacks = new CallbackQueue("reached");
  expect(callbacks.posted).toBe(0);
  CFunction({ ptr: callbacks.callback, args: ["ptr", "i32", "ptr"] })(null, status, callbacks.address);
  expect([callbacks.posted > 0, callbacks.errorStatus]).toEqual([true, errorStatus]);
  callbacks.free();
});
