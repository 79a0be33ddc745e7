// A half is rounded to once, at the end: neither by way of a float, nor after each addition.

import { describe, expect, test } from "bun:test";
import * as A from "../../src/algorithms/index.ts";
import { NumPy } from "../support/numpy.ts";
import { expectElements, expectRefusal, memoryOf, setUp } from "./support.ts";

const { gpu, targets, has, simulated } = setUp();

const HALF = { type: "half" };

/** Doubles on either side of a tie between halves, and too near it for a float to tell. Then some that no half holds. */
const TIES = [1 + 2 ** -11, 1 + 3 * 2 ** -11, 2049, 65520, 2 ** -25, 3 * 2 ** -25];
const DOUBLES = Float64Array.from(
  [...TIES.flatMap((tie) => [tie * (1 - 2 ** -40), tie, tie * (1 + 2 ** -40)]), 1e300, 1e-300].flatMap((x) => [x, -x]),
);
const isEqual = (a, b) => a === b;

describe.if(has("double")).each(targets)("a double becomes its nearest half, %s target", (_, gpu) => {
  const column = (x) => x.reshape([-1, 1]);
  const along = { axis: 1, ...HALF };
  const greatest = { op: "fmax(a, b)", identity: -Infinity };
  const grouped = async (x, options) => (await A.reduceByKey(A.arange(gpu, "int", x.length), x, options)).values;

  test.each([
    ["map", (x) => A.map({ x }, "x * 1", HALF)],
    ["sum", (x) => A.sum(column(x), along)],
    ["mean", (x) => A.mean(column(x), along)],
    ["dot", (x) => A.dot(column(x), gpu.empty("double", [x.length, 1]).fill(1), along)],
    ["reduce", (x) => A.reduce(column(x), { ...greatest, ...along })],
    ["scan", (x) => A.scan(column(x), along)],
    ["scan with an operator", (x) => A.scan(column(x), { ...greatest, ...along })],
    ["reduceByKey", (x) => grouped(x, HALF)],
    ["reduceByKey with max", (x) => grouped(x, { op: "max", ...HALF })],
    ["matmul", (x) => A.matmul(column(x), gpu.array("double", [1]), HALF)],
  ])("in %s", (_, call) =>
    gpu.scope(async () => expectElements(await call(gpu.array(DOUBLES)), Float16Array.from(DOUBLES), isEqual)),
  );

  test("in whole packs, and in whole pieces of a product", () =>
    gpu.scope(async () => {
      const rows = simulated ? 32 : 128;
      const expected = Float16Array.from({ length: rows * DOUBLES.length }, (_, at) => DOUBLES[at % DOUBLES.length]);
      const x = gpu.array(DOUBLES).reshape([1, -1]);
      await expectElements(A.map({ x: x.broadcastTo([rows, DOUBLES.length]).copy() }, "x", HALF), expected);
      await expectElements(A.matmul(gpu.empty("double", [rows, 1]).fill(1), x, HALF), expected, isEqual);
    }));
});

test.if(has("double"))("doubles are added as doubles, and only their total is rounded", () =>
  gpu.scope(async () => {
    const x = gpu.array(Float64Array.of(1, 2 ** -11, 2 ** -30));
    const totals = [
      A.sum(x, HALF),
      A.reduce(x, HALF),
      A.reduce(x, { axis: 0, ...HALF }).item(),
      A.scan(x, HALF).at(2).item(),
      (await A.reduceByKey(gpu.zeros("int", 3), x, HALF)).values.item(),
    ];
    expect(await Promise.all(totals)).toEqual(totals.map(() => 1 + 2 ** -10));
  }),
);

test("a range of halves is rounded from doubles", async () => {
  const [start, stop] = [1 + 2 ** -11 + 2 ** -30, 65519.999];
  await expectElements(A.linspace(gpu, "half", start, stop, 2), Float16Array.of(start, stop));
  if (!has("double")) return;
  const expected = Float16Array.from({ length: 9 }, (_, i) => start + i * 2 ** -10);
  await expectElements(A.arange(gpu, "half", start, start + 8.5 * 2 ** -10, 2 ** -10), expected);
});

describe.each(targets)("halves are added as floats, %s target", (_, gpu) => {
  const ONES = simulated ? 2200 : 50_000;

  test("by sum, scan and reduceByKey", () =>
    gpu.scope(async () => {
      const ones = gpu.empty("half", ONES).fill(1);
      expect(await A.sum(ones, HALF)).toBe(Math.f16round(ONES));
      expect(await A.scan(ones).item(-1)).toBe(ONES);
      for (const options of [HALF, { op: "a + b", identity: 0 }]) {
        const { values } = await A.reduceByKey(gpu.zeros("int", ONES), ones, options);
        expect([values.type, await values.item()]).toEqual(["half", Math.f16round(ONES)]);
      }
    }));

  test.each([3, 2 ** 20])("by scatter, into %i of them", (length) =>
    gpu.scope(async () => {
      const target = gpu.empty("half", length).fill(-0);
      target.slice(-1).fill(4096);
      // Both name the last element.
      const indices = gpu.array(Int32Array.from({ length: ONES }, (_, i) => (i % 2 ? -1 : length - 1)));
      const expected = new Float16Array(length).fill(-0).with(-1, 4096 + ONES);
      await expectElements(A.scatter(target, indices, 1, { op: "add" }), expected);
    }),
  );

  test.skipIf(simulated)("by scatter, into a few parts of a long view", async () => {
    const np = new NumPy();
    for (const [shape, axis, selected] of [
      [[3, 23_000], -1, [3, 4, 5]],
      [[23_000, 3], 0, [4, 5, 3]],
      [[300, 230], undefined, [4, 5]],
    ]) {
      const target = np.input(gpu, "half", shape, { value: () => 2040 });
      const indices = np.input(gpu, "short", [4, 5], { value: () => np.below(7) - 3 });
      const values = np.input(gpu, "half", selected);
      A.scatter(target.array, indices.array, values.array, { op: "add", axis });
      const at = axis === undefined ? "wide.reshape(-1), " : axis === 0 ? "wide, " : "wide, np.s_[:, ";
      np.run(`wide = ${target.name}.astype("float32", order="C")`);
      np.run(`np.add.at(${at}${indices.name}${axis === -1 ? "]" : ""}, ${values.name})`);
      np.run(`${target.name}[...] = wide`);
      np.expect(target.whole, `${target.name}_whole`);
    }
    await np.check();
  });
});

test.each([3, 2 ** 17])("a stray index into %i halves is skipped, and is an error", async (length) => {
  using target = gpu.zeros("half", length);
  using indices = gpu.array("long", [1n, 2n ** 32n + 1n, 1n]);
  A.scatter(target, indices, 2, { op: "add" });
  await expectRefusal(() => target.read(), new RegExp(`4294967297 .* target in scatter, whose length is ${length}`));
  expect(memoryOf(target.slice(0, 3))).toEqual([0, 4, 0]);
});
