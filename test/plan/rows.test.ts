import { describe, test } from "bun:test";
import { argmin, map, max, sum } from "../../src/algorithms/index.ts";
import { expectElements, sample, setUp } from "../algorithms/support.ts";

const { targets, simulated } = setUp();

const isClose = (actual, expected) => Math.abs(actual - expected) <= 1e-4 * Math.abs(expected) + 1e-7;

function softmax(x, axis, out) {
  const top = max(x, { axis, keepDims: true });
  const e = map({ x, top }, ({ x, top }) => Math.exp(x - top));
  return map({ e, total: sum(e, { axis, keepDims: true }) }, ({ e, total }) => e / total, { out });
}

function plainSoftmax(values, rows, columns) {
  return Array.from({ length: rows }, (_, row) => {
    const e = Array.from(values.subarray(row * columns, (row + 1) * columns), Math.exp);
    const total = e.reduce((a, b) => a + b);
    return e.map((each) => each / total);
  }).flat();
}

const SHAPES = simulated
  ? [
      [3, 10],
      [2, 300],
    ]
  : [
      [2000, 10],
      [67, 100],
      [5, 4096],
      [3, 9001],
      [300, 8200],
      [70, 40_004],
    ];

describe.each(targets)("on the %s target", (_, gpu) => {
  test.each(SHAPES)(
    "a softmax of %i rows of %i is right, also in place and by columns",
    async (rows, columns) => {
      const values = sample("float", rows * columns);
      const expected = plainSoftmax(values, rows, columns);
      using x = gpu.array(values, { shape: [rows, columns] });
      using turned = x.permute().copy();
      await expectElements(
        gpu.scope(() => softmax(turned, 0).permute()),
        expected,
        isClose,
      );
      await expectElements(
        gpu.scope(() => softmax(x, 1, x)),
        expected,
        isClose,
      );
    },
    60_000,
  );

  test("the nearest centre is found, for points that fill packs and for some that do not", async () => {
    const centres = sample("float", 3 * 50, 2);
    for (const count of [200, 201]) {
      const points = sample("float", 3 * count);
      const distance = (p, c) =>
        [0, 1, 2].reduce((total, k) => total + (points[3 * p + k] - centres[3 * c + k]) ** 2, 0);
      const nearest = (_, p) =>
        [...Array(50).keys()].reduce((best, c) => (distance(p, c) < distance(p, best) ? c : best));
      const found = gpu.scope(() => {
        const inputs = { p: gpu.array(points, { shape: [count, 1, 3] }), c: gpu.array(centres, { shape: [50, 3] }) };
        return argmin(sum(map(inputs, "(p - c) * (p - c)"), { axis: 2 }), { axis: 1 });
      });
      await expectElements(found, Array.from({ length: count }, nearest));
    }
  });

  test("a map over slices with long lines is right", async () => {
    const values = sample("float", 3 * 2501);
    using m = gpu.array(values, { shape: [3, 2501] });
    const expected = [...values.keys()]
      .filter((at) => at % 2501 > 0)
      .map((at) => Math.fround(values[at] - values[at - 1]));
    await expectElements(
      map({ a: m.slice(1, undefined, { axis: 1 }), b: m.slice(0, -1, { axis: 1 }) }, "a - b"),
      expected,
    );
  });
});
