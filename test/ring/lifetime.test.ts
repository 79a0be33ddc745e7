import { describe, expect, spyOn, test } from "bun:test";
import { liveHandleCount, unwrap } from "../../src/index.ts";
import { launch } from "../../src/ring/index.ts";
import { NOT_YET, Waiters } from "../../src/ring/waiters.ts";
import { openForTests } from "../support/gpu.ts";
import { expectRefusal, launchOver, range, TRANSPORTS } from "./support.ts";

const ECHO = { message: "uint", reply: "uint", handler: "emit(message);", capacity: 16 };
const DISPOSED = /^The device was disposed/;

describe.each(TRANSPORTS)("disposing the device, over %s,", (transport) => {
  test("ends its rings, rejects their waiters and frees their memory at once", async () => {
    const handles = unwrap(liveHandleCount());
    const gpu = openForTests();
    const [idle, full] = [await launchOver(transport, gpu, ECHO), await launchOver(transport, gpu, ECHO)];
    await idle.send(1);
    await idle.receive();
    const waits = [idle.receive(), Array.fromAsync(idle), full.sendBatch(range(100)), full.drain()];
    gpu.dispose();
    expect(unwrap(liveHandleCount())).toBeLessThanOrEqual(handles);
    await Promise.all(waits.map((wait) => expectRefusal(wait, DISPOSED)));
    await expectRefusal(idle.send(2), DISPOSED);
    await Promise.all([idle.terminate(), full.terminate()]);
  });
});

test("a ring that had handled everything keeps its replies, and terminates quietly", async () => {
  const gpu = openForTests();
  const ring = await launch(gpu, ECHO);
  await ring.send(5);
  while (ring.status().unread === 0) await Bun.sleep(1);
  gpu.dispose();
  await ring.terminate();
  expect(await ring.receive()).toBe(5);
});

test("a waiter is rejected even if nothing else refers to its ring", async () => {
  const gpu = openForTests();
  const { waiting } = await launch(gpu, ECHO).then((ring) => ({ waiting: ring.receive() }));
  await Bun.sleep(20);
  Bun.gc(true);
  gpu.dispose();
  await expectRefusal(waiting, DISPOSED);
});

test("terminate and deactivate refuse a signal, which they would ignore", async () => {
  using gpu = openForTests();
  await using ring = await launch(gpu, ECHO);
  const { signal } = new AbortController();
  expect(() => ring.terminate({ signal })).toThrow("drain({ signal })");
  await expectRefusal(ring.deactivate({ signal }), /cannot be aborted/);
});

test("waiters that share a signal share one listener, and the others keep their order when it fires", async () => {
  const [waiters, controller] = [new Waiters(), new AbortController()];
  const listen = spyOn(controller.signal, "addEventListener");
  let turn = -1;
  const attempt = () => (turn < 0 ? NOT_YET : turn++);
  const waits = [0, 1, 2, 3, 4].map((index) => waiters.join(attempt, index % 2 ? undefined : controller.signal));
  waiters.serve();
  controller.abort();
  waits.push(waiters.join(attempt, undefined));
  turn = 0;
  waiters.serve();
  const outcomes = await Promise.all(waits.map((wait) => wait.catch(({ kind }) => kind)));
  expect(outcomes).toEqual(["Aborted", 0, "Aborted", 1, "Aborted", 2]);
  expect([listen.mock.calls.length, waiters.isEmpty]).toEqual([1, true]);
});
