import { describe, expect, test } from "bun:test";
import { scatter } from "../../../src/algorithms/indexing/scatter.ts";
import { NumPy } from "../../support/numpy.ts";
import { arrayOf, expectElements, expectRefusal, memoryOf, sample, setUp } from "../support.ts";
import { setTarget } from "../targets.ts";
import { withoutWideAtomics } from "./support.ts";

const { gpu, targets, simulated, has, open } = setUp();
const narrow = open();
setTarget(narrow, { group: 32, ptx: false });

describe.each([...targets, ["narrow", narrow]])("scatter, %s target", (_, gpu) => {
  // These sizes reach one thread, a copy for each thread and an owner for each part; and tables with room and without.
  test.each([
    [0, 3],
    [1025, 3],
    [simulated ? 17_000 : 70_001, 1000],
    [simulated ? 17_000 : 70_001, 30_011],
  ])("adds %d floats into %d", async (n, size) => {
    const chosen = sample("int", n).map((index) => (index % 4 === 0 ? 1 : index % size));
    const given = sample("float", n).map((value) => Math.round(8 * value));
    const expected = new Float32Array(size).fill(0.5);
    using target = gpu.array(expected);
    using indices = gpu.array(chosen);
    using values = gpu.array(given);
    for (const [at, index] of chosen.entries()) expected[(index + size) % size] += given[at];
    expect(scatter(target, indices, values, { op: "add" })).toBe(target);
    await expectElements(target, expected);
  });

  test.each(["set", "add"])("%s skips an index that is out of range, and the target's read throws", async (op) => {
    using whole = gpu.zeros("float", 5);
    for (const stray of [3, -4]) {
      using indices = gpu.array("int", [stray, -1]);
      using values = gpu.array("float", [7, 1]);
      scatter(whole.fill(0).slice(1, 4), indices, values, { op });
      await expectRefusal(
        () => whole.read(),
        `index ${stray} is out of range for target in scatter, whose length is 3`,
      );
      expect(memoryOf(whole)).toEqual([0, 0, 0, 1, 0]);
    }
  });
});

describe.each(targets)("scatter of every kind, %s target", (_, gpu) => {
  test("sets views along any axis, and broadcasts the values, as NumPy does", async () => {
    const np = new NumPy(5);
    for (const [type, shape, axis, valueShape, isPlain] of [
      ["float", [9, 8], 0, [4, 8], true],
      ["short", [3, 6, 5], 1, [4, 1], false],
    ]) {
      const [target, values] = [shape, valueShape].map((shape) => np.input(gpu, type, shape, { isPlain }));
      const chosen = [3, -1, 0, 1];
      using indices = gpu.array("int", chosen);
      scatter(target.array, indices, values.array, { axis });
      const where = axis === undefined ? `.flat[[${chosen}]]` : `[${":, ".repeat(axis)}[${chosen}]]`;
      np.run(`${target.name}${where} = ${values.name}`);
      np.expect(target.whole, `${target.name}_whole`);
    }
    await np.check();
  });

  test("combines as NumPy's ufunc.at does", async () => {
    const np = new NumPy(7);
    for (const [type, op, shape, axis, valueShape, isPlain] of [
      ["char", "add", [7], 0, [300], true],
      ["ushort", "max", [5, 3], 1, [5, 1], false],
      ["half", "add", [41], 0, [300], true],
      ["int", "min", [6, 20], 0, [300, 20], true],
      ["long", "add", [4, 3], undefined, [], false],
      [has("double") ? "double" : "float", "add", [5], 0, [300], false],
    ]) {
      const [target, values] = [shape, valueShape].map((shape) => np.input(gpu, type, shape, { isPlain }));
      const size = axis === undefined ? target.array.length : shape[axis];
      const indices = np.input(gpu, "short", [300], { isPlain, value: () => np.below(2 * size) - size });
      scatter(target.array, indices.array, values.array, { op, axis });
      const where =
        axis === undefined
          ? `np.unravel_index(${indices.name} % ${size}, ${target.name}.shape)`
          : `(${"slice(None), ".repeat(axis)}${indices.name},)`;
      np.run(`np.${op === "add" ? op : `${op}imum`}.at(${target.name}, ${where}, ${values.name})`);
      np.expect(target.whole, `${target.name}_whole`);
    }
    await np.check();
  });

  test("max follows Math.max", async () => {
    using target = gpu.array("float", [1, Number.NaN, -0, -0, -5]);
    using indices = gpu.array("int", [0, 0, 1, 2, 3, 4, 4]);
    using values = gpu.array("float", [Number.NaN, 2, 3, 0, -1, -7, -2]);
    await expectElements(scatter(target, indices, values, { op: "max" }), [Number.NaN, Number.NaN, 0, -0, -2]);
  });

  test("adding keeps subnormal numbers, and the sign of a zero that it does not touch", async () => {
    const tiny = gpu.info.singleFpConfig.includes("denorm") ? 2 ** -140 : 2 ** -120;
    const n = simulated ? 100 : 40_000;
    using target = gpu.array("float", [-0, tiny]);
    using indices = gpu.empty("int", n).fill(1);
    using values = gpu.empty("float", n).fill(tiny);
    await expectElements(scatter(target, indices, values, { op: "add" }), [-0, (n + 1) * tiny]);
  });

  test("bytes wrap without touching their neighbours, up to the end of the buffer", async () => {
    for (const size of [1, 4, 5, 6, 7]) {
      const chosen = Array.from({ length: 4200 * size }, (_, at) => at % size);
      using indices = gpu.array("short", chosen);
      using values = gpu.empty("char", chosen.length).fill(1);
      const target = gpu.empty("char", size).fill(-1);
      await expectElements(scatter(target, indices, values, { op: "add" }), arrayOf("char", Array(size).fill(4199)));
    }
  });

  test("so do a few bytes of many, which a GPU adds in place", async () => {
    using indices = gpu.array("short", [-1, -2, -1, -5, -1]);
    using values = gpu.empty("char", 5).fill(100);
    for (const size of [40, 41, 42, 43]) {
      const expected = arrayOf("char", [...Array(size - 5).fill(-1), 99, -1, -1, 99, 299]);
      await expectElements(scatter(gpu.empty("char", size).fill(-1), indices, values, { op: "add" }), expected);
    }
  });
});

test("a GPU without atomics of 64 bits still adds longs", async () => {
  const gpu = withoutWideAtomics(open());
  using indices = gpu.array("int", [2, 0, 2]);
  await expectElements(scatter(gpu.zeros("long", 3), indices, 2n ** 40n, { op: "add" }), [2n ** 40n, 0n, 2n ** 41n]);
});

test("one value stands for all, whatever its type", async () => {
  using indices = gpu.array("int", [2, 0, 2]);
  await expectElements(scatter(gpu.zeros("uint", 3), indices, 1, { op: "add" }), [1, 0, 2]);
  await expectElements(scatter(gpu.zeros("long", 3), indices.slice(1), -5), [-5n, 0n, -5n]);
  await expectElements(scatter(gpu.zeros("float2", 3), indices.slice(1), [1, 2]), [1, 2, 0, 0, 1, 2]);
});

// Oclgrind rightly calls this a race.
test.skipIf(simulated)("under set, one of the values of a repeated index stays", async () => {
  using indices = gpu.zeros("int", 50_000);
  using values = gpu.array(BigInt64Array.from({ length: 50_000 }, (_, at) => BigInt(at + 1) * 0x100000001n));
  using target = scatter(gpu.zeros("long", 1), indices, values);
  expect(await values.read()).toContain(await target.item());
});

test("refuses what does not fit", async () => {
  using target = gpu.zeros("int", [3, 2]);
  using indices = gpu.zeros("int", 4);
  const call = (values, options?) => () => scatter(target, indices, values, options);
  await expectRefusal(call(1, { op: "sum" }), /op is "sum"; expected one of "set", "add", "min", "max"/);
  await expectRefusal(call(0.5), /is 0.5; expected an integer/);
  await expectRefusal(call([1, 2, 3, 4]), /values is .*expected a DeviceArray/);
  await expectRefusal(call(indices.as("float")), /values.type is "float"; expected "int", as target has/);
  await expectRefusal(call(indices, { axis: 0 }), /values has the shape \[4\] and .* has \[4, 2\]: on axis -1/);
  await expectRefusal(call(target.at(0), { axis: 0 }), /values overlaps target/);
  await expectRefusal(() => scatter(indices, indices, 1), /indices overlaps target/);
  await expectRefusal(() => scatter(target.broadcastTo([2, 3, 2]), indices, 1), /target is broadcast/);
  await expectRefusal(() => scatter(target.as("int2"), indices, [1, 1], { op: "add" }), /expected a scalar type/);
});
