import { expect, test } from "bun:test";
import { Command } from "../../../src/core/queue/command.ts";
import { hostQueue } from "../../../src/core/queue/queue.ts";
import { call } from "../../../src/ffi/call.ts";
import { CL } from "../../../src/ffi/constants.ts";
import * as cl from "../../../src/index.ts";
import { expectError, workbench } from "../../support/core.ts";
import { device } from "../../support/device.ts";

const { context, own, upload, download } = workbench();

/** Fills each third of `buffer` with a command of its own. */
const fillInParts = (queue, buffer, options) =>
  new Command(hostQueue(queue), options).enqueueParts(
    "fill",
    [0, 1, 2].map((part) => (target, ...events) => {
      const size = buffer.size / 3;
      call("clEnqueueFillBuffer", target, buffer.handle, Int32Array.of(1), 4, part * size, size, ...events);
    }),
  );

test.each([false, true])("a command in parts has one event, which covers all (out of order: %p)", (outOfOrder) => {
  const queue = own(cl.createQueue(context, device, { outOfOrder, profiling: true }));
  // A part must outlast a tick of the driver's clock, which on Oclgrind is a microsecond.
  const length = 3 * 4096;
  const buffer = upload(new Int32Array(length));
  const before = cl.unwrap(cl.liveHandleCount());
  const event = fillInParts(queue, buffer, { event: true });
  cl.unwrap(cl.wait([event]));
  expect(download(buffer)).toEqual(Array(length).fill(1));
  const { start, end } = cl.unwrap(cl.eventProfile(event));
  const lastStart = new BigUint64Array(1);
  call("clGetEventProfilingInfo", event.handle, CL.PROFILING_COMMAND_START, 8, lastStart, null);
  expect([start < lastStart[0], lastStart[0] <= end]).toEqual([true, true]);
  cl.unwrap(cl.releaseEvent(event));
  expect(cl.unwrap(cl.liveHandleCount())).toBeLessThanOrEqual(before);
});

test.each([false, true])("a failed user event stops every part (out of order: %p)", async (outOfOrder) => {
  const queue = own(cl.createQueue(context, device, { outOfOrder }));
  const [buffer, gate] = [upload(new Int32Array(3)), own(cl.createUserEvent(context))];
  using event = fillInParts(queue, buffer, { waitFor: [gate], event: true });
  cl.unwrap(cl.setUserEventStatus(gate, -1));
  expectError(await cl.waitAsync([event]), "OpenCLError");
  cl.finish(queue);
  expect(download(buffer)).toEqual([0, 0, 0]);
});
