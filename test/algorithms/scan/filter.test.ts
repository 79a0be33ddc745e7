import { describe, expect, test } from "bun:test";
import { filter } from "../../../src/algorithms/index.ts";
import { CONTEXTS, expectElements, expectRefusal, sample, setUp } from "../support.ts";

const { gpu, targets, simulated, lengths, open } = setUp({ lookBack: true });

const above = (x, least, options = {}) => filter(x, "x > least", { with: { least }, ...options });

describe.each(targets)("filter, %s target", (_, gpu) => {
  test("keeps none, few, half or all, in order, at every length", async () => {
    const leasts = [0, -2, 0.96875, 2];
    for (const [turn, n] of (simulated ? lengths(3840, 8192) : lengths(3840, 7936, 8192, 33 * 7936)).entries()) {
      const values = sample("float", n);
      using x = gpu.array(values);
      for (const least of simulated ? [leasts[turn % 4]] : leasts) {
        await expectElements(
          await above(x, least),
          values.filter((value) => value > least),
        );
      }
    }
  });
});

test("the condition may name other arrays and the index, and be any non-zero value", async () => {
  const [values, flags] = [sample("long", 9001), sample("uchar", 9001)];
  using x = gpu.array(values);
  using flag = gpu.array(flags);
  const kept = await filter(x, "i % 3 ? (long)(flag & 4) << 40 : 0", { with: { flag } });
  await expectElements(
    kept,
    values.filter((_, i) => i % 3 && flags[i] & 4),
  );
});

test("writes to the start of `out`, and no further", async () => {
  using x = gpu.array(new Float32Array([9, 1, -1, 2, -2]));
  using out = gpu.array(new Float32Array([7, 7, 7, 7]));
  await expectElements(await above(x.slice(1), 0, { out }), [1, 2]);
  await expectElements(out, [1, 2, 7, 7]);
});

test.each(CONTEXTS)("its input may go before the result is awaited, %s", async (_, within) => {
  const gpu = open({ pool: true });
  // A short result moves to an array of its own size.
  for (const length of [3, 300]) {
    const kept = await within(gpu, () => {
      const x = gpu.array(Float32Array.from({ length }, (_, i) => [1, -1, 2][i] ?? 0));
      const pending = above(x, 0);
      x.fill(5).dispose();
      return pending;
    });
    await expectElements(kept, [1, 2]);
  }
  expect(gpu.pool.stats().usedBytes).toBe(0);
});

test("refuses what does not fit", async () => {
  using x = gpu.zeros("float", 4);
  await expectRefusal(() => filter(x, "x > 0", { out: x }), /overlaps/);
  await expectRefusal(() => filter(x, "x > 0", { with: { x: 1 } }), /other than "x"/);
  await expectRefusal(() => filter(x, " "), /condition/);
  await expectRefusal(() => filter(x, "x > y"), /expression:1:5/, "BuildError");
});
