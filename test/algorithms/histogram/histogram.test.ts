import { describe, test } from "bun:test";
import { histogram } from "../../../src/algorithms/index.ts";
import { SCALARS } from "../../../src/layout/elements.ts";
import { NumPy } from "../../support/numpy.ts";
import { arrayOf, expectElements, expectRefusal, sample, setUp } from "../support.ts";
import { setTarget, TARGETS } from "../targets.ts";

const { gpu, targets, simulated, has, lengths, open } = setUp();
const small = open();
setTarget(small, { ...TARGETS.portable, group: 32 });

function counted(values, { bins, min = 0, max }) {
  const span = max === undefined ? BigInt(bins) : BigInt(max) - BigInt(min);
  const counts = new Uint32Array(bins);
  for (const value of values) {
    if (value < min || value > (max ?? min + bins - 1)) continue;
    counts[Math.min(Number(((BigInt(value) - BigInt(min)) * BigInt(bins)) / span), bins - 1)]++;
  }
  return counts;
}

describe.each(targets)("histogram, %s target", (_, gpu) => {
  test.each([100, 7936, gpu.info.localMemSize / 4])("counts into %i bins at every length", async (bins) => {
    for (const n of bins === 100 ? lengths(16, 16384) : [5003]) {
      const values = sample("short", n).map((value) => value >> 2);
      using x = gpu.array(values);
      await expectElements(histogram(x, { bins }), counted(values, { bins }));
    }
  });
});

const FLOATS = ["half", "float", "double"].filter((type) => type === "half" || has(type));
const ROUNDS = simulated ? 3 : 60;

/** An input of these values, and the name of its twin. */
function inputOf(np, gpu, type, values) {
  let next = 0;
  return np.input(gpu, type, [values.length], { isPlain: true, value: () => values[next++] });
}

/** Values of the type on and around each edge. */
function aroundEdges(type, { bins, min, max }) {
  const unit = { half: 2 ** -11, float: 2 ** -24, double: 2 ** -53 }[type];
  const edges = Array.from({ length: bins + 1 }, (_, k) => k * ((max - min) / bins) + min);
  const near = (edge) => [-4, -2, -1, 0, 1, 2, 4].map((k) => (unit ? edge * (1 + k * unit) : Math.round(edge) + k));
  return [0, ...edges.flatMap(near)];
}

function anyRange(np, type) {
  const [mostBins, scales] = type === "half" ? [100, [1, 10, 70]] : [1200, [1, 10, 70, 1e-9, 3e12]];
  const [scale, from] = [np.choose(scales), np.choose([0, np.below(200) - 150])];
  return {
    bins: 1 + np.below(simulated ? 30 : mostBins),
    min: from / scale,
    max: (from + 100 + np.below(400)) / scale,
  };
}

describe.each(targets)("as NumPy, %s target", (_, gpu) => {
  test.each(FLOATS)("a %s on an edge of a given range", async (type) => {
    const np = new NumPy();
    for (let round = 0; round < ROUNDS; round++) {
      const range =
        [
          { bins: 12, min: 0, max: 3 },
          { bins: type === "half" || simulated ? 900 : 9000, min: -1, max: 0.3 },
        ][round] ?? anyRange(np, type);
      const x = inputOf(np, gpu, type, aroundEdges(type, range));
      np.expect(histogram(x.array, range), `np.histogram(${x.name}, ${range.bins}, (${range.min}, ${range.max}))[0]`);
    }
    await np.check();
  });

  test.each(FLOATS)("a %s on an edge of the data's own range", async (type) => {
    const np = new NumPy(2);
    for (let round = 0; round < ROUNDS; round++) {
      const { bins, min, max } = anyRange(np, type);
      const x = inputOf(np, gpu, type, aroundEdges(type, { bins, min, max }));
      np.expect(histogram(x.array, { bins }), `np.histogram(${x.name}, ${bins})[0]`);
    }
    await np.check();
  });

  test.each(["char", "int", "ulong"])("a %s on an edge of a given range", async (type) => {
    const np = new NumPy(3);
    const [least, most] = SCALARS[type].range;
    // In doubles, 7 steps of 29 / 7 make a little more than 29.
    const ranges = [
      { bins: 14, min: 0, max: 58 },
      { bins: 10, min: -0.5, max: 9.5 },
      { bins: 5, min: 3, max: 3 },
      { bins: 7, min: -1e10, max: 3e10 },
    ];
    for (let round = 0; round < ROUNDS; round++) {
      const min = np.below(300) - 200;
      ranges.push({ bins: 1 + np.below(simulated ? 30 : 300), min, max: min + 1 + np.below(400) });
    }
    for (const range of ranges) {
      const values = aroundEdges(type, range).filter((value) => value >= least && value <= most);
      const x = inputOf(np, gpu, type, [...values, least, most]);
      np.expect(histogram(x.array, range), `np.histogram(${x.name}, ${range.bins}, (${range.min}, ${range.max}))[0]`);
    }
    await np.check();
  });
});

test.each(FLOATS)("an end that is not given comes from the %s data", async (type) => {
  const np = new NumPy();
  for (const shape of [[40], [3, 5, 4], [], [0], [2, 0]]) {
    const x = np.input(gpu, type, shape);
    np.expect(histogram(x.array, { bins: 5 }), `np.histogram(${x.name}, 5)[0]`);
  }
  const x = inputOf(np, gpu, type, [-Infinity, -3, 1, 2, 2, 7, 9, Infinity]);
  np.expect(histogram(x.array.slice(0, -1), { bins: 4, min: 1 }), `np.histogram(${x.name}, 4, (1, 9))[0]`);
  np.expect(histogram(x.array.slice(1), { bins: 5, max: 7n }), `np.histogram(${x.name}, 5, (-3, 7))[0]`);
  np.expect(histogram(x.array.slice(3, 5), { bins: 4 }), `np.histogram(${x.name}[3:5], 4)[0]`);
  np.expect(histogram(x.array, { bins: 3, min: 2, max: 2 }), `np.histogram(${x.name}, 3, (2, 2))[0]`);
  np.expect(histogram(x.array.slice(0, -1), { bins: 2, min: 9.25 }), "[0, 0]");
  await np.check();
});

test.each(FLOATS)("%s data without a range that can be divided is an error when the counts are read", async (type) => {
  const greatest = { half: 6e4, float: 3e38, double: 1e308 }[type];
  for (const [values, message] of [
    [[1, NaN, 2], /NaN or an infinity.*Pass min and max/],
    [[1, Infinity], /not finite/],
    [[-Infinity, 1], /not finite/],
    [[greatest, greatest], /too narrow.*Pass min and max/],
    [[-greatest, greatest], /too wide/],
  ]) {
    using x = gpu.array(type, values);
    using counts = histogram(x, { bins: 4 });
    await expectRefusal(() => counts.read(), message);
    const finite = values.filter(Number.isFinite).length;
    await expectElements(histogram(x, { bins: 1, min: -greatest, max: greatest }), [finite]);
  }
});

test.each([
  ["half", 8192, 0],
  ["half", 8192, -8],
  ["float", 1000, 2 ** 26],
])("bins that are narrower than a %s can tell apart keep each value in its own", async (type, bins, min) => {
  const values = arrayOf(
    type,
    Array.from({ length: bins / 8 }, (_, k) => min + 8 * k),
  );
  using x = gpu.array(values);
  await expectElements(histogram(x, { bins, min, max: min + bins }), counted(values, { bins, min }));
});

test.skipIf(simulated).each([1e6, 3e6])(
  "floats on the edges of %i bins, which arithmetic alone would miss",
  async (bins) => {
    const np = new NumPy();
    const x = np.input(gpu, "float", [50_000], { isPlain: true, value: () => (np.below(bins) / bins) * 0.7 - 0.1 });
    np.expect(histogram(x.array, { bins, min: -0.1, max: 0.6 }), `np.histogram(${x.name}, ${bins}, (-0.1, 0.6))[0]`);
    np.expect(histogram(x.array, { bins }), `np.histogram(${x.name}, ${bins})[0]`);
    await np.check();
  },
);

test("integers without a max have a bin for each value, and no more", async () => {
  using x = gpu.array("int", [-2, -1, 0, 1, 1, 2, 3]);
  await expectElements(histogram(x, { bins: 3 }), [1, 2, 1]);
  await expectElements(histogram(x, { bins: 3, min: -1 }), [1, 1, 2]);
  await expectElements(histogram(x, { bins: 3, max: 3 }), [1, 2, 2]);
});

test.each([
  ["long", 15, -(2n ** 63n), 2n ** 63n],
  ["long", 1000, -(10n ** 18n), 7n * 10n ** 18n + 1n],
  ["long", 7, -(10n ** 19n), 10n ** 19n + 1n],
  ["long", 2, -(2n ** 127n) + 5n, 2n ** 127n],
  ["long", 1, -(2n ** 63n), 2n ** 63n],
  ["ulong", 999, -1n, 2n ** 64n],
  ["char", 3, -(2n ** 70n), 2n ** 71n + 3n],
])("a %s falls on the right side of each edge of %i bins from %p", async (type, bins, min, max) => {
  const edges = Array.from({ length: bins + 1 }, (_, k) => min + (BigInt(k) * (max - min)) / BigInt(bins));
  const [least, most] = SCALARS[type].range;
  const near = edges.flatMap((edge) => [edge - 1n, edge, edge + 1n]).filter((value) => value >= least && value <= most);
  const values = arrayOf(type, [...near, least, most, ...sample(type, 100)]);
  using x = gpu.array(values);
  await expectElements(histogram(x, { bins, min, max }), counted(values, { bins, min, max }));
});

test("a float range may be wider than a float holds, or very narrow", async () => {
  using x = gpu.array(new Float32Array([-Infinity, -3e38, -1e38, 1e38, 1.4e38, 3e38, Infinity, 2e-38, 5e-38]));
  await expectElements(histogram(x, { bins: 3, min: -3.3e38, max: 3.3e38 }), [1, 4, 2]);
  await expectElements(histogram(x, { bins: 3, min: -6e38, max: 6e38 }), [1, 5, 1]);
  await expectElements(histogram(x, { bins: 3, min: 0, max: 9e-38 }), [1, 1, 0]);
  await expectElements(histogram(x, { bins: 2, min: -1e300, max: 1e300 }), [2, 5]);
  await expectElements(histogram(x, { bins: 2, min: 1e39, max: 2e39 }), [0, 0]);
});

test.each([
  ["own", gpu],
  ["groups of 32", small],
])("reads any view and writes any view, %s", async (_, gpu) => {
  const numpy = new NumPy();
  for (const shape of [
    [5, 3, 7],
    [31, 17, 19],
    [4, 0, 2],
  ]) {
    const [x, out] = [numpy.input(gpu, "half", shape), numpy.input(gpu, "uint", [8])];
    histogram(x.array, { bins: 8, min: -8, max: 8n, out: out.array });
    numpy.run(`${out.name}[...] = np.histogram(${x.name}, 8, (-8, 8))[0]`);
    numpy.expect(out.whole, `${out.name}_whole`);
  }
  await numpy.check();
});

test("a float range includes both ends and leaves out NaN, and `out` is overwritten", async () => {
  using x = gpu.array(new Float32Array([9, -1, -0.5, -0, 0.25, 1 - 2 ** -24, 1, -1.5, NaN, Infinity]));
  const out = gpu.array(new Uint32Array([7, 7, 7, 7]));
  await expectElements(histogram(x.slice(1), { bins: 4, min: -1, max: 1, out }), [1, 1, 2, 2]);
});

test("calls that wait in a scope each keep their own range", async () => {
  using x = gpu.array(new Float32Array([1, 2, 2, 4, 7]));
  const [low, wide, open] = gpu.scope(() => [3, 9, undefined].map((max) => histogram(x, { bins: 3, min: 0.5, max })));
  await expectElements(low, [1, 2, 0]);
  await expectElements(wide, [3, 1, 1]);
  await expectElements(open, [3, 1, 1]);
});

test("refuses what does not fit", async () => {
  using x = gpu.zeros("uint", 4);
  await expectRefusal(() => histogram(x, { bins: 0 }), /bins is 0/);
  await expectRefusal(() => histogram(x, { bins: 2, min: 0.5 }), /min is 0\.5/);
  await expectRefusal(() => histogram(x, { bins: 2, min: 3, max: 2 }), /rising order/);
  await expectRefusal(() => histogram(x, { bins: 2, max: 2n ** 128n }), /to 2\^127/);
  await expectRefusal(() => histogram(x, { bins: 2, min: null }), /min is null/);
  await expectRefusal(() => histogram(x, { bins: 2 }, x), /an argument too many/);
  await expectRefusal(() => histogram(x.as("float"), { bins: 2, max: Infinity }), /finite/);
  await expectRefusal(() => histogram(x.as("half"), { bins: 2, max: 1e5 }), /or both min and max/);
  await expectRefusal(() => histogram(x, { bins: 2, min: 0.5, max: 2 ** 60 }), /below 2\^53/);
  await expectRefusal(() => histogram(x, { bins: 4, out: x }), /overlaps/);
});
