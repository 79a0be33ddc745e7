import { describe, expect, test } from "bun:test";
import { matmul, transpose } from "../../../src/algorithms/index.ts";
import { tensorCoresOf } from "../../../src/algorithms/matrix/tensor-cores.ts";
import { NumPy } from "../../support/numpy.ts";
import { expectElements, expectRefusal, sample, setUp } from "../support.ts";
import { setTarget, TARGETS, targetOf } from "../targets.ts";

const { gpu, targets, simulated, has, open } = setUp();

// On NVIDIA's larger GPUs, also the kernels of a consumer card, and of one without tensor cores.
for (const capability of [86, 75].filter((lesser) => lesser < targetOf(gpu).capability)) {
  const lesser = open();
  setTarget(lesser, { ...targetOf(gpu), capability });
  targets.push([`capability ${capability}`, lesser]);
}

function dotAt(as, bs, { m, n, k, transposeA, transposeB }, at) {
  const [i, j] = [Math.floor(at / n), at % n];
  let total = 0;
  for (let p = 0; p < k; p++) total += as[transposeA ? p * m + i : i * k + p] * bs[transposeB ? j * k + p : p * n + j];
  return total;
}

/** Two flat arrays as matrices, which may be stored transposed. */
function operands(a, b, { m, n, k, transposeA, transposeB }) {
  return [
    transposeA ? a.reshape([k, m]).permute() : a.reshape([m, k]),
    transposeB ? b.reshape([n, k]).permute() : b.reshape([k, n]),
  ];
}

/** What to test in place of doubles, on a device without them. */
const WIDEST = has("double") ? "double" : "float";

async function checkProduct(gpu, type, options) {
  const { m, n, k } = options;
  const [as, bs] = [sample(type, m * k, 1), sample(type, k * n, 2)];
  const expected = new Float64Array(m * n).map((_, at) => dotAt(as, bs, options, at));
  using a = gpu.array(as);
  using b = gpu.array(bs);
  const out = gpu.array(new as.constructor(m * n).fill(NaN), { shape: [m, n] });
  const tolerance = k * (type === "float" ? 2e-7 : 4e-16);
  await expectElements(matmul(...operands(a, b, options), { out }), expected, (x, y) => Math.abs(x - y) <= tolerance);
}

describe.each(targets)("%s target", (_, gpu) => {
  // Among them these take each tile, each way that an operand lies, rows with and without whole quads, and a split k.
  test.each([
    ["float", { m: 193, n: 131, k: 19 }],
    ["float", { m: 68, n: 72, k: 20, transposeA: true, transposeB: true }],
    ["float", { m: 132, n: 1, k: 260, transposeB: true }],
    ["float", { m: 13, n: 129, k: 33, transposeB: true }],
    ["float", { m: 8, n: 201, k: 33, transposeB: true }],
    [WIDEST, { m: 129, n: 31, k: 17, transposeA: true }],
    ["float", { m: 64, n: 132, k: 16 }],
  ])("matmul of %s, %j", (type, options) => checkProduct(gpu, type, options));

  test.skipIf(simulated)("matmul fills a large device, and sums a long k", async () => {
    await checkProduct(gpu, "float", { m: 1537, n: 1539, k: 19 });
    if (tensorCoresOf(targetOf(gpu)))
      await checkProduct(gpu, "double", { m: 67, n: 35, k: 1100, transposeA: true, transposeB: true });
    await checkProduct(gpu, WIDEST, { m: 1540, n: 1536, k: 20 });
    await checkProduct(gpu, "float", { m: 5, n: 3, k: 70_000, transposeB: true });
  });

  test("matmul of random views, in batches and with vectors, against NumPy", async () => {
    const np = new NumPy();
    // biome-ignore format: one case a line
    const cases = [
      ["float", [2, 1, 20, 70], "float", [3, 70, 18], [2, 3, 20, 18]],
      ["half", [2, 3, 7], "half", [7], [2, 3]],
      [WIDEST, [130], "float", [2, 130, 9], [2, 9]],
    ];
    for (const [aType, aShape, bType, bShape, shape] of cases) {
      const [a, b, out] = [np.input(gpu, aType, aShape), np.input(gpu, bType, bShape), np.input(gpu, aType, shape)];
      matmul(a.array, b.array, { out: out.array });
      np.run(`${out.name}[...] = ${a.name} @ ${b.name}`);
      np.expect(out.whole, `${out.name}_whole`);
    }
    const [x, weights] = [
      [2, 12, 20],
      [24, 20],
    ].map((shape) => np.input(gpu, "half", shape, { isPlain: true }));
    np.expect(matmul(x.array, weights.array.permute()), `${x.name} @ ${weights.name}.T`);
    const [stack, vector] = [[2, 3, 20, 24], [24]].map((shape) => np.input(gpu, "half", shape, { isPlain: true }));
    np.expect(matmul(stack.array, vector.array), `${stack.name} @ ${vector.name}`);
    const [m, out] = [np.input(gpu, "short", [33, 70]), np.input(gpu, "short", [70, 33])];
    np.expect(transpose(m.array, { out: out.array }), `${m.name}.T`);
    await np.check();
  });

  // These take each way that the operands of tensor cores lie, whole and ragged tiles, and a split k.
  test.each(
    [
      [{ m: 72, n: 136, k: 200 }],
      [{ m: 67, n: 33, k: 131, transposeA: true, transposeB: true }],
      ...(tensorCoresOf(targetOf(gpu))
        ? [
            [{ m: 2048, n: 2056, k: 136, transposeB: true }],
            [{ m: 1544, n: 1280, k: 72, transposeA: true }],
            [{ m: 1027, n: 1025, k: 1023, transposeA: true }],
            [{ m: 40, n: 48, k: 5000 }],
            [{ m: 1, n: 4104, k: 1100 }],
            [{ m: 1000, n: 12, k: 200 }],
            [{ m: 1000, n: 1096, k: 24 }],
          ]
        : []),
    ].slice(simulated ? 1 : 0),
  )("halves are added in floats, %j", async (options) => {
    const { m, n, k } = options;
    // Small whole numbers, whose sums a float holds exactly and a half does not.
    const whole = (length, seed) => gpu.array(sample("half", length, seed).map((value) => Math.round(40 * value)));
    await gpu.scope(async () => {
      const [a, b] = [whole(m * k, 1), whole(k * n, 2)];
      const [as, bs] = [await a.read(), await b.read()];
      const sums = await matmul(...operands(a, b, options), { type: "float" }).read();
      for (let at = 0; at < m * n; at += Math.ceil((m * n) / 4000) | 1) {
        expect(sums[at]).toBe(dotAt(as, bs, options, at));
      }
      await expectElements(matmul(...operands(a, b, options)), Float16Array.from(sums));
    });
  });

  test("a very long inner side does not drift", async () => {
    const k = simulated ? 9000 : 2 ** 24;
    using x = gpu.empty("float", k).fill(0.1);
    using product = matmul(x, x);
    expect(product.shape).toEqual([]);
    expect(Math.abs((await product.item()) / (k * Math.fround(0.1) ** 2) - 1)).toBeLessThan(1e-4);
  });

  test.each([
    ["float", 65, 127],
    ["uchar", 1025, 3],
    ["long", 13, 129],
  ])("transpose of %s, %i by %i", async (type, rows, columns) => {
    const values = sample(type, rows * columns);
    using x = gpu.array(values);
    const expected = values.map((_, at) => values[(at % rows) * columns + Math.floor(at / rows)]);
    await expectElements(transpose(x.reshape([rows, columns])), expected);
  });
});

test("matmul works in a smaller group", async () => {
  const narrow = open();
  setTarget(narrow, { ...TARGETS.portable, group: 32 });
  await checkProduct(narrow, "float", { m: 70, n: 67, k: 19 });
});

test("matmul takes a vector whichever way it is said to lie", async () => {
  await checkProduct(gpu, "float", { m: 197, n: 1, k: 19 });
  await checkProduct(gpu, "float", { m: 1, n: 5, k: 19, transposeA: true, transposeB: true });
});

test("matmul of nothing is empty, or zeros", async () => {
  await checkProduct(gpu, "float", { m: 0, n: 3, k: 2 });
  await checkProduct(gpu, "float", { m: 2, n: 3, k: 0 });
});

test("matmul takes views, and an infinity spreads only along its row", async () => {
  using x = gpu.array(new Float32Array([NaN, 1, 2, Infinity, 4, 5, 6, 7, 8, NaN]));
  await expectElements(matmul(x.slice(1, 5).reshape([2, 2]), x.slice(5, 9).reshape([2, 2])), [
    19,
    22,
    Infinity,
    Infinity,
  ]);
  expect(transpose(x.slice(0, 0).reshape([0, 5])).shape).toEqual([5, 0]);
});

test("refuses what does not fit", async () => {
  using x = gpu.zeros("float", 4);
  const square = x.reshape([2, 2]);
  await expectRefusal(() => matmul(square, square, { out: square }), /overlaps/);
  await expectRefusal(() => transpose(square, { out: square }), /overlaps/);
  const shaped = (...shape) => gpu.zeros("float", shape);
  await expectRefusal(() => matmul(shaped(2, 3), shaped(4, 5)), /\[2, 3\].*\[4, 5\].*axis -1 of a and axis -2 of b/);
  await expectRefusal(() => matmul(shaped(2, 1, 1), shaped(3, 1, 1)), /\[2, 1, 1\].*\[3, 1, 1\].*axis -3/);
  await expectRefusal(() => matmul(shaped(), x), /needs an axis/);
  await expectRefusal(() => matmul(x, x, { m: 2, n: 2, k: 2 }), /"?m"?.*type.*out/);
  await expectRefusal(() => transpose(x), /two axes/);
});
