import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { argsort, sort, sortByKey } from "../../../src/algorithms/index.ts";
import { NumPy } from "../../support/numpy.ts";
import { anyBits, arrayOf, expectElements, expectRefusal, sample, setUp } from "../support.ts";
import { setTarget, targetOf } from "../targets.ts";
import { byRow, order, pick } from "./support.ts";

const { gpu, targets, simulated, lengths, open } = setUp();
/** It looks back, and its groups have fewer work-items than there are digits. */
const small = open();
setTarget(small, { ...targetOf(gpu), group: 32, maxSpins: 100 });

describe.each([...targets, ["small-group", small]])("sort, %s target", (_, gpu) => {
  test("orders floats of any bits as a typed array does, at every length", async () => {
    for (const n of simulated ? [0, 1, 37, 4400] : lengths(16, 64, 1280, 4096, 4352, 6144, 9216, 16384)) {
      const values = anyBits("float", n);
      using x = gpu.array(values);
      await expectElements(sort(x), values.toSorted());
      await expectElements(x, values);
    }
  });

  test("keeps rows apart, however many and however long", async () => {
    const shapes = simulated
      ? [
          [40, 3],
          [5, 70],
        ]
      : [
          [9000, 2],
          [700, 16],
          [300, 101],
          [70, 1000],
          [19, 9300],
          [2, 40_000],
        ];
    for (const [rows, n] of shapes) {
      const values = anyBits("float", rows * n);
      using x = gpu.array(values, { shape: [rows, n] });
      await expectElements(
        sort(x),
        byRow(values, n, (row) => row.toSorted()),
      );
    }
  });
});

// Enough keys that each group takes several tiles.
test.skipIf(simulated).each(targets)("sorts a long array, %s target", async (_, gpu) => {
  const values = sample("float", 1_200_007);
  using x = gpu.array(values);
  await expectElements(sort(x), values.toSorted());
});

test.each([
  ["own", gpu],
  ["small-group", small],
])("is stable, and carries 64-bit values, %s target", async (_, gpu) => {
  for (const n of simulated ? [4400] : [13, 2000, 4607, 4608, 8192, 100_003]) {
    const [ks, vs] = [sample("short", n).map((key) => key & 0x8303), sample("long", n)];
    using keys = gpu.array(ks);
    using values = gpu.array(vs);
    using sorted = sortByKey(keys, values, { descending: true });
    const indices = order(ks, true);
    await expectElements(sorted.keys, pick(ks, indices));
    await expectElements(sorted.values, pick(vs, indices));
  }
});

const impatient = open();
setTarget(impatient, { ...targetOf(gpu), group: 32, maxSpins: 0 });

test("a group that waits in vain counts the earlier tiles itself", async () => {
  const values = sample("ushort", simulated ? 800 : 4000);
  using x = impatient.array(values);
  await expectElements(argsort(x), order(values));
});

test.each(["char", "half", "double"])("orders %s keys, in place", async (type) => {
  for (const n of [11, 61, 301, simulated ? 4400 : 20_011]) {
    const values = anyBits(type, n);
    using x = gpu.array(values);
    expect(sort(x, { out: x })).toBe(x);
    await expectElements(x, values.toSorted());
  }
});

test.each([false, true])("argsort is stable over zeros, infinities and NaN; descending: %p", async (descending) => {
  const key = fc.oneof(fc.float(), fc.constantFrom(0, -0, NaN, Infinity, -Infinity, 1));
  const property = fc.asyncProperty(fc.array(key, { maxLength: 80, size: "max" }), async (keys) => {
    using x = gpu.array(arrayOf("float", [5, ...keys]));
    await expectElements(argsort(x.slice(1), { descending }), order(keys, descending));
  });
  await fc.assert(property, { seed: 1, numRuns: simulated ? 2 : 50 });
});

test.each(targets)("sorts any view along any axis as NumPy does, %s target", async (_, gpu) => {
  const np = new NumPy(3);
  for (let round = 0; round < (simulated ? 2 : 3); round++) {
    const shape = np.shape(1 + np.below(3), 200);
    const axis = np.below(shape.length);
    const [keys, out] = [np.input(gpu, "int", shape), np.input(gpu, "uint", shape)];
    argsort(keys.array, { axis: axis - shape.length, out: out.array });
    np.run(`${out.name}[...] = np.argsort(${keys.name}, ${axis}, "stable")`);
    np.expect(out.whole, `${out.name}_whole`);
  }
  await np.check();
});

test("sorts long columns from one view into another", async () => {
  const np = new NumPy(4);
  const shape = [simulated ? 4400 : 5000, 3];
  const [keys, values, keysOut, valuesOut] = [0, 1, 2, 3].map(() => np.input(gpu, "int", shape));
  sortByKey(keys.array, values.array, { axis: 0, out: { keys: keysOut.array, values: valuesOut.array } });
  np.run(`order = np.argsort(${keys.name}, 0, "stable")`);
  for (const [from, to] of [
    [keys, keysOut],
    [values, valuesOut],
  ]) {
    np.run(`${to.name}[...] = np.take_along_axis(${from.name}, order, 0)`);
    np.expect(to.whole, `${to.name}_whole`);
  }
  await np.check();
});

test("out may overlap the input in any way", async () => {
  for (const n of [100, simulated ? 4400 : 20_000]) {
    const values = sample("float", n + 7);
    using x = gpu.array(values);
    await expectElements(sort(x.slice(0, n), { out: x.slice(7) }), values.slice(0, n).sort());
    x.write(values);
    await expectElements(argsort(x, { out: x.as("uint") }), order(values));
  }
});

test("sorts a broadcast view", async () => {
  using row = gpu.array(new Float32Array([3, 1, 2]));
  await expectElements(sort(row.broadcastTo([2, 3])), [1, 2, 3, 1, 2, 3]);
});

test("sortByKey works in place, with a key of one byte", async () => {
  using keys = gpu.array(new Uint8Array([3, 1, 3, 0]));
  using values = gpu.array(new Float32Array([0.5, 1.5, 2.5, 3.5]));
  sortByKey(keys, values, { out: { keys, values } });
  await expectElements(keys, [0, 1, 3, 3]);
  await expectElements(values, [3.5, 1.5, 0.5, 2.5]);
});

test("disposing what sortByKey gives frees all that the call took", () => {
  using x = gpu.zeros("int", 5000);
  const before = gpu.pool.stats().usedBytes;
  {
    using sorted = sortByKey(x, x);
    expect(Object.keys(sorted)).toEqual(["keys", "values"]);
  }
  expect(gpu.pool.stats().usedBytes).toBe(before);
});

test("refuses what does not fit", async () => {
  using x = gpu.zeros("int", 4);
  const refusals = [
    [() => sortByKey(x, x.slice(1)), /values has the shape \[3\] and keys has \[4\]/],
    [() => sortByKey(x, x, { out: { keys: x, values: x } }), /out\.keys overlaps out\.values/],
    [() => sortByKey(x, x, { out: { keys: x } }), /out\.values is undefined/],
    [() => sortByKey(x, x, { out: { keys: x, values: x.slice(0, 1).broadcastTo(4) } }), /out\.values is broadcast/],
    [() => argsort(x, { out: x }), /expected "uint"/],
    [() => sort(x, (a, b) => a - b), /an object with some of "axis", "descending"/],
    [() => sort(x, x), /options is DeviceArray/],
    [() => sort(x, {}, x), /an argument too many/],
    [() => sort(x, { axis: 1 }), /axis is 1; expected an integer from -1 to 0/],
    [() => sort(x.at(0)), /an array with an axis/],
    [() => sort(x.slice(0, 1).broadcastTo(2 ** 32)), /at most 4294967295/],
  ];
  for (const [call, message] of refusals) await expectRefusal(call, message);
});
