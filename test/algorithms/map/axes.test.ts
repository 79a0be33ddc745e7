import { describe, expect, test } from "bun:test";
import { cast, filter, map, reduce, sum } from "../../../src/algorithms/index.ts";
import { struct } from "../../../src/compute/index.ts";
import { NumPy } from "../../support/numpy.ts";
import { errorOf, expectRefusal, setUp } from "../support.ts";

const { gpu, targets } = setUp();

const MODES = { reflect: "symmetric", mirror: "reflect", nearest: "edge", wrap: "wrap" };
const padded = (name, width, border) =>
  `np.pad(${name}, ${width}, ${MODES[border] ? `"${MODES[border]}"` : `constant_values=${border}`})`;

describe.each(targets)("%s target", (_, gpu) => {
  test("a pattern in the index's place gives its axes", async () => {
    const np = new NumPy();
    for (const shape of [
      [5, 7, 3],
      [2, 1, 4100],
    ]) {
      const { array: m, name } = np.input(gpu, "int", shape);
      np.run(`a, b, c = np.indices(${name}.shape)`);
      np.expect(
        map({ m }, ({ m }, [a, b, c]) => (c <= b ? m : 100 * a + c)),
        `np.where(c <= b, ${name}, 100 * a + c)`,
      );
      np.expect(
        map(m, (m, [, b]) => m * b),
        `${name} * b`,
      );
      np.expect(
        reduce({ m }, { map: ({ m }, [a, , c]) => m * (a - c), op: "a + b", identity: 0, axis: 0 }),
        `(${name} * (a - c)).sum(0)`,
      );
    }
    await np.check();
  });

  test.each([...Object.keys(MODES), 2.5])("a stencil over any view has the border %p", async (border) => {
    const np = new NumPy(2);
    for (const [h, w] of [
      [1, 1],
      [2, 3],
      [19, 64],
      [7, 301],
    ]) {
      const { array: a, name } = np.input(gpu, "float", [h, w], { isPlain: w === 64 });
      const result = map(gpu, [h, w], ([y, x], { a }) => a.get(y, x + 1) - a.get(y - 2, x) + 3 * a.get(y + 1, x - 5), {
        lookup: { a },
        border,
      });
      const at = (dy, dx) => `${padded(name, 5, border)}[${5 + dy}:${5 + dy + h}, ${5 + dx}:${5 + dx + w}]`;
      np.expect(result, `${at(0, 1)} - ${at(-2, 0)} + 3 * ${at(1, -5)}`);
    }
    await np.check();
  });

  test("a stencil in loops joins the calls around it in a scope", async () => {
    const np = new NumPy();
    const { array: a, name } = np.input(gpu, "int", [37, 130]);
    const blur = ([y, x], { a }) => {
      let total = 0;
      for (let dy = -1; dy <= 1; dy++) for (let dx = -1; dx <= 1; dx++) total += a.get(y + dy, x + dx);
      return total;
    };
    const blurred = () => map(gpu, a.shape, blur, { lookup: { a }, border: "wrap", type: "int" });
    np.run(`blurred = sum(np.roll(${name}, (y, x), (0, 1)) for y in (-1, 0, 1) for x in (-1, 0, 1))`);
    for (const axis of [0, 1]) {
      np.expect(
        gpu.scope(() => sum(map({ a, b: blurred() }, "a * b"), { axis })),
        `(${name} * blurred).sum(${axis})`,
      );
    }
    np.expect(
      gpu.scope(() => map(blurred().permute().slice(-2, 3, { step: -2 }), "x + 1")),
      "blurred.T[-2:3:-2] + 1",
    );
    await np.check();
  });
});

test.each(Object.keys(MODES))("the border %s goes on however far an index is", async (border) => {
  const np = new NumPy();
  for (const size of [1, 2, 5]) {
    const { array: a, name } = np.input(gpu, "int", [size]);
    const options = { lookup: { a }, border, type: "int" };
    np.expect(
      map(gpu, 60 + size, (i, { a }) => a.get(i - 30), options),
      padded(name, 30, border),
    );
    // 120 is a multiple of every period here.
    const far = gpu.array("long", [-120n * 2n ** 40n, 120n * 2n ** 40n, 2n ** 31n - 8n]);
    np.expect(
      map(far, (far, { a }) => a.get(Number(far)), options),
      `${name}[[${border === "nearest" ? "0, -1, -1" : "0, 0, 0"}]]`,
    );
  }
  await np.check();
});

test("a view is flat in brackets, and knows its shape", async () => {
  const np = new NumPy(5);
  for (const shape of [[9], [3, 4, 5], [2, 1, 3, 2]]) {
    const { array: a, name } = np.input(gpu, "half", shape);
    np.expect(
      map(gpu, a.length, (i, { a }) => a[a.length - 1 - i] + a.shape[0] * a.shape.length, { lookup: { a } }),
      `${name}.ravel()[::-1] + ${shape[0] * shape.length}`,
    );
  }
  await np.check();
  const row = gpu.array("int", [1, 2, 3]).broadcastTo([2, 3]);
  expect([...map(gpu, 6, (i, { row }) => row[i], { lookup: { row } }).readSync()]).toEqual([1, 2, 3, 1, 2, 3]);
});

test("sample interpolates numbers and vectors, and reads no element that has no share", () => {
  const a = gpu.array("float", [0, 4, Infinity, 8, 16, Infinity], { shape: [2, 3] });
  const at = (y, x, border) =>
    map(gpu.array("float2", [[y, x]]), ([y, x], { a }) => a.sample(y, x), { lookup: { a }, border }).readSync()[0];
  expect([at(0, 0.25), at(0.5, 0.5), at(1, 1), at(0.5, 2), at(1, 1.5)]).toEqual([1, 7, 16, Infinity, Infinity]);
  expect([at(-0.5, 1, 0), at(1.75, -7, "nearest")]).toEqual([2, 8]);
  const colours = gpu.array("uchar4", Uint8Array.of(0, 10, 20, 255, 100, 0, 20, 55));
  const mixed = map(gpu, 1, (_, { colours }) => colours.sample(0.25), { lookup: { colours } });
  expect([...mixed.readSync()]).toEqual([25, 7.5, 20, 205]);
});

test("get gives structs, and a number as border fills every field", () => {
  const Cell = struct("Cell", { heat: "float", id: "long" });
  const cells = gpu.array(Cell, [{ heat: 1.5, id: 7n }]);
  const shifted = map(gpu, 2, (i, { cells }) => cells.get(i - 1), { lookup: { cells }, border: -1, type: Cell });
  expect(shifted.readSync()).toEqual([
    { heat: -1, id: -1n },
    { heat: 1.5, id: 7n },
  ]);
});

test("filter has the axes too", async () => {
  const m = gpu.array("int", [1, 2, 3, 4, 5, 6, 7, 8, 9], { shape: [3, 3] });
  expect([...(await filter(m, (_, [row, column]) => column > row)).readSync()]).toEqual([2, 3, 6]);
});

test("each axis is checked on its own", async () => {
  const a = gpu.zeros("float", [40, 64]);
  const failure = async (fn) => (await errorOf(() => map(gpu, a.shape, fn, { lookup: { a } }).read())).message;
  // Each of these stays inside the array as a flat index.
  expect(await failure(([y, x], { a }) => (y < 9 ? a.get(y, x + 1) : 0))).toMatch(/index 64 .*axis 1 of a.* 64/);
  expect(await failure(([y, x], { a }) => (y > 9 ? a.get(y, x - 1) : 0))).toMatch(/index -1 .*axis 1 of a/);
  expect(await failure(([y, x], { a }) => a.sample(y + 0.5, x))).toMatch(/index 40 .*axis 0 of a/);
  expect(await failure(([y, x], { a }) => a.sample(y, Math.sqrt(-1 - x)))).toMatch(/NaN|whole|finite/);
});

test("sample refuses bigints, with a fix that works", async () => {
  const a = gpu.array("long", [1n, 2n]);
  const middle = (a) => map(gpu, 1, (_, { a }) => a.sample(0.5), { lookup: { a } }).item();
  expect((await errorOf(() => middle(a))).message).toContain('cast(array, "float")');
  expect(await middle(cast(a, "float"))).toBe(1.5);
});

test("refuses the wrong number of axes, and a border that makes no sense", async () => {
  const a = gpu.zeros("float", [2, 3]);
  const using = (fn, options) => () => map(gpu, [2, 3], fn, { lookup: { a }, ...options });
  await expectRefusal(
    using(([z, y, x]) => z + y + x),
    /names 3 axes or more, but there are 2/,
  );
  await expectRefusal(
    using((i, { a }) => a.get(i)),
    /a in map's function has the shape \[2, 3\].* 1 ax/,
  );
  await expectRefusal(
    using((_, { a }) => a.shape[2]),
    /has the shape \[2, 3\].* 3 axes/,
  );
  await expectRefusal(
    using((i, { a }) => a.get(i, 0) + a.get(i)),
    /another number of indices/,
  );
  await expectRefusal(
    using(([y, x], { a }) => a[y][x]),
    /a\.get\(y, x\)/,
  );
  await expectRefusal(
    using(([y, x], { a }) => a.set(y, x, 1) ?? 0),
    /read|change|writ/,
  );
  await expectRefusal(
    using((i) => i, { border: "clamp" }),
    /border is "clamp".*"nearest"/,
  );
  await expectRefusal(
    using((i) => i, { border: "wrap", lookup: { a: a.slice(0, 0) } }),
    /lookup.a is empty/,
  );
  await expectRefusal(() => map(a, "x", { border: 0 }), /border.*for a function/);
});
