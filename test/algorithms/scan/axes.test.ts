// Scans of views, along axes and in segments, against NumPy.

import { describe, expect, test } from "bun:test";
import { scan } from "../../../src/algorithms/index.ts";
import { runtimeOf } from "../../../src/compute/internal.ts";
import { NumPy } from "../../support/numpy.ts";
import { canLookBack, expectElements, expectRefusal, setUp } from "../support.ts";
import { setTarget, TARGETS } from "../targets.ts";

const { gpu, simulated, open } = setUp();

/** A group of 32 has small tiles, so small arrays have many. */
function withTarget(target) {
  const other = open();
  setTarget(other, { ...TARGETS.portable, group: 32, ...target });
  return other;
}
const TARGETS_TRIED = [
  ["own", gpu],
  ["groups of 32", withTarget({})],
];

const SEGMENTED = `
def segmented(x, heads, exclusive):
    sums = np.cumsum(x, -1)
    starts = np.maximum.accumulate(np.where(heads, np.arange(x.shape[-1]), 0), -1)
    return sums - np.take_along_axis(sums - x, starts, -1) - (x if exclusive else 0)
def changes(keys): return np.diff(keys, axis=-1, prepend=-1) != 0`;

describe.each(TARGETS_TRIED)("scan, %s", (_, gpu) => {
  test("takes short rows, long rows, and few or many columns", async () => {
    const numpy = new NumPy();
    const long = simulated ? 4500 : 17_001;
    const shapes = [
      [long, 3],
      [2, long],
      [37, 530],
      [130, 15],
      [5, 480],
    ];
    for (const [turn, shape] of shapes.entries()) {
      const { array, name } = numpy.input(gpu, "int", shape, { isPlain: true });
      for (const axis of [0, -1]) {
        const exclusive = (turn + axis) % 2 === 0;
        using result = scan(array, { axis, exclusive });
        numpy.expect(result, `np.cumsum(${name}, ${axis}) - ${Number(exclusive)} * ${name}`);
      }
      numpy.expect(scan(array, { axis: 0, out: array }), `np.cumsum(${name}, 0)`);
    }
    await numpy.check();
  });

  test("reads and writes any view", async () => {
    const numpy = new NumPy(2);
    for (const axis of [undefined, 0, 2]) {
      const shape = [7, 9, 31];
      const [x, out] = [numpy.input(gpu, "half", shape), numpy.input(gpu, "float", shape)];
      scan(x.array, { axis, out: out.array });
      numpy.run(`${out.name}[...] = np.cumsum(${x.name}, ${axis ?? "None"}, "f4").reshape(${x.name}.shape)`);
      numpy.expect(out.whole, `${out.name}_whole`);
    }
    await numpy.check();
  });

  test("starts again at each run of keys, in rows and in columns", async () => {
    const numpy = new NumPy(3);
    numpy.run(SEGMENTED);
    for (const [turn, run] of [3, 2000].entries()) {
      let key = 0;
      const shape = [3, simulated ? 4200 : 9001];
      const x = numpy.input(gpu, "int", shape, { isPlain: true });
      const keys = numpy.input(gpu, "uchar", [shape[1]], { isPlain: true, value: () => (key ^= +!numpy.below(run)) });
      const expected = `segmented(${x.name}, np.broadcast_to(changes(${keys.name}), ${x.name}.shape), ${turn})`;
      using inRows = scan(x.array, { axis: 1, keys: keys.array, exclusive: turn === 1 });
      numpy.expect(inRows, expected);
      using turned = x.array.permute().copy();
      using inColumns = scan(turned, { axis: 0, keys: keys.array.reshape([-1, 1]), exclusive: turn === 1 });
      numpy.expect(inColumns, `${expected}.T`);
    }
    await numpy.check();
  });
});

test.if(canLookBack).each([100, 0])("segments end the look-back, with %i spins", async (maxSpins) => {
  const [gpu, numpy] = [withTarget({ maxSpins }), new NumPy(4)];
  numpy.run(SEGMENTED);
  for (const shape of [
    [900, 7],
    [2, simulated ? 3000 : 40_000],
  ]) {
    const x = numpy.input(gpu, "int", shape, { isPlain: true });
    const heads = numpy.input(gpu, "char", shape, { isPlain: true, value: () => (numpy.below(9000) ? 0 : -2) });
    using result = scan(x.array, { axis: 1, heads: heads.array });
    numpy.expect(result, `segmented(${x.name}, ${heads.name} != 0, 0)`);
  }
  await numpy.check();
});

test.if(canLookBack && !simulated)("earlier scans' statuses are never taken for this one's", async () => {
  const gpu = withTarget({ maxSpins: 100 });
  const expectRamp = async (length, step) => {
    using x = gpu.empty("int", length).fill(step);
    await expectElements(
      scan(x),
      Int32Array.from({ length }, (_, i) => (i + 1) * step),
    );
  };
  await expectRamp(5000, 1);
  await expectRamp(600_000, 2); // the statuses need more room
  runtimeOf(gpu).states.next("tile statuses", 1).epoch = 2 ** 32 - 8;
  for (const step of [3, 4, 5]) await expectRamp(5000, step); // the epochs run out
});

test("keeps the operands in order down columns", async () => {
  const rows = 9001;
  using x = gpu.array(Int32Array.from({ length: 2 * rows }, (_, i) => (i % 1001 === 0 ? i : 0))).reshape([rows, 2]);
  const latest = (i) => (i < 0 ? 0 : i - (i % 1001) - ((i % 1001) % 2) * 1001);
  await expectElements(
    scan(x, { axis: 0, op: "b ? b : a", identity: 0 }),
    Array.from({ length: 2 * rows }, (_, i) => Math.max(latest(i), 0)),
  );
});

test("gives NumPy's shapes, with empty axes and axes of 1", async () => {
  const numpy = new NumPy(5);
  for (const shape of [[], [0], [3, 0], [0, 3], [1, 5], [5, 1], [2, 1, 3]]) {
    const { array, name } = numpy.input(gpu, "int", shape, { isPlain: true });
    for (const axis of [undefined, ...shape.keys()]) {
      using result = scan(array, { axis });
      numpy.expect(result, `np.cumsum(${name}, ${axis ?? "None"})`);
    }
  }
  await numpy.check();
});

test("keys that are NaN are equal, and so are both zeros", async () => {
  using keys = gpu.array("float", [NaN, NaN, 0, -0, 1, NaN]);
  using ones = gpu.empty("half", 6).fill(1);
  await expectElements(scan(ones, { keys }), [1, 2, 1, 2, 1, 1]);
});

test("refuses axes, segments and outputs that do not fit", async () => {
  using x = gpu.zeros("int", [2, 3]);
  using other = gpu.zeros("int", [3, 2]);
  await expectRefusal(() => scan(x, { axis: 2 }), /axis is 2; expected an integer from -2 to 1/);
  await expectRefusal(() => scan(x, { keys: other }), /keys has the shape \[3, 2\] and x has \[2, 3\]/);
  await expectRefusal(() => scan(x, { axis: 0, out: other }), /out has the shape \[3, 2\]/);
  await expectRefusal(() => scan(x, { keys: x, heads: x }), /one of them/);
  await expectRefusal(() => scan(x, { heads: x, out: x }), /overlaps/);
  await expectRefusal(() => scan(x, {}, { axis: 0 }), /an argument too many/);
  expect(scan(x, { out: x })).toBe(x);
});
