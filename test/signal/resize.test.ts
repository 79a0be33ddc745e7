import { describe, expect, test } from "bun:test";
import { resize } from "../../src/signal/index.ts";
import { anyBits, expectRefusal, setUp, sourcesUsedBy } from "../algorithms/support.ts";
import { NumPy } from "../support/numpy.ts";

const { gpu, targets, simulated, has } = setUp();

const FILTERS = { nearest: "NEAREST", linear: "BILINEAR", cubic: "BICUBIC", lanczos: "LANCZOS" };

/** Pillow resizes pictures of floats. In Python, `resized` has it do one axis at a time, of any array. */
function pillow() {
  const np = new NumPy();
  np.run(`
from PIL import Image
def picture(m, shape, name): return np.asarray(Image.fromarray(np.ascontiguousarray(m)).resize(shape[::-1], getattr(Image, name)))
def resized(m, shape, name):
    for axis, size in enumerate(shape):
        lines = np.moveaxis(m, axis, -1).astype(np.float32)
        flat = picture(lines.reshape(-1, lines.shape[-1]), (lines[..., 0].size, size), name)
        m = np.moveaxis(flat.reshape(*lines.shape[:-1], size), -1, axis)
    return m`);
  np.byte = () => np.below(256);
  np.resize = ({ array, name }, shape, { tolerance = 2e-6, ...options } = {}) => {
    const result = resize(array, shape, options);
    np.expect(result, `resized(${name}, [${result.shape}], "${FILTERS[options.filter ?? "cubic"]}")`, tolerance);
    return result.shape;
  };
  return np;
}

describe.each(targets)("%s target", (_, gpu) => {
  test("every filter, to larger, smaller and equal sizes, against Pillow", async () => {
    const np = pillow();
    const sizes = [
      [
        [1, 1],
        [3, 2],
      ],
      [
        [20, 14],
        [7, 35],
      ],
      [
        [6, 40],
        [6, 12],
      ],
      [
        [9, 17],
        [20, 17],
      ],
      [
        [3, 900],
        [1, 2],
      ],
    ];
    if (!simulated)
      sizes.push(
        [
          [37, 53],
          [150, 701],
        ],
        [
          [301, 1500],
          [40, 333],
        ],
        [
          [700, 5],
          [3, 5],
        ],
        [
          [8, 8],
          [8, 8],
        ],
      );
    for (const [from, to] of sizes) {
      const { array, name } = np.input(gpu, "float", from, { isPlain: true, value: np.byte });
      for (const filter of simulated ? ["nearest", "cubic"] : Object.keys(FILTERS)) {
        const tolerance = filter === "nearest" ? 0 : 2e-6;
        np.expect(resize(array, to, { filter }), `picture(${name}, [${to}], "${FILTERS[filter]}")`, tolerance);
      }
    }
    await np.check();
  });

  test("bytes with interleaved channels are rounded and clamped once", async () => {
    const np = pillow();
    const sizes = [
      [
        [9, 21, 3],
        [14, 30],
      ],
      [
        [12, 200, 4],
        [5, 9],
      ],
      ...(simulated
        ? []
        : [
            [
              [90, 700, 3],
              [41, 300],
            ],
          ]),
    ];
    for (const [from, to] of sizes) {
      const m = np.input(gpu, "uchar", from, { isPlain: true, value: () => np.choose([0, 255, np.byte()]) });
      np.resize(m, to, { filter: "lanczos", type: "float" });
      using reals = resize(m.array, to, { filter: "lanczos", type: "float" });
      using bytes = resize(m.array, to, { filter: "lanczos" });
      expect(await bytes.read()).toEqual(new Uint8Array(new Uint8ClampedArray(await reals.read())));
    }
    await np.check();
  });

  test("views, batches, volumes and signals", async () => {
    const np = pillow();
    const input = (shape) => np.input(gpu, "float", shape, { value: np.byte });
    expect(np.resize(input([2, 9, 20, 3]), [5, 33], { axes: [1, 2] })).toEqual([2, 5, 33, 3]);
    expect(np.resize(input([3, 9, 20]), [33, 5], { axes: [-1, -2] })).toEqual([3, 5, 33]);
    expect(np.resize(input([5, 7, 18]), [8, 3])).toEqual([8, 3, 18]);
    np.resize(input([6, 5, 7]), [3, 9, 4], { filter: "linear" });
    np.resize(input([50]), [21]);
    np.resize(input([50, 2]), [70, 2]);

    const [m, out] = [input([8, 30, 3]), input([11, 19, 3])];
    resize(m.array, [11, 19], { out: out.array });
    np.run(`${out.name}[...] = resized(${m.name}, [11, 19], "BICUBIC")`);
    np.expect(out.whole, `${out.name}_whole`, 2e-6);
    await np.check();
  });

  test("a million elements that shrink to one keep their level", async () => {
    const length = simulated ? 8200 : 1_000_000;
    using flat = gpu.empty("float", [length, 5]).fill(0.7);
    for (const [m, shape] of [
      [flat, [1, 5]],
      [flat.permute(), [5, 1]],
    ]) {
      using one = resize(m, shape);
      expect([...(await one.read())]).toEqual(Array(5).fill(expect.closeTo(0.7, 5)));
    }
  });

  test("a NaN spreads as far as in Pillow", async () => {
    const np = pillow();
    const m = np.input(gpu, "float", [20, 30], { isPlain: true, value: () => (np.below(150) ? 1 : NaN) });
    for (const shape of [
      [9, 41],
      [20, 11],
    ])
      np.resize(m, shape);
    await np.check();
  });
});

test("stripes that are too fine for the result turn gray", async () => {
  using stripes = gpu.array(Uint8Array.from({ length: 400 }, (_, i) => (i % 2) * 200));
  for (const filter of ["linear", "cubic", "lanczos"]) {
    using small = resize(stripes, [57], { filter });
    expect((await small.toList()).slice(3, -3).filter((gray) => Math.abs(gray - 100) > 2)).toEqual([]);
  }
});

test("a smooth picture of bytes is within 1 of Pillow's own", async () => {
  const np = pillow();
  let at = 0;
  const m = np.input(gpu, "uchar", [24, 30, 3], { isPlain: true, value: () => 128 + 100 * Math.sin(at++ / 15) });
  np.expect(resize(m.array, [15, 41]), `picture(${m.name}, [15, 41], "BICUBIC")`, 1 / 200);
  await np.check();
});

test("the nearest element keeps every bit, and halves and doubles are resized too", async () => {
  const wide = anyBits("ulong", 20);
  using m = gpu.array(wide);
  using twice = resize(m, [40], { filter: "nearest" });
  expect(await twice.toList()).toEqual([...wide].flatMap((value) => [value, value]));

  const np = pillow();
  np.resize(np.input(gpu, "half", [5, 40], { isPlain: true }), [7, 33], { tolerance: 1e-3 });
  if (has("double")) np.resize(np.input(gpu, "double", [5, 40], { isPlain: true }), [7, 33]);
  await np.check();
});

test("empty results, and no new size, batch or filter that compiles", () => {
  const sources = sourcesUsedBy(gpu);
  const run = (from, to, options) => gpu.scope(() => resize(gpu.zeros("uchar", from), to, options)).shape;
  run([8, 8, 3], [4, 4]);
  const known = sources.size;
  expect([run([0, 5], [0, 9]), run([4, 5], [3, 0])]).toEqual([
    [0, 9],
    [3, 0],
  ]);
  run([1, 900, 4], [5, 1], { filter: "lanczos" });
  run([33, 7], [33, 64], { filter: "linear" });
  run([2, 5, 6, 3], [5, 6], { axes: [1, 2] });
  expect(sources.size).toBe(known);
});

test("mistakes", async () => {
  using m = gpu.zeros("float", [4, 6]);
  await expectRefusal(() => resize(m, 2), /\[height, width\]/);
  await expectRefusal(() => resize(m, [2, 2, 2]), /a size for each of the axes \[0, 1\]/);
  await expectRefusal(() => resize(m, [2, 2.5]), /shape\[1\] is 2.5/);
  await expectRefusal(() => resize(m, [2, 2], { filter: "bilinear" }), /"linear"/);
  await expectRefusal(() => resize(m.at(0).broadcastTo([2 ** 25, 6]), [2, 2]), /in slices/);
  await expectRefusal(() => resize(m.slice(0, 0), [2, 2]), /no elements/);
  await expectRefusal(() => resize(m, [2, 6], { out: m.slice(0, 2) }), /out overlaps/);
});
