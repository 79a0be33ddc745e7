import { afterAll, expect, test } from "bun:test";
import { openGroup } from "../../../src/compute/index.ts";
import * as cl from "../../../src/index.ts";
import { device } from "../../support/device.ts";

const group = openGroup({ devices: [device, device], cache: false, pool: false });
afterAll(() => group.dispose());

const itemsOf = ({ start, count }) => Array.from({ length: count }, (_, index) => start + index);
const upTo = (count) => itemsOf({ start: 0, count });

test("a stopped job waits for its earlier chunks, and keeps every result", async () => {
  const stopped = Promise.withResolvers();
  const progress = [];
  const options = { length: 1e9, maxCount: 7, onProgress: (done) => progress.push(done) };
  const parts = await group.run(options, async (chunk) => {
    if (chunk.start === 0) await stopped.promise.then(() => Bun.sleep(5));
    if (itemsOf(chunk).includes(40)) stopped.resolve(chunk.stop());
    expect(chunk.signal.aborted).toBe(false);
    return itemsOf(chunk);
  });
  expect(parts.at(-1)).toContain(40);
  expect(parts.flat()).toEqual(upTo(progress.at(-1)));
});

test("a chunk whose device fails after the stop is still redone", async () => {
  const stopped = Promise.withResolvers();
  const parts = await group.run({ length: 1000, maxCount: 1, onDeviceError() {} }, async (chunk) => {
    if (chunk.gpu === group.gpus[0]) await stopped.promise.then(() => chunk.gpu.zeros("int", -1));
    if (chunk.start === 3) stopped.resolve(chunk.stop());
    return itemsOf(chunk);
  });
  expect(parts.flat()).toEqual(upTo(4));
});

test("a stop in the last, short chunk changes nothing", async () => {
  const parts = await group.run({ length: 5, multipleOf: 8 }, (chunk) => chunk.stop() ?? itemsOf(chunk));
  expect(parts).toEqual([upTo(5)]);
});

test("rapid aborts hold no memory", async () => {
  const handles = cl.unwrap(cl.liveHandleCount());
  let most = 0;
  for (let round = 0; round < 100; round++) {
    const controller = new AbortController();
    const job = group.run({ length: 1e9, signal: controller.signal }, ({ gpu }) => {
      using _array = gpu.zeros("int", 100);
      controller.abort();
    });
    expect(await job.catch(({ kind }) => kind)).toBe("Aborted");
    most = Math.max(most, cl.unwrap(cl.liveHandleCount()) - handles);
  }
  expect(most).toBeLessThan(20);
});

test("a function becomes a kernel on each device", async () => {
  using count = await group.kernel({ start: "int", out: "int[]" }, ({ start, out }, item) => {
    out[item.x] = start + item.x;
  });
  const parts = await group.run({ length: 50 }, async ({ gpu, start, count: length }) => {
    using out = gpu.empty("int", length);
    count.on(gpu)({ start, out }, { global: length });
    return [...(await out.read())];
  });
  expect(parts.flat()).toEqual(upTo(50));
});
