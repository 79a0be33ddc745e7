import { expect, test } from "bun:test";
import { map, sum } from "../../src/algorithms/index.ts";
import { runtimeOf } from "../../src/compute/device.ts";
import { GeneratedPrograms } from "../../src/compute/generated-programs.ts";
import { openForTests } from "../support/gpu.ts";

test("a device keeps the programs that it used last, by their source", () => {
  using gpu = openForTests();
  const programs = new GeneratedPrograms(runtimeOf(gpu), 2);
  const get = (name) => programs.get(`kernel void ${name}(global int* x) {}`);
  const [a, b] = [get("a"), get("b")];
  expect(get("a")).toBe(a);
  get("c");
  expect([a.program.released, b.program.released]).toEqual([false, true]);
  expect(get("b")).not.toBe(b);
});

test("prepare builds what its work needs on another thread, and leaves no array behind", async () => {
  using gpu = openForTests();
  using x = gpu.array("int", [1, 2, 3]);
  const { usedBytes } = gpu.pool.stats();
  let [runs, turns] = [0, 0];
  using _timer = setInterval(() => turns++, 0);
  const work = async () => {
    runs++;
    const doubled = map({ x }, "2 * x");
    const [total, again] = [sum(doubled), sum(doubled)];
    return (await total) + (await again);
  };
  expect(await Promise.all([gpu.prepare(work), gpu.prepare(work)])).toEqual([24, 24]);
  expect([runs, turns > 0]).toEqual([6, true]);
  expect(await gpu.prepare(work)).toBe(24);
  expect([runs, gpu.pool.stats().usedBytes]).toEqual([7, usedBytes]);
});

test("work that catches the error that stops it is still run again, and a real error arrives", async () => {
  using gpu = openForTests();
  using x = gpu.array("int", [1]);
  using result = await gpu.prepare(() => Promise.try(() => map({ x }, "x + 5")).catch(() => undefined));
  expect(await result.item()).toBe(6);
  await expect(gpu.prepare(() => map({ x }, "x + oops"))).rejects.toMatchObject({ kind: "BuildError" });
});

test("work that needs a new program every time is refused", async () => {
  using gpu = openForTests();
  const programs = new GeneratedPrograms(runtimeOf(gpu), 2);
  let count = 0;
  const work = () => programs.get(`kernel void k${count++}(global int* x) {}`);
  await expect(programs.prepare(work)).rejects.toThrow("a new one on every run");
});
