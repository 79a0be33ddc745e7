import { describe, expect, test } from "bun:test";
import { fromCoordinates, fromCsr, matmul, SparseMatrix, toDense, transpose } from "../../src/sparse/index.ts";
import { CONTEXTS, expectRefusal, setUp } from "../algorithms/support.ts";
import { fromRows, repeated, SciPy } from "./support.ts";

const { gpu, targets, simulated, has, open } = setUp();
const hasDoubles = has("double");

describe.each(targets)("on the %s target", (_, gpu) => {
  test("coordinates in any order give SciPy's arrays, with repeats added", async () => {
    const scipy = new SciPy(1);
    const cases = [
      [[0, 0], 0],
      [[0, 5], 0],
      [[4, 3], 0],
      [[1, 1], 9],
      [[7, 9], 100],
      [[3000, 2], 300],
      ...(simulated
        ? []
        : [
            [[200, 300], 30_000],
            [[900, 2 ** 30], 30_000],
          ]),
    ];
    for (const [shape, count] of cases) {
      const [rows, columns] = shape.map((side) => scipy.input(gpu, "int", [count], { value: () => scipy.below(side) }));
      const values = scipy.input(gpu, "float", [count]);
      using a = await fromCoordinates({ rows: rows.array, columns: columns.array, values: values.array, shape });
      scipy.expectMatrix(a, `sp.coo_matrix((${values.name}, (${rows.name}, ${columns.name})), (${shape})).tocsr()`);
    }
    await scipy.check();
  });

  test("transpose and toDense take rows in any order, with repeats", async () => {
    const scipy = new SciPy(2);
    const long = simulated ? 2500 : 9000;
    for (const lengths of [
      [],
      [0, 0],
      [3],
      repeated(300, () => scipy.below(9)),
      [0, long, ...Array(2100).fill(0), 5],
    ]) {
      const { a, name } = scipy.withRows(gpu, "float", lengths, 7);
      using transposed = transpose(a);
      scipy.expectMatrix(transposed, `${name}.T.tocsr()`);
      scipy.expect(toDense(a), `${name}.toarray()`);
    }
    await scipy.check();
  });
});

const list = (type, numbers) => gpu.array(type, type.endsWith("long") ? numbers.map(BigInt) : numbers);
const ints = (...numbers) => list("int", numbers);
const floats = (...numbers) => list("float", numbers);
const coordinates = (changes) => ({
  rows: ints(1, 0),
  columns: ints(2, 0),
  values: floats(5, 7),
  shape: [2, 3],
  ...changes,
});
const csr = (changes) => ({
  offsets: ints(0, 1, 2),
  columns: ints(0, 2),
  values: floats(7, 5),
  shape: [2, 3],
  ...changes,
});
const DENSE = [
  [7, 0, 0],
  [0, 0, 5],
];

test("a matrix may have more places than 32 bits count", async () => {
  const last = 2 ** 31 - 2;
  using a = await fromCoordinates({
    rows: ints(4, 2, 4, 0, 4),
    columns: ints(last, 2, 0, 4, last),
    values: floats(1, 2, 3, 4, 5),
    shape: [6, last + 1],
  });
  expect(await Promise.all([a.offsets, a.columns, a.values].map((array) => array.toList()))).toEqual([
    [0, 1, 1, 2, 2, 4, 4],
    [4, 2, 0, last],
    [4, 2, 3, 6],
  ]);
});

test("fromCsr takes any views", async () => {
  const views = { offsets: ints(2, 1, 0).flip(), columns: ints(9, 0, 2).slice(1), values: floats(5, 7).flip() };
  expect(await toDense(fromCsr(csr(views))).toList()).toEqual(DENSE);
});

test.each(["uchar", "long"])("indices may be of type %s", async (type) => {
  const fromList = await fromCoordinates(coordinates({ rows: list(type, [1, 0]), columns: list(type, [2, 0]) }));
  expect(await toDense(fromList).toList()).toEqual(DENSE);
  expect(await toDense(fromCsr(csr({ offsets: list(type, [0, 1, 2]) }))).toList()).toEqual(DENSE);
});

test.each(CONTEXTS)("%s, a matrix has its inputs as they were at the call, and outlives them", async (_, within) => {
  for (const [make, given] of [
    [fromCoordinates, coordinates()],
    [fromCsr, csr()],
  ]) {
    using a = await within(gpu, () => {
      const making = make(given);
      for (const array of Object.values(given)) array.fill?.(9).dispose?.();
      return making;
    });
    expect(await matmul(a, floats(1, 1, 1)).toList()).toEqual([7, 5]);
  }
});

test("a matrix says what it is, and its values can be written", async () => {
  const a = fromCsr(csr());
  expect([a instanceof SparseMatrix, a.gpu === gpu, a.type, a.shape]).toEqual([true, true, "float", [2, 3]]);
  expect(Bun.inspect(a)).toBe("SparseMatrix<float>(2×3, 2 entries)");
  a.values.fill(1);
  expect(await matmul(a, floats(1, 2, 3)).toList()).toEqual([1, 3]);
  a.dispose();
  expect([a.disposed, a.offsets.disposed, a.values.disposed]).toEqual([true, true, true]);
  await expectRefusal(() => toDense(a), /a is .*disposed.*still alive/);
});

test("no memory is left once a matrix is disposed, or after a failure", async () => {
  const gpu = open({ pool: undefined });
  const [indices, values] = [gpu.array("int", [1, 0]), gpu.array("float", [5, 7])];
  const before = gpu.pool.stats().usedBytes;
  {
    using a = await fromCoordinates({ rows: indices, columns: indices, values, shape: [2, 2] });
    using _transposed = transpose(a);
    using _dense = toDense(a);
    using _rows = fromRows(gpu, DENSE);
    expect(gpu.pool.stats().usedBytes).toBeGreaterThan(before);
    await expectRefusal(() => fromCoordinates({ rows: indices, columns: indices, values, shape: [1, 2] }), /rows\[0\]/);
  }
  expect(gpu.pool.stats().usedBytes).toBe(before);
});

test.each([
  [/^rows\[1\] is 2; expected at least 0 and less than 2, the number of rows/, () => ({ rows: ints(0, 2) })],
  [/^columns\[0\] is -1;/, () => ({ columns: ints(-1, 0) })],
  [/^columns\[1\] is 4294967296;/, () => ({ columns: list("long", [0, 2 ** 32]) })],
  [/^rows\[\d\] is \d; expected at least 0 and less than 0/, () => ({ shape: [0, 3] })],
  [/^columns\[\d\] is \d; expected at least 0 and less than 0/, () => ({ shape: [2, 0] })],
  [/^rows.length is 1; expected 2, that of values/, () => ({ rows: ints(0) })],
  [/^rows.type is "float"; expected an integer type/, () => ({ rows: floats(0, 1) })],
  [/^values.type is "int"; expected "float" or "double"/, () => ({ values: ints(0, 1) })],
  [/^values.shape is .* expected one axis/, () => ({ values: floats(0, 1).reshape([1, 2]) })],
  [/^columns is Int32Array\(2\); expected a DeviceArray/, () => ({ columns: Int32Array.of(0, 1) })],
  [/^shape is undefined; expected \[rows, columns\]/, () => ({ shape: undefined })],
  [/^shape\[1\] is 2147483648/, () => ({ shape: [2, 2 ** 31] })],
  [/^A key of coordinates is "cols"/, () => ({ cols: 1 })],
  [/^rows is on another opened device/, () => ({ rows: open().array("int", [0, 1]) })],
])("fromCoordinates refuses with %p", (message, changes) =>
  expectRefusal(() => fromCoordinates(coordinates(changes())), message),
);

test.each([
  [/^offsets\[0\] is 1; expected 0/, () => ({ offsets: ints(1, 1, 2) })],
  [/^offsets\[2\] is 1; expected offsets that rise to exactly 2/, () => ({ offsets: ints(0, 1, 1) })],
  [/^offsets\[1\] is 900; expected offsets that rise to exactly 2/, () => ({ offsets: ints(0, 900, 2) })],
  [/^offsets\[1\] is -1; expected at least the offset before it/, () => ({ offsets: ints(0, -1, 2) })],
  [/^offsets\[2\] is 1; expected at least/, () => ({ offsets: ints(0, 2, 1, 2), shape: [3, 3] })],
  [/^columns\[1\] is 3; expected at least 0 and less than 3/, () => ({ columns: ints(0, 3) })],
])("what is made from a wrong CSR matrix fails with %p", async (message, changes) => {
  using a = fromCsr(csr(changes()));
  await expectRefusal(() => matmul(a, floats(1, 1, 1)).read(), message);
  await expectRefusal(() => toDense(a).read(), message);
  await expectRefusal(() => toDense(transpose(a)).read(), message);
});

test("fromCsr refuses offsets of the wrong length at the call", () => {
  expect(() => fromCsr(csr({ offsets: ints(0, 2) }))).toThrow(
    "offsets.length is 2; expected 3, one more than the rows",
  );
});

test.if(!hasDoubles)("a device without doubles refuses a matrix of them", () =>
  expectRefusal(() => fromCsr(csr({ values: list("double", [1, 2]) })), /cannot calculate in double/, "Unsupported"),
);
