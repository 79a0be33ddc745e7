import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { histogram } from "../../../src/algorithms/index.ts";
import { setTarget, TARGETS } from "../../../src/algorithms/shared/target.ts";
import { SCALARS } from "../../../src/layout/elements.ts";
import { NumPy } from "../../support/numpy.ts";
import { arrayOf, expectElements, expectRefusal, sample, setUp } from "../support.ts";

const { gpu, targets, simulated, lengths, open } = setUp();
const small = open();
setTarget(small, { ...TARGETS.portable, group: 32 });

function counted(values, { bins, min = 0, max = min + bins }) {
  const counts = new Uint32Array(bins);
  for (const value of values) {
    if (value < min || value >= max) continue;
    counts[Number(((BigInt(value) - BigInt(min)) * BigInt(bins)) / (BigInt(max) - BigInt(min)))]++;
  }
  return counts;
}

describe.each(targets)("histogram, %s target", (_, gpu) => {
  test.each([100, 7936, gpu.info.localMemSize / 4])("counts into %i bins at every length", async (bins) => {
    for (const n of bins === 100 ? lengths(16, 16384) : [5003]) {
      const values = sample("short", n).map((value) => value >> 2);
      using x = gpu.array(values);
      await expectElements(histogram(x, { bins }), counted(values, { bins }));
    }
  });
});

test("integer bins are exact over any range", async () => {
  const values = sample("char", 1009);
  using x = gpu.array(values);
  const range = fc.tuple(
    fc.integer({ min: 1, max: 300 }),
    fc.integer({ min: -200, max: 200 }),
    fc.integer({ min: 1, max: 400 }),
  );
  const property = fc.asyncProperty(range, async ([bins, min, span]) => {
    const options = { bins, min, max: min + span };
    await expectElements(histogram(x, options), counted(values, options));
  });
  await fc.assert(property, { seed: 1, numRuns: simulated ? 5 : 100 });
});

test.each([
  ["long", 15, -(2n ** 63n), 2n ** 63n],
  ["long", 1000, -(10n ** 18n), 7n * 10n ** 18n + 1n],
  ["long", 7, -(10n ** 19n), 10n ** 19n + 1n],
  ["long", 2, -(2n ** 127n) + 5n, 2n ** 127n],
  ["long", 1, -(2n ** 63n), 2n ** 63n],
  ["ulong", 999, -1n, 2n ** 64n],
  ["char", 3, -(2n ** 70n), 2n ** 71n + 3n],
])("a %s falls on the right side of each edge of %i bins from %p", async (type, bins, min, max) => {
  const edges = Array.from({ length: bins + 1 }, (_, k) => min + (BigInt(k) * (max - min)) / BigInt(bins));
  const [least, most] = SCALARS[type].range;
  const near = edges.flatMap((edge) => [edge - 1n, edge, edge + 1n]).filter((value) => value >= least && value <= most);
  const values = arrayOf(type, [...near, least, most, ...sample(type, 100)]);
  using x = gpu.array(values);
  await expectElements(histogram(x, { bins, min, max }), counted(values, { bins, min, max }));
});

test("a float range may be wider than a float holds, or very narrow", async () => {
  using x = gpu.array(new Float32Array([-Infinity, -3e38, -1e38, 1e38, 1.4e38, 3e38, Infinity, 2e-38, 5e-38]));
  await expectElements(histogram(x, { bins: 3, min: -3.3e38, max: 3.3e38 }), [1, 4, 2]);
  await expectElements(histogram(x, { bins: 3, min: -6e38, max: 6e38 }), [1, 5, 1]);
  const narrow = await histogram(x, { bins: 100, max: 1e-37 }).read();
  expect([narrow.slice(19, 21), narrow.slice(49, 51)].map(([a, b]) => a + b)).toEqual([1, 1]);
});

test.each([
  ["own", gpu],
  ["groups of 32", small],
])("reads any view and writes any view, %s", async (_, gpu) => {
  const numpy = new NumPy();
  for (const shape of [
    [5, 3, 7],
    [31, 17, 19],
    [4, 0, 2],
  ]) {
    const [x, out] = [numpy.input(gpu, "half", shape), numpy.input(gpu, "uint", [8])];
    histogram(x.array, { bins: 8, min: -8, max: 8n, out: out.array });
    numpy.run(`${out.name}[...] = np.histogram(${x.name}[${x.name} < 8], 8, (-8, 8))[0]`);
    numpy.expect(out.whole, `${out.name}_whole`);
  }
  await numpy.check();
});

test("a float range includes min and leaves out max and NaN, and `out` is overwritten", async () => {
  using x = gpu.array(new Float32Array([9, -1, -0.5, -0, 0.25, 1 - 2 ** -24, 1, -1.5, NaN, Infinity]));
  const out = gpu.array(new Uint32Array([7, 7, 7, 7]));
  await expectElements(histogram(x.slice(1), { bins: 4, min: -1, max: 1, out }), [1, 1, 2, 1]);
});

test("refuses what does not fit", async () => {
  using x = gpu.zeros("uint", 4);
  await expectRefusal(() => histogram(x, { bins: 0 }), /bins is 0/);
  await expectRefusal(() => histogram(x, { bins: 2, min: 0.5 }), /min is 0\.5/);
  await expectRefusal(() => histogram(x, { bins: 2, min: 3, max: 3 }), /rising order/);
  await expectRefusal(() => histogram(x, { bins: 2, max: 2n ** 128n }), /to 2\^127/);
  await expectRefusal(() => histogram(x, { bins: 2, min: null }), /min is null/);
  await expectRefusal(() => histogram(x, { bins: 2 }, x), /an argument too many/);
  await expectRefusal(() => histogram(x.as("float"), { bins: 2, max: Infinity }), /finite/);
  await expectRefusal(() => histogram(x, { bins: 4, out: x }), /overlaps/);
});
