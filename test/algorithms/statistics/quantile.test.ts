import { describe, expect, test } from "bun:test";
import { median, quantile } from "../../../src/algorithms/index.ts";
import { NumPy } from "../../support/numpy.ts";
import { CONTEXTS, expectRefusal, setUp } from "../support.ts";

const { gpu, targets, simulated, has } = setUp();

const real = has("double") ? "double" : "float";
/** Doubles have NumPy's very bits. */
const tolerance = has("double") ? 0 : 1e-6;
const long = simulated ? 8300 : 40_001;

describe.each(targets)("%s target", (name, gpu) => {
  test("short rows, long rows and columns, with distinct and with equal values, against NumPy", async () => {
    const np = new NumPy();
    for (const [shape, axis] of [
      [[37, 6], 1],
      [[3, 700], 1],
      [[2, long], 1],
      [[long, 3], 0],
    ]) {
      for (const spread of simulated ? [2 ** 20] : [2 ** 20, 3]) {
        const x = np.input(gpu, "float", shape, { isPlain: true, value: () => (np.below(spread) - spread / 3) / 7 });
        np.expect(median(x.array, { axis }), `np.median(${x.name}, ${axis})`);
      }
    }
    await np.check();
  });

  test("lists of levels, on views, with NaN passed on or left out", async () => {
    const np = new NumPy(name.length);
    const many = Array.from({ length: 21 }, (_, k) => k / 20);
    for (const [shape, axis, q] of [
      [
        [5, 4, 6],
        [0, 2],
        [0.3, 0, 1],
      ],
      [[4, simulated ? 1100 : 9000], [1], [0.9, 0.1]],
      [[7, 5, 3], [0, 1], many],
    ]) {
      const x = np.input(gpu, real, shape, { value: () => np.below(2 ** 30) / 1000 - 5e5 });
      const kept = shape.findIndex((_, at) => !axis.includes(at));
      const along = (index) => `np.moveaxis(${x.name}, ${kept}, 0)[${index}]`;
      x.array.at(0, { axis: kept }).fill(NaN);
      x.array.at(1, { axis: kept }).slice(1, 3).fill(NaN);
      np.run(`${along(0)} = ${along(1)}[1:3] = np.nan`);
      for (const skipNaN of [false, true]) {
        const python = `np.${skipNaN ? "nan" : ""}quantile(${x.name}, [${q}], (${axis},), keepdims=True)`;
        np.expect(quantile(x.array, q, { axis, skipNaN, keepDims: true }), python, tolerance);
      }
    }
    await np.check();
  });
});

test("integers and halves of every size, against NumPy", async () => {
  const np = new NumPy();
  for (const [type, length, value] of [
    ["char", 5000, () => np.below(256) - 128],
    ["half", 10, () => np.below(999) / 8 - 60],
    ["uint", 12, () => 2 ** 32 - 1 - np.below(50)],
    ["long", 5000, () => (np.below(2 ** 31) - 2 ** 30) * 2 ** 20 + np.below(9)],
  ]) {
    const x = np.input(gpu, type, [length], { value });
    np.expect(quantile(x.array, 0.37), `np.quantile(${x.name}.astype(float), 0.37)`);
    np.expect(median(x.array), `np.median(${x.name}.astype(float))`);
    if (type !== "uint" && type !== "half") continue;
    const out = np.input(gpu, real, [2]);
    quantile(x.array, [0.37, 0.8], { axis: 0, out: out.array });
    np.run(`${out.name}[...] = np.quantile(${x.name}.astype(float), [0.37, 0.8])`);
    np.expect(out.whole, `${out.name}_whole`, tolerance);
  }
  await np.check();
});

test("infinities, huge values, one element and none", async () => {
  const both = async (values, q) => {
    const x = gpu.array("float", values);
    const [awaited, stored] = [await quantile(x, q), await quantile(x, q, { axis: 0 }).toList()];
    expect(stored).toEqual(awaited.map(Math.fround));
    return awaited;
  };
  expect(await both([Infinity, 1, -Infinity], [0, 0.25, 0.5, 0.75, 1])).toEqual([
    -Infinity,
    -Infinity,
    1,
    Infinity,
    Infinity,
  ]);
  expect(await both([2 ** 127, -(2 ** 127)], [0.25, 0.5])).toEqual([-(2 ** 126), 0]);
  expect(await both([7], [0, 0.5, 1])).toEqual([7, 7, 7]);
  expect(await both([1, NaN], [0])).toEqual([NaN]);
  expect(await both([], [0.5])).toEqual([NaN]);
  expect(await both([1], [])).toEqual([]);
  expect(await median(gpu.array("float", [4, NaN, 1]), { skipNaN: true })).toBe(2.5);
  expect(await median(gpu.array("float", [4, 1]).at(0))).toBe(4);
});

test.each(CONTEXTS)("the input may be disposed before the wait, %s", async (_, run) => {
  const pending = run(gpu, () => {
    using x = gpu.array("float", [9, 1, 2]);
    return median(x);
  });
  expect(await pending).toBe(2);
});

test("refuses what does not fit", async () => {
  using m = gpu.zeros("float", [3, 3]);
  await expectRefusal(() => quantile(m, 90), /q is 90.*divide a percentile by 100/);
  await expectRefusal(() => quantile(m, [0.5, NaN], { axis: 0 }), /q\[1\] is NaN/);
  await expectRefusal(() => median(m, { keepDims: true }), /keepDims.*without axis/);
  await expectRefusal(() => median(m, { axis: 0, type: "int" }), /"float"/);
  await expectRefusal(() => median(m, { axis: 0, out: m.at(0) }), /overlaps/);
  await expectRefusal(
    () =>
      median(
        m
          .at(0)
          .at(0)
          .broadcastTo([2 ** 16, 2 ** 16]),
      ),
    /at most 4294967295/,
  );
  await expectRefusal(() => median(m, { signal: AbortSignal.abort() }), /aborted/, "Aborted");
});
