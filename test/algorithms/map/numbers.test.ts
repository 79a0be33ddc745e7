// Lists and objects of numbers, as inputs and in `uses`.

import { expect, test } from "bun:test";
import { map } from "../../../src/algorithms/index.ts";
import { runtimeOf } from "../../../src/compute/internal.ts";
import { expectRefusal, setUp, sourcesUsedBy } from "../support.ts";

const { gpu, open } = setUp();

const x = gpu.array("int", [0, 1, 2, 3]);

test("tuples, vectors and objects are inputs, whose numbers compile nothing", () => {
  const gpu = open();
  const [sources, x] = [sourcesUsedBy(gpu), gpu.array("float", [0, 1, 2])];
  const shade = ({ x, centre: [a, b], light, tint }, i) => (x - a) * b + light.power * light.at[i & 1] + tint[i];
  for (const step of [0.5, 1.5, 2.5]) {
    const [centre, light, tint] = [[step, 2.5], { power: 2, at: [step, -step] }, [1, step, 3]];
    const result = map({ x, centre, light, tint: { float3: tint } }, shade);
    expect([...result.readSync()]).toEqual([0, 1, 2].map((x) => shade({ x, centre, light, tint }, x)));
  }
  expect(sources.size).toBe(1);
});

test.each([
  ["a pair", (step) => [step + 0.5, 1.5], (table, i) => table[i & 1]],
  ["a typed array", (step) => Int16Array.from({ length: 100 }, (_, k) => k - step), (table, i) => table[30 * i]],
  [
    "a list of reals",
    (step) => Array.from({ length: 50 }, (_, k) => k + step / 4 + 0.125),
    (table, i) => table[i + 40],
  ],
  ["rows", (step) => Array.from({ length: 9 }, (_, k) => [k, step, -k]), (table, i) => table[2 * i][i % 3]],
  ["bigints", (step) => Array(20).fill(2n ** 62n + BigInt(step)), (table, i) => Number(table[i] & 7n)],
])("%s in uses may change in every call, and compiles once", (_, tableAt, pick) => {
  const gpu = open();
  const sources = sourcesUsedBy(gpu);
  let table = tableAt(0);
  const uses = () => ({ table, pick });
  using kernel = gpu.kernel({ out: "float[]" }, ({ out }, { x }) => out.set(x, pick(table, x)), { uses });
  const { source } = kernel;
  for (let step = 1; step < 4; step++) {
    table = tableAt(step);
    const [expected, out] = [[0, 1, 2, 3].map((i) => pick(table, i)), gpu.empty("float", 4)];
    kernel({ out }, { global: 4 });
    expect([...out.readSync()]).toEqual(expected);
    expect([...map(gpu, 4, (i) => pick(table, i), { uses }).readSync()]).toEqual(expected);
  }
  expect([sources.size, kernel.source]).toEqual([1, source]);
});

test("a call takes a table as it is then, although a scope runs it later", () => {
  const table = new Float32Array(40);
  const [first, second] = gpu.scope(() =>
    [1, 2].map((value) => {
      table.fill(value);
      return map(x, (x) => table[x], { uses: () => ({ table }), type: "float" });
    }),
  );
  expect([first.readSync()[3], second.readSync()[3]]).toEqual([1, 2]);
});

test("the buffer of a table that is long out of use is released", () => {
  const gpu = open();
  const { tables } = runtimeOf(gpu);
  const [buffers, get] = [[], tables.get.bind(tables)];
  tables.get = (...args) => buffers[buffers.push(get(...args)) - 1];
  const table = new Int32Array(100);
  for (table[0] = 1; table[0] <= 300; table[0]++) {
    using result = map(gpu, 1, (i) => table[i], { uses: () => ({ table }) });
    expect(result.readSync()[0]).toBe(table[0]);
  }
  expect([buffers[0].released, buffers[299].released]).toEqual([true, false]);
});

test("a table's index is checked, and it cannot be changed", async () => {
  const table = Array(20).fill(1);
  const uses = () => ({ table });
  await expectRefusal(() => map(x, (x) => table[x * 7], { uses }).read(), /index 21 .*table/);
  await expectRefusal(() => map(x, (x) => table[x]++, { uses }), /table/);
});

test("refuses what is not a few numbers", async () => {
  const first = ({ p }) => p[0];
  await expectRefusal(() => map({ x, p: Array(17).fill(0) }, first), /at most 16 numbers; pass more as gpu.array/);
  await expectRefusal(() => map({ x, p: [1, "2"] }, first), /p\[1\] is "2"/);
  await expectRefusal(() => map({ x, p: [x] }, first), /p\[0\] is DeviceArray/);
  await expectRefusal(() => map({ x, p: { float2: [1] } }, first), /p/);
  await expectRefusal(() => map({ x, p: [1, 2] }, "x"), /p is \[ ?1, 2 ?\]/);
});
