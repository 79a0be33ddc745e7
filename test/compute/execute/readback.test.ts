import { describe, expect, test } from "bun:test";
import { argmax, filter, sum } from "../../../src/algorithms/index.ts";
import { receive, runtimeOf } from "../../../src/compute/internal.ts";
import { createBuffer, createUserEvent, enqueueBarrier, setUserEventStatus, unwrap } from "../../../src/index.ts";
import { defineOperation } from "../../../src/plan/index.ts";
import { expectElements, expectRefusal, setUp } from "../../algorithms/support.ts";
import { isRusticl } from "../../support/device.ts";

const { gpu, simulated, open } = setUp();

/** On a CPU any mapped buffer is host memory, so it stands in for NVIDIA's. Oclgrind objects to stores into one, and Rusticl maps a copy. */
function openWithInbox() {
  const gpu = open();
  runtimeOf(gpu).hostBuffer ??= (context, byteSize) => unwrap(createBuffer(context, byteSize));
  return gpu;
}

const ways = [["the device's own way", open]];
if (gpu.info.deviceType === "cpu" && !simulated && !isRusticl) ways.push(["host memory", openWithInbox]);

describe.each(ways)("results by %s", (_, open) => {
  test("stay apart when more are in flight than there are slots", async () => {
    using x = open().array(BigInt64Array.from({ length: 150 }, (_, i) => BigInt(i)));
    const ends = Array.from({ length: simulated ? 3 : 150 }, (_, i) => i + 1);
    const pending = ends.map((end) => Promise.all([sum(x.slice(0, end)), argmax(x.slice(0, end))]));
    expect(await Promise.all(pending)).toEqual(ends.map((end) => [BigInt((end * (end - 1)) / 2), end - 1]));
    await expectElements(await filter(x, "x > 147"), [148n, 149n]);
  });

  test("are given up when a signal fires, and later ones still arrive", async () => {
    using x = open().zeros("int", 1000).fill(1);
    await expectRefusal(() => sum(x, { signal: AbortSignal.abort() }), /aborted/, "Aborted");
    const controller = new AbortController();
    const gate = unwrap(createUserEvent(x.gpu.context));
    unwrap(enqueueBarrier(x.gpu.queue, { waitFor: [gate] }));
    const pending = sum(x, { signal: controller.signal });
    controller.abort();
    await expectRefusal(() => pending, /aborted/, "Aborted");
    unwrap(setUserEventStatus(gate, 0));
    for (const value of [2, 3]) expect(await sum(x.fill(value))).toBe(1000 * value);
  });

  test("arrive after the device is disposed", async () => {
    const gpu = open();
    const pending = sum(gpu.zeros("int", 100_000).fill(2));
    gpu.dispose();
    expect(await pending).toBe(200_000);
  });
});

test("calls keep their order on an out-of-order queue", async () => {
  const gpu = open({ outOfOrder: true });
  using x = gpu.zeros("int", 20_000);
  const pending = [1, 2, 3].map((value) => sum(x.fill(value)));
  expect(await Promise.all(pending)).toEqual([20_000, 40_000, 60_000]);
});

test.skipIf(simulated)("a result that never arrives is an error, and not a wait for ever", async () => {
  const silent = defineOperation("silent", () => ({ plan() {}, hasEffects: true }));
  await expectRefusal(
    () => receive(openWithInbox(), silent, {}, { reads: [], writes: [] }, { type: "int" }),
    /never reached the host/,
    "Unsupported",
  );
});
