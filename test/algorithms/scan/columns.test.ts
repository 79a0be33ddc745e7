// Filters of views and of several columns, and those that give indices.

import { describe, expect, test } from "bun:test";
import { filter } from "../../../src/algorithms/index.ts";
import { struct } from "../../../src/layout/struct.ts";
import { NumPy } from "../../support/numpy.ts";
import { anyBits, errorOf, expectElements, expectRefusal, setUp } from "../support.ts";
import { setTarget, TARGETS } from "../targets.ts";

const { gpu, open } = setUp();
const small = open();
setTarget(small, { ...TARGETS.portable, group: 32 });

const Point = struct("Point", { x: "float", y: "float", weight: "half" });

describe.each([
  ["own", gpu],
  ["groups of 32", small],
])("filter, %s", (_, gpu) => {
  test("takes views in row-major order, and writes to views", async () => {
    const numpy = new NumPy();
    const shape = [11, 23, 37];
    const [a, b] = [numpy.input(gpu, "half", shape), numpy.input(gpu, "long", shape)];
    const least = numpy.input(gpu, "char", [23, 1]);
    const outs = { a: numpy.input(gpu, "half", [a.array.length]), b: numpy.input(gpu, "long", [a.array.length]) };
    const options = { with: { least: least.array }, out: { a: outs.a.array, b: outs.b.array } };
    const kept = await filter({ a: a.array, b: b.array }, "a > least || i % 5 == 0", options);
    numpy.run(`mask = (${a.name} > ${least.name}) | (np.arange(${a.name}.size) % 5 == 0).reshape(${a.name}.shape)`);
    for (const [key, { name }] of Object.entries({ a, b })) {
      numpy.expect(kept[key], `${name}[mask]`);
      numpy.run(`${outs[key].name}[:mask.sum()] = ${name}[mask]`);
      numpy.expect(outs[key].whole, `${outs[key].name}_whole`);
    }
    await numpy.check();
  });

  test("moves columns of any type and name bit for bit, however many", async () => {
    const length = 1201;
    const types = [Point, "double2", "float3", "half", "double", "uchar", "short16", "half2", "long"];
    const sizes = [12, 16, 16, 2, 8, 1, 32, 4, 8];
    const bytes = sizes.map((size) => anyBits("uchar", size * length));
    using owned = new DisposableStack();
    const columns = types.map((type, k) => [`column ${k}`, owned.use(gpu.array(bytes[k])).as(type)]);
    using kept = await filter(Object.fromEntries(columns), "i % 3 == 1");
    for (const [k, [name, { type }]] of columns.entries()) {
      expect(kept[name].type).toBe(type);
      const expected = bytes[k].filter((_, at) => Math.floor(at / sizes[k]) % 3 === 1);
      await expectElements(kept[name].as("uchar"), expected);
    }
  });
});

test("gives indices in row-major order", async () => {
  const numpy = new NumPy(2);
  const { array, name } = numpy.input(gpu, "long", [11, 23, 37]);
  using indices = await filter(array, "x > 3", { indices: true });
  expect(indices.type).toBe("uint");
  numpy.expect(indices, `np.flatnonzero(${name} > 3)`);
  await numpy.check();
});

test.each([0, 3, 99])("a record of the rows below %i disposes its arrays, and leaves the inputs", async (most) => {
  using id = gpu.array("int", [...Array(20).keys()]);
  using price = gpu.empty("float", 20).fill(0.5);
  const kept = await filter({ id, price }, "id < most", { with: { most } });
  expect(Object.keys(kept)).toEqual(["id", "price"]);
  expect([...(await kept.id.read())]).toEqual([...Array(Math.min(most, 20)).keys()]);
  kept[Symbol.dispose]();
  expect([kept.id, kept.price, id, price].map(({ disposed }) => disposed)).toEqual([true, true, false, false]);
});

test("an empty array of several axes gives an empty result", async () => {
  using x = gpu.zeros("int", [3, 0]);
  using kept = await filter({ x }, "x > 0");
  expect(kept.x.shape).toEqual([0]);
});

test.each([0, 20])("a signal ends the wait, for %i elements", async (length) => {
  using id = gpu.zeros("int", length);
  const error = await errorOf(() => filter({ id }, "id == 0", { signal: AbortSignal.abort() }));
  expect(error.kind).toBe("Aborted");
  await expectRefusal(() => filter({ id }, "id == 0", { signal: 1 }), /signal/);
});

test("refuses columns and outputs that do not fit", async () => {
  using all = gpu.zeros("int", [4, 6]);
  const [a, b, c, d] = [0, 1, 2, 3].map((row) => all.at(row));
  const refuses = (columns, options, message) => expectRefusal(() => filter(columns, "a > 0", options), message);
  await refuses({}, {}, /an object with a DeviceArray/);
  await refuses({ a, b: b.slice(1) }, {}, /b has the shape \[5\] and a has \[6\]/);
  await refuses({ a, least: 1 }, {}, /goes in `with`/);
  await refuses({ a, b }, { with: { b: 1 } }, /other than "b"/);
  await refuses({ a }, { with: { all } }, /all has the shape \[4, 6\] and a has \[6\]/);
  await refuses({ a, b }, { out: c }, /out is .*"a"/);
  await refuses({ a, b }, { out: { a: c } }, /out\.b is undefined/);
  await refuses({ a, b }, { out: { a: c, b: c } }, /Two arrays of out overlap/);
  await refuses({ a, b }, { out: { a: b, b: d } }, /overlaps an input/);
  await refuses({ a }, { out: { a: c.slice(1) } }, /out\.a has the shape \[5\]/);
  await refuses({ a }, { indices: true, out: c }, /out\.type is "int"; expected "uint"/);
  await refuses({ a }, { indices: 1 }, /true or false/);
});
