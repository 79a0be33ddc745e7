// Only a GPU on Windows has a limit on a launch. Here a GPU's kernels get a tiny one, on whatever device there is.
import { describe, expect, test } from "bun:test";
import { map, matmul, max, sum } from "../../src/algorithms/index.ts";
import { lengthOf } from "../../src/layout/index.ts";
import { cholesky } from "../../src/linalg/index.ts";
import { sizesOf, targetFor } from "../../src/plan/index.ts";
import { maximumFilter, medianFilter } from "../../src/signal/index.ts";
import { setUp } from "../algorithms/support.ts";
import { H100, setTarget, TARGETS, targetOf } from "../algorithms/targets.ts";

describe("the sizes of parts", () => {
  const onWindows = (info) => targetFor({ info }, false, 0, "win32");
  const laptop = onWindows({ ...H100.info, maxComputeUnits: 24 });
  const product = (side) => ({ group: 256, groups: (side / 128) ** 2, work: side ** 3 });

  test("only a GPU on Windows has any", () => {
    const whole = [{ global: [2 ** 22], local: [256] }];
    expect(sizesOf(targetFor(H100, true, 90, "linux"), product(2 ** 14))).toEqual(whole);
    expect(sizesOf(onWindows({ ...H100.info, deviceType: "cpu" }), product(2 ** 14))).toEqual(whole);
    expect(sizesOf(laptop, product(2 ** 11))).toHaveLength(1);
  });

  test("they have each group once, and about the work that the limit allows", () => {
    const launch = product(2 ** 13);
    let next = 0;
    for (const { global, offset } of sizesOf(laptop, launch)) {
      const groups = global[0] / launch.group;
      expect(offset).toEqual([next, launch.groups]);
      expect((launch.work * groups) / launch.groups).toBeLessThanOrEqual(1.25 * 24 * laptop.mostWork);
      next += groups;
    }
    expect(next).toBe(launch.groups);
  });
});

describe("a launch in parts", () => {
  const gpu = setUp().open({ profiling: true });
  const { ptx, maxSpins } = targetOf(gpu);
  setTarget(gpu, { ...TARGETS.portable, ptx, maxSpins, mostWork: 256, info: { ...gpu.info, maxComputeUnits: 1 } });

  const floats = (length, valueAt) => Float32Array.from({ length }, (_, at) => valueAt(at));
  const array = (shape, valueAt) => gpu.array(floats(lengthOf(shape), valueAt), { shape });
  const total = (length, valueAt) => floats(length, valueAt).reduce((a, b) => a + b);
  // Sums of these are exact in any order.
  const digit = (at) => (at * at) % 7;

  async function expectInParts(work, valueAt) {
    const result = gpu.scope(work);
    expect(result.readSync()).toEqual(floats(result.length, valueAt));
    const { commands } = await gpu.profile({ reset: true });
    const kernels = commands.map(({ name }) => name).filter((name) => name !== "read" && name !== "write");
    expect(new Set(kernels).size).toBeLessThan(kernels.length);
  }

  test("multiplies matrices", () => {
    const [rows, k, columns] = [9 * 33, 40, 33];
    return expectInParts(
      () => matmul(array([9, 33, k], digit), array([9, k, columns], digit)),
      (at) => {
        const [row, stack] = [Math.floor(at / columns), Math.floor((9 * at) / (rows * columns))];
        return total(k, (i) => digit(row * k + i) * digit((stack * k + i) * columns + (at % columns)));
      },
    );
  });

  test("maps", () =>
    expectInParts(
      () => map({ a: array([131, 1], digit), b: array([101], digit) }, "a * b + i"),
      (at) => digit(Math.floor(at / 101)) * digit(at % 101) + at,
    ));

  test("adds up all pairs to one total", () =>
    expectInParts(
      () => sum(map({ a: array([301, 1], digit), b: array([307], digit) }, "a * b"), { axis: [0, 1] }),
      () => total(301, digit) * total(307, digit),
    ));

  test("works on rows", () =>
    expectInParts(
      (x = array([301, 40], (at) => at)) => map({ x, top: max(x, { axis: 1, keepDims: true }) }, "x - top"),
      (at) => (at % 40) - 39,
    ));

  test("filters", () =>
    expectInParts(
      () =>
        medianFilter(
          array([80, 81], (at) => Math.floor(at / 81)),
          3,
        ),
      (at) => Math.floor(at / 81),
    ));

  test("folds the windows of tiles", () =>
    expectInParts(
      () =>
        maximumFilter(
          array([80, 401], (at) => 99 - Math.floor(at / 401)),
          3,
        ),
      (at) => 99 - Math.max(Math.floor(at / 401) - 1, 0),
    ));

  test("factors a batch", () => {
    const diagonal = (at) => ((at % 81) % 10 === 0 ? 2 ** (at % 7) : 0);
    return expectInParts(() => cholesky(array([99, 9, 9], (at) => diagonal(at) ** 2)), diagonal);
  });
});
