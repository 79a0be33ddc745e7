import { describe, expect, test } from "bun:test";
import { map, stencil, sum } from "../../../src/algorithms/index.ts";
import { NumPy } from "../../support/numpy.ts";
import { CONTEXTS, errorOf, expectRefusal, setUp } from "../support.ts";

const { gpu, targets, open } = setUp();

const lopsided = (a) => a(0, 1) - a(-2, 0) + 3 * a(1, -3);
const lopsidedOf = (a) => `${a}[2:-1, 4:] - ${a}[:-3, 3:-1] + 3 * ${a}[3:, :-4]`;
const ints = (...values) => gpu.array("int", values);
const listOf = (array) => [...array.readSync()];

describe.each(targets)("%s target", (_, gpu) => {
  test("it goes over the interior, which may be empty", async () => {
    const np = new NumPy();
    for (const shape of [
      [19, 70],
      [5, 2111],
      [3, 9],
      [9, 2],
    ]) {
      const { array, name } = np.input(gpu, "float", shape, { isPlain: true });
      np.expect(stencil(array, lopsided), lopsidedOf(name));
    }
    await np.check();
  });

  test("an out of the inputs' shape keeps its edges, and inputs may be any views", async () => {
    const np = new NumPy(3);
    const [a, b, out] = [[9, 40], [40], [9, 40]].map((shape) => np.input(gpu, "int", shape));
    const inputs = { a: a.array, b: b.array, k: 2 };
    const result = stencil(inputs, ({ a, b, k }, [y, x]) => k * a(-1, 0) + b(0, 2) + y * x, { out: out.array });
    expect(result).toBe(out.array);
    np.run(`y, x = np.indices((9, 40))[:, 1:, :-2]`);
    np.run(`${out.name}[1:, :-2] = 2 * ${a.name}[:-1, :-2] + ${b.name}[2:] + y * x`);
    np.expect(out.whole, `${out.name}_whole`);
    await np.check();
  });
});

test.each(CONTEXTS)("in place, every read sees the old values, %s", async (_, within) => {
  const np = new NumPy();
  const { array, name } = np.input(gpu, "float", [19, 70], { isPlain: true });
  await within(gpu, () => {
    for (let step = 0; step < 2; step++) stencil(array, lopsided, { out: array });
  });
  np.run(`for _ in range(2): ${name}[2:-1, 3:-1] = ${lopsidedOf(name)}`);
  np.expect(array, name);
  await np.check();
});

test("several outputs may each be an input, or new", () => {
  const [u, v] = [ints(1, 2, 3, 4), ints(10, 20, 30, 40)];
  const swap = ({ u, v }) => ({ u: v(-1), v: u(1), both: u(0) + v(0) });
  const result = gpu.scope(() => stencil({ u, v }, swap, { out: { u, v } }));
  expect([result.u === u, result.v === v]).toEqual([true, true]);
  expect([u, v, result.both].map(listOf)).toEqual([
    [1, 10, 20, 4],
    [10, 3, 4, 40],
    [22, 33],
  ]);
});

test("an input that is read only at the index is written without a copy", async () => {
  const gpu = open({ profiling: true });
  const [a, b] = [gpu.array("int", [1, 2, 3, 4]), gpu.array("int", [0, 10, 30, 60])];
  const commandsOf = async (out) => {
    await gpu.profile({ reset: true });
    stencil({ k: 1, a, b }, ({ k, a, b }) => a(0) + k * b(1), { out });
    return (await gpu.profile()).commands.map(({ name }) => name).filter((name) => name !== "read");
  };
  expect([await commandsOf(a), listOf(a)]).toEqual([["stencil"], [11, 32, 63, 4]]);
  expect([await commandsOf(a.slice(1)), listOf(a)]).toEqual([
    ["stencil", "copy"],
    [11, 21, 62, 123],
  ]);
  expect([await commandsOf(b), listOf(b)]).toEqual([
    ["stencil", "copy"],
    [21, 51, 122, 60],
  ]);
});

test("offsets come through helpers, and the index counts in the inputs' shape", () => {
  const squares = ints(0, 1, 4, 9, 16, 25);
  const spread = (u, { table }, i) => {
    const around = (far) => u(far) + u(-far);
    return 100 * (around(2) - around(0)) + table[i];
  };
  stencil(squares, spread, { lookup: { table: squares }, out: squares });
  expect(listOf(squares)).toEqual([0, 1, 804, 809, 16, 25]);
});

test("with a border it keeps the shape, and an offset may vary", () => {
  const a = ints(1, 2, 3, 4);
  stencil({ a, far: 6 }, ({ a, far }) => 10 * a(far) + a(-1), { border: "wrap", out: a });
  expect(listOf(a)).toEqual([34, 41, 12, 23]);
});

test("it reads and gives vectors", () => {
  const z = gpu.array("float2", Float32Array.of(1, 2, 3, 4, 5, 6));
  expect(listOf(stencil(z, (z) => [z(1)[1], z(0)[0]]))).toEqual([4, 1, 6, 3]);
});

test("it joins the calls that read it, through any view", async () => {
  const [np, gpu] = [new NumPy(), open({ profiling: true })];
  const { array, name } = np.input(gpu, "float", [19, 70], { isPlain: true });
  const turned = () => stencil(array, lopsided).permute().slice(-2, 3, { step: -2 });
  const result = gpu.scope(() => sum(map(turned(), "x + 1"), { axis: 1 }));
  expect((await gpu.profile()).commands.at(-1).name).toBe("stencil+map+sum");
  np.expect(result, `((${lopsidedOf(name)}).T[-2:3:-2] + 1).sum(1)`);
  await np.check();
});

test("a result that does not fit is a fault", async () => {
  const error = await errorOf(() => stencil(gpu.array("uchar", [5, 3]), (x) => x(1) - x(0)).read());
  expect(error.message).toMatch(/stencil's function.*outside the range of uchar/);
});

test("refuses what it cannot do, and leaves out as it was", async () => {
  const [x, m] = [ints(1, 2, 3, 4), gpu.zeros("int", [2, 2])];
  for (const [call, message] of [
    [
      () => stencil({ x, k: 1 }, ({ x, k }) => x(k), { out: x }),
      /x\(k\) has an offset that is no constant.*option border/,
    ],
    [() => stencil(x, (x) => x(0.5)), /needs a whole number/],
    [() => stencil(m, (m) => m(1)), /m\(1\) needs an offset for each axis, and the arrays have 2/],
    [() => stencil(x, (x) => x[1]), /no x\[1\]. Call a stencil's array with an offset/],
    [() => stencil(x, (x) => x + 1), /needs a number, and has a function/],
    [() => stencil(x, (x) => x(1), { out: m }), /out has the shape \[2, 2\]; expected \[4\].*or \[3\]/],
    [() => stencil(x, (x) => x(1), { out: x.slice(0, 1).broadcastTo([4]) }), /out is broadcast/],
    [() => stencil(x, "x"), /function after the inputs/],
    [() => stencil(x.at(0), (x) => x()), /no axes/],
    [() => stencil(x, (x) => x(1), { reach: 1 }), /reach/],
  ])
    await expectRefusal(call, message);
  expect(listOf(x)).toEqual([1, 2, 3, 4]);
});
