// In a scope, the maps that follow a product become its epilogue. The operands are small whole numbers, so that every
// order of additions gives the same bits.

import { describe, expect, test } from "bun:test";
import { cast, map, matmul, sum, transpose } from "../../../src/algorithms/index.ts";
import { expectRefusal, sample, setUp } from "../support.ts";
import { setTarget, targetOf } from "../targets.ts";

const { targets, simulated, has, open } = setUp();
const WIDEST = has("double") ? "double" : "float";

function whole(gpu, type, shape, size = 4) {
  const length = shape.reduce((a, b) => a * b, 1);
  const values = sample(type, length, shape.length).map((value) => Math.round(size * value));
  return gpu.array(values, { shape });
}

/** Each makes the arrays that it needs, and gives the work for a scope, which calls `product` once. */
const EPILOGUES = {
  "a bias and an activation": (gpu, shape) => {
    const bias = whole(gpu, "float", shape.slice(-1));
    return (product) => [map({ x: map({ x: product(), bias }, "x + bias") }, ({ x }) => Math.max(x, 0))];
  },
  "an update in place": (gpu, shape, type) => {
    const w = whole(gpu, type, shape);
    return (product) => [map({ w, gradient: product(), rate: 0.5 }, "w - rate * gradient", { out: w })];
  },
  "several outputs and the index": () => (product) =>
    Object.values(map({ x: product() }, ({ x }, i) => ({ twice: 2 * x, odd: (i + x) % 2 }), { type: { odd: "char" } })),
  "a cast": () => (product) => [cast(product(), "half")],
  views: (gpu, shape) => {
    const turned = whole(gpu, "float", shape.toReversed()).permute();
    const out = gpu.zeros("int", shape.with(-1, shape.at(-1) + 1)).slice(1, undefined, { axis: -1 });
    return (product) => [map({ x: product(), turned }, "x * turned", { out })];
  },
  "an array that repeats for each matrix": (gpu, shape) => {
    const each = whole(gpu, "float", shape.slice(-2));
    return (product) => [map({ x: product(), each }, "x - each")];
  },
  "a short sum": (gpu, shape) => {
    const terms = whole(gpu, "float", [...shape, 3]);
    return (product) => [map({ total: sum(terms, { axis: -1 }), x: product() }, "x + total")];
  },
};

describe.each(targets)("%s target", (_, like) => {
  const gpu = open({ profiling: true });
  setTarget(gpu, targetOf(like));

  async function outcome(around, [type, aShape, bShape, size], epilogue) {
    const [a, b] = [aShape, bShape].map((shape) => whole(gpu, type, shape, size));
    const finish = epilogue(gpu, matmul(a, b).shape, type);
    await gpu.profile({ reset: true });
    const results = around(() => finish(() => matmul(a, b)));
    const { commands } = await gpu.profile();
    return { kernels: commands.map(({ name }) => name), values: await Promise.all(results.map((x) => x.read())) };
  }

  async function check(product, epilogue, isSliced) {
    const alone = await outcome((work) => work(), product, epilogue);
    const fused = await outcome((work) => gpu.scope(work), product, epilogue);
    expect(fused.values).toEqual(alone.values);
    for (const name of fused.kernels) expect(name).toMatch(/matmul\+(map|cast)/);
    if (!isSliced) expect(fused.kernels).toHaveLength(1);
  }

  // biome-ignore format: one case a line
  test.each([
    ["a bias and an activation", ["float", [70, 19], [19, 132]]],
    ["a bias and an activation", ["half", [2, 35, 40], [2, 40, 67]]],
    ["a bias and an activation", ["float", [19], [2, 19, 40]]],
    ["an update in place", ["float", [36, 20], [20, 128]]],
    ["an update in place", [WIDEST, [34, 9], [9, 70]]],
    ["several outputs and the index", ["float", [3, 21, 8], [8, 36]]],
    ["several outputs and the index", ["float", [5, 1, 3, 4], [2, 4, 3]]],
    ["a cast", ["float", [34, 9], [9, 36]]],
    ["views", ["float", [2, 33, 7], [2, 7, 40]]],
    ["views", ["float", [150, 20], [20]]],
    ["an array that repeats for each matrix", ["float", [5, 7, 9], [9, 48]]],
    ["a short sum", ["float", [37, 5], [5, 40]]],
  ])("%s, in one kernel: %j", (name, product) => check(product, EPILOGUES[name], false));

  // A CPU takes such a k in several panels, and the longest in slices too. A GPU slices them all.
  // biome-ignore format: one case a line
  test.each([
    ["an update in place", ["float", [9, 300], [300, 20]]],
    ["a bias and an activation", ["half", [2, 9, 300], [2, 300, 17]]],
    ...(simulated ? [] : [["a short sum", ["float", [2, 9, 4200], [2, 4200, 18]]]]),
    ["several outputs and the index", ["float", [2, 4200], [4200]]],
  ])("%s, after a long k: %j", (name, product) => check(product, EPILOGUES[name], true));

  test("a product of halves is rounded to a half, though it is never stored", async () => {
    const widened = () => (product) => [map({ x: product() }, "x", { type: "float" })];
    await check(["half", [20, 24], [24, 20], 40], widened, false);
    await check(["half", [3, 300], [300, 20], 20], widened, true);
  });

  test.if(has("double"))("sums of doubles are rounded to the float that was asked for", async () => {
    const x = gpu.array(new Float64Array([0.1]), { shape: [1, 1] });
    const widened = gpu.scope(() => map({ x: matmul(x, x, { type: "float" }) }, "x", { type: "double" }));
    expect(await widened.item()).toBe(Math.fround(0.1 * 0.1));
  });

  test("a fault in an epilogue is reported, and none comes from beyond the product's edge", async () => {
    const [ones, table] = [gpu.empty("float", [21, 21]).fill(1), gpu.zeros("float", 1)];
    const lookUp = (first) =>
      gpu.scope(() =>
        map({ x: matmul(ones, ones), first }, ({ x, first, table }) => table[Math.floor(x - first)], {
          lookup: { table },
        }),
      );
    expect(await lookUp(21).read()).toEqual(new Float32Array(21 * 21));
    await expectRefusal(() => lookUp(20).read(), /index 1 is out of range for table/);
  });

  test("an update of a product's own operand waits for the product", async () => {
    const square = async (around) => {
      const w = whole(gpu, "float", [70, 70]);
      around(() => void map({ w, x: matmul(w, transpose(w)) }, "w - x", { out: w }));
      return await w.read();
    };
    expect(await square((work) => gpu.scope(work))).toEqual(await square((work) => work()));
  });
});
