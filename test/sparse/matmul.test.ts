import { describe, expect, test } from "bun:test";
import { random } from "../../src/algorithms/index.ts";
import { fromCsr, matmul } from "../../src/sparse/index.ts";
import { TILE } from "../../src/sparse/tiles.ts";
import { CONTEXTS, expectRefusal, setUp } from "../algorithms/support.ts";
import { setTarget, TARGETS } from "../algorithms/targets.ts";
import { fromRows, repeated, SciPy } from "./support.ts";

const { gpu, targets, simulated, has, open } = setUp();
const small = open();
setTarget(small, { ...TARGETS.portable, group: 32 });

const zeros = (count) => Array(count).fill(0);

/** The lengths of rows, chosen to meet the edges of tiles in every way. */
const patternsFrom = (scipy) => [
  [],
  [0, 0],
  [1],
  [TILE - 1, 1],
  [TILE, 0, 3],
  [2, 2 * TILE + 70, ...zeros(TILE + 5), 40],
  repeated(simulated ? 60 : 3000, () => Math.floor(400 / (1 + scipy.below(100)) ** 1.2)),
];

describe.each([...targets, ["smallest", small]])("on the %s target", (name, gpu) => {
  // The values are small integers, so every order of adding gives the same sums.
  test.each([[[]], [[3]], [[32]]])("a product with the columns %p is SciPy's, whatever the rows", async (columns) => {
    const scipy = new SciPy(1);
    for (const lengths of patternsFrom(scipy).slice(0, simulated && columns[0] === 32 ? 5 : undefined)) {
      const { a, name } = scipy.withRows(gpu, "float", lengths, 11);
      const x = scipy.input(gpu, "float", [11, ...columns], { isPlain: true });
      scipy.expect(matmul(a, x.array), `${name} @ ${x.name}`);
    }
    await scipy.check();
  });

  test.skipIf(simulated)("a row may pass through the tiles of several work-groups", async () => {
    const [scipy, tiles] = [new SciPy(2), name === "smallest" ? 70 : 270];
    const { a, name: twin } = scipy.withRows(gpu, "float", [5, tiles * TILE, 0, 3 * TILE, 1], 11);
    for (const shape of [[11], [11, 3]]) {
      const x = scipy.input(gpu, "float", shape, { isPlain: true });
      scipy.expect(matmul(a, x.array), `${twin} @ ${x.name}`);
    }
    await scipy.check();
  });

  test("an infinity or NaN reaches only the rows that have its column", async () => {
    const a = fromRows(gpu, [
      [1, 0, 0],
      [0, 2, 0],
      [0, 0, 0],
      [0, 0, 3],
    ]);
    expect(await matmul(a, gpu.array("float", [NaN, 1, Infinity])).toList()).toEqual([NaN, 2, 0, Infinity]);
  });

  test("offsets and columns that a caller has overwritten lead to no access outside an array", async () => {
    const { a } = new SciPy(3).withRows(gpu, "float", Array(400).fill(6), 11);
    a.columns.fill(2 ** 32 - 1);
    a.offsets.write(Uint32Array.from(a.offsets.readSync(), (_, at) => (at % 2 ? 2 ** 32 - at : 0)));
    expect(await matmul(a, gpu.zeros("float", 11)).read()).toEqual(new Float32Array(400));
  });
});

describe.each(targets)("on the %s target", (_, gpu) => {
  test("the dense operand and out may be any views, of any width", async () => {
    const scipy = new SciPy(4);
    const { a, name } = scipy.withRows(gpu, "float", [3, 0, 9, 1], 5);
    for (const columns of [[], [], [0], [1], [3], [4], [150]]) {
      const [x, out] = [5, 4].map((rows) => scipy.input(gpu, "float", [rows, ...columns]));
      expect(matmul(a, x.array, { out: out.array })).toBe(out.array);
      scipy.run(`${out.name}[...] = ${name}.toarray() @ ${x.name}`);
      scipy.expect(out.whole, `${out.name}_whole`);
    }
    await scipy.check();
  });

  test.if(has("double"))("the product is double if either operand is", async () => {
    const scipy = new SciPy(5);
    for (const [matrix, dense, columns] of [
      ["double", "int", []],
      ["float", "double", []],
      ["double", "float", [6]],
    ]) {
      const { a, name } = scipy.withRows(gpu, matrix, [3, TILE, 9, 1], 5);
      const x = scipy.input(gpu, dense, [5, ...columns], { isPlain: true, value: () => 2 ** 30 + scipy.below(999) });
      const y = matmul(a, x.array);
      expect(y.type).toBe("double");
      scipy.expect(y, `${name}.astype(float) @ ${x.name}`);
    }
    await scipy.check();
  });

  test.skipIf(simulated)("a long row keeps its digits, and gives the same sum every time", async () => {
    const count = 1_000_000;
    const values = random(gpu, "float", count, { seed: 1 });
    const a = fromCsr({
      offsets: gpu.array("int", [0, count]),
      columns: gpu.zeros("int", count),
      values,
      shape: [1, 1],
    });
    const exact = values.readSync().reduce((sum, value) => sum + value, 0);
    const sums = await Promise.all(repeated(3, () => matmul(a, gpu.array("float", [1])).item()));
    expect(new Set(sums).size).toBe(1);
    expect(Math.abs(sums[0] / exact - 1)).toBeLessThan(2e-6);
  });
});

const a = fromRows(gpu, [
  [1, 2],
  [0, 3],
]);

test.each(CONTEXTS)("products follow one another %s", async (_, within) => {
  using y = await within(gpu, () => matmul(a, matmul(a, gpu.array("short", [1, 1]))));
  expect([y.type, await y.toList()]).toEqual(["float", [9, 9]]);
});

test("a matrix without columns gives zeros", async () => {
  expect(await matmul(fromRows(gpu, [[], []]), gpu.zeros("float", 0)).toList()).toEqual([0, 0]);
});

test("mistakes are refused at the call", async () => {
  const x = gpu.zeros("float", 2);
  await expectRefusal(() => matmul(x, a), /^a is DeviceArray.* expected a SparseMatrix/);
  await expectRefusal(() => matmul(a, a), /^b is SparseMatrix.* expected a DeviceArray/);
  await expectRefusal(() => matmul(a, gpu.zeros("float", 3)), /axis 0 of b must be as long as a row of a/);
  await expectRefusal(() => matmul(a, gpu.zeros("float", [2, 2, 2])), /one axis or two/);
  await expectRefusal(() => matmul(a, small.zeros("float", 2)), /another opened device/);
  await expectRefusal(() => matmul(a, x, { out: x }), /out overlaps an input/);
  await expectRefusal(() => matmul(a, x, { out: a.values.slice(1) }), /out overlaps an input/);
  await expectRefusal(() => matmul(a, x, { out: gpu.zeros("float", 3) }), /out has the shape \[3\]/);
});
