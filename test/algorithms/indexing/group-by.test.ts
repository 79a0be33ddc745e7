import { expect, test } from "bun:test";
import { reduceByKey, unique } from "../../../src/algorithms/indexing/group-by.ts";
import { NumPy } from "../../support/numpy.ts";
import { arrayOf, CONTEXTS, errorOf, expectElements, expectRefusal, setUp } from "../support.ts";
import { targetOf } from "../targets.ts";

const { gpu, targets, simulated, open } = setUp();

test("reduceByKey agrees with NumPy", async () => {
  const np = new NumPy(4);
  const mask = -1;
  const ownOp = { op: (a, b) => (a ^ b) & mask, identity: 0, uses: () => ({ mask }) };
  const many = simulated ? 2500 : 50_000;
  for (const [shape, distinct, valueType, options, type, ufunc] of [
    [[0], 1, "short", {}, "long", "add"],
    [[], 1, "short", {}, "long", "add"],
    [[many], 5, "short", {}, "long", "add"],
    [[many], many, "short", {}, "long", "add"],
    [[7, 1, 13], 9, "short", ownOp, "short", "bitwise_xor"],
    [[7, 13], 9, "half", { op: "max" }, "half", "maximum"],
  ]) {
    const isPlain = shape.length < 2;
    const keys = np.input(gpu, "int", shape, { isPlain, value: () => np.below(distinct) - 3 });
    const values = np.input(gpu, valueType, shape, { isPlain });
    using groups = await reduceByKey(keys.array, values.array, options);
    expect(groups.values.type).toBe(type);
    np.run(`order = np.argsort(${keys.name}, None)`);
    np.run(`distinct, starts = np.unique(${keys.name}.ravel()[order], return_index=True)`);
    np.expect(groups.keys, "distinct");
    np.expect(groups.values, `np.${ufunc}.reduceat(${values.name}.ravel()[order], starts)`);
  }
  await np.check();
});

test.each(targets)("unique counts few keys and many, %s target", async (_, gpu) => {
  const np = new NumPy(6);
  const many = simulated ? 1500 : 50_000;
  for (const [type, length, distinct] of [
    ["int", 0, 1],
    ["int", many, 5],
    ["int", many, 20 * many],
    ["float", many, many],
    ["char", 0, 1],
    ["char", many, 131],
    ["uchar", many, 5],
  ]) {
    const { array, name } = np.input(gpu, type, [length], { isPlain: true, value: () => np.below(distinct) - 3 });
    using found = await unique(array, { counts: true });
    np.run(`values, counts = np.unique(${name}, return_counts=True)`);
    np.expect(found.values, "values");
    np.expect(found.counts, "counts");
    using alone = await unique(array);
    np.expect(alone, "values");
  }
  await np.check();
});

// Past 16 MiB of keys, a GPU combines the rows first, and pads the list that this leaves.
test.skipIf(simulated).each(targets.filter(([, gpu]) => targetOf(gpu).group > 1))(
  "groups millions of rows, %s target",
  (_, gpu) =>
    gpu.scope(async () => {
      const [distinct, each] = [10_007, 211];
      const keys = gpu.array(new BigInt64Array(distinct * each).map((_, row) => BigInt(5 + Math.floor(row / each))));
      const groups = await reduceByKey(keys, gpu.empty("float", keys.length).fill(-3), { op: "max" });
      await expectElements(
        groups.keys,
        new BigInt64Array(distinct).map((_, at) => BigInt(5 + at)),
      );
      await expectElements(groups.values, Array(distinct).fill(-3));
    }),
);

test.each(targets)("unique counts -0 and 0 as one, and all NaNs, %s target", async (_, gpu) => {
  using x = gpu.array(new Uint16Array([0x8000, 0x7e00, 0x3c00, 0, 0xfe01, 0xfc00, 0x3c00, 0x7c01]));
  using found = await unique(x.as("half"), { counts: true });
  await expectElements(found.values, [-Infinity, 0, 1, Number.NaN]);
  await expectElements(found.counts, [1, 2, 2, 3]);
});

test.each(CONTEXTS)(
  "the input may go before the result is awaited, and no scratch memory stays, %s",
  async (_, within) => {
    using gpu = open({ pool: true });
    const [distinct, counted, totals] = await within(gpu, () => {
      const x = gpu.array("int", [3, -1, 3, 2]);
      const results = [unique(x), unique(x.slice(1), { counts: true }), reduceByKey(x, x)];
      x.fill(0).dispose();
      return Promise.all(results);
    });
    for (const keys of [distinct, counted.values, totals.keys]) await expectElements(keys, [-1, 2, 3]);
    await expectElements(counted.counts, [1, 1, 1]);
    await expectElements(totals.values, [-1n, 2n, 6n]);
    expect(gpu.pool.stats().usedBytes).toBe(0);
  },
);

test.each(targets)("a total that 64 bits do not hold is an error, whose advice works, %s target", (_, gpu) =>
  gpu.scope(async () => {
    const keys = gpu.array("int", [1, 0, 1, 1, 1]);
    for (const [type, quarter] of [
      ["long", -(2n ** 61n)],
      ["ulong", 2n ** 62n - 1n],
    ]) {
      const values = gpu.empty(type, 5).fill(quarter);
      await expectElements((await reduceByKey(keys, values)).values, [quarter, 4n * quarter]);
      const [oneKey, total] = [gpu.zeros("int", 5), 5n * quarter];
      const { message } = await errorOf(() => reduceByKey(oneKey, values));
      expect(message).toContain(`in reduceByKey is more than the type ${type} holds`);
      const [rounding, wrapping] = Array.from(message.matchAll(/type: "(\w+)"/g), ([, type]) => ({ type }));
      await expectElements((await reduceByKey(oneKey, values, rounding)).values, [Number(total)]);
      await expectElements((await reduceByKey(oneKey, values, wrapping)).values, arrayOf(type, [total]));
    }
  }),
);

test("the least long twice is an overflow too", async () => {
  using values = gpu.empty("long", 2).fill(-(2n ** 63n));
  await expectRefusal(() => reduceByKey(values, values), /more than the type long holds/);
});

test("the caller's operator wraps only into a type that is named", async () => {
  using bytes = gpu.empty("uchar", 3).fill(100);
  const adding = { op: (a, b) => a + b, identity: 0 };
  await expectRefusal(() => reduceByKey(bytes, bytes, adding), /outside the range of uchar/);
  using groups = await reduceByKey(bytes, bytes, { ...adding, type: "uchar" });
  expect(await groups.values.item()).toBe(44);
});

test("a signal ends the wait", async () => {
  using x = gpu.zeros("int", 4);
  await expectRefusal(() => unique(x, { signal: AbortSignal.abort() }), /abort/i, "Aborted");
});

test("refuses what does not fit", async () => {
  using x = gpu.zeros("int", 4);
  await expectRefusal(() => unique(x, { counts: 1 }), /counts is 1; expected true or false/);
  await expectRefusal(() => unique(x.broadcastTo([2 ** 30, 4])), /x.length is 4294967296; expected at most/);
  await expectRefusal(() => reduceByKey(x, x.slice(1)), /values has the shape \[3\] and keys has \[4\]/);
  await expectRefusal(() => reduceByKey(x, x, { op: "sum" }), /"add", "min", "max", or your own with an identity/);
  await expectRefusal(() => reduceByKey(x, x, { identity: 1 }), /identity is 1; expected none/);
  await expectRefusal(() => reduceByKey(x, x, { uses: () => ({}) }), /uses is .*expected none/);
});
