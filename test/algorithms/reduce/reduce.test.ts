import { describe, expect, test } from "bun:test";
import { argmax, argmin, dot, map, max, min, reduce, sum } from "../../../src/algorithms/index.ts";
import { arrayOf, expectRefusal, sample, setUp } from "../support.ts";

const { gpu, targets, simulated, has, lengths, open } = setUp();

const exactSum = (values) => values.reduce((total, value) => total + BigInt(value), 0n);

describe.each(targets)("reductions, %s target", (_, gpu) => {
  test("an integer sum is exact at every length", async () => {
    for (const n of lengths(16, 1024, 8192, 16384)) {
      const values = sample("int", n);
      using x = gpu.array(values);
      expect(await sum(x)).toBe(Number(exactSum(values)));
    }
  });

  test("argmin finds the first of equal 64-bit elements", async () => {
    for (const n of lengths(4096).slice(1)) {
      const values = sample("long", n).map((value) => value >> 56n);
      using x = gpu.array(values);
      expect(await argmin(x)).toBe(values.indexOf(values.toSorted()[0]));
    }
  });
});

test("a float sum stays close where adding one by one does not", async () => {
  using x = gpu.empty("float", simulated ? 20_000 : 2 ** 25 + 3);
  x.fill(0.1);
  expect(Math.abs((await sum(x)) / (x.length * Math.fround(0.1)) - 1)).toBeLessThan(2e-5);
  expect(await sum(x.slice(0, 0))).toBe(0);
  expect(await sum(x.slice(3, 5))).toBe(Math.fround(0.2));
});

test.each([
  ["float", 1e-6],
  ["half", 1e-6],
  ["double", 1e-14],
])("dot of %s matches doubles", async (type, tolerance) => {
  const [xs, ys] = [sample(type, 5003, 1), sample(type, 5003, 2)];
  using x = gpu.array(xs);
  using y = gpu.array(ys);
  if (type !== "half" && !has(type)) return expectRefusal(() => dot(x, y), /lacks cl_khr_fp/, "Unsupported");
  const expected = Math.sumPrecise(Array.from(xs, (x, i) => x * ys[i]));
  expect(Math.abs((await dot(x, y)) - expected)).toBeLessThan(tolerance * 1250);
});

test("integers widen before they multiply, and a sum is never rounded", async () => {
  using x = gpu.array(new Int32Array([2 ** 30, -3, 2 ** 30]));
  using y = gpu.array(new Int32Array([-1024, 5, 1]));
  expect(await dot(x, y)).toBe(-(2 ** 40) - 15 + 2 ** 30);
  await expectRefusal(() => dot(x, x), /\{ type: "long" \}/);
  expect(await dot(x, x, { type: "long" })).toBe(2n ** 61n + 9n);
  expect(await sum(x.slice(0, 3), { type: "char" })).toBe(-3);
  using wide = gpu.array(new BigUint64Array([2n ** 63n, 2n ** 63n, 5n]));
  expect([await sum(wide), await sum(wide, { type: "ulong" })]).toEqual([2n ** 64n + 5n, 5n]);
});

test("a total never wraps into a type that the caller did not name, and each error's advice works", async () => {
  const x = gpu.array("int", [-(2 ** 31), -(2 ** 31), -(2 ** 31), -(2 ** 31), 1]);
  const large = gpu.array("long", [2n ** 62n, 2n ** 62n, -1n]);
  const calls = [
    [(options) => dot(x, x, options), 2 ** 64],
    [(options) => dot(x, x, { axis: 0, ...options }).item(), 2 ** 64],
    [(options) => dot(large, large, options), 2 ** 125],
    [(options) => sum(large.slice(0, 2), { axis: 0, ...options }).item(), 2 ** 63],
    [(options) => reduce({ x }, { map: "(long)x * x", ...options }), 2 ** 64],
  ];
  for (const [call, expected] of calls) {
    await expectRefusal(() => call({}), /\{ type: "double" \}/);
    if (gpu.info.extensions.includes("cl_khr_fp64")) expect(await call({ type: "double" })).toBe(expected);
  }
  expect(await sum(large, { axis: 0 }).item()).toBe(2n ** 63n - 1n);
  expect(await sum(map({ large }, "-large - 1"))).toBe(-(2n ** 63n) - 2n);
});

test("reduce without op adds in the type that sum does", async () => {
  const [bytes, halves] = [gpu.empty("uchar", 1000).fill(100), gpu.array("half", [300, 300])];
  expect(await reduce(bytes, { map: (x) => (x > 0 ? 1 : 0) })).toBe(1000);
  expect(await reduce({ bytes }, { map: ({ bytes }) => 1 - bytes * bytes })).toBe(-9_999_000);
  expect(await reduce(bytes, { map: "i % 2 ? x : -1", axis: 0 }).item()).toBe(49_500n);
  for (const square of ["x * x", (x) => x * x])
    expect(await reduce(halves, { map: square, axis: 0 }).item()).toBe(180_000);
  await expectRefusal(() => reduce(bytes, { op: "a + b", identity: 0 }), /does not fit the type uchar/);
  expect(await reduce(bytes, { op: "a + b", identity: 0, type: "long" })).toBe(100_000n);
});

test("reduce takes an operator, a map and a type", async () => {
  using x = gpu.array(new Int16Array([-5, -2, -9]));
  expect(await reduce(x, { op: "max(a, b)", identity: -Infinity })).toBe(-2);
  expect(await reduce(x.slice(3), { op: "max(a, b)", identity: -7 })).toBe(-7);
  expect(await reduce(x, { map: "x * x" })).toBe(110);
  expect(await reduce({ a: x, b: 2 }, { map: "a * b + i", op: "a * b", identity: 1, type: "long" })).toBe(-480n);
});

describe.each(["float", "half"])("extremes of %s", (type) => {
  test("follow Math.min and Math.max", async () => {
    const padding = Array(40).fill(0);
    for (const values of [
      [...padding, -0],
      [-0, ...padding],
      [3, -Infinity, Infinity, -2],
      [1, ...padding, NaN, 2, -NaN],
      [-1, -2, -1, -2],
    ]) {
      using x = gpu.array(arrayOf(type, values));
      const ends = [Math.min(...values), Math.max(...values)];
      expect([await min(x), await max(x)]).toEqual(ends);
      expect([await argmin(x), await argmax(x)]).toEqual(ends.map((end) => values.findIndex((v) => Object.is(v, end))));
    }
  });
});

test("where subnormals are flushed, an extreme is an element or zero", async () => {
  const flushing = open({ buildOptions: "-cl-denorms-are-zero" });
  const values = Float32Array.of(1e-39, 2e-39, 4e-39);
  using x = flushing.array(values);
  expect([values[0], 0]).toContain(await min(x));
  expect([values[2], 0]).toContain(await max(x));
});

test("extremes of integers reach the ends of the range", async () => {
  using x = gpu.array(new Int8Array([0, 127, -128, 127]));
  expect([await min(x), await argmax(x)]).toEqual([-128, 1]);
  expect(await argmax(x.slice(2, 3))).toBe(0);
});

test("a function that once took no options can still be given to a list's map", async () => {
  const arrays = [gpu.array("int", [1, 5]), gpu.array("int", [7, 2])];
  expect(await Promise.all(arrays.map(argmax))).toEqual([1, 0]);
  await expectRefusal(() => max(arrays[0], 0), /options is 0/);
});

test("refuses what does not fit", async () => {
  using x = gpu.zeros("int", 4);
  await expectRefusal(() => min(x.slice(0, 0)), /empty/);
  await expectRefusal(() => argmax(x.slice(0, 0)), /empty/);
  await expectRefusal(() => sum([1, 2]), /expected a DeviceArray/);
  await expectRefusal(() => dot(x, x.as("float")), /y\.type is "float"; expected "int"/);
  await expectRefusal(() => dot(x, x.slice(1)), /y has the shape \[3\] and x has \[4\]/);
  await expectRefusal(() => reduce(x), /options is undefined/);
  await expectRefusal(() => reduce(x, { op: "a + b" }), /identity is undefined/);
  await expectRefusal(() => reduce({ x }, { op: "a + b", identity: 0 }), /map is undefined/);
  await expectRefusal(() => reduce(x, { op: "a + c", identity: 0 }), /expression:1:5/, "BuildError");
});
