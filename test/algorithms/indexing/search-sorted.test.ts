import { describe, test } from "bun:test";
import { searchSorted } from "../../../src/algorithms/indexing/search-sorted.ts";
import { NumPy } from "../../support/numpy.ts";
import { expectElements, expectRefusal, setUp } from "../support.ts";

const { gpu, targets } = setUp();

describe.each(targets)("searchSorted, %s target", (_, gpu) => {
  test("agrees with NumPy at every length, on both sides", async () => {
    const np = new NumPy();
    const value = () => np.below(200) - 100;
    for (const [length, count] of [
      [0, 3],
      [1, 0],
      [1, 30],
      [2, 511],
      [127, 513],
      [128, 4097],
      [1000, 100],
    ]) {
      const values = Int16Array.from({ length }, value).sort();
      using sorted = gpu.array(values);
      const x = np.input(gpu, "short", [count], { isPlain: true, value });
      for (const side of ["left", "right"]) {
        np.expect(searchSorted(sorted, x.array, { side }), `np.searchsorted([${values}], ${x.name}, "${side}")`);
      }
    }
    await np.check();
  });

  test("takes views", async () => {
    const np = new NumPy(2);
    using falling = gpu.array("long", [99, 7, 5, 3, 3, 0, -4, -8, -8]);
    const [x, out] = ["long", "uint"].map((type) => np.input(gpu, type, [5, 1, 7]));
    searchSorted(falling.slice(-2, 0, { step: -1 }), x.array, { out: out.array });
    np.run(`${out.name}[...] = np.searchsorted([-8, -4, 0, 3, 3, 5, 7], ${x.name})`);
    np.expect(out.whole, `${out.name}_whole`);
    await np.check();
  });
});

test.each(["half", "float", "double"])(
  "-0 equals 0 as a %s, in whichever order they lie, and NaN is last",
  async (type) => {
    for (const zeros of [[0], [-0], [-0, 0], [0, -0, 0, -0]]) {
      using sorted = gpu.array(type, [-Infinity, -1, ...zeros, 2, Infinity, Number.NaN]);
      using x = gpu.array(type, [-1, -0, 0, 2, Number.NaN]);
      const past = 2 + zeros.length;
      await expectElements(searchSorted(sorted, x), [1, 2, 2, past, past + 2]);
      await expectElements(searchSorted(sorted, x, { side: "right" }), [2, past, past, past + 1, past + 3]);
    }
  },
);

test("the least integer is no zero", async () => {
  using sorted = gpu.array("char", [-128, 0, 1]);
  await expectElements(searchSorted(sorted, sorted), [0, 1, 2]);
  await expectElements(searchSorted(sorted, sorted, { side: "right" }), [1, 2, 3]);
});

test("refuses what does not fit", async () => {
  using x = gpu.zeros("uint", 4);
  await expectRefusal(() => searchSorted(x.reshape([2, 2]), x), /sorted.shape is .*expected one axis/);
  await expectRefusal(() => searchSorted(x, x.as("int")), /x.type is "int"; expected "uint", as sorted has/);
  await expectRefusal(() => searchSorted(x, x, { side: "up" }), /side is "up"; expected one of "left", "right"/);
  await expectRefusal(() => searchSorted(x, x, { out: x }), /out overlaps an input/);
  await expectRefusal(() => searchSorted(x.slice(0, 1).broadcastTo(2 ** 32), x), /at most 4294967295/);
});
