// A running sum never wraps into a type that the caller did not name.

import { describe, expect, test } from "bun:test";
import { scan } from "../../../src/algorithms/index.ts";
import { SCALARS } from "../../../src/layout/elements.ts";
import { arrayOf, canLookBack, errorOf, expectElements, expectRefusal, setUp } from "../support.ts";
import { setTarget, TARGETS } from "../targets.ts";

const { gpu, open, simulated } = setUp();
const small = open();
setTarget(small, { ...TARGETS.portable, group: 32, maxSpins: canLookBack ? 100 : undefined });

const MOST = 2 ** 31 - 1;
const OVERFLOW = /A running sum in scan is more than the type int holds/;

test.each([
  ["uchar", 255, "uint"],
  ["short", -32768, "int"],
  ["half", 60_000, "float"],
])("sums of %s widen", async (element, value, type) => {
  using x = gpu.empty(element, 3).fill(value);
  const sums = scan(x);
  expect(sums.type).toBe(type);
  await expectElements(sums, [value, 2 * value, 3 * value]);
});

test("a map's own check works beside that of the sums", async () => {
  const squares = (...list) => scan(gpu.array("int", list), { map: (x) => x * x });
  await expectElements(squares(1, 2, 3, 4), [1, 5, 14, 30]);
  await expectRefusal(() => squares(40_000, 40_000).read(), OVERFLOW);
});

test.skipIf(simulated)("a widened sum is checked if there are enough terms to overflow it", async () => {
  using x = gpu.empty("short", 65_537).fill(-32768);
  using fitting = scan(x.slice(1));
  expect(await fitting.item(-1)).toBe(-(2 ** 31));
  using sums = scan(x);
  await expectRefusal(() => sums.read(), OVERFLOW);
});

test.each(["int", "uint", "long", "ulong"])("an overflow of %s is an error, whose advice works", async (type) => {
  const [least, most] = SCALARS[type].range.map(BigInt);
  using x = gpu.array(arrayOf(type, [most - 1n, 1n, 1n]));
  await expectElements(scan(x.slice(0, 2)), arrayOf(type, [most - 1n, most]));
  using sums = scan(x);
  const { message } = await errorOf(() => sums.read());
  const [wider, same] = Array.from(message.matchAll(/type: "(\w+)"/g), ([, type]) => scan(x, { type }));
  expect(Number(await wider.item(2))).toBe(Number(most + 1n));
  expect(BigInt(await same.item(2))).toBe(least);
});

describe.each([
  ["own", gpu],
  ["groups of 32", small],
])("overflow, %s", (_, gpu) => {
  const LENGTH = 8200;
  /** Two lines of zeros. The second has some other terms, and starts a segment at `head`. */
  const scanLines = (axis, terms, head, options = {}) =>
    gpu.scope(() => {
      const shape = axis === 0 ? [LENGTH, 2] : [2, LENGTH];
      const lines = (entries) => {
        const values = new Int32Array(2 * LENGTH);
        for (const [at, value] of entries) values[axis === 0 ? 2 * at + 1 : LENGTH + at] = value;
        return gpu.array(values, { shape });
      };
      const heads = head === undefined ? undefined : lines([[head, 1]]);
      const sums = scan(lines(terms), { axis, heads, ...options });
      return sums.at(1, { axis: 1 - axis }).item(-1);
    });
  const passing = (at) => [
    [0, MOST],
    [at, 1],
  ];
  const exclusive = { exclusive: true };

  test.each([0, 1])("is found along axis %i, even if later terms make up for it", async (axis) => {
    for (const at of simulated ? [4096] : [1, 14, 15, 439, 440, 4095, 4096, 8183, 8184, LENGTH - 2]) {
      await expectRefusal(() => scanLines(axis, [...passing(at), [at + 1, -1]]), OVERFLOW);
      await expectRefusal(() => scanLines(axis, passing(at), undefined, exclusive), OVERFLOW);
    }
  });

  test.each([0, 1])("of a total that is no result is no error, along axis %i", async (axis) => {
    expect(await scanLines(axis, passing(LENGTH - 1), undefined, exclusive)).toBe(MOST);
    for (const at of simulated ? [4095] : [14, 439, 4095, 8183]) {
      expect(await scanLines(axis, passing(at), at + 1, exclusive)).toBe(0);
      expect(await scanLines(axis, passing(at), at)).toBe(1);
    }
    const swinging = [-MOST, MOST, MOST].map((value, k) => [[0, LENGTH - 2, LENGTH - 1][k], value]);
    expect(await scanLines(axis, swinging)).toBe(MOST);
  });

  test.each([0, 1])("in the caller's operator is found along axis %i, and only if it is one", async (axis) => {
    const adding = { op: (a, b) => Math.max(a + b, 0), identity: 0 };
    expect(await scanLines(axis, [[0, MOST]], undefined, adding)).toBe(MOST);
    await expectRefusal(() => scanLines(axis, passing(5000), undefined, adding), /outside the range of int/);
  });
});
