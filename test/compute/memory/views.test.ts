import { afterAll, expect, test } from "bun:test";
import { struct } from "../../../src/compute/index.ts";
import { openForTests } from "../../support/gpu.ts";
import { NumPy } from "../../support/numpy.ts";
import { expectRefused } from "../../support/throws.ts";

const gpu = openForTests({ pool: false });
afterAll(() => gpu.dispose());

const counting = (...shape) =>
  gpu.array(
    Int32Array.from({ length: shape.reduce((a, b) => a * b) }, (_, index) => index),
    { shape },
  );

test("random views are read, copied, filled and written as NumPy's are", async () => {
  const np = new NumPy();
  for (let round = 0; round < 24; round++) {
    const shape = np.shape(np.choose([0, 1, 2, 2, 3]), 100);
    const [from, to] = [np.input(gpu, "int", shape), np.input(gpu, "int", shape)];
    np.expect(from.array, from.name);
    const [change, statement] = np.choose([
      [() => from.array.copyTo(to.array), from.name],
      [() => to.array.fill(77), "77"],
      [() => to.array.write(from.array.readSync()), from.name],
      [() => to.array.writeAsync(from.array.readSync()), from.name],
    ]);
    await change();
    np.run(`${to.name}[...] = ${statement}`);
    np.expect(to.whole, `${to.name}_whole`);
  }
  const deep = np.input(gpu, "char", [2, 3, 2, 1, 2, 2, 3, 2]);
  np.expect(deep.array.permute(), `${deep.name}.T`);
  await np.check();
});

test("slices of several axes, flips, diagonals and windows are NumPy's", async () => {
  const np = new NumPy(2);
  np.run("windows = np.lib.stride_tricks.sliding_window_view");
  const { array: m, name } = np.input(gpu, "int", [5, 6, 4]);
  for (const [view, python] of [
    [m.slice([1, 1], [-1, -1]), "m[1:-1, 1:-1]"],
    [m.slice([undefined, 4, 1], [3, undefined, 9], { step: [2, -2, undefined] }), "m[:3:2, 4::-2, 1:9]"],
    [m.slice([1, 2], undefined, { axis: [-1, 0] }), "m[2:, :, 1:]"],
    [m.slice(1, -1, { axis: [1, 2], step: 2 }), "m[:, 1:-1:2, 1:-1:2]"],
    [m.slice([], []), "m"],
    [m.flip(), "np.flip(m)"],
    [m.flip(-2), "np.flip(m, -2)"],
    [m.flip([2, 0]), "np.flip(m, (2, 0))"],
    [m.diagonal(), "m.diagonal()"],
    [m.diagonal({ offset: 2 }), "m.diagonal(2)"],
    [m.flip(0).diagonal({ offset: -1, axes: [-1, 0] }), "m[::-1].diagonal(-1, -1, 0)"],
    [m.diagonal({ offset: 7 }), "m.diagonal(7)"],
    [m.windows(3, { axis: 1 }), "windows(m, 3, 1)"],
    [m.windows([2, 6, 1]), "windows(m, (2, 6, 1))"],
    [m.windows([2, 3], { axis: [2, 0], step: [1, 2] }), "windows(m, (2, 3), (2, 0))[::2]"],
    [m.windows(0, { axis: 0 }), "windows(m, 0, 0)"],
    [m.at(0).at(0).windows(2, { step: 9 }), "windows(m[0, 0], 2)[::9]"],
    [m.at(0).at(0).windows(2).flip(0).diagonal(), "windows(m[0, 0], 2)[::-1].diagonal()"],
  ])
    np.expect(view, `(lambda m: ${python})(${name})`);
  await np.check();
});

test("a diagonal can be written, and windows only if they do not overlap", async () => {
  using m = gpu.zeros("int", [3, 3]);
  m.diagonal().fill(1);
  m.reshape(9)
    .windows(2, { step: 5 })
    .write([
      [2, 3],
      [4, 5],
    ]);
  expect([...(await m.read())]).toEqual([2, 3, 0, 0, 1, 4, 5, 0, 1]);
  const windows = m.windows([2, 2]);
  for (const write of [
    () => windows.fill(0),
    () => windows.write(new Int32Array(16)),
    () => windows.copy().copyTo(windows),
  ])
    expectRefused(write, "windows that overlap", "copy()");
  await expect(windows.writeAsync(new Int32Array(16))).rejects.toThrow("windows that overlap");
  expectRefused(() => windows.reshape(16), "copy()");
});

test("views that overlap are copied as if by way of a third", async () => {
  using m = counting(3, 3);
  m.permute().copyTo(m);
  expect([...(await m.read())]).toEqual([0, 3, 6, 1, 4, 7, 2, 5, 8]);
});

test("nested lists go in and come out, for vectors and structs too", async () => {
  const Pair = struct("Pair", { id: "int", tags: ["uchar", 5] });
  const pair = (id) => ({ id, tags: [1, 2, 3, 4, id] });
  // biome-ignore format: one case a line
  const cases = [
    ["float", [[1, 2, 3], [4, 5, 6]], [2, 3]],
    ["long", [[[1n]], [[2n]]], [2, 1, 1]],
    ["float3", [[[1, 2, 3], [4, 5, 6]]], [1, 2]],
    ["int", [[], []], [2, 0]],
    [Pair, [[pair(1), pair(2)], [pair(3), pair(4)]], [2, 2]],
  ];
  for (const [type, lists, shape] of cases) {
    using array = gpu.array(type, lists);
    expect([array.shape, await array.toList()]).toEqual([shape, lists]);
    using zeros = gpu.zeros(type, shape);
    expect(await zeros.write(lists).toList()).toEqual(lists);
  }
  using pairs = gpu.array(Pair, [1, 2, 3].map(pair));
  pairs.slice(0, 3, { step: 2 }).fill(pair(9));
  expect(await pairs.toList()).toEqual([9, 2, 9].map(pair));
});

test("one element, one index of an axis, broadcasts and other types", async () => {
  using m = counting(2, 3);
  expect([await m.item(1, -1), await m.at(1).at(0).item(), await m.at(0).at(1).toList()]).toEqual([5, 3, 1]);
  expect(await m.at(-1, { axis: 1 }).toList()).toEqual([2, 5]);
  expect([...(await m.at(1).broadcastTo([2, 3]).read())]).toEqual([3, 4, 5, 3, 4, 5]);
  expect([m.as("uchar").shape, m.slice(0, 2, { axis: 1 }).as("short").strides]).toEqual([
    [2, 12],
    [6, 1],
  ]);
  expect([`${m}`, Bun.inspect(m.at(0).at(0))]).toEqual(["DeviceArray<int>(2×3)", "DeviceArray<int>()"]);
  m.shape.reverse();
  expect(m.shape).toEqual([2, 3]);
});

test("bare bytes are taken with a named type, and read into", async () => {
  using x = gpu.array("float", Float32Array.of(1, 2).buffer);
  const into = new ArrayBuffer(8);
  await x.read(into);
  expect(new Float32Array(into)).toEqual(Float32Array.of(1, 2));
  expectRefused(() => gpu.array("float", new ArrayBuffer(5)), "multiple of 4");
  await expect(x.read(undefined, { signal: AbortSignal.abort() })).rejects.toMatchObject({ kind: "Aborted" });
});

test("an array or an image equals only itself", () => {
  const image = () => gpu.image({ width: 1, height: 1 });
  const x = gpu.array("int", [1]);
  expect(x).toEqual(x);
  expect(x).not.toEqual(gpu.array("int", [2]));
  expect(image()).not.toEqual(image());
});

test("mistakes name the shapes, the axis and the fix", async () => {
  using m = counting(2, 3);
  expectRefused(() => m.copyTo(gpu.empty("int", [3, 2])), "[3, 2]", "[2, 3]", "axis -1");
  expectRefused(() => m.reshape([4, -1]), "multiply to 6");
  expectRefused(() => m.permute().reshape(6), "copy()");
  expectRefused(() => m.permute([0]), "each axis");
  expectRefused(() => m.permute([0, 0]), "at most once");
  expectRefused(() => m.slice(0, 1, { axis: 2 }), "axis is 2", "-2 to 1");
  expectRefused(() => m.slice(0, 1, { step: 0 }), "step is 0");
  expectRefused(() => m.slice([0, 0], [1]), "end is [ 1 ]", "a list of 2, as start is");
  expectRefused(() => m.slice([0, 0, 0]), "axes to slice is 3", "[2, 3]");
  expectRefused(() => m.slice([0, 0], [1, 1], { axis: 1 }), "axis is 1", "a list of 2");
  expectRefused(() => m.slice([0, 0.5]), "start[1] is 0.5");
  expectRefused(() => m.slice(0, 1, { step: [1, 0] }), "step[1] is 0");
  expectRefused(() => m.flip([1, -1]), "at most once");
  expectRefused(() => m.at(0).diagonal(), "two axes or more");
  expectRefused(() => m.diagonal({ axes: [0, 0] }), "at most once");
  expectRefused(() => m.diagonal(1), "options is 1");
  expectRefused(() => m.windows(2), "one for each axis", "the option axis");
  expectRefused(() => m.windows([2, 4]), "size[1] is 4", "at most 3", "[2, 3]");
  expectRefused(() => m.windows(2, { axis: 1, step: 0 }), "step is 0");
  expectRefused(() => m.reshape([1, 1, 1, 2, 3]).windows([1, 1, 1, 1, 1]), "at most 8 axes");
  expectRefused(() => m.at(2), "index is 2", "[2, 3]");
  expectRefused(() => m.broadcastTo([2, 4]), "[2, 3]", "[2, 4]", "axis -1");
  expectRefused(() => m.broadcastTo([2, 2, 3]).fill(0), "broadcast");
  expectRefused(() => m.permute().as("short"), "no gaps");
  expectRefused(() => m.write([[1, 2, 3]]), "[1, 3]", "[2, 3]");
  expectRefused(() => gpu.array("int", [[1, 2], [3]]), "data[1]", "a list of 2");
  expectRefused(() => gpu.empty("int", Array(9).fill(1)), "at most 8 axes");
  await expect(m.item(0)).rejects.toThrow("number of indices");
});

test("no argument is ignored", async () => {
  using x = counting(3);
  const image = gpu.image({ width: 1, height: 1 });
  for (const call of [
    () => x.fill(9, 1, 2),
    () => x.copy(x),
    () => x.copyTo(x, 1),
    () => x.write([1, 2, 3], 1),
    () => x.reshape(3, 1),
    () => x.flip(0, 1),
    () => gpu.zeros("int", 2, 3),
    () => image.copy(image),
  ]) {
    expectRefused(call, "an argument too many");
  }
  expectRefused(() => x.slice(0, 3, 2), "options is 2");
  expectRefused(() => gpu.array(new Int32Array(1), "float"), "options is");
  await expect(x.read(x)).rejects.toThrow("into is DeviceArray");
});
