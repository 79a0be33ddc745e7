import { describe, test } from "bun:test";
import * as fc from "fast-check";
import { histogram } from "../../../src/algorithms/index.ts";
import { expectElements, expectRefusal, sample, setUp } from "../support.ts";

const { gpu, targets, simulated, lengths } = setUp();

function counted(values, { bins, min = 0, max = min + bins }) {
  const counts = new Uint32Array(bins);
  for (const value of values) {
    if (value < min || value >= max) continue;
    counts[Number(((BigInt(value) - BigInt(min)) * BigInt(bins)) / (BigInt(max) - BigInt(min)))]++;
  }
  return counts;
}

describe.each(targets)("histogram, %s target", (_, gpu) => {
  test.each([100, 7936, 7937])("counts into %i bins at every length", async (bins) => {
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

test("divides the whole range of a long", async () => {
  const values = sample("long", 1009);
  using x = gpu.array(values);
  const options = { bins: 16, min: -(2n ** 63n), max: 2n ** 63n };
  await expectElements(histogram(x, options), counted(values, options));
  await expectRefusal(() => histogram(x, { ...options, bins: 15 }), /too wide for 15 bins/);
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
  await expectRefusal(() => histogram(x.as("float"), { bins: 2, max: Infinity }), /finite/);
  await expectRefusal(() => histogram(x, { bins: 4, out: x }), /overlaps/);
});
