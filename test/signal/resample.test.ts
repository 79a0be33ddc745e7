import { describe, expect, test } from "bun:test";
import { resample } from "../../src/signal/index.ts";
import { expectElements, expectRefusal, setUp, sourcesUsedBy } from "../algorithms/support.ts";
import { NumPy } from "../support/numpy.ts";

const { gpu, targets, simulated, has } = setUp();

const PADDING = { reflect: "symmetric", mirror: "reflect", nearest: "edge", wrap: "wrap" };

function sciPy() {
  const np = new NumPy();
  np.run("from scipy.signal import resample_poly");
  np.noise = () => np.below(2001) / 1000 - 1;
  np.resample = ({ array, name }, up, down, { tolerance = 1e-5, ...options } = {}) => {
    const { axis = -1, border = 0 } = options;
    const padding = PADDING[border] ? `padtype="${PADDING[border]}"` : `cval=${border}`;
    const python = `resample_poly(${name}.astype(float), ${up}, ${down}, ${axis}, ${padding})`;
    np.expect(resample(array, up, down, options), python, tolerance);
  };
  return np;
}

describe.each(targets)("%s target", (_, gpu) => {
  test("ratios, lengths under the filter's own, and every border on views, batches and interleaved channels", async () => {
    const np = sciPy();
    for (const length of simulated ? [2, 150] : [1, 2, 37, 150, 9001]) {
      const x = np.input(gpu, "float", [length], { isPlain: true, value: np.noise });
      for (const [up, down] of [
        [2, 1],
        [1, 2],
        [16_000, 44_100],
        [160, 147],
        [7, 3],
        [1, 48],
        [3, 1000],
        [5, 5],
      ])
        np.resample(x, up, down);
    }

    for (const border of [...Object.keys(PADDING), 2.5]) {
      np.resample(np.input(gpu, "float", [3, 7], { value: np.noise }), 3, 2, { border });
      np.resample(np.input(gpu, "float", [130, 2], { isPlain: true, value: np.noise }), 2, 5, { border, axis: 0 });
    }
    await np.check();
  });

  test("a NaN reaches only the results whose filter covers it", async () => {
    using x = gpu.array(new Float32Array(400).fill(NaN, 200, 201));
    await expectElements(resample(x, 1, 2), new Float32Array(200).fill(NaN, 90, 111));
  });

  test("a square wave at full scale is clamped where it overshoots", async () => {
    using x = gpu.array(Int16Array.from({ length: 200 }, (_, at) => (at % 20 < 10 ? 32_767 : -32_768)));
    using reals = resample(x, 3, 2, { type: "float" });
    const clamped = (await reals.read()).map((value) => Math.min(Math.max(value, -32_768), 32_767));
    expect(clamped).toContain(32_767);
    await expectElements(resample(x, 3, 2), clamped, (whole, real) => Math.abs(whole - real) <= 0.5);
  });
});

test("other types", async () => {
  const np = sciPy();
  const bytes = np.input(gpu, "uchar", [90], { isPlain: true });
  for (const up of [2, 3]) np.resample(bytes, up, 3, { type: "float" });
  if (has("double")) np.resample(np.input(gpu, "double", [90], { value: np.noise }), 2, 3, { tolerance: 1e-13 });
  await np.check();
});

test("an empty array stays empty, and a new length or ratio compiles nothing", () => {
  const sources = sourcesUsedBy(gpu);
  const run = (shape, up, down) => gpu.scope(() => resample(gpu.zeros("float", shape), up, down)).shape;
  run([10], 1, 2);
  const known = sources.size;
  expect([run([0], 2, 3), run([0, 4], 2, 3), run([2, 100], 5, 7)]).toEqual([[0], [0, 3], [2, 72]]);
  expect(sources.size).toBe(known);
});

test("mistakes", async () => {
  using x = gpu.zeros("float", 8);
  await expectRefusal(() => resample(x, 0.5, 1), /up is 0.5/);
  await expectRefusal(() => resample(x, 100), /down is undefined/);
  await expectRefusal(() => resample(x, 1_000_003, 1_000_000), /simpler ratio/);
  await expectRefusal(() => resample(x.at(0).broadcastTo([2 ** 20]), 2048, 1), /length of the result/);
  await expectRefusal(() => resample(x, 1, 2, { border: "edge" }), /"nearest"/);
  await expectRefusal(() => resample(x, 1, 2, { out: x }), /shape/);
  await expectRefusal(() => resample(x, 1, 2, { out: x.slice(0, 4) }), /out overlaps/);
});
