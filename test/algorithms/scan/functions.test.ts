// Operators and conditions that are TypeScript functions, against JavaScript running the same ones.

import { describe, expect, test } from "bun:test";
import { filter, scan } from "../../../src/algorithms/index.ts";
import { struct } from "../../../src/layout/struct.ts";
import { canLookBack, errorOf, expectElements, expectRefusal, sample, setUp, sourcesUsedBy } from "../support.ts";
import { setTarget, TARGETS } from "../targets.ts";

const { gpu, open } = setUp();
const small = open();
setTarget(small, { ...TARGETS.portable, group: 32, maxSpins: canLookBack ? 100 : undefined });

const LENGTH = 9001;

describe("in a GPU's one-pass kernels", () => {
  const gpu = small;

  test("an operator follows a changed number in `uses`, within segments, and compiles once", async () => {
    const [values, heads] = [sample("uchar", LENGTH), sample("uchar", LENGTH, 2).map((value) => value === 0)];
    using x = gpu.array(values);
    using flags = gpu.array(heads);
    const sources = sourcesUsedBy(gpu);
    for (const modulus of [1009, 2003]) {
      const op = (a, b) => (a + b) % modulus;
      let total = 0;
      await expectElements(
        scan(x, { op, identity: 0, type: "int", heads: flags, uses: () => ({ modulus }) }),
        Array.from(values, (value, i) => (total = op(heads[i] ? 0 : total, value))),
      );
    }
    expect(sources.size).toBe(1);
  });

  test("a condition on columns sees structs, `with` and the index", async () => {
    const Point = struct("Point", { x: "float", y: "float", z: "float" });
    const [coordinates, ids] = [sample("float", 3 * LENGTH), sample("long", LENGTH)];
    using floats = gpu.array(coordinates);
    using id = gpu.array(ids);
    const condition = ({ point, id, least }, i) => (point.y > least && id > 0n) || i % 7 === 0;
    using kept = await filter({ point: floats.as(Point), id }, condition, { with: { least: 0.25 } });
    const stays = (i) => condition({ point: { y: coordinates[3 * i + 1] }, id: ids[i], least: 0.25 }, i);
    await expectElements(
      kept.id,
      ids.filter((_, i) => stays(i)),
    );
    await expectElements(
      kept.point.as("float"),
      coordinates.filter((_, at) => stays(Math.floor(at / 3))),
    );
  });
});

test("a lone array's condition takes the element, any others, and the index", async () => {
  const values = sample("float", LENGTH);
  using x = gpu.array(values);
  const isLarge = (value) => value > 0.5;
  const alone = (x, i) => isLarge(x) && i % 2;
  await expectElements(await filter(x, alone, { uses: () => ({ isLarge }) }), values.filter(alone));
  const rising = (x, { all, gap }, i) => i >= gap && x > all[i - gap];
  await expectElements(
    await filter(x, rising, { with: { gap: 2 }, lookup: { all: x } }),
    values.filter((x, i) => rising(x, { all: values, gap: 2 }, i)),
  );
});

test("a stray index in a condition rejects the filter", async () => {
  using x = gpu.array("int", [0, 1, 9]);
  const error = await errorOf(() => filter(x, (x, { table }) => table[x] > 0, { lookup: { table: x } }));
  expect(error.message).toMatch(/table.*9|9.*table/s);
});

test("an `out` that a faulty filter has written can be used again", async () => {
  using table = gpu.array("int", [0, 1]);
  using out = gpu.zeros("int", 3);
  const chosen = (x) => filter(gpu.array("int", x), (x, { table }) => table[x] > 0, { lookup: { table }, out });
  await expectRefusal(() => chosen([1, 0, 9]), /index 9/);
  await expectRefusal(() => out.read(), /index 9/);
  await expectElements(await chosen([1, 0, 1]), [1, 1]);
});

test("refuses a function's options beside OpenCL C, and an `out` that is looked up", async () => {
  using x = gpu.zeros("int", 4);
  using table = gpu.zeros("int", 4);
  await expectRefusal(() => scan(x, { uses: () => ({}) }), /uses is/);
  await expectRefusal(() => filter(x, "x > 0", { checked: false }), /checked is/);
  await expectRefusal(() => filter(x, (x, { table }) => table[x], { lookup: { table }, out: table }), /overlaps/);
});
