import { describe, expect, test } from "bun:test";
import { map, reduce, sum } from "../../../src/algorithms/index.ts";
import { struct } from "../../../src/compute/index.ts";
import { expectElements, expectRefusal, sample, setUp, sourcesUsedBy } from "../support.ts";

const { gpu, targets, open } = setUp();

describe.each(targets)("%s target", (_, gpu) => {
  test("a function gives what JavaScript gives, in several outputs of several types", async () => {
    const xs = sample("short", 4100);
    using x = gpu.array(xs, { shape: [41, 100] });
    using row = gpu.array("half", Array(100).fill(3));
    const calculate = ({ x, row, a }, i) => ({ rest: (x % 7) * a + i, isLarge: x > row });
    using result = map({ x, row, a: 2 }, calculate, { type: { rest: "int", isLarge: "uchar" } });
    const expected = Array.from(xs, (x, i) => calculate({ x, row: 3, a: 2 }, i));
    expect([result.rest.shape, result.isLarge.type]).toEqual([[41, 100], "uchar"]);
    await expectElements(
      result.rest,
      Int32Array.from(expected, ({ rest }) => rest),
    );
    await expectElements(
      result.isLarge,
      Uint8Array.from(expected, ({ isLarge }) => isLarge),
    );
  });

  test("reduce takes functions, each with its own numbers from uses", async () => {
    const xs = sample("uchar", 9001);
    using x = gpu.array(xs);
    for (const [modulus, shift] of [
      [1009, 1],
      [251, 2],
    ]) {
      const options = { map: (x, i) => (x * shift + i) % modulus, op: (a, b) => (a + b) % modulus, identity: 0 };
      const total = await reduce(x, { ...options, type: "int", uses: () => ({ modulus, shift }) });
      expect(total).toBe(Array.from(xs, options.map).reduce(options.op));
    }
  });
});

test("a new number, or the same function written again, needs no new program", async () => {
  const gpu = open();
  const sources = sourcesUsedBy(gpu);
  using x = gpu.array("float", [1, 2]);
  const double = (value) => 2 * value;
  for (const gain of [1.5, 2, -4]) {
    const result = map({ x, a: gain }, ({ x, a }) => double(x) * gain + a, { uses: () => ({ double, gain }) });
    await expectElements(result, [3 * gain, 5 * gain]);
  }
  expect(sources.size).toBe(1);
});

test("vectors are tuples, and structs are objects, whatever they are called", async () => {
  using z = gpu.array("float2", [
    [3, 4],
    [0, -2],
  ]);
  expect(await map({ z }, ({ z: [re, im] }) => Math.sqrt(re * re + im * im)).toList()).toEqual([5, 2]);
  using halves = map({ z }, ({ z }) => [z[1], z[0], 1], { type: "half3" });
  expect(await map({ halves }, ({ halves: [a, b, c] }) => [a + c, b]).toList()).toEqual([
    [5, 3],
    [-1, 0],
  ]);
  expect([await sum(z), await sum(z.reshape([1, 2]), { axis: 1 }).toList()]).toEqual([[3, 2], [[3, 2]]]);

  const Place = struct("Place", { at: "float2", id: "int" });
  using places = gpu.array(Place, [{ at: [1, 2], id: 7 }]);
  map({ p: places }, ({ p }) => ({ at: [p.at[1], p.at[0]], id: p.id + 1 }), { out: places });
  expect(await places.read()).toEqual([{ at: [2, 1], id: 8 }]);
  using ids = map({ p: places }, ({ p }) => p.id);
  expect([ids.type, await ids.item()]).toEqual(["float", 8]);
});

test("the index alone makes an array, and lookup reads at any index, with checks", async () => {
  using table = map(gpu, [2, 3], (i) => i * i, { type: "int" });
  expect(await table.toList()).toEqual([
    [0, 1, 4],
    [9, 16, 25],
  ]);
  const lookup = { table: table.at(1) };
  await expectElements(
    map(gpu, 3, (i, { table }) => table[table.length - 1 - i], { lookup }),
    [25, 16, 9],
  );
  const pick = (ids) => map({ id: gpu.array("int", ids) }, ({ id, table }) => table[id], { lookup });
  await expectRefusal(
    () => sum(pick([0, 3])),
    /index 3 is out of range for table in map's function, whose length is 3/,
  );
  await expectElements(pick([2, 0]), [25, 9]);
});

test("refuses what does not fit, and keeps no memory", async () => {
  using x = gpu.zeros("int", [2, 2]);
  const { usedBytes } = gpu.pool.stats();
  const both = ({ x }) => ({ a: x, b: x });
  await expectRefusal(() => map({ x }, ({ x }) => x / 2), /type/);
  await expectRefusal(() => map({ x }, "x", { uses: () => ({}) }), /uses.*for a function/);
  await expectRefusal(() => map({ x }, ({ t }) => t[0], { lookup: { t: x }, out: x }), /overlaps/);
  await expectRefusal(() => map({ x }, ({ x }) => x, { lookup: { x } }), /no input has/);
  await expectRefusal(() => map({ x }, both, { out: x }), /an object with some of "a", "b"/);
  await expectRefusal(() => map({ x }, both, { out: { a: x, b: x } }), /overlaps another/);
  await expectRefusal(() => map({ x }, both, { out: { b: x.at(0) } }), /\[2, 2\].*\[2\]/);
  await expectRefusal(() => map({ x }, both, { type: { c: "int" } }), /the output c/);
  await expectRefusal(() => map(gpu, 3, "i"), /a function/);
  await expectRefusal(() => reduce(x, { map: (x) => [x, x], op: "a + b", identity: 0 }), /scalar/);
  expect(gpu.pool.stats().usedBytes).toBe(usedBytes);
});
