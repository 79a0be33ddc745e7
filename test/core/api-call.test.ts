import { expect, test } from "bun:test";
import { apiCall } from "../../src/core/api-call.ts";
import * as cl from "../../src/index.ts";
import { expectError, expectInvalid, workbench } from "../support/core.ts";
import { device, info } from "../support/device.ts";

const { context, queue, own, upload } = workbench();
const ourBug = () => undefined.length;

test("a bug of ours is reported as ours, whatever plain arguments it was given", () => {
  const args = [queue, new Uint8Array(1), { signal: AbortSignal.abort(), source: { byteOrigin: [0] } }, null];
  const error = expectError(apiCall(args, 4, ourBug), "Internal", "a bug in bun-opencl");
  expect(error.cause).toBeInstanceOf(TypeError);
});

test("a getter or a proxy that throws is the caller's, even with a TypeError", () => {
  const buffer = upload(new Int32Array(1));
  const revoked = Proxy.revocable([], {});
  revoked.revoke();
  class Options {
    get offset() {
      return ourBug();
    }
  }
  const throwing = [
    Object.defineProperty({}, "offset", { get: ourBug }),
    new Options(),
    new Proxy({}, { get: ourBug }),
    { waitFor: revoked.proxy },
  ];
  for (const options of throwing) {
    const { cause } = expectInvalid(cl.readBuffer(queue, buffer, new Int32Array(1), options), "getter or is a proxy");
    expect(cause).toBeInstanceOf(TypeError);
  }
});

test("an argument too many is refused before anything is done", () => {
  const [first, second] = [upload(new Int32Array(1)), upload(new Int32Array(1))];
  expectInvalid(cl.releaseBuffer(first, second), "Argument 2 is Buffer(", "takes only 1");
  expect(first.released).toBe(false);
  expectInvalid(cl.createBuffer(context, 4, "readOnly", Int32Array.of(1)), "Argument 4 is Int32Array(1)");
  expectInvalid(cl.createSubBuffer(first, 0, 4, undefined, 0), "Argument 5 is 0");
  expectInvalid(cl.finish(queue, { signal: AbortSignal.abort() }), "Argument 2");
  expect(cl.finish(queue, undefined).ok).toBe(true);
});

test("functions still serve as callbacks of iterations", () => {
  const results = [
    ...[device].map(cl.deviceInfo),
    ...Array.from([device], cl.deviceInfo),
    ...[device].values().map(cl.deviceInfo),
  ];
  expect(results.map(({ value }) => value.name)).toEqual(Array(3).fill(info.name));
  const buffers = [4, 8, 12].map((size) => own(cl.createBuffer(context, size)));
  [buffers[0]].forEach(cl.releaseBuffer);
  new Set([buffers[1]]).forEach(cl.releaseBuffer);
  new Map([["key", buffers[2]]]).forEach(cl.releaseBuffer);
  expect(buffers.map(({ released }) => released)).toEqual([true, true, true]);
});

test("toEqual tells two handles of one kind apart", () => {
  expect(upload(new Int32Array(1))).not.toEqual(upload(new Int32Array(1)));
});

test("a user event is told that it has no times", () => {
  expectError(cl.eventProfile(own(cl.createUserEvent(context))), "OpenCLError", "A user event has no times");
});
