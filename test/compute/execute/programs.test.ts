import { expect, test } from "bun:test";
import { map } from "../../../src/algorithms/index.ts";
import { runtimeOf } from "../../../src/compute/device.ts";
import { GeneratedPrograms } from "../../../src/compute/execute/programs.ts";
import { openForTests } from "../../support/gpu.ts";

test("a device keeps the programs that it used last, by their source", () => {
  using gpu = openForTests();
  const programs = new GeneratedPrograms(runtimeOf(gpu), 2);
  const get = (name) => programs.get(`kernel void ${name}(global int* x) {}`).program;
  const [a, b] = [get("a"), get("b")];
  expect(get("a")).toBe(a);
  get("c");
  expect([a.program.released, b.program.released]).toEqual([false, true]);
  expect(get("b")).not.toBe(b);
});

test("a schedule whose program has been dropped builds it again", async () => {
  using gpu = openForTests();
  runtimeOf(gpu).programs = new GeneratedPrograms(runtimeOf(gpu), 1);
  const x = gpu.array("int", [5]);
  const results = ["x + 1", "x * 2", "x + 1"].map((expression) => map({ x }, expression).item());
  expect(await Promise.all(results)).toEqual([6, 10, 6]);
});
