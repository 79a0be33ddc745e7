import { describe, expect, test } from "bun:test";
import { topK } from "../../../src/algorithms/index.ts";
import { NumPy } from "../../support/numpy.ts";
import { anyBits, expectElements, expectRefusal, sample, setUp } from "../support.ts";
import { targetOf } from "../targets.ts";
import { byRow, order, pick } from "./support.ts";

const { gpu, targets, simulated } = setUp();

async function expectTop(gpu, values, n, k, smallest = false) {
  using x = gpu.array(values, { shape: [values.length / n, n] });
  using top = topK(x, k, { smallest });
  const first = (row) => order(row, !smallest).slice(0, k);
  await expectElements(top.indices, byRow(values, n, first));
  await expectElements(
    top.values,
    byRow(values, n, (row) => pick(row, first(row))),
  );
}

const n = simulated ? 4403 : 20_011;

test("gives the start of a descending sort, for any k", async () => {
  for (const k of simulated ? [3] : [0, 1, 10, 400, 5000, n]) await expectTop(gpu, anyBits("float", 2 * n), n, k);
  for (const k of [1, 16, 17, 37]) await expectTop(gpu, anyBits("float", 3 * 37), 37, k);
});

describe.each(targets)("topK, %s target", (_, gpu) => {
  const patterns = {
    rising: (i) => i,
    falling: (i) => -i,
    equal: () => 1,
    "few distinct": (i) => ((i * 7919) % 1013) % 3,
    "nearly all NaN": (i) => (i % 3001 === 3000 ? -Infinity : NaN),
  };
  test.each(Object.keys(patterns).slice(simulated ? 3 : 0))("takes the earlier of equals: %s keys", async (name) => {
    const values = Float32Array.from({ length: n }, (_, i) => patterns[name](i));
    for (const k of [20, 1000]) await expectTop(gpu, values, n, k);
  });

  // Only a GPU selects by digits, and it takes to chunks only past two million keys.
  const isSerial = targetOf(gpu).group === 1;

  test.each(isSerial ? ["float"] : ["float", "uchar", "long"])("takes hundreds of each row of %ss", (type) =>
    expectTop(gpu, anyBits(type, 2 * n), n, 300, type === "long"),
  );

  test.skipIf(simulated || isSerial)("takes the earlier of equals among millions", async () => {
    const values = new Float32Array(2 ** 21 + 77).map((_, i) => (i * 7919) % 100_003);
    const candidates = [...values.keys().filter((i) => values[i] > 99_900)];
    using x = gpu.array(values);
    using top = topK(x, 100);
    await expectElements(top.indices, candidates.sort((i, j) => values[j] - values[i]).slice(0, 100));
  });
});

test.skipIf(simulated)("narrows a long row down more than once", async () => {
  const values = sample("float", 400_009).map((value) => Math.round(value * 5000));
  await expectTop(gpu, values, values.length, 100);
});

test("gives the smallest, of 64-bit keys too", async () => {
  await expectTop(gpu, anyBits("ulong", 4500), 4500, 7, true);
});

test.each(targets)("chooses along any axis of any view as NumPy does, %s target", async (_, gpu) => {
  const np = new NumPy(5);
  for (const [shape, axis, k] of [
    [[4500, 3], 0, 5],
    [[0, 6], 1, 2],
  ]) {
    const { array, name } = np.input(gpu, "float", shape);
    using top = topK(array, k, { axis });
    np.run(`first = np.argsort(-${name}, ${axis}, "stable").take(range(${k}), ${axis})`);
    np.expect(top.indices, "first");
    np.expect(top.values, `np.take_along_axis(${name}, first, ${axis})`);
  }
  await np.check();
});

test("disposing the result frees all that the call took", () => {
  using x = gpu.zeros("float", 5000);
  const before = gpu.pool.stats().usedBytes;
  topK(x, 2)[Symbol.dispose]();
  expect(gpu.pool.stats().usedBytes).toBe(before);
});

test("refuses what does not fit", async () => {
  using x = gpu.zeros("float", [2, 4]);
  const refusals = [
    [
      () => topK(x, 3, { axis: 0 }),
      /k is 3; expected an integer from 0 to 2, the size of axis 0 of the shape \[2, 4\]/,
    ],
    [() => topK(x, -1), /k is -1/],
    [() => topK(x, 1.5), /k is 1.5/],
    [() => topK(x), /k is undefined/],
    [() => topK(x, 1, { largest: false }), /one of "axis", "smallest"/],
    [() => topK(x, 1, 0), /options is 0/],
    [() => topK(x, 1, {}, true), /an argument too many/],
    [() => topK([1, 2], 1), /expected a DeviceArray/],
  ];
  for (const [call, message] of refusals) await expectRefusal(call, message);
});
