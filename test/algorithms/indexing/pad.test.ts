import { expect, test } from "bun:test";
import { map, pad } from "../../../src/algorithms/index.ts";
import { struct } from "../../../src/compute/index.ts";
import { NumPy } from "../../support/numpy.ts";
import { CONTEXTS, expectRefusal, setUp } from "../support.ts";

const { gpu } = setUp();

const MODES = { reflect: "symmetric", mirror: "reflect", nearest: "edge", wrap: "wrap" };

test.each([...Object.keys(MODES), 7, undefined])("pads views as NumPy does, with the border %p", async (border) => {
  const np = new NumPy(3);
  const mode = MODES[border] ? `"${MODES[border]}"` : `constant_values=${border ?? 0}`;
  for (const [type, shape, widths] of [
    ["float", [5], 2],
    ["uchar", [3], [20, 13]],
    ["half", [1, 2], [4, 0]],
    [
      "int",
      [4, 3, 2],
      [
        [1, 9],
        [0, 0],
        [5, 2],
      ],
    ],
    ["float", [], 3],
  ]) {
    const x = np.input(gpu, type, shape);
    const python = shape.length > 0 ? `np.pad(${x.name}, ${JSON.stringify(widths)}, ${mode})` : x.name;
    np.expect(pad(x.array, widths, { border }), python);
  }
  await np.check();
});

test.each(CONTEXTS)("writes only the view that it is given, and comes between other calls, %s", async (_, within) => {
  const np = new NumPy();
  const [x, out] = [np.input(gpu, "float", [4, 5]), np.input(gpu, "float", [7, 8])];
  await within(gpu, () => {
    const padded = pad(map(x.array, "2 * x"), [1, 2], { border: "mirror" });
    pad(map(padded.slice(1, -2).slice(1, -2, { axis: 1 }), "x + 1"), [2, 1], { border: -1, out: out.array });
  });
  np.run(`${out.name}[...] = np.pad(2 * ${x.name} + 1, (2, 1), constant_values=-1)`);
  np.expect(out.whole, `${out.name}_whole`);
  await np.check();
});

test("takes any element type, and an empty array with a value", () => {
  const Point = struct("Point", { x: "float", y: "float", id: "int" });
  const [zero, point] = [0, 1].map((n) => ({ x: n, y: n, id: n }));
  expect(pad(gpu.array(Point, [point]), [1, 0]).readSync()).toEqual([zero, point]);
  expect([...pad(gpu.array("float2", [[1, 2]]), [0, 1], { border: [3, 4] }).readSync()]).toEqual([1, 2, 3, 4]);
  expect([...pad(gpu.array("long", [5n]), 1, { border: 2n ** 60n }).readSync()]).toEqual([2n ** 60n, 5n, 2n ** 60n]);
  expect([...pad(gpu.zeros("int", 0), 1, { border: 4 }).readSync()]).toEqual([4, 4]);
});

test("refuses what does not fit", async () => {
  const x = gpu.zeros("uchar", [2, 3]);
  await expectRefusal(() => pad(x, -1), /widths is -1/);
  await expectRefusal(() => pad(x, [1, 2, 3]), /a pair \[before, after\]/);
  await expectRefusal(() => pad(x, [[1, 2]]), /each of the 2 axes/);
  await expectRefusal(() => pad(x, 1, { border: "edge" }), /"nearest"/);
  await expectRefusal(() => pad(x, 1, { border: 300 }), /border is 300/);
  await expectRefusal(() => pad(x.slice(0, 0), 1, { border: "wrap" }), /no elements/);
  await expectRefusal(() => pad(x, 0, { out: x }), /overlaps/);
});
