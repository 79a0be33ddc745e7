import { expect, test } from "bun:test";
import { cast } from "../../../src/algorithms/indexing/cast.ts";
import { SCALARS } from "../../../src/layout/elements.ts";
import { anyBits, arrayOf, expectElements, expectRefusal, setUp } from "../support.ts";

const { gpu, has } = setUp();
const available = (pairs) => pairs.filter((pair) => has("double") || !pair.includes("double"));

const EDGES = [0, 0.9, 1.5, 127, 128, 255.5, 256, 65504, 2 ** 31 - 128, 2 ** 31, 2 ** 32, 2 ** 63, 2 ** 64, Infinity];

test.each(
  available([
    ["float", "int"],
    ["float", "long"],
    ["half", "uchar"],
    ["double", "ulong"],
  ]),
)("from %s to %s drops the fraction, stops at the ends and makes NaN 0", async (from, to) => {
  const values = arrayOf(from, [Number.NaN, ...EDGES, ...EDGES.map((value) => -value), ...anyBits(from, 500)]);
  const [least, most] = SCALARS[to].range;
  const expected = Array.from(values, (x) => (x <= least ? least : x >= most ? most : Math.trunc(x) || 0));
  using x = gpu.array(values);
  await expectElements(cast(x, to), arrayOf(to, expected));
});

test.each([
  ["int", "char"],
  ["uint", "float"],
  ["float", "half"],
])("from %s to %s gives what a typed array stores", async (from, to) => {
  const values = anyBits(from, 2000);
  using x = gpu.array(values);
  await expectElements(cast(x, to), new SCALARS[to].array(values));
});

test.if(has("double"))("a double is rounded to a half once, and not by way of a float", async () => {
  const ties = [1 + 2 ** -11, 1 + 3 * 2 ** -11, 2 ** -25, 65520];
  const near = ties.flatMap((tie) => [tie, tie * (1 + 2 ** -40), tie * (1 - 2 ** -40)]);
  const values = [...near, 0, 1e-300, 1e300, Infinity, Number.NaN].flatMap((value) => [value, -value]);
  using x = gpu.array("double", values);
  await expectElements(cast(x, "half"), values.map(Math.f16round));
});

test("reads bfloat16, which is the upper half of a float", async () => {
  const bits = anyBits("ushort", 600);
  using x = gpu.array(bits, { shape: [20, 30] });
  const floats = cast(x, "float", { from: "bfloat16" });
  expect(floats.shape).toEqual([20, 30]);
  await expectElements(floats, new Float32Array(Uint32Array.from(bits, (value) => value << 16).buffer));
});

test("converts in place", async () => {
  using x = gpu.array("uint", [1, 2, 3]);
  await expectElements(cast(x, "float", { out: x.as("float") }), [1, 2, 3]);
});

test("refuses what does not fit", async () => {
  using x = gpu.zeros("int", 4);
  await expectRefusal(() => cast(x, "float4"), /type is "float4"; expected one of/);
  await expectRefusal(() => cast(x, "float", { from: "bfloat16" }), /x.type is "int"; expected "ushort"/);
  await expectRefusal(() => cast(x, "float", { from: "half" }), /from is "half"/);
  await expectRefusal(() => cast(x, "float", { out: x }), /out.type is "int"; expected "float"/);
  await expectRefusal(() => cast(x.slice(0, 1), "uint", { out: x.as("uint") }), /out has the shape \[4\]/);
});
