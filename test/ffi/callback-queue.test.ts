import { CFunction } from "bun:ffi";
import { expect, test } from "bun:test";
import { Mailbox } from "../../src/ffi/callback-queue.ts";

// No driver faults a command on demand, so the callback is called as a driver would.
test.each([
  [0, 0],
  [2, 0],
  [-5, -5],
])("an event's callback with the status %d leaves the failure %d", (status, failure) => {
  const mailbox = new Mailbox("reached");
  expect(mailbox.posted).toBe(0);
  CFunction({ ptr: mailbox.callback, args: ["ptr", "i32", "ptr"] })(null, status, mailbox.address);
  expect([mailbox.posted > 0, mailbox.failure]).toEqual([true, failure]);
  mailbox.free();
});
