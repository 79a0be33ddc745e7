import { describe, expect, test } from "bun:test";
import { resourceOf } from "../../../src/core/object/handle.ts";
import { cl as driver } from "../../../src/ffi/loader.ts";
import * as cl from "../../../src/index.ts";
import { inChild } from "../../support/child.ts";
import { expectError, expectInvalid, workbench } from "../../support/core.ts";
import { device, info, isRusticl, platformName } from "../../support/device.ts";
import { eventually } from "../safety/kit.ts";

const { unwrap } = cl;
const { context, queue, own, upload, download, kernelsOf } = workbench({ profiling: true });

const kernel = kernelsOf("kernel void push(global int* x, int digit) { x[0] = 10 * x[0] + digit; }");
const statusOf = (event) => unwrap(cl.eventInfo(event)).status;
const newQueue = (options = {}) => own(cl.createQueue(context, device, options));
const userEvent = () => own(cl.createUserEvent(context));

/** Appends a decimal digit to x[0], so that the number tells the order of the launches. */
function push(target, x, digit, waitFor = []) {
  const k = kernel("push");
  unwrap(cl.setArgBuffer(k, 0, x));
  unwrap(cl.setArgInt(k, 1, digit));
  return own(cl.enqueueKernel(target, k, [1], [], { waitFor, event: true }));
}

/** A queue of its own, held back by a user event. */
function heldQueue() {
  const [held, gate] = [newQueue(), userEvent()];
  unwrap(cl.enqueueBarrier(held, { waitFor: [gate] }));
  return { held, gate };
}

/** Sets a user event from a timer's fifth tick, which only comes if the event loop is running. */
function openFromTimer(gate) {
  let ticks = 0;
  const timer = setInterval(() => {
    if (++ticks < 5) return;
    clearInterval(timer);
    unwrap(cl.setUserEventStatus(gate, 0));
  }, 1);
}

describe("order", () => {
  test("a wait list orders commands across queues", () => {
    const [x, gate] = [upload(Int32Array.of(0)), userEvent()];
    const first = push(newQueue(), x, 1, [gate]);
    const second = push(newQueue(), x, 2, [first]);
    expect([gate, first, second].map(statusOf)).not.toContain("complete");
    unwrap(cl.setUserEventStatus(gate, 0));
    expect([...unwrap(cl.readBufferI32(queue, x, 1, { waitFor: [second] }))]).toEqual([12]);
  });

  test.if(info.queueOnHostProperties.includes("outOfOrder"))("an out-of-order queue obeys barriers and markers", () => {
    const [unordered, x, gate] = [newQueue({ outOfOrder: true }), upload(Int32Array.of(0)), userEvent()];
    expect(unwrap(cl.queueInfo(unordered)).properties).toEqual(["outOfOrder"]);
    push(unordered, x, 1, [gate]);
    unwrap(cl.enqueueBarrier(unordered));
    push(unordered, x, 2);
    push(unordered, x, 3, [own(cl.enqueueMarker(unordered, { event: true }))]);
    unwrap(cl.setUserEventStatus(gate, 0));
    unwrap(cl.finish(unordered));
    expect(download(x)).toEqual([123]);
  });

  const outOfOrder = test.if(info.queueOnHostProperties.includes("outOfOrder"));

  outOfOrder("out of order, a blocking call beside long transfers drives them to their end", async () => {
    const [unordered, x] = [newQueue({ outOfOrder: true }), upload(Int32Array.of(5))];
    const sent = [1, 2].map((value) => new Uint8Array(7 * 2 ** 20).fill(value));
    const [buffers, received] = [sent.map((data) => upload(data)), sent.map((data) => new Uint8Array(data.length))];
    const reads = buffers.map((buffer, index) => cl.readBufferAsync(unordered, buffer, received[index]));
    expect([...unwrap(cl.readBufferI32(unordered, x, 1))]).toEqual([5]);
    for (const read of reads) unwrap(await read);
    expect(received).toEqual(sent);
  });

  outOfOrder(
    "out of order, a blocking call after an unset user event is refused, since it may never pass",
    async () => {
      const [unordered, gate] = [newQueue({ outOfOrder: true }), userEvent()];
      const [x, y] = [upload(Int32Array.of(0)), upload(Int32Array.of(0))];
      push(unordered, x, 1, [gate]);
      const beside = own(cl.fillBuffer(unordered, y, Int32Array.of(7), { event: true }));
      for (const result of [cl.wait([beside]), cl.readBufferI32(unordered, y, 1)])
        expectInvalid(result, "block for ever");
      unwrap(cl.setUserEventStatus(gate, 0));
      unwrap(cl.wait([beside]));
      expect(download(y)).toEqual([7]);
    },
  );

  test("a blocking call behind an unset user event is refused, not hung", () => {
    const { held, gate } = heldQueue();
    const x = upload(Int32Array.of(4));
    for (const result of [cl.finish(held), cl.wait([gate]), cl.readBufferI32(held, x, 1)])
      expectInvalid(result, "block for ever");
    unwrap(cl.flush(held));
    unwrap(cl.setUserEventStatus(gate, 0));
    expect([...unwrap(cl.readBufferI32(held, x, 1))]).toEqual([4]);
  });
});

describe("events", () => {
  test("tell their command, queue and status", () => {
    const [x, y] = [upload(Int32Array.of(0)), upload(Int32Array.of(0))];
    const events = {
      kernel: push(queue, x, 1),
      writeBuffer: own(cl.writeBufferI32(queue, x, [1], { event: true })),
      readBuffer: own(cl.readBuffer(queue, x, new Int32Array(1), { event: true })),
      copyBuffer: own(cl.copyBuffer(queue, x, y, { event: true })),
      fillBuffer: own(cl.fillBuffer(queue, x, Int32Array.of(1), { event: true })),
      marker: own(cl.enqueueMarker(queue, { event: true })),
      barrier: own(cl.enqueueBarrier(queue, { event: true })),
    };
    unwrap(cl.wait(Object.values(events)));
    for (const [commandType, event] of Object.entries(events)) {
      expect(unwrap(cl.eventInfo(event))).toMatchObject({ commandType, status: "complete" });
      expect(unwrap(cl.eventInfo(event)).queue).toBe(queue);
    }
    expect(unwrap(cl.eventInfo(userEvent()))).toMatchObject({
      commandType: "user",
      status: "submitted",
      queue: undefined,
    });
  });

  test("have times in order, on a profiling queue only", () => {
    const x = upload(Int32Array.of(0));
    const timed = push(queue, x, 1);
    const untimed = push(newQueue(), x, 2, [timed]);
    unwrap(cl.wait([timed, untimed]));
    const { queued, submit, start, end } = unwrap(cl.eventProfile(timed));
    expect([queued > 0n, queued <= submit, submit <= start, start < end]).toEqual([true, true, true, true]);
    // Oclgrind times every queue, and Rusticl gives zeros.
    if (platformName !== "Oclgrind" && !isRusticl)
      expectError(cl.eventProfile(untimed), "OpenCLError", "{ profiling: true }");
  });

  test("bad input is refused", async () => {
    const [gate, released] = [userEvent(), userEvent()];
    unwrap(cl.releaseEvent(released));
    expectInvalid(cl.setUserEventStatus(gate, 1), "status is 1", "to 0");
    expectInvalid(cl.setUserEventStatus(own(cl.enqueueMarker(queue, { event: true })), 0), "createUserEvent");
    expectInvalid(cl.enqueueMarker(queue, { waitFor: gate }), "waitFor is Event(", "an array");
    expectInvalid(cl.enqueueMarker(queue, { waitFor: [released] }), "waitFor[0]", "released");
    expectInvalid(await cl.waitAsync([gate, queue]), "events[1] is Queue(");
    expectInvalid(await cl.finishAsync(queue, { signal: 1 }), "an AbortSignal");
    unwrap(cl.setUserEventStatus(gate, 0));
    expectInvalid(cl.setUserEventStatus(gate, 0), "already set");
    expect([cl.wait([]).ok, (await cl.waitAsync([])).ok]).toEqual([true, true]);
  });

  test("a failure settles every wait for it to an error", async () => {
    const [held, gate] = [newQueue(), userEvent()];
    const launched = push(held, upload(Int32Array.of(0)), 1, [gate]);
    const called = new Promise((resolve) => unwrap(cl.onEventStatus(launched, "complete", resolve)));
    const waits = [cl.waitAsync([gate]), cl.waitAsync([launched]), cl.finishAsync(held), called];
    unwrap(cl.setUserEventStatus(gate, -5));
    for (const result of [...(await Promise.all(waits)), cl.wait([launched])]) expectError(result, "OpenCLError");
    expect([gate, launched].map(statusOf)).toEqual(["failed", "failed"]);
  });

  test("a callback learns of a failure that another library caused", async () => {
    const [gate, reached] = [userEvent(), Promise.withResolvers()];
    unwrap(cl.onEventStatus(gate, "complete", reached.resolve));
    expect(driver.clSetUserEventStatus(gate.handle, -5)).toBe(0);
    expectError(await reached.promise, "OpenCLError");
  });

  test("what a command uses stays with the driver until its user event is set", async () => {
    const { held, gate } = heldQueue();
    const buffer = upload(Int32Array.of(0));
    unwrap(cl.fillBuffer(held, buffer, Int32Array.of(1)));
    const { native } = resourceOf(buffer);
    unwrap(cl.releaseBuffer(buffer));
    expect(native.destroyed).toBe(false);
    unwrap(cl.setUserEventStatus(gate, 0));
    unwrap(cl.finish(held));
    expect(await eventually(() => native.destroyed)).toBe(true);
  });

  test("a callback comes once the status is reached", async () => {
    const [gate, calls] = [userEvent(), []];
    const launched = push(newQueue(), upload(Int32Array.of(0)), 1, [gate]);
    const called = new Promise((resolve) =>
      unwrap(cl.onEventStatus(launched, "complete", (result) => resolve(calls.push(result)))),
    );
    await Bun.sleep(30);
    expect(calls).toEqual([]);
    unwrap(cl.setUserEventStatus(gate, 0));
    unwrap(cl.wait([launched]));
    await called;
    expect(calls).toEqual([{ ok: true, value: undefined }]);
  });
});

describe("asynchronous calls", () => {
  // Long enough for several turns of the ring of staging blocks, and no multiple of a block.
  const LONG = Int32Array.from({ length: 2 ** 21 + 12345 }, (_, index) => index * 7);
  const calls = {
    waitAsync: (held, _, options) => cl.waitAsync([own(cl.enqueueMarker(held, { event: true }))], options),
    finishAsync: (held, _, options) => cl.finishAsync(held, options),
    readBufferAsync: (held, x, options) => cl.readBufferAsync(held, x, new Int32Array(LONG.length), options),
    writeBufferAsync: (held, x, options) => cl.writeBufferAsync(held, x, LONG, options),
  };

  test.each(Object.keys(calls))("%s leaves timers firing", async (name) => {
    const { held, gate } = heldQueue();
    using x = unwrap(cl.createBufferFrom(context, LONG));
    openFromTimer(gate);
    unwrap(await calls[name](held, x, {}));
    expect(statusOf(gate)).toBe("complete");
  });

  test.each(Object.keys(calls))("%s stops at a signal, and the queue goes on", async (name) => {
    const { held, gate } = heldQueue();
    using x = unwrap(cl.createBufferFrom(context, LONG));
    expect(expectError(await calls[name](held, x, { signal: AbortSignal.abort("early") }), "Aborted").cause).toBe(
      "early",
    );
    const late = expectError(await calls[name](held, x, { signal: AbortSignal.timeout(5) }), "Aborted");
    expect(late.cause.name).toBe("TimeoutError");
    unwrap(cl.setUserEventStatus(gate, 0));
    expect([...unwrap(cl.readBufferI32(held, x, 1, { offset: LONG.length - 1 }))]).toEqual([LONG.at(-1)]);
  });

  test("long transfers take their place in the queue, awaited or not", async () => {
    using x = unwrap(cl.createBuffer(context, LONG.byteLength + 4));
    const [before, after] = [new Int32Array(LONG.length), new Int32Array(LONG.length)];
    const pending = [
      cl.writeBufferAsync(queue, x, LONG, { offset: 1 }),
      cl.readBufferAsync(queue, x, before, { offset: 1 }),
    ];
    unwrap(cl.fillBuffer(queue, x, Int32Array.of(-1), { offset: LONG.length }));
    pending.push(cl.readBufferAsync(queue, x, after, { offset: 1 }));
    for (const result of await Promise.all(pending)) unwrap(result);
    expect([Bun.deepEquals(before, LONG), Bun.deepEquals(after, LONG.with(-1, -1))]).toEqual([true, true]);
  });

  test("a mapped view is transferred in place", async () => {
    const [x, pinned] = [upload(Int32Array.of(1, 2, 3)), own(cl.createBuffer(context, 16, { pinned: true }))];
    using mapping = unwrap(cl.mapBuffer(queue, pinned, "int"));
    mapping.view[0] = 9;
    unwrap(await cl.readBufferAsync(queue, x, mapping.view.subarray(1)));
    unwrap(await cl.writeBufferAsync(queue, x, mapping.view.subarray(0, 3)));
    expect(download(x)).toEqual([9, 1, 2]);
  });

  test("a pending wait keeps the process alive, and callbacks do not", async () => {
    const { value } = await inChild((cl) => {
      const context = cl.unwrap(cl.createContext([cl.unwrap(cl.selectDevice())], { onError() {} }));
      const [awaited, never] = [0, 1].map(() => cl.unwrap(cl.createUserEvent(context)));
      globalThis.kept = never;
      cl.unwrap(cl.onEventStatus(never, "complete", () => console.log('"called"')));
      setTimeout(() => cl.setUserEventStatus(awaited, 0), 100).unref();
      cl.waitAsync([awaited]).then((result) => console.log(JSON.stringify(result)));
      return "returned";
    });
    expect(value).toEqual({ ok: true });
  });
});
