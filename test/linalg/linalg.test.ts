import { describe, expect, test } from "bun:test";
import { cast, sum } from "../../src/algorithms/index.ts";
import * as linalg from "../../src/linalg/index.ts";
import { expectRefusal } from "../algorithms/support.ts";
import { openForTests } from "../support/gpu.ts";
import { NumPy } from "../support/numpy.ts";
import { expectRefused } from "../support/throws.ts";
import { setUpDevices } from "./support.ts";

const { cholesky, det, eigh, inv, lstsq, norm, pinv, qr, slogdet, solve, solveTriangular, svd } = linalg;
const { gpu, serial, simulated } = setUpDevices();
const floats = (list) => gpu.array("float", list);
const matrix = (n, ...values) => gpu.array(Float32Array.from(values), { shape: [-1, n] });

/** A batch of identities, in which the matrix at `place` has another last element. */
function spoiled(device, batch, n, place, value) {
  const count = batch.reduce((a, b) => a * b, 1);
  const values = Float32Array.from({ length: count * n * n }, (_, at) => Number((at % (n * n)) % (n + 1) === 0));
  values[(place + 1) * n * n - 1] = value;
  return device.array(values, { shape: [...batch, n, n] });
}

test("views and batches have NumPy's meaning", async () => {
  const np = new NumPy();
  const input = (shape) => np.input(gpu, "float", shape, { value: () => np.below(2001) / 1000 - 1 });
  const cases = [
    [[2, 3], [4]],
    [[], [2, 3, 4, 2]],
    [
      [2, 1],
      [3, 4, 2],
    ],
  ];
  for (const [batch, sides] of cases) {
    const [a, tall, b] = [input([...batch, 4, 4]), input([...batch, 4, 2]), input(sides)];
    const [right, vector] = sides.length === 1 ? [`${b.name}[:, None]`, "[..., 0]"] : [b.name, ""];
    np.expect(solve(a.array, b.array), `(np.linalg.inv(${a.name}) @ ${right})${vector}`, 1e-3);
    np.expect(solveTriangular(a.array, b.array), `(np.linalg.inv(np.triu(${a.name})) @ ${right})${vector}`, 1e-3);
    if (sides.length === 1)
      np.expect(lstsq(tall.array, b.array), `(np.linalg.pinv(${tall.name}) @ ${right})${vector}`, 1e-3);
    np.expect(inv(a.array), `np.linalg.inv(${a.name})`, 1e-3);
    np.expect(det(a.array), `np.linalg.det(${a.name})`, 1e-4);
    np.expect(eigh(a.array).values, `np.linalg.eigvalsh(${a.name})`, 1e-5);
    np.expect(svd(tall.array).s, `np.linalg.svd(${tall.name})[1]`, 1e-5);
    np.expect(qr(tall.array).r, `np.linalg.qr(${tall.name})[1]`, 1e-5);
  }
  await np.check();
});

test("the other triangle is never read", async () => {
  const [lower, upper] = [matrix(2, 4, NaN, 2, 5), matrix(2, 4, 2, NaN, 5)];
  expect([...(await cholesky(lower).read())]).toEqual([2, 0, 1, 2].map((x) => expect.closeTo(x, 5)));
  expect(await sum(eigh(lower).values)).toBeCloseTo(9, 4);
  const ones = [1, 1].map((x) => expect.closeTo(x, 5));
  expect(await solveTriangular(lower, floats([4, 7]), { lower: true }).toList()).toEqual(ones);
  expect(await solveTriangular(upper, floats([6, 5])).toList()).toEqual(ones);
});

test("empty matrices and batches", async () => {
  const empty = (...shape) => gpu.zeros("float", shape);
  const shapes = (results) => Object.values(results).map(({ shape }) => shape.join("×"));
  expect(shapes(qr(empty(3, 0)))).toEqual(["3×0", "0×0"]);
  expect(shapes(svd(empty(2, 0, 3)))).toEqual(["2×0×0", "2×0", "2×0×3"]);
  expect(shapes(eigh(empty(0, 3, 3)))).toEqual(["0×3", "0×3×3"]);
  const square = empty(0, 0);
  const others = [
    solve(square, empty(0)),
    solve(empty(2, 2), empty(2, 0)),
    inv(square),
    cholesky(square),
    pinv(empty(3, 0)),
  ];
  expect(shapes(others)).toEqual(["0", "2×0", "0×0", "0×0", "0×3"]);
  expect(await det(empty(2, 0, 0)).toList()).toEqual([1, 1]);
  expect(await slogdet(square).log.toList()).toBe(0);
  expect(await lstsq(empty(0, 2), empty(0)).toList()).toEqual([0, 0]);
  expect([await norm(empty(0)), await norm(empty().fill(-2))]).toEqual([0, 2]);
});

test("determinants of singular matrices, and of those whose partial products leave the range", async () => {
  const singular = matrix(2, 1, 2, 2, 4);
  const { sign, log } = slogdet(singular);
  expect([await det(singular).toList(), await sign.toList(), await log.toList()]).toEqual([0, 0, -Infinity]);
  const diagonal = [2 ** 100, 2 ** 100, -(2 ** -100), 2 ** -99];
  expect(await det(matrix(4, ...diagonal.flatMap((x, i) => diagonal.map((_, j) => (i === j ? x : 0))))).toList()).toBe(
    -2,
  );
  expect(await det(matrix(2, NaN, 1, 1, 1)).toList()).toBeNaN();
});

test("rcond decides which singular values count", async () => {
  const a = matrix(2, 1, 0, 0, 2 ** -10);
  expect((await pinv(a).read())[3]).toBeCloseTo(1024, 2);
  expect((await pinv(a, { rcond: 0.01 }).read())[3]).toBeCloseTo(0, 5);
  expect((await lstsq(a, floats([1, 1]), { rcond: 0.01 }).read())[1]).toBeCloseTo(0, 5);
});

describe.each([["small", gpu, [2, 3], 3], ...(simulated ? [] : [["in blocks", serial, [2, 3], 47]])])(
  "a fault names its matrix: %s",
  (_, device, batch, n) => {
    const b = device.zeros("float", n);
    test.each([
      ["solve", (a) => solve(a, b), 0, "is singular"],
      ["solveTriangular", (a) => solveTriangular(a, b), 0, "is singular"],
      ["inv", inv, 0, "is singular"],
      ["cholesky", cholesky, -1, "is not positive definite"],
      ["cholesky", cholesky, NaN, "is not positive definite"],
      ["eigh", (a) => eigh(a).vectors, NaN, "did not converge"],
      ["eigh", (a) => eigh(a).values, Infinity, "did not converge"],
      ["svd", (a) => svd(a).s, NaN, "did not converge"],
      ["lstsq", (a) => lstsq(a, b), -Infinity, "did not converge"],
      ["pinv", pinv, NaN, "did not converge"],
    ])("%s", (name, call, value, problem) =>
      expectRefusal(
        () => call(spoiled(device, batch, n, 5, value)).read(),
        `In ${name}, the matrix at [1, 2] of the batch ${problem}`,
      ),
    );

    test("a singular value that is too large for its type", async () => {
      const a = device.zeros("float", [n, n]);
      a.slice([0, 0], [2, 2]).fill(2e38);
      for (const call of [() => pinv(a), () => eigh(a).values])
        await expectRefusal(() => call().read(), "its norm is too large for its type");
    });

    test("NaN stays in its own matrix", async () => {
      const a = spoiled(device, [2], n, 1, NaN);
      for (const result of [inv(a), qr(a).r, det(a)]) {
        expect((await result.at(0).read()).some(Number.isNaN)).toBe(false);
        expect((await result.at(1).read()).some(Number.isNaN)).toBe(true);
      }
    });
  },
);

test("equal rows are singular, and the advice for that works", async () => {
  const [a, b] = [matrix(2, 49, 7, 49, 7), floats([50, 50])];
  await expectRefusal(() => sum(solve(a, b)), "In solve, the matrix is singular. lstsq takes");
  expect(await lstsq(a, b).toList()).toEqual([1, 1 / 7].map((x) => expect.closeTo(x, 4)));
});

test("results work in scopes, and `using` frees them", async () => {
  const a = matrix(2, 0, 2, 3, 0);
  expect(await gpu.scope(() => svd(inv(a)).s).toList()).toEqual([1 / 2, 1 / 3].map((x) => expect.closeTo(x, 5)));
  expect(await (await gpu.prepare(() => det(a))).toList()).toBe(-6);
  const factors = qr(a);
  factors[Symbol.dispose]();
  expect([factors.q.disposed, factors.r.disposed, a.disposed]).toEqual([true, true, false]);
});

describe("norm", () => {
  test("frees its temporaries", async () => {
    using device = openForTests();
    const a = device.zeros("float", [3, 3]);
    const before = device.pool.stats().usedBytes;
    await norm(a, { ord: 2 });
    norm(a, { axis: 0 }).dispose();
    expect(device.pool.stats().usedBytes).toBe(before);
  });

  test("has NumPy's meaning", async () => {
    const np = new NumPy();
    const { array, name } = np.input(gpu, "float", [3, 4, 5], { isPlain: true });
    const python = (ord) =>
      JSON.stringify(ord ?? null).replace("null", ord === undefined ? "None" : `${Math.sign(ord)} * np.inf`);
    for (const ord of [undefined, 0, 1, -1.5, Infinity])
      np.expect(norm(array, { ord, axis: 1 }), `np.linalg.norm(${name}, ${python(ord)}, 1)`, 1e-5);
    for (const ord of ["nuc", 1, -2, -Infinity])
      np.expect(
        norm(array, { ord, axis: [2, 0], keepDims: true }),
        `np.linalg.norm(${name}, ${python(ord)}, (2, 0), True)`,
        1e-5,
      );
    np.expect(norm(array), `np.linalg.norm(${name})`, 1e-5);
    np.expect(norm(array.at(0), { ord: "fro" }), `np.linalg.norm(${name}[0])`, 1e-5);
    np.expect(norm(array.at(0), { ord: 2 }), `np.linalg.norm(${name}[0], 2)`, 1e-5);
    await np.check();
  });

  test("keeps within the range, and hands on NaN", async () => {
    for (const unit of [1e30, 1e-30]) expect((await norm(floats([3 * unit, 4 * unit]))) / unit).toBeCloseTo(5, 5);
    for (const ord of [0.1, -0.1]) {
      const found = await norm(gpu.zeros("float", 10_000).fill(10 ** (-300 * ord)), { ord });
      expect(found / 10 ** (100 * ord)).toBeCloseTo(1, 3);
    }
    const norms = [
      [0, 0],
      [1, -Infinity],
      [NaN, 0],
      [Infinity, NaN],
    ].map((list) => norm(floats(list)));
    expect(await Promise.all(norms)).toEqual([0, Infinity, NaN, NaN]);
  });
});

test("mistakes are refused at the call", async () => {
  const zeros = (...shape) => gpu.zeros("float", shape);
  const integers = gpu.array("int", [[2]]);
  expectRefused(() => inv(integers), 'cast(a, "float")');
  expect(await inv(cast(integers, "float")).toList()).toEqual([[0.5]]);
  expectRefused(() => inv([[1]]), "a is");
  expectRefused(() => qr(zeros(4)), "at least two axes");
  expectRefused(() => solve(zeros(3, 2), zeros(3)), "square", "lstsq");
  expectRefused(() => solve(zeros(2, 2), zeros(3)), "b must have 2 rows");
  expectRefused(() => solve(zeros(2, 2), zeros()), "b must have 2 rows");
  expectRefused(() => solve(zeros(5, 2, 2), zeros(5, 2)), "b.reshape([...b.shape, 1])");
  expectRefused(() => solve(zeros(5, 2, 2), zeros(3, 2, 1)), "a's batch", "5 and 3");
  expectRefused(() => solve(zeros(1, 1), integers), "b.type", "cast()");
  expectRefused(() => solve(zeros(1, 1), serial.zeros("float", 1)), "another opened device");
  expectRefused(() => solveTriangular(zeros(1, 1), zeros(1), { upper: true }), "upper");
  expectRefused(() => pinv(zeros(1, 1), { rcond: NaN }), "from 0 to 1");
  expectRefused(() => svd(zeros(1).broadcastTo([2 ** 31, 1])), "at most 2147483647");
  expectRefused(() => norm(zeros(2, 2), { ord: 3, axis: [0, 1] }), '"fro"');
  expectRefused(() => norm(zeros(2), { ord: "fro", axis: 0 }), "a number");
  expectRefused(() => norm(zeros(2, 2, 2), { axis: [0, 1, 2] }), "one axis for vectors");
  await expectRefusal(() => norm(zeros(2, 2, 2), { ord: 1 }), "pass axis");
});
