import { describe, expect, test } from "bun:test";
import { affineTransform } from "../../src/signal/index.ts";
import { anyBits, expectRefusal, setUp, sourcesUsedBy } from "../algorithms/support.ts";
import { NumPy } from "../support/numpy.ts";

const { gpu, targets, simulated, has } = setUp();

const MODES = { reflect: "reflect", mirror: "mirror", nearest: "nearest", wrap: "grid-wrap" };
const TURN = [
  [0.8123, -0.6171],
  [0.5937, 1.1049],
];

/** In Python, `warp` has SciPy transform each picture of a batch. */
function sciPy() {
  const np = new NumPy();
  np.run(`
from scipy import ndimage
def warp(m, matrix, offset, axes, shape, **options):
    own = list(range(-len(axes), 0))
    m = np.moveaxis(m.astype(float), axes, own)
    batch, sizes = m.shape[: -len(axes)], m.shape[-len(axes) :]
    pictures = [ndimage.affine_transform(each, matrix, offset, shape, **options) for each in m.reshape(-1, *sizes)]
    return np.moveaxis(np.reshape(pictures, batch + pictures[0].shape), own, axes)`);
  np.warp = ({ array, name }, matrix, { tolerance = 3e-6, ...options } = {}) => {
    const { offset = 0, order = 3, border = "reflect", axes = [...array.shape.keys()], shape } = options;
    const mode = MODES[border] ? `mode="${MODES[border]}"` : `mode="grid-constant", cval=${border}`;
    const lists = [matrix, offset, axes].map((list) => JSON.stringify(list));
    const python = `warp(${name}, ${lists}, ${shape ? `(${shape},)` : "None"}, order=${order}, ${mode})`;
    np.expect(affineTransform(array, matrix, options), python, tolerance);
  };
  return np;
}

describe.each(targets)("%s target", (_, gpu) => {
  test("every order and border, far outside the picture too", async () => {
    const np = sciPy();
    const m = np.input(gpu, "float", [17, 21], { isPlain: true });
    for (const order of [0, 1, 3]) {
      for (const border of simulated ? ["mirror", 2.5] : [...Object.keys(MODES), 2.5])
        np.warp(m, TURN, { order, border, offset: [4.30713, -20.70937], shape: simulated ? [9, 34] : [70, 67] });
    }
    await np.check();
  });

  test("views, batches, channels, volumes and signals", async () => {
    const np = sciPy();
    const input = (shape) => np.input(gpu, "float", shape);
    np.warp(input([2, 9, 11, 3]), TURN, { order: 1, axes: [1, 2], border: -1 });
    np.warp(input([9, 11, 6]), TURN, { order: 1, axes: [1, 0], offset: 1.5, shape: [4, 13] });
    np.warp(
      input([2, 5, 6, 7]),
      [
        [1, 0.2, 0],
        [-0.3, 0.9, 0.1],
        [0.4, 0, 1.2],
      ],
      { order: 1, axes: [1, 2, 3] },
    );
    np.warp(input([30]), [0.0071], { offset: -2, shape: [simulated ? 50 : 5000], border: "wrap" });
    await np.check();
  });
});

test("bytes are rounded and clamped", async () => {
  const np = new NumPy();
  const { array } = np.input(gpu, "uchar", [9, 12, 3], { isPlain: true, value: () => np.choose([0, 255, 77]) });
  for (const order of [1, 3]) {
    const options = { order, axes: [0, 1], border: 300 };
    using reals = affineTransform(array, TURN, { ...options, type: "float" });
    using bytes = affineTransform(array, TURN, options);
    expect(await bytes.read()).toEqual(new Uint8Array(new Uint8ClampedArray(await reals.read())));
  }
});

test("a matrix may be a diagonal, or hold the offset", async () => {
  using m = gpu.array("float", [
    [1, 2, 3],
    [4, 5, 6],
  ]);
  const shifted = (matrix, offset) =>
    gpu.scope(() => affineTransform(m, matrix, { offset, order: 1, border: 0 }).toList());
  const expected = [
    [4, 4.5, 5],
    [0, 0, 0],
  ];
  expect(await shifted([1, 0.5], [1, 0])).toEqual(expected);
  expect(
    await shifted([
      [1, 0, 1],
      [0, 0.5, 0],
    ]),
  ).toEqual(expected);
  expect(
    await shifted([
      [1, 0, 1],
      [0, 0.5, 0],
      [0, 0, 1],
    ]),
  ).toEqual(expected);
});

test("positions far from the origin keep their fractions", async () => {
  using m = gpu.array("float", [[0, 1000]]);
  using far = affineTransform(m, [1, 0.001], { offset: [0, 2 ** 24], order: 1, border: "wrap", shape: [1, 4] });
  expect(await far.toList()).toEqual([[0, 1, 2, 3].map((value) => expect.closeTo(value, 3))]);
});

test("order 0 keeps every bit, and its border is the nearest value of the type", async () => {
  const wide = anyBits("long", 3);
  using m = gpu.array(wide);
  for (const [border, fill] of [
    [-2.5, -2n],
    [1e30, 2n ** 63n - 1n],
    [NaN, 0n],
  ]) {
    using moved = affineTransform(m, [-1], { offset: 3, order: 0, border });
    expect(await moved.toList()).toEqual([fill, wide[2], wide[1]]);
  }
});

test("NaN, axes of one element, and doubles", async () => {
  const np = sciPy();
  np.warp(np.input(gpu, "float", [9, 9], { value: () => np.below(30) || NaN }), TURN, { order: 1, offset: 0.1 });
  for (const order of [1, 3]) np.warp(np.input(gpu, "float", [1, 2]), TURN, { order, border: "mirror", shape: [4, 5] });
  if (has("double")) np.warp(np.input(gpu, "double", [30, 31]), TURN, { border: "mirror", tolerance: 1e-12 });
  await np.check();
});

test("empty arrays, and no new size, matrix or border that compiles", async () => {
  const run = (from, matrix, options) =>
    gpu.scope(() => affineTransform(gpu.zeros("uchar", from), matrix, { axes: [0, 1], ...options }).toList());
  expect(await run([0, 3], TURN)).toEqual([]);
  expect(await run([0, 3], TURN, { border: 7, shape: [1, 2] })).toEqual([[7, 7]]);
  const sources = sourcesUsedBy(gpu);
  for (const order of [1, 3]) await run([8, 8, 3], TURN, { order });
  const known = sources.size;
  for (const order of [1, 3]) await run([5, 37, 3], [2, 3], { order, border: "nearest" });
  expect(sources.size).toBe(known);
});

test("mistakes", async () => {
  using m = gpu.zeros("float", [4, 6, 3]);
  const axes = [0, 1];
  await expectRefusal(() => affineTransform(m, TURN), /3 rows of 3 numbers.*the option axes/);
  await expectRefusal(() => affineTransform(m, [1, NaN, 1]), /matrix\[1\] is NaN/);
  await expectRefusal(
    () =>
      affineTransform(
        m,
        [
          [1, 0, 0],
          [0, 1, 0],
          [1, 0, 1],
        ],
        { axes },
      ),
    /2 rows of 2/,
  );
  await expectRefusal(
    () =>
      affineTransform(
        m,
        [
          [1, 0, 0],
          [0, 1, 0],
        ],
        { axes, offset: 1 },
      ),
    /offset is 1/,
  );
  await expectRefusal(() => affineTransform(m, TURN, { axes, offset: [1] }), /offset is/);
  await expectRefusal(() => affineTransform(m, TURN, { axes, order: 2 }), /0, 1 or 3/);
  await expectRefusal(() => affineTransform(m, TURN, { axes, shape: [4, 6, 3] }), /a size for each/);
  await expectRefusal(() => affineTransform(m, [1e9, 1], { axes }), /smaller numbers/);
  await expectRefusal(() => affineTransform(m.slice(0, 0), TURN, { axes, shape: [2, 2] }), /no elements/);
  await expectRefusal(() => affineTransform(m, TURN, { axes, out: m }), /out overlaps/);
  await expectRefusal(() => affineTransform(m.reshape([2, 2, 6, 3]), [1, 1, 1, 1]), /number of axes is 4/);
});
