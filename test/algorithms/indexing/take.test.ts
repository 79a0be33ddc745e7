import { describe, expect, test } from "bun:test";
import { take, takeAlongAxis } from "../../../src/algorithms/indexing/take.ts";
import { struct } from "../../../src/layout/struct.ts";
import { NumPy } from "../../support/numpy.ts";
import { expectElements, expectRefusal, memoryOf, sample, setUp, sourcesUsedBy } from "../support.ts";
import { setTarget } from "../targets.ts";

const { gpu, targets, lengths, open } = setUp();
const narrow = open();
setTarget(narrow, { group: 32, ptx: false });

describe.each([...targets, ["narrow", narrow]])("take, %s target", (_, gpu) => {
  test("gathers at every length, and counts a negative index from the end", async () => {
    const xs = sample("float", 101);
    using x = gpu.array(xs);
    for (const n of lengths(1024, 16384)) {
      const chosen = sample("int", n).map((index) => index % 101);
      using indices = gpu.array(chosen);
      await expectElements(
        take(x, indices),
        Array.from(chosen, (index) => xs.at(index)),
      );
    }
  });

  test("takes zeros for an index that is out of range, and only the result's read throws", async () => {
    using x = gpu.array("float", [1, 2, 3, 4, 5, 6, 7, 8, 9]);
    for (const stray of [3, -4]) {
      using indices = gpu.array("int", [2, stray, -3]);
      using out = take(x.slice(0, 3), indices, { out: gpu.empty("float", 3).fill(7) });
      using rows = take(x.reshape([3, 3]), indices, { axis: 0, out: gpu.empty("float", [3, 3]).fill(7) });
      expect(await x.item(0)).toBe(1);
      await expectRefusal(() => out.read(), `index ${stray} is out of range for x in take, whose length is 3`);
      await expectRefusal(() => rows.read(), /axis 0 of x in take/);
      expect([memoryOf(out), memoryOf(rows)]).toEqual([
        [3, 0, 1],
        [7, 8, 9, 0, 0, 0, 1, 2, 3],
      ]);
    }
  });
});

describe.each(targets)("take of views, %s target", (_, gpu) => {
  test("agrees with NumPy along any axis, and flat", async () => {
    const np = new NumPy(3);
    for (const [type, shape, axis, indexType, indexShape, isPlain] of [
      ["float", [9, 24], 0, "uint", [5, 7], true],
      ["uchar", [5, 3, 1, 7], -3, "char", [3, 2], false],
      ["long", [4, 5, 6], undefined, "ushort", [50], false],
      ["float", [3, 4], 0, "uint", [], true],
      ["int", [3, 0], 0, "int", [2], false],
      ["float", [], undefined, "int", [3], true],
    ]) {
      const x = np.input(gpu, type, shape, { isPlain, value: () => np.below(250) });
      const size = axis === undefined ? x.array.length : shape.at(axis);
      const value = () => np.below(size) - (indexType[0] === "u" ? 0 : np.choose([0, size]));
      const indices = np.input(gpu, indexType, indexShape, { isPlain, value });
      const result = axis === undefined ? indexShape : shape.toSpliced(axis, 1, ...indexShape);
      const out = np.input(gpu, type, result, { isPlain });
      expect(take(x.array, indices.array, { axis, out: out.array })).toBe(out.array);
      np.run(`${out.name}[...] = np.take(${x.name}, ${indices.name}, ${axis ?? "None"})`);
      np.expect(out.whole, `${out.name}_whole`);
    }
    await np.check();
  });
});

describe.each(targets)("takeAlongAxis, %s target", (_, gpu) => {
  test("agrees with NumPy, on views and with broadcasting", async () => {
    const np = new NumPy(4);
    for (const [type, shape, axis, indexType, indexShape, isPlain] of [
      ["float", [9, 24], undefined, "uint", [9, 5], true],
      ["uchar", [5, 3, 1, 7], -3, "char", [1, 4, 2, 7], false],
      ["float", [6, 8], 0, "long", [3, 1], true],
      ["int", [0, 3], 1, "int", [1, 2], true],
    ]) {
      const x = np.input(gpu, type, shape, { isPlain, value: () => np.below(250) });
      const size = shape.at(axis ?? -1);
      const value = () => np.below(size) - (indexType[0] === "u" ? 0 : np.choose([0, size]));
      const indices = np.input(gpu, indexType, indexShape, { isPlain, value });
      np.expect(
        takeAlongAxis(x.array, indices.array, { axis }),
        `np.take_along_axis(${x.name}, ${indices.name}, ${axis ?? -1})`,
      );
    }
    await np.check();
  });
});

test("takeAlongAxis refuses a stray index, and shapes that do not go together", async () => {
  using x = gpu.zeros("float", [2, 3]);
  using indices = gpu.array("uint", [[0], [3]]);
  await expectRefusal(
    () => takeAlongAxis(x, indices).read(),
    "index 3 is out of range for axis 1 of x in takeAlongAxis",
  );
  await expectRefusal(() => takeAlongAxis(x, indices.reshape(2)), /\[2, 3\].*\[2\].*same number of axes/);
  await expectRefusal(() => takeAlongAxis(x, indices.permute(), { axis: 0 }), /on axis 1 the sizes are 3 and 2/);
  await expectRefusal(() => takeAlongAxis(x, x), /indices\.type/);
  await expectRefusal(() => takeAlongAxis(x, indices, { out: x.slice([0, 0], [2, 1]) }), /overlaps/);
});

test("moves structs whole", async () => {
  const Point = struct("Point", { x: "float", y: "float", id: "int" });
  const points = [1, 2, 3].map((id) => ({ x: id / 2, y: -id, id }));
  using x = gpu.array(Point, points);
  using indices = gpu.array("int", [2, 0, 2]);
  using taken = take(x, indices);
  expect(await taken.read()).toEqual([points[2], points[0], points[2]]);
});

test("an error names the axis, and no index is in range of an empty one", async () => {
  using x = gpu.zeros("float", [1, 0]);
  using indices = gpu.zeros("int", 2);
  using taken = take(x, indices, { axis: 1 });
  await expectRefusal(() => taken.read(), /index 0 is out of range for axis 1 of x in take, whose length is 0/);
});

test("a huge unsigned index does not count from the end", async () => {
  using x = gpu.zeros("float", 4);
  using indices = gpu.array("ulong", [2n ** 64n - 1n]);
  using taken = take(x, indices);
  await expectRefusal(() => taken.read(), /out of range/);
});

test("a new shape compiles nothing", async () => {
  const gpu = open();
  const sources = sourcesUsedBy(gpu);
  for (const size of [8, 12, 400]) {
    using x = gpu.zeros("float", [size, size]);
    using indices = gpu.zeros("uint", size + 1);
    await expectElements(take(x, indices, { axis: 0 }), Array(size * (size + 1)).fill(0));
  }
  expect(sources.size).toBe(1);
});

test("refuses what does not fit", async () => {
  using x = gpu.zeros("int", [2, 2]);
  using indices = gpu.zeros("int", 4);
  await expectRefusal(() => take(x, [0, 1]), /indices is .*expected a DeviceArray/);
  await expectRefusal(() => take(x, indices.as("float")), /indices.type is "float"; expected an integer type/);
  await expectRefusal(() => take(x, indices, { axis: 2 }), /axis is 2; expected an integer from -2 to 1/);
  await expectRefusal(() => take(x, indices, { mode: "clip" }), /A key of options is "mode"/);
  await expectRefusal(() => take(x, indices, { out: x }), /out has the shape \[2, 2\] and the result has \[4\]/);
  await expectRefusal(() => take(x, indices, { out: x.reshape(4) }), /out overlaps an input/);
  const deep = indices.reshape([1, 1, 1, 1, 1, 1, 1, 4]);
  await expectRefusal(() => take(x, deep, { axis: 0 }), /together they make 9 axes/);
});
