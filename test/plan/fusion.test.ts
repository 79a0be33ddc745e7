import { afterAll, describe, expect, test } from "bun:test";
import { argmin, cast, map, matmul, max, mean, sum, take } from "../../src/algorithms/index.ts";
import { struct } from "../../src/compute/index.ts";
import { openForTests } from "../support/gpu.ts";

const gpu = openForTests({ profiling: true });
afterAll(() => gpu.dispose());

const counting = (...shape) => map(gpu, shape, (i) => (i % 23) - 9);
const [m, row] = [counting(40, 64), counting(64)];
const EACH_ROW = { axis: 1, keepDims: true };

/** The names of the commands that some work takes in a scope, where it must give what it gives alone. */
async function commandsOf(work) {
  const listOf = async (result) => (result.toList ? result.toList() : result);
  const expected = await listOf(await work());
  await gpu.profile({ reset: true });
  expect(await listOf(await gpu.scope(work))).toEqual(expected);
  const names = (await gpu.profile()).commands.map(({ name }) => name.replace(/ \(.*/, ""));
  return names.filter((name, at) => name !== "read" && name !== names[at - 1]);
}

describe("one kernel does", () => {
  test.each([
    ["maps through a broadcast", "map+map", () => map({ m, r: map({ row }, "row * 2") }, "m + r")],
    [
      "maps through slices",
      "map+map",
      () => ((t) => map({ a: t.slice(1), b: t.slice(0, -1) }, "a - b"))(map({ m }, "m + i")),
    ],
    [
      "a permutation, a cast and a copy",
      "map+cast+copy",
      () => cast(map({ m }, "m * 100.3f").permute(), "half").copy(),
    ],
    ["a take", "map+take+map", () => map({ t: take(row, map({ m }, "m + 9", { type: "int" })) }, "t + 1")],
    [
      "a map and the reduction that reads it",
      "squares+sum",
      () => sum(map({ m }, "m * m", { name: "squares" }), { axis: 0 }),
    ],
    ["the same when the sum is awaited", "map+sum", () => sum(map({ m }, "m * m"))],
    ["a reduction and its epilogue", "max+map", () => map({ row, top: max(m, { axis: 0 }) }, "top - row")],
    [
      "a short reduction and the next",
      "sum+argmin",
      () => argmin(sum(m.reshape([40, 16, 4]), { axis: 2 }), { axis: 1 }),
    ],
    [
      "totals of rows, and the maps around them",
      "mean+map+max+map",
      () => ((c) => map({ c, top: max(c, EACH_ROW) }, "c - top"))(map({ m, middle: mean(m, EACH_ROW) }, "m - middle")),
    ],
    ["zeros and what reads them", "fill+map", () => map({ m, z: gpu.zeros("float", 64) }, "m + z")],
  ])("%s", async (_, name, work) => expect(await commandsOf(work)).toEqual([name]));
});

test("a short total of a product or of its operand gives what it gives alone", async () => {
  const [a, b] = [counting(40, 3), counting(3, 10)];
  expect(await commandsOf(() => cast(argmin(matmul(a, b), { axis: 1 }), "int"))).toEqual(["matmul", "argmin+cast"]);
  await commandsOf(() => map({ n: sum(a, EACH_ROW), p: matmul(a, b) }, "n - 2 * p"));
});

test("work whose result nobody can see is dropped", async () => {
  const work = () => {
    sum(map({ m }, "m + 1", { name: "unseen" }), { axis: 0 });
    return map({ m }, "m + 2");
  };
  expect(await commandsOf(work)).toEqual(["map"]);
});

test("what is costly, and read many times, is stored", async () => {
  const work = () => {
    const costly = map(
      gpu,
      300,
      (i) => {
        let total = 0;
        for (let k = 0; k < 1000; k++) total += (k * i) % 7;
        return total;
      },
      { name: "costly" },
    );
    return sum(map({ a: costly, b: gpu.zeros("float", [30_000, 1]) }, "a + b > 2000"), { axis: 1 });
  };
  expect((await commandsOf(work))[0]).toBe("costly");
});

test("values in between are rounded to their types", async () => {
  for (const type of ["half", "uchar", "int", "half2"]) {
    const scaled = type === "half2" ? ({ m }) => [m * 77.77, 1] : ({ m }) => m * 77.77;
    const back = type === "half2" ? ({ t }) => t[0] : ({ t }) => t;
    await commandsOf(() => map({ t: map({ m }, scaled, { type }) }, back, { type: "float" }));
  }
});

test("fused functions keep their own structs, tables and helpers", async () => {
  const [First, Second] = [struct("Pair", { a: "float", b: "int" }), struct("Pair", { b: "float", c: "float" })];
  const [one, other] = [
    [1, 2],
    [30, 40],
  ];
  const work = () => {
    const first = map({ m }, ({ m }, i) => ({ a: m % 3, b: one[i & 1] }), { type: First, uses: () => ({ one }) });
    const t = map({ first }, ({ first }) => first.a + first.b);
    const second = map({ t }, ({ t }, i) => ({ b: t % 2, c: other[i & 1] }), { type: Second, uses: () => ({ other }) });
    expect(() => map({ first, second }, ({ first, second }) => first.a + second.b)).toThrow(
      "two different structs named Pair",
    );
    return map({ t, second }, ({ t, second }) => t + second.b * second.c);
  };
  expect(await commandsOf(work)).toEqual(["map+map+map+map"]);
});
