// `take`, `cast` and the ranges, inside the kernels of other calls.

import { describe, expect, test } from "bun:test";
import { arange, cast, linspace, map, sum, take, takeAlongAxis } from "../../../src/algorithms/index.ts";
import { NumPy } from "../../support/numpy.ts";
import { expectElements, expectRefusal, memoryOf, setUp, sourcesUsedBy } from "../support.ts";

const { targets } = setUp();

describe.each(targets)("in a scope, %s target", (_, gpu) => {
  /** Gives the result of a scope, which must need one program. */
  function fused(work) {
    const sources = sourcesUsedBy(gpu);
    const result = gpu.scope(work);
    expect(sources.size).toBe(1);
    return result;
  }

  test("take of any view goes into a map", async () => {
    const np = new NumPy(8);
    for (const [type, shape, axis, indexType, indexShape, isPlain] of [
      ["float", [9, 40], 0, "uint", [5, 7], true],
      ["half", [5, 3, 7], 1, "char", [3, 2], false],
      ["long", [4, 5, 6], undefined, "short", [50], false],
      ["uchar", [], undefined, "long", [3], true],
    ]) {
      const x = np.input(gpu, type, shape, { isPlain, value: () => np.below(100) });
      const size = axis === undefined ? x.array.length : shape[axis];
      const value = () => np.below(size) - (indexType[0] === "u" ? 0 : np.choose([0, size]));
      const indices = np.input(gpu, indexType, indexShape, { isPlain, value });
      const result = fused(() => map({ x: take(x.array, indices.array, { axis }).permute() }, "x + 1", { type }));
      np.expect(result, `np.take(${x.name}, ${indices.name}, ${axis ?? "None"}).T + 1`);
    }
    await np.check();
  });

  test("takeAlongAxis goes into a reduction", async () => {
    const np = new NumPy(9);
    const [x, indices] = [np.input(gpu, "float", [7, 1, 20]), np.input(gpu, "int", [7, 3, 30])];
    const result = fused(() => sum(takeAlongAxis(x.array, indices.array), { axis: -1 }));
    np.expect(result, `np.take_along_axis(${x.name}, ${indices.name}, -1).sum(-1)`);
    await np.check();
  });

  test("a range, a take, a cast and a sum are one kernel", async () => {
    using x = gpu.array("float", [0.5, 1.5, 300, -2.5, 4.5, 5.5]);
    const total = () => sum(cast(take(x, arange(gpu, "char", -1, -7, -1)), "uchar"), { axis: 0 });
    await expectElements(fused(total), [265n]);
  });

  test("values are rounded to their types on the way", async () => {
    using x = gpu.array("int", [300, 2049, -1]);
    await expectElements(
      fused(() => cast(cast(x, "uchar"), "int")),
      [44, 1, 255],
    );
    await expectElements(
      fused(() => cast(cast(x, "half"), "int")),
      [300, 2048, -1],
    );
    const range = () => linspace(gpu, "half", -1, 2, 101).slice(90, 3, { step: -2 });
    await expectElements(
      fused(() => cast(range(), "float")),
      await range().read(),
    );
  });

  test("a stray index takes zero, and the read of what is made from it throws", async () => {
    using x = gpu.array("float", [1, 2, 3]);
    using indices = gpu.array("int", [2, -4, 0]);
    using result = fused(() => map({ x: take(x, indices) }, "x + 10"));
    await expectRefusal(() => result.read(), "index -4 is out of range for x in take, whose length is 3");
    expect(memoryOf(result)).toEqual([13, 10, 11]);
  });
});
