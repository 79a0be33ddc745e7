import { expect, test } from "bun:test";
import { filter, map, mean, reduce, sum } from "../../../src/algorithms/index.ts";
import { expectRefusal, setUp } from "../support.ts";
import { halves, philox } from "./philox.ts";

const { gpu, targets, has } = setUp();

const SEEDS = { seed: 1, stream: 2n ** 63n };
const KEY = Bun.hash.xxHash64(BigUint64Array.of(1n, 2n ** 63n));

/** The words that an index or a work-item draws, in order. */
const wordsAt = (x, y = 0, z = 0, key = KEY) =>
  [0n, 1n].flatMap((block) => philox([x, y, block, z].map(BigInt), halves(key)));
const asFloat = (word) => Number(word >> 8n) / 2 ** 24;

test.each(targets)("each index draws its own sequence, which a seed fixes, %s target", (_, gpu) => {
  const draw = (i) => {
    let last = Math.random();
    for (let k = 0; k < i % 7; k++) last = Math.random();
    return last;
  };
  const expected = Array.from({ length: 300 }, (_, i) => asFloat(wordsAt(i)[i % 7]));
  expect([...map(gpu, [3, 100], draw, SEEDS).readSync()]).toEqual(expected);
  const fused = gpu.scope(() => map(map(gpu, [3, 100], draw, SEEDS).at(2), "2 * x"));
  expect([...fused.readSync()]).toEqual(expected.slice(200).map((x) => 2 * x));
});

test.skipIf(!has("double"))("it has 53 bits among doubles, and where it is rounded to a whole number", () => {
  const second = (i) =>
    Number((wordsAt(i)[1] << 21n) | (wordsAt(i, 0, 0, BigInt.asUintN(64, ~KEY))[1] >> 11n)) / 2 ** 53;
  const expected = Array.from({ length: 50 }, (_, i) => second(i));
  const drawn = (fn, type) => [...map(gpu.zeros("uchar", 50), fn, { ...SEEDS, type }).readSync()];
  expect(drawn(() => Math.random() * 0 + Math.random(), "double")).toEqual(expected);
  expect(drawn((x) => Math.floor(Math.random() * 0 + x + 10 + Math.random() * 2e9), "int")).toEqual(
    expected.map((u) => Math.floor(10 + u * 2e9)),
  );
  // As a float it is cut, and so cannot reach 1.
  const both = (_, i) => {
    const u = Math.random();
    return i < Math.floor(u * -9) ? 0 : u;
  };
  expect(drawn((_) => Math.random(), "float")).toEqual(drawn(both, "float"));
});

test("a kernel's work-items draw by their ids, and a launch may choose the seed", () => {
  using draw = gpu.kernel({ out: "float[]" }, ({ out }, { x, y, z }) => out.set(z, y, x, Math.random()), { seed: 1 });
  const out = gpu.zeros("float", [2, 2, 2]);
  const drawn = (seeds) => {
    draw({ out }, { global: [2, 2, 2], ...seeds });
    return [...out.readSync()];
  };
  const expected = Array.from({ length: 8 }, (_, i) => asFloat(wordsAt(i & 1, (i >> 1) & 1, i >> 2)[0]));
  expect(drawn({ stream: SEEDS.stream })).toEqual(expected);
  expect(drawn()).not.toEqual(expected);
  expect(drawn()).toEqual(drawn({ seed: 1, stream: 0 }));
});

test("without a seed each call differs, but one result is the same wherever a scope uses it", async () => {
  const noise = () => map(gpu, 1000, () => Math.random());
  expect(noise().readSync()).not.toEqual(noise().readSync());
  const difference = gpu.scope(() => {
    const x = noise();
    return map({ a: map(x, "2 * x"), b: map(x, "x + x") }, "fabs(a - b)");
  });
  expect(await sum(difference)).toBe(0);
  expect(await mean(map(gpu, 20_000, () => Math.random(), SEEDS))).toBeCloseTo(0.5, 1);
});

test("a filter samples the same rows in all its passes", async () => {
  const rows = map(gpu, 5000, (i) => i, { type: "int" });
  const kept = await filter(rows, () => Math.random() < 0.25, SEEDS);
  expect([...kept.readSync()]).toEqual([...rows.readSync()].filter((i) => asFloat(wordsAt(i)[0]) < 0.25));
});

test("it picks each of a few numbers, and no other", async () => {
  const picks = map(gpu, 20_000, () => Math.floor(Math.random() * 3), { ...SEEDS, type: "int" });
  expect([...new Set(picks.readSync())].sort()).toEqual([0, 1, 2]);
});

test("refuses where there is no index, and a seed that is no integer", async () => {
  const x = gpu.zeros("float", 4);
  await expectRefusal(() => reduce(x, { op: (a, b) => a + b * Math.random(), identity: 0 }), /goes by the index/);
  await expectRefusal(() => map(x, () => Math.random(), { seed: 0.5 }), /seed is 0.5/);
});
