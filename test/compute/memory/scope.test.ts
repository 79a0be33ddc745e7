import { afterAll, expect, test } from "bun:test";
import { openForTests } from "../../support/gpu.ts";

const gpu = openForTests();
afterAll(() => gpu.dispose());

const make = () => gpu.zeros("int", 4);

test("a scope disposes what it made, except what it returns, at any depth", () => {
  using outside = make();
  const made = [];
  const result = gpu.scope(() => {
    made.push(make(), make(), make(), make());
    outside.slice(1);
    const cycle = { list: [made[0].slice(1)], map: new Map([[1, made[1]]]) };
    return Object.assign(cycle, { cycle });
  });
  expect([outside, ...made].map(({ disposed }) => disposed)).toEqual([false, false, false, true, true]);
  expect(result.list[0].readSync()).toHaveLength(3);
});

test("a view that a scope returns frees its memory when it is disposed", () => {
  const { usedBytes } = gpu.pool.stats();
  gpu.scope(() => make().reshape([2, 2])).dispose();
  expect(gpu.pool.stats().usedBytes).toBe(usedBytes);
});

test("what an inner scope returns belongs to the outer one, and an error frees all", () => {
  let inner = make();
  const work = () => {
    inner = gpu.scope(make);
    expect(inner.disposed).toBe(false);
    throw new Error("mine");
  };
  expect(() => gpu.scope(work)).toThrow("mine");
  expect(inner.disposed).toBe(true);
});

test("async scopes that interleave keep their arrays apart", async () => {
  const [first, second] = [Promise.withResolvers(), Promise.withResolvers()];
  const made = [];
  const work = (gate) =>
    gpu.scope(async () => {
      await Bun.sleep(0);
      made.push(make());
      await gate.promise;
    });
  const pending = [work(first), work(second)];
  while (made.length < 2) await Bun.sleep(1);
  using meanwhile = make();
  first.resolve();
  await pending[0];
  expect([...made, meanwhile].map(({ disposed }) => disposed)).toEqual([true, false, false]);
  second.resolve();
  await pending[1];
  expect(made[1].disposed).toBe(true);
});
