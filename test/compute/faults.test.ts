import { describe, expect, test } from "bun:test";
import { map, sum } from "../../src/algorithms/index.ts";
import { info } from "../support/device.ts";
import { openForTests } from "../support/gpu.ts";

const READS = {
  read: (x) => x.read(),
  readSync: async (x) => x.readSync(),
  item: (x) => x.item(0),
  toList: (x) => x.slice(undefined, undefined, { step: -1 }).toList(),
  sum: (x) => sum(x),
};

const orders = info.queueOnHostProperties.includes("outOfOrder") ? [false, true] : [false];

describe.each(orders)("outOfOrder: %p", (outOfOrder) => {
  function setUp() {
    const gpu = openForTests({ outOfOrder });
    const table = gpu.array("float", [1, 2, 3]);
    const look = (index, out) =>
      map({ at: gpu.array("int", [0, index]) }, ({ at, table }) => table[at], { lookup: { table }, out });
    return { gpu, table, look, [Symbol.dispose]: () => gpu.dispose() };
  }

  test.each(Object.entries(READS))(
    "%s throws each time for a faulty array and what comes from it, and for no other",
    async (_, read) => {
      using device = setUp();
      const { gpu, table, look } = device;
      const [before, faulty, after] = [look(1), look(9), look(2)];
      const derived = map({ faulty, before }, "faulty + before").copy();
      for (const good of [table, before, after]) await read(good);
      for (const bad of [derived, faulty, faulty])
        await expect(read(bad)).rejects.toThrow("index 9 is out of range for table");
      await gpu.finish();
    },
  );

  test("finish reports once all the faults that no read has", async () => {
    using device = setUp();
    const { gpu, look } = device;
    for (const finish of [() => gpu.finish(), async () => gpu.finishSync()]) {
      const [read, unread] = [look(7), look(8)];
      look(-9).dispose();
      gpu.scope(() => void look(10));
      await expect(read.read()).rejects.toThrow("index 7");
      const { message } = await finish().catch((error) => error);
      expect(message.match(/index -?\d+/g)).toEqual(["index 8", "index -9", "index 10"]);
      await finish();
      await expect(unread.read()).rejects.toThrow("index 8");
    }
  });

  test("only the part that was written is faulty, until it is overwritten", async () => {
    using device = setUp();
    const { gpu, look } = device;
    const rows = gpu.zeros("float", [3, 2]);
    for (const mend of [(row) => row.fill(1), (row) => row.write([1, 1]), (row) => look(0, row)]) {
      look(1, rows.at(0));
      look(5, rows.at(1));
      expect(await rows.at(0).toList()).toEqual([1, 2]);
      await expect(rows.read()).rejects.toThrow("index 5");
      mend(rows.at(1));
      expect(await rows.toList()).toEqual([
        [1, 2],
        [1, 1],
        [0, 0],
      ]);
    }
  });

  test("a read that throws leaves nothing in its destination, and one that is aborted loses no fault", async () => {
    using device = setUp();
    const [faulty, into] = [device.look(4), new Float32Array(2)];
    await expect(faulty.read({ signal: AbortSignal.abort() })).rejects.toMatchObject({ kind: "Aborted" });
    await expect(faulty.read(into)).rejects.toThrow("index 4");
    expect([...into]).toEqual([0, 0]);
  });

  test("faults pass through the caller's kernels", async () => {
    using device = setUp();
    const { gpu, table, look } = device;
    const { twice } = gpu.compile(
      "kernel void twice(global const float* x, global float* y) { y[0] = 2 * x[0]; }",
    ).kernels;
    const pick = gpu.kernel({ x: "float[]", y: "float[]", at: "int" }, ({ x, y, at }) => {
      y[0] = x[at];
    });
    const [y, z] = [gpu.zeros("float", 1), gpu.zeros("float", 1)];
    twice({ x: look(6), y }, { global: 1 });
    await expect(y.read()).rejects.toThrow("index 6");
    pick({ x: table, y: z, at: 3 }, { global: 1 });
    expect(await table.item(2)).toBe(3);
    await expect(z.read()).rejects.toThrow("index 3");
    pick({ x: table, y: z, at: 1 }, { global: 1 });
    expect(await z.item()).toBe(2);
  });
});

test("a fault outlasts more checked launches than there are slots", async () => {
  using gpu = openForTests();
  const [x, other] = [gpu.array("int", [2 ** 31 - 1]), gpu.array("int", [0])];
  const count = gpu.kernel({ x: "int[]", at: "int[]" }, ({ x, at }) => {
    x[at[0]]++;
  });
  const [faulty, zero] = [map({ x }, ({ x }) => x + 1), gpu.zeros("int", 1)];
  for (let launch = 0; launch < 9000; launch++) count({ x: other, at: zero }, { global: 1 });
  expect(await other.item()).toBe(9000);
  await expect(faulty.read()).rejects.toThrow("outside the range of int");
});
