import { expect, test } from "bun:test";
import { STATUS } from "../../../src/ffi/status.ts";
import * as cl from "../../../src/index.ts";
import { info } from "../../support/device.ts";
import { openForTests } from "../../support/gpu.ts";
import { standInDrivers } from "../../support/stand-in.ts";
import { expectThrown } from "../../support/throws.ts";

test("a disposed array's block serves the next of its size", () => {
  using gpu = openForTests();
  const first = gpu.empty("uchar", 1000);
  const { buffer } = first;
  expect(gpu.pool.stats()).toMatchObject({ usedBytes: 1024, spareBytes: 0, hits: 0, misses: 1 });
  first.dispose();
  first.dispose();
  expect(gpu.pool.stats()).toMatchObject({ usedBytes: 0, spareBytes: 1024 });
  const second = gpu.empty("float", 255);
  expect(second.buffer).toBe(buffer);
  second.dispose();
  gpu.pool.trim();
  expect(buffer.released).toBe(true);
  expect(gpu.pool.stats()).toMatchObject({ spareBytes: 0, peakUsedBytes: 1024, hits: 1, misses: 1 });
});

test("at the limit, spare blocks go before OutOfMemory is reported", () => {
  using gpu = openForTests({ pool: { byteLimit: 10_000 } });
  gpu.empty("uchar", 6000).dispose();
  using kept = gpu.empty("uchar", 9999);
  expect(gpu.pool.stats()).toMatchObject({ usedBytes: 9999, spareBytes: 0 });
  expectThrown(() => gpu.empty("int", 1), "OutOfMemory", "limit is 10000", "9999 bytes are in use");
  expect(kept.fill(3).readSync()[9998]).toBe(3);
});

test("an array past the device's largest allocation is refused at once", () => {
  using gpu = openForTests();
  expectThrown(() => gpu.empty("double", 2 ** 50), "OutOfMemory", String(info.maxMemAllocSize));
});

test("without pooling, a buffer has its array's size and goes with it", () => {
  using gpu = openForTests({ pool: false });
  const x = gpu.empty("short", 7);
  const { buffer } = x;
  x.dispose();
  expect([buffer.size, buffer.released]).toEqual([14, true]);
});

for (const outOfOrder of [false, true]) {
  test.skipIf(outOfOrder && !info.queueOnHostProperties.includes("outOfOrder"))(
    `a block is reused safely under queued work (outOfOrder: ${outOfOrder})`,
    async () => {
      using gpu = openForTests({ outOfOrder });
      using results = gpu.zeros("int", 400);
      using gate = cl.unwrap(cl.createUserEvent(gpu.context));
      cl.unwrap(cl.enqueueBarrier(gpu.queue, { waitFor: [gate] }));
      for (let round = 0; round < results.length; round++) {
        using scratch = gpu.empty("int", 1).fill(round);
        scratch.copyTo(results.slice(round, round + 1));
      }
      expect(gpu.pool.stats().misses).toBe(2);
      gpu.pool.trim();
      cl.unwrap(cl.setUserEventStatus(gate, 0));
      expect(await results.read()).toEqual(Int32Array.from({ length: 400 }, (_, round) => round));
    },
  );
}

test("a forgotten array's block returns, but not while a view of it lives", async () => {
  using gpu = openForTests();
  const view = (() => gpu.zeros("uchar", 4096).fill(5).slice(1))();
  for (let count = 0; count < 50; count++) gpu.empty("uchar", 4096);
  for (let round = 0; round < 50 && gpu.pool.stats().usedBytes > 10 * 4096; round++) {
    Bun.gc(true);
    await Bun.sleep(1);
  }
  expect(gpu.pool.stats().usedBytes).toBeLessThanOrEqual(10 * 4096);
  for (let count = 0; count < 60; count++) gpu.zeros("uchar", 4096);
  expect(view.readSync()[0]).toBe(5);
});

test("a block that was released through the functional API is not handed out again", () => {
  using gpu = openForTests();
  const x = gpu.empty("int", 1);
  cl.unwrap(cl.releaseBuffer(x.buffer));
  x.dispose();
  expect(gpu.zeros("int", 1).readSync()).toEqual(Int32Array.of(0));
});

const driverWith = standInDrivers();

test("where a driver allocates on first use, a full device is still reported by the allocation", async () => {
  // As on NVIDIA, creating a buffer succeeds, and the first command on it fails.
  const run = driverWith({ clEnqueueMigrateMemObjects: { before: `return ${STATUS.MEM_OBJECT_ALLOCATION_FAILURE};` } });
  const allocate = async (_, root) => {
    const gpu = (await import(`${root}/compute/index.ts`)).open({ cache: false });
    return Promise.try(() => gpu.empty("int", 1).length).catch((error) => error.kind);
  };
  expect(await run(allocate, { quirks: { allocatesOnFirstUse: true } })).toBe("OutOfMemory");
  expect(await run(allocate, { quirks: { allocatesOnFirstUse: false } })).toBe(1);
});
