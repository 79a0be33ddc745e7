import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { argsort, sort, sortByKey } from "../../../src/algorithms/index.ts";
import { anyBits, arrayOf, expectElements, expectRefusal, sample, setUp } from "../support.ts";

const { gpu, targets, simulated, lengths } = setUp();

/** The stable order of the keys, with -0 below 0 and NaN last. */
function order(keys, descending = false) {
  const less = (a, b) => a < b || (Object.is(a, -0) && Object.is(b, 0));
  const compare = (a, b) => Number.isNaN(a) - Number.isNaN(b) || (less(b, a) - less(a, b)) * (descending ? -1 : 1);
  return Array.from(keys.keys()).sort((i, j) => compare(keys[i], keys[j]));
}

describe.each(targets)("sort, %s target", (_, gpu) => {
  test("orders floats of any bits as a typed array does, at every length", async () => {
    for (const n of simulated ? [0, 1, 37, 2049] : lengths(2048, 7168, 16384)) {
      const values = anyBits("float", n);
      using x = gpu.array(values);
      await expectElements(sort(x), values.toSorted());
      await expectElements(x, values);
    }
  });

  test("is stable, and carries 64-bit values", async () => {
    for (const n of simulated ? [2100] : lengths(2048, 4096)) {
      const [ks, vs] = [sample("short", n).map((key) => key & 0x8303), sample("long", n)];
      using keys = gpu.array(ks);
      using values = gpu.array(vs);
      const sorted = sortByKey(keys, values, { descending: true });
      const indices = order(ks, true);
      await expectElements(
        sorted.keys,
        indices.map((i) => ks[i]),
      );
      await expectElements(
        sorted.values,
        indices.map((i) => vs[i]),
      );
    }
  });

  // Enough keys that each group takes several tiles.
  test.skipIf(simulated)("sorts a long array", async () => {
    const values = sample("float", 1_200_007);
    using x = gpu.array(values);
    await expectElements(sort(x), values.toSorted());
  });
});

test.each(["char", "uint", "long", "half", "double"])("orders %s keys, in place", async (type) => {
  const values = anyBits(type, simulated ? 301 : 20_011);
  using x = gpu.array(values);
  expect(sort(x, { out: x })).toBe(x);
  await expectElements(x, values.toSorted());
});

test.each([false, true])("argsort is stable over zeros, infinities and NaN; descending: %p", async (descending) => {
  const key = fc.oneof(fc.float(), fc.constantFrom(0, -0, NaN, Infinity, -Infinity, 1));
  const property = fc.asyncProperty(fc.array(key, { maxLength: 80, size: "max" }), async (keys) => {
    using x = gpu.array(arrayOf("float", [5, ...keys]));
    await expectElements(argsort(x.slice(1), { descending }), order(keys, descending));
  });
  await fc.assert(property, { seed: 1, numRuns: simulated ? 2 : 50 });
});

test("sortByKey works in place, with a key of one byte", async () => {
  using keys = gpu.array(new Uint8Array([3, 1, 3, 0]));
  using values = gpu.array(new Float32Array([0.5, 1.5, 2.5, 3.5]));
  sortByKey(keys, values, { out: { keys, values } });
  await expectElements(keys, [0, 1, 3, 3]);
  await expectElements(values, [3.5, 1.5, 0.5, 2.5]);
});

test("refuses what does not fit", async () => {
  using x = gpu.zeros("int", 4);
  await expectRefusal(() => sortByKey(x, x.slice(1)), /values\.length is 3/);
  await expectRefusal(() => sortByKey(x, x, { out: { keys: x, values: x } }), /out\.keys overlaps out\.values/);
  await expectRefusal(() => sortByKey(x, x, { out: { keys: x } }), /out\.values is undefined/);
  await expectRefusal(() => argsort(x, { out: x }), /expected "uint"/);
  await expectRefusal(() => sort(x, (a, b) => a - b), /an object with some of "descending"/);
});
