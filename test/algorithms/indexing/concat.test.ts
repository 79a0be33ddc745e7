import { expect, test } from "bun:test";
import { concat, stack } from "../../../src/algorithms/indexing/concat.ts";
import { NumPy } from "../../support/numpy.ts";
import { expectElements, expectRefusal, setUp } from "../support.ts";

const { gpu, targets } = setUp();

test("joins views along any axis, as NumPy does", async () => {
  const np = new NumPy();
  for (const [type, shape, axis, isPlain] of [
    ["uchar", [0], undefined, true],
    ["float", [3, 0], -1, true],
    ["half", [2, 0, 3], 1, false],
  ]) {
    const parts = [3, 0, 1].map((size) => np.input(gpu, type, shape.with(axis ?? 0, size), { isPlain }));
    const out = np.input(gpu, type, shape.with(axis ?? 0, 4), { isPlain });
    const arrays = parts.map(({ array }) => array);
    expect(concat(arrays, { axis, out: out.array })).toBe(out.array);
    np.run(`np.concatenate([${parts.map(({ name }) => name)}], ${axis ?? 0}, out=${out.name})`);
    np.expect(out.whole, `${out.name}_whole`);
  }
  await np.check();
});

test.each(targets)("joins many contiguous arrays, whatever their alignment, %s target", async (_, gpu) => {
  const np = new NumPy();
  for (const [type, shape, axis] of [
    ["uchar", [1], 0],
    ["float", [37, 1, 4], 1],
  ]) {
    const parts = [3, 0, 1, 300, 2, 5].map((size) => np.input(gpu, type, shape.with(axis, size), { isPlain: true }));
    const out = gpu.zeros(type, shape.with(axis, 311).toSpliced(0, 0, 2));
    concat(
      parts.map(({ array }) => array),
      { axis, out: out.at(1) },
    );
    np.run(`joined = np.concatenate([${parts.map(({ name }) => name)}], ${axis})`);
    np.expect(out, "np.stack([0 * joined, joined])");
  }
  await np.check();
});

test.each(targets)("joins more arrays than one operation takes, %s target", async (_, gpu) => {
  const values = Int32Array.from({ length: 600 }, (_, at) => at);
  using x = gpu.array(values, { shape: [300, 2, 1] });
  const columns = Array.from({ length: 300 }, (_, at) => x.at(at));
  await expectElements(
    concat(columns, { axis: 1 }),
    values.toSorted((a, b) => (a % 2) - (b % 2) || a - b),
  );
});

test("takes elements of any type, and an array twice", async () => {
  using x = gpu.array("int2", [[1, 2]]);
  await expectElements(concat([x, x]), [1, 2, 1, 2]);
});

test("refuses what does not fit", async () => {
  using x = gpu.zeros("int", [2, 3]);
  await expectRefusal(() => concat([]), /arrays is \[\]; expected an array of at least 1/);
  await expectRefusal(() => concat(x, x), /arrays is DeviceArray/);
  await expectRefusal(() => concat([x, x.as("float")]), /arrays\[1\].type is "float"; expected "int"/);
  await expectRefusal(() => concat([x, x.permute()]), /\[3, 2\] and arrays\[0\] has \[2, 3\]: on axis 1 the sizes/);
  await expectRefusal(() => concat([x, x.at(0)]), /the same number of axes/);
  await expectRefusal(() => concat([x.slice(1), x.slice(0, 1)], { out: x }), /out overlaps an input/);
});

test("stack joins along a new axis, as NumPy does", async () => {
  const np = new NumPy(5);
  for (const [shape, axis] of [
    [[3, 4], undefined],
    [[3, 4], 1],
    [[3, 4], -1],
    [[], 0],
    [[0, 2], -3],
  ]) {
    const parts = [0, 1, 2].map(() => np.input(gpu, "int", shape));
    np.expect(
      stack(
        parts.map(({ array }) => array),
        { axis },
      ),
      `np.stack([${parts.map(({ name }) => name)}], ${axis ?? 0})`,
    );
  }
  await np.check();
});

test("stack refuses arrays that differ, and an axis too many", async () => {
  using m = gpu.zeros("int", [2, 3]);
  await expectRefusal(() => stack([m, m.permute()]), /arrays\[1\] has the shape \[3, 2\] and arrays\[0\] has \[2, 3\]/);
  await expectRefusal(() => stack([m, m.as("float")]), /arrays\[1\]\.type/);
  await expectRefusal(() => stack([m, m], { axis: 3 }), /axis is 3.*-3 to 2/);
  await expectRefusal(() => stack([]), /at least 1/);
  await expectRefusal(() => stack([m.reshape([1, 1, 1, 1, 1, 1, 2, 3])]), /fewer than 8 axes/);
});
