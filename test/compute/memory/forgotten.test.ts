import { describe, expect, spyOn, test } from "bun:test";
import { map, sort, sum } from "../../../src/algorithms/index.ts";
import { resourceOf } from "../../../src/core/internal.ts";
import { STATUS } from "../../../src/ffi/status.ts";
import * as cl from "../../../src/index.ts";
import { inChild } from "../../support/child.ts";
import { info } from "../../support/device.ts";
import { openForTests } from "../../support/gpu.ts";
import { standInDrivers } from "../../support/stand-in.ts";
import { expectThrown } from "../../support/throws.ts";

const LENGTH = 1024;
const BYTES = 4 * LENGTH;
const ADD = "kernel void add(global int* x, int n) { x[get_global_id(0)] += n; }";
const root = `${import.meta.dir}/../../../src`;

/** A stale pointer on the stack can keep an array or two, so there is room for a few. */
const openTight = ({ outOfOrder, arrays = 8 } = {}) =>
  openForTests({ outOfOrder, pool: { byteLimit: arrays * BYTES } });

/** Overwrites every block that the pool can get hold of, several times. */
function churn(gpu) {
  for (let round = 0; round < 40; round++) gpu.empty("int", LENGTH).fill(-1);
}

async function collectUntil(isDone) {
  for (let round = 0; round < 50 && !isDone(); round++) {
    Bun.gc(true);
    await Bun.sleep(5);
  }
}

describe.each(info.queueOnHostProperties.includes("outOfOrder") ? [false, true] : [false])(
  "outOfOrder: %p",
  (outOfOrder) => {
    test("a loop that forgets its arrays, and never yields, gets the right result", () => {
      using gpu = openTight({ outOfOrder });
      let x = gpu.zeros("int", LENGTH);
      for (let round = 0; round < 100; round++) x = map({ x: x.slice(0) }, "x + 1");
      expect(x.readSync()).toEqual(new Int32Array(LENGTH).fill(100));
    });

    test("kernels do not keep the arrays of their last launch", () => {
      using gpu = openTight({ outOfOrder });
      const source = Array.from({ length: 30 }, (_, index) => ADD.replace("add", `add${index}`)).join("\n");
      const kernels = Object.values(gpu.compile(source).kernels);
      const whole = (x) => x;
      const aligned = (x) => x.slice(LENGTH / 2);
      for (const part of [whole, aligned]) {
        for (const add of kernels) add({ x: part(gpu.zeros("int", LENGTH)), n: 1 }, { global: 0 });
      }
      expect(gpu.pool.stats().hits).toBeGreaterThan(40);
    });
  },
);

test("algorithms work on forgotten inputs while memory is short", async () => {
  using gpu = openTight({ arrays: 24 });
  const data = Int32Array.from({ length: LENGTH }, (_, index) => (index * 389) % LENGTH);
  for (let round = 0; round < 30; round++) {
    const sorted = sort(map({ x: gpu.array(data) }, "x + 1"));
    expect([await sorted.item(round), Number(await sum(sorted))]).toEqual([round + 1, (LENGTH * (LENGTH + 1)) / 2]);
  }
});

test("a long scope gives up what it has forgotten, and still disposes the rest", () => {
  using gpu = openTight();
  let stored: { disposed: boolean } | undefined;
  using returned = gpu.scope(() => {
    stored = gpu.zeros("int", LENGTH);
    const result = gpu.empty("int", LENGTH).fill(7);
    churn(gpu);
    Bun.gc(true);
    return result;
  });
  expect([stored?.disposed, returned.readSync()[0], gpu.pool.stats().usedBytes]).toEqual([true, 7, BYTES]);
});

test("so does a scope whose calls have yet to run", () => {
  using gpu = openTight();
  using last = gpu.scope(() => {
    let x = gpu.zeros("int", LENGTH).fill(3);
    for (let turn = 0; turn < 100; turn++) x = x.copy();
    gpu.finishSync();
    return x;
  });
  expect(last.readSync()[0]).toBe(3);
});

test("whatever can still reach an array's memory keeps it", () => {
  using gpu = openTight({ arrays: 12 });
  const { add } = gpu.compile(ADD).kernels;
  const first = (buffer) => cl.unwrap(cl.readBufferI32(gpu.queue, buffer, 1))[0];
  const filled = (value) => gpu.empty("int", LENGTH).fill(value);
  gpu.scope(() => {
    const [view, buffer, part] = [
      () => filled(1).slice(5),
      () => filled(2).buffer,
      () => cl.unwrap(cl.createSubBuffer(filled(3).buffer, 0, 4)),
    ].map((make) => make());
    const bystanders = [];
    cl.unwrap(cl.setArgBuffer(add.kernel, 0, filled(4).buffer));
    cl.unwrap(cl.setArgInt(add.kernel, 1, 1));
    churn(gpu);
    while (bystanders.length < 4) bystanders.push(filled(0));
    cl.unwrap(cl.enqueueKernel(gpu.queue, add.kernel, [1]));
    expect([view.readSync()[0], first(buffer), first(part)]).toEqual([1, 2, 3]);
    expect(bystanders.map((x) => x.readSync()[0])).toEqual([0, 0, 0, 0]);
    cl.releaseBuffer(part);
  });
  expect(gpu.pool.stats().usedBytes).toBe(0);
});

test.if(info.extensions.includes("cl_khr_command_buffer"))("a command buffer keeps the arrays that it uses", () => {
  using gpu = openTight();
  using commands = cl.unwrap(cl.createCommandBuffer(gpu.queue));
  const target = gpu.zeros("int", LENGTH);
  (() => cl.unwrap(cl.recordCopy(commands, gpu.empty("int", LENGTH).fill(9).buffer, target.buffer)))();
  churn(gpu);
  cl.unwrap(cl.enqueueCommandBuffer(commands));
  expect(target.readSync()[0]).toBe(9);
});

test("a disposed array does not keep the next user of its block", () => {
  using gpu = openTight();
  const disposed = Array.from({ length: 8 }, () => gpu.empty("int", LENGTH));
  for (const x of disposed) x.dispose();
  churn(gpu);
  expect(disposed.map((x) => x.disposed)).not.toContain(false);
});

test("arrays that are in use still run out, and a program that disposes starts no collection", () => {
  using gpu = openTight();
  using collect = spyOn(Bun, "gc");
  for (let round = 0; round < 100; round++) gpu.empty("int", LENGTH - 64 * (round % 4)).dispose();
  expect(collect).not.toHaveBeenCalled();
  const kept = Array.from({ length: 8 }, (_, index) => gpu.empty("int", LENGTH).fill(index));
  expectThrown(() => gpu.empty("int", LENGTH), "OutOfMemory", "Dispose of arrays");
  expect(kept.map((x) => x.readSync()[0])).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
});

const driverWith = standInDrivers();
/** Counts the driver's memory objects, and has room for `most`. */
const holding = (most) => {
  const counted = (status) => ({
    before: `if (count >= ${most}) { if (${status}) *(int*)${status} = ${STATUS.MEM_OBJECT_ALLOCATION_FAILURE}; return 0; }`,
    after: "count++;",
  });
  return {
    globals: "static int count;",
    clCreateBuffer: counted("a4"),
    clCreateImage: counted("a5"),
    clReleaseMemObject: "count--;",
  };
};

test("a full device takes back arrays, images and host arrays, whichever opened device forgot them", async () => {
  const work = async (_, root) => {
    const { open } = await import(`${root}/compute/index.ts`);
    const [pooled, exact] = [open(), open({ pool: false })];
    const makers = [
      (round) => pooled.empty("uchar", 2 ** (8 + (round % 12))),
      () => exact.empty("int", 100),
      () => exact.image({ width: 4, height: 4 }),
      () => pooled.hostArray("int", 100),
    ];
    const made = makers.flatMap((make) =>
      Array.from({ length: 60 }, (_, round) => {
        make(round);
        return round;
      }),
    );
    return made.length;
  };
  expect(await driverWith(holding(24))(work)).toBe(240);
});

test.if(info.deviceType === "cpu")("garbage stays small on a device that shares the host's memory", async () => {
  const work = async (cl, root) => {
    const { open } = await import(`${root}/compute/index.ts`);
    const [pooled, exact] = [open(), open({ pool: false })];
    const makers = [
      () => pooled.empty("uchar", 2 ** 25),
      () => exact.empty("uchar", 2 ** 25),
      () => pooled.image({ width: 4096, height: 2048 }),
      () => pooled.hostArray("uchar", 2 ** 25),
      () => cl.unwrap(cl.createBuffer(pooled.context, 2 ** 25)),
    ];
    return makers.map((make) => {
      const before = cl.liveHandleCount().value;
      for (let round = 0; round < 50; round++) make();
      return cl.liveHandleCount().value - before;
    });
  };
  // Oclgrind's search for races takes minutes over so much memory, and no kernel runs here.
  const env = { OCLGRIND_DATA_RACES: "0" };
  // A host array has two handles.
  for (const left of (await inChild(work, { input: root, env })).value) expect(left).toBeLessThan(25);
});

test("a forgotten host array is freed, unless its memory can still be reached", async () => {
  using gpu = openForTests();
  const natives = {};
  const host = (name) => {
    const array = gpu.hostArray("int", 2 ** 18);
    natives[name] = resourceOf(array.buffer).native;
    return array.view.fill(5);
  };
  const kept = [
    () => host("view"),
    () => host("subarray").subarray(7),
    () => new Int32Array(host("buffer").buffer),
    () => new Int32Array(host("transferred").buffer.transfer()),
  ].map((make) => make());
  const names = Array.from({ length: 20 }, (_, index) => host(index) && index);
  const left = () => names.filter((name) => !natives[name].destroyed).length;
  await collectUntil(() => left() <= 2);
  expect(left()).toBeLessThanOrEqual(2);
  expect(["view", "subarray", "buffer", "transferred"].filter((name) => natives[name].destroyed)).toEqual([]);
  expect(kept.map((view) => view.at(-1))).toEqual([5, 5, 5, 5]);
  gpu.dispose();
  expect(kept.map((view) => view.length)).toEqual([0, 0, 0, 2 ** 18]);
});
