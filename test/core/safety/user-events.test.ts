import { afterEach, describe, expect, test } from "bun:test";
import { cl as raw } from "../../../src/ffi/loader.ts";
import { queuesRecover } from "../../support/device.ts";
import { isolated } from "./isolate.ts";
import { built, cl, contents, device, eventually, filled, has, isAll, kindOf, LARGE, must, seeded } from "./kit.ts";

isolated("user events never hang or crash", import.meta.path, () => {
  const context = must.createContext([device]);
  const program = built(context, "kernel void mark(global uchar* p) { p[get_global_id(0)] = 1; }");
  const kernel = must.createKernel(program, "mark");
  const baseline = must.liveHandleCount();
  let owned = new DisposableStack();
  const newQueue = (options) => owned.use(must.createQueue(context, device, options));
  const newGate = () => owned.use(must.createUserEvent(context));
  const newBuffer = (byteSize = 4) => owned.use(filled(context, byteSize));
  const fill = (queue, buffer, value, waitFor) =>
    owned.use(must.fillBuffer(queue, buffer, Uint8Array.of(value), { waitFor, event: true }));
  const firstByte = (buffer) => contents(newQueue(), buffer)[0];

  afterEach(async () => {
    owned.dispose();
    owned = new DisposableStack();
    await eventually(() => must.liveHandleCount() === baseline);
    expect(must.liveHandleCount()).toBe(baseline);
  });

  describe.each([
    ["failed", (gate) => must.setUserEventStatus(gate, -1)],
    ["released unset", (gate) => must.releaseEvent(gate)],
  ])("behind an event that is %s", (_, fail) => {
    test("nothing runs, in its queue or another, and every wait is an Err", async () => {
      const [queue, other, gate] = [newQueue(), newQueue(), newGate()];
      const buffers = [newBuffer(), newBuffer(), newBuffer(), newBuffer()];
      const first = fill(queue, buffers[0], 1, [gate]);
      const events = [first, fill(queue, buffers[1], 1), fill(other, buffers[2], 1, [first])];
      must.setArgBuffer(kernel, 0, buffers[3]);
      must.enqueueKernel(queue, kernel, [4]);
      const waits = [cl.finishAsync(queue), cl.finishAsync(other), ...events.map((event) => cl.waitAsync([event]))];
      fail(gate);
      expect((await Promise.all(waits)).map(kindOf)).toEqual(Array(5).fill("OpenCLError"));
      for (const event of events) {
        expect(kindOf(cl.wait([event]))).toBe("OpenCLError");
        expect(must.eventInfo(event).status).toBe("failed");
        expect(kindOf(cl.enqueueMarker(queue, { waitFor: [event] }))).toBe("OpenCLError");
      }
      cl.finish(queue);
      cl.finish(other);
      expect(buffers.map(firstByte)).toEqual([0, 0, 0, 0]);
      const next = queuesRecover ? queue : newQueue();
      fill(next, buffers[0], 2);
      expect(contents(next, buffers[0])[0]).toBe(2);
    });

    test.each([4, LARGE])("async transfers of %d bytes are an Err, and move nothing", async (byteSize) => {
      const [queue, gate, buffer] = [newQueue(), newGate(), newBuffer(byteSize)];
      const [data, into] = [new Uint8Array(byteSize).fill(1), new Uint8Array(byteSize).fill(9)];
      const transfers = [
        cl.writeBufferAsync(queue, buffer, data, { waitFor: [gate] }),
        cl.readBufferAsync(queue, buffer, into),
      ];
      await Bun.sleep(2);
      fail(gate);
      expect((await Promise.all(transfers)).map(kindOf)).toEqual(["OpenCLError", "OpenCLError"]);
      expect([isAll(into, 9), isAll(contents(newQueue(), buffer), 0)]).toEqual([true, true]);
    });
  });

  test("an event that is forgotten unset fails what waits for it, even with a callback on it", async () => {
    const [queue, buffer, heard] = [newQueue(), newBuffer(), []];
    const hear = (result) => heard.push(kindOf(result));
    (() => {
      const gate = must.createUserEvent(context);
      must.onEventStatus(gate, "complete", hear);
      fill(queue, buffer, 1, [gate]);
    })();
    cl.finishAsync(queue).then(hear);
    await eventually(() => heard.length === 2);
    expect(heard).toEqual(["OpenCLError", "OpenCLError"]);
  });

  test.each([
    [-1, -1],
    [-1, 0],
    [0, -1],
  ])("a command behind two events that get %d and %d fails once", async (...statuses) => {
    const [gates, buffer] = [[newGate(), newGate()], newBuffer()];
    const markers = gates.map((gate) => owned.use(must.enqueueMarker(newQueue(), { waitFor: [gate], event: true })));
    const events = [gates, markers, [...gates, ...markers, ...gates]].map((waitFor) => {
      must.fillBuffer(newQueue(), buffer, Uint8Array.of(1), { waitFor });
      return fill(newQueue(), buffer, 1, waitFor);
    });
    for (const [index, gate] of gates.entries()) must.setUserEventStatus(gate, statuses[index]);
    for (const event of events) expect(kindOf(await cl.waitAsync([event]))).toBe("OpenCLError");
    expect(firstByte(buffer)).toBe(0);
  });

  test("a command may fail just as the barrier before it ends", async () => {
    const buffer = newBuffer();
    for (let round = 0; round < 1000; round++) {
      using queue = must.createQueue(context, device);
      using opened = must.createUserEvent(context);
      using failed = must.createUserEvent(context);
      must.enqueueBarrier(queue, { waitFor: [opened] });
      for (let fills = 0; fills < 8; fills++) must.fillBuffer(queue, buffer, Uint8Array.of(1), { waitFor: [failed] });
      must.setUserEventStatus(opened, 0);
      // The driver's thread takes some microseconds to reach the barrier.
      for (const end = performance.now() + (round % 60) / 1000; performance.now() < end; );
      must.setUserEventStatus(failed, -1);
      await cl.finishAsync(queue);
    }
    expect(firstByte(buffer)).toBe(0);
  });

  test("commands before a failed one still run", () => {
    const [queue, gate, earlier, doomed] = [newQueue(), newGate(), newBuffer(), newBuffer()];
    fill(queue, earlier, 1);
    fill(queue, doomed, 1, [gate]);
    must.setUserEventStatus(gate, -1);
    cl.finish(queue);
    expect([earlier, doomed].map(firstByte)).toEqual([1, 0]);
  });

  test("a wait for several events ends with the first failure", async () => {
    const gates = [newGate(), newGate()];
    const waiting = cl.waitAsync(gates);
    must.setUserEventStatus(gates[1], -1);
    expect(kindOf(await waiting)).toBe("OpenCLError");
  });

  test.if(has.promptRecovery)("a failed command does not let later ones overtake earlier ones", async () => {
    const [queue, buffer, slow, doomed] = [newQueue(), newBuffer(), newGate(), newGate()];
    fill(queue, buffer, 1, [slow]);
    fill(queue, buffer, 2, [doomed]);
    must.setUserEventStatus(doomed, -1);
    fill(queue, buffer, 3);
    await Bun.sleep(20);
    must.setUserEventStatus(slow, 0);
    expect(contents(queue, buffer)[0]).toBe(3);
  });

  test.if(has.outOfOrder)("barriers and waits keep their meaning behind an event, out of order", async () => {
    const [queue, gate, buffer] = [newQueue({ outOfOrder: true }), newGate(), newBuffer(LARGE / 64)];
    for (let value = 1; value <= 8; value++) {
      const event = fill(queue, buffer, value, value === 1 ? [gate] : []);
      must.enqueueBarrier(queue, { waitFor: value % 2 ? [event] : [] });
    }
    const last = fill(queue, buffer, 9);
    const finished = must.finishAsync(queue);
    must.setUserEventStatus(gate, 0);
    await finished;
    expect(must.eventInfo(last).status).toBe("complete");
    expect(isAll(contents(newQueue(), buffer), 9)).toBe(true);
  });

  test("a blocking call behind an unset event is refused, and works once it is set", () => {
    const [queue, other, gate, buffer] = [newQueue(), newQueue(), newGate(), newBuffer()];
    const event = fill(queue, buffer, 1, [gate]);
    must.enqueueMarker(other, { waitFor: [event] });
    const bytes = new Uint8Array(4);
    const calls = [
      () => cl.wait([gate]),
      () => cl.wait([event]),
      () => cl.finish(queue),
      () => cl.finish(other),
      () => cl.readBuffer(queue, buffer, bytes),
      () => cl.readBuffer(newQueue(), buffer, bytes, { waitFor: [event] }),
      () => cl.readBufferRect(queue, buffer, bytes, [4]),
      () => cl.writeBuffer(other, buffer, bytes),
      () => cl.mapBuffer(queue, buffer, "uchar"),
    ];
    for (const call of calls) expect(call().error.message).toContain("would block for ever");
    must.flush(queue);
    must.setUserEventStatus(gate, 0);
    expect(calls.map((call) => kindOf(call()))).toEqual(calls.map(() => "ok"));
  });

  test("a queue may be released while it waits for an event", () => {
    const [queue, gate, buffer] = [newQueue(), newGate(), newBuffer()];
    const event = fill(queue, buffer, 7, [gate]);
    must.releaseQueue(queue);
    must.setUserEventStatus(gate, 0);
    must.wait([event]);
    expect(firstByte(buffer)).toBe(7);
  });

  test("events that another library sets are noticed", async () => {
    const [queue, buffer, gates] = [newQueue(), newBuffer(), [newGate(), newGate()]];
    fill(queue, buffer, 5, gates);
    const finished = must.finishAsync(queue);
    for (const gate of gates) raw.clSetUserEventStatus(gate.handle, 0);
    await finished;
    expect(firstByte(buffer)).toBe(5);
  });

  test.if(has.commandBuffers)("a replay behind an event that fails is an Err, or is refused", async () => {
    const [queue, gate, buffer] = [newQueue(), newGate(), newBuffer()];
    const commands = owned.use(must.createCommandBuffer(queue));
    for (const value of [1, 2, 3]) must.recordFill(commands, buffer, Uint8Array.of(value));
    const replayed = cl.enqueueCommandBuffer(commands, { waitFor: [gate], event: true });
    must.setUserEventStatus(gate, -1);
    const result = replayed.ok ? await cl.waitAsync([owned.use(replayed.value)]) : replayed;
    expect(kindOf(result)).toBe(has.gatedReplays ? "OpenCLError" : "Unsupported");
    if (has.cancelledReplays) expect(contents(queue, buffer)[0]).toBe(0);
  });

  test.if(has.svm)("freeing shared memory does not put one queue behind another's event", () => {
    const [queue, other, gate, svm] = [newQueue(), newQueue(), newGate(), must.createSvm(context, 64)];
    must.fillSvm(queue, svm, Uint8Array.of(1));
    must.fillSvm(other, svm, Uint8Array.of(2), { waitFor: [gate] });
    must.releaseSvm(svm);
    expect(kindOf(cl.finish(queue))).toBe("ok");
    must.setUserEventStatus(gate, 0);
    expect(kindOf(cl.finish(other))).toBe("ok");
  });

  test("in any graph of commands, each runs exactly if its wait says so", async () => {
    const below = seeded(1);
    const any = (items) => items[below(items.length)];
    for (let round = 0; round < Number(process.env.SAFETY_GRAPHS ?? 100); round++) {
      const queues = [newQueue(), newQueue(), newQueue({ outOfOrder: has.outOfOrder })];
      const unset = [newGate(), newGate(), newGate()];
      const [events, marks] = [[...unset], []];
      for (let step = 0; step < 20 || unset.length > 0; step++) {
        const options = { waitFor: Array.from({ length: below(3) }, () => any(events)), event: below(3) > 0 };
        const choice = below(10);
        if (choice === 0 && unset.length > 0)
          must.setUserEventStatus(unset.splice(below(unset.length), 1)[0], -below(2));
        if (choice === 0) continue;
        const buffer = choice > 2 ? newBuffer() : undefined;
        const result = buffer
          ? cl.fillBuffer(any(queues), buffer, Uint8Array.of(1), options)
          : [cl.enqueueMarker, cl.enqueueBarrier][choice - 1](any(queues), options);
        if (result.value) events.push(owned.use(result.value));
        if (result.value && buffer) marks.push([result.value, buffer]);
      }
      for (const queue of queues) await cl.finishAsync(queue);
      const reader = queuesRecover ? queues[0] : newQueue();
      for (const [event, buffer] of marks) {
        expect(Number((await cl.waitAsync([event])).ok)).toBe(contents(reader, buffer)[0]);
      }
      owned.dispose();
      owned = new DisposableStack();
    }
  });
});
