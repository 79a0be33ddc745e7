import { describe, expect, test } from "bun:test";
import { argmax, argmin, dot, map, max, mean, min, reduce, sum } from "../../../src/algorithms/index.ts";
import { NumPy } from "../../support/numpy.ts";
import { expectElements, expectRefusal, setUp, sourcesUsedBy } from "../support.ts";
import { setTarget, TARGETS } from "../targets.ts";

const { gpu, targets, simulated, open } = setUp();

const narrow = open();
setTarget(narrow, { ...TARGETS.portable, group: 32 });

describe.each([...targets, ["narrow", narrow]])("%s target", (name, gpu) => {
  test("short rows, long rows, and few or many columns, against NumPy", async () => {
    const np = new NumPy();
    const [long, side] = simulated ? [4500, 36] : [70_000, 1100];
    const shapes = [
      [3, long],
      [long, 4],
      [side, side + 4],
      [1, 8],
      [8, 1],
      [0, 4],
      [300, 16],
    ];
    for (const shape of name === "narrow" ? shapes.slice(0, 2) : shapes) {
      const { array, name } = np.input(gpu, "int", shape, { isPlain: true });
      for (const axis of [0, 1]) np.expect(sum(array, { axis }), `${name}.sum(axis=${axis})`);
    }
    await np.check();
  });
});

describe.each(targets)("%s target", (name, gpu) => {
  test("random views, axes and types, against NumPy", async () => {
    const np = new NumPy(name.length);
    const cases = [
      ["char", (x, options) => sum(x, options), "X.sum(OPTIONS)"],
      ["half", (x, options) => max(x, options), "X.max(OPTIONS)"],
      ["ulong", (x, options) => min(x, options), "X.min(OPTIONS)"],
      ["short", (x, options) => mean(x, options), "X.mean(OPTIONS)", 1e-6],
      ["float", (x, options) => dot(x, x.at(0), options), "(X * X[0]).sum(OPTIONS)"],
      [
        "int",
        (x, options) => reduce(x, { map: "x + i", op: "a ^ b", identity: 0, ...options }),
        "np.bitwise_xor.reduce(X + np.arange(X.size).reshape(X.shape), OPTIONS)",
      ],
      ["float", (x, options) => argmin(x, options), "X.argmin(OPTIONS)"],
      ["long", (x, options) => argmax(x, options), "X.argmax(OPTIONS)"],
    ];
    for (const [type, call, python, tolerance] of cases) {
      const shape = np.shape(np.choose([2, 3, 4]), 1500).map((size) => size || 2);
      const x = np.input(gpu, type, shape);
      const isIndex = python.includes("arg");
      const axes = np.shuffled([...shape.keys()]).slice(0, isIndex ? 1 : 1 + np.below(shape.length));
      const keepDims = np.below(2) === 1;
      const options = `axis=${isIndex ? axes[0] : `(${axes},)`}, keepdims=${keepDims ? "True" : "False"}`;
      np.expect(
        call(x.array, { axis: axes, keepDims }),
        python.replaceAll("X", x.name).replace("OPTIONS", options),
        tolerance,
      );
    }
    const [x, out] = [np.input(gpu, "int", [5, 6, 7]), np.input(gpu, "float", [5, 7])];
    sum(x.array, { axis: -2, out: out.array });
    np.run(`${out.name}[...] = ${x.name}.sum(axis=-2)`);
    np.expect(out.whole, `${out.name}_whole`);
    np.expect(argmax(x.array.permute()), `${x.name}.T.argmax()`);
    np.expect(mean(x.array), `${x.name}.mean()`, 1e-12);
    await np.check();
  });
});

test.skipIf(simulated)("columns that are many and long, which a CPU takes in wider blocks", async () => {
  const [rows, columns] = [2048, 9001];
  using x = map(gpu, [rows, columns], ([y, x]) => x - y, { type: "int" });
  const expected = BigInt64Array.from({ length: columns }, (_, x) => BigInt(rows * x - (rows * (rows - 1)) / 2));
  await expectElements(sum(x, { axis: 0 }), expected);
});

test("a result of shape [] stays on the device, and no axis at all changes nothing", async () => {
  using x = gpu.array("float", [1, 2, 3]);
  using total = sum(x, { axis: 0 });
  expect([total.shape, await total.item()]).toEqual([[], 6]);
  expect(await sum(x, { axis: [] }).toList()).toEqual([1, 2, 3]);
  expect([await mean(x.slice(0, 0)), await mean(x.slice(0, 0), { axis: 0 }).item()]).toEqual([NaN, NaN]);
});

test("a new shape seldom needs a new program", () => {
  const gpu = open();
  const sources = sourcesUsedBy(gpu);
  for (const shape of [
    [4, 8],
    [1, 16],
    [100, 64],
    [3, 5, 32],
  ])
    sum(gpu.zeros("int", shape), { axis: -1 });
  expect(sources.size).toBe(1);
});

test("refuses what does not fit", async () => {
  using m = gpu.zeros("float", [2, 0, 3]);
  await expectRefusal(() => sum(m, { axis: 3 }), /axis is 3.*-3 to 2.*\[2, 0, 3\]/);
  await expectRefusal(() => sum(m, { axis: [0, -3] }), /at most once/);
  await expectRefusal(() => min(m, { axis: 1 }), /\[2, 0, 3\], whose axis 1 is empty/);
  await expectRefusal(() => sum(m, { keepDims: true }), /keepDims.*without axis/);
  await expectRefusal(() => sum(m, { axis: 0, signal: new AbortController().signal }), /nothing is then waited for/);
  await expectRefusal(() => sum(m, { axis: 1, out: gpu.empty("float", [3, 2]) }), /\[3, 2\].*\[2, 3\].*axis -1/);
  await expectRefusal(() => dot(m, gpu.zeros("float", 2), { axis: 0 }), /\[2, 0, 3\].*\[2\].*axis -1/);
  await expectRefusal(() => mean(m, { type: "int" }), /"float"/);
  using square = gpu.zeros("float", [3, 3]);
  await expectRefusal(() => sum(square, { axis: 0, out: square.at(0) }), /overlaps/);
});
