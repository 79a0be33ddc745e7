import { describe, expect, test } from "bun:test";
import { butter, sosFilter } from "../../src/signal/index.ts";
import { expectElements, expectRefusal, setUp, sourcesUsedBy } from "../algorithms/support.ts";
import { NumPy } from "../support/numpy.ts";

const { gpu, targets, simulated, has } = setUp();

function sciPy() {
  const np = new NumPy();
  np.run(`
from scipy import signal
def sosfilt(sections, x, axis=-1):
    sections = np.array(sections, float)
    return signal.sosfilt(sections / sections[:, 3:4], x.astype(float), axis)`);
  np.noise = () => np.below(2001) / 1000 - 0.9;
  np.filter = ({ array, name }, sections, { tolerance = 1e-5, ...options } = {}) => {
    const python = `sosfilt(${JSON.stringify(sections)}, ${name}, ${options.axis ?? -1})`;
    np.expect(sosFilter(array, sections, options), python, tolerance);
  };
  return np;
}

describe("butter", () => {
  test("has SciPy's sections, for every band and order", async () => {
    const np = sciPy();
    const [singles, pairs] = [
      [0.001, 0.2, 0.55, 0.97],
      [
        [0.01, 0.02],
        [0.1, 0.4],
        [0.02, 0.9],
        [0.6, 0.95],
      ],
    ];
    for (const band of ["lowpass", "highpass", "bandpass", "bandstop"]) {
      for (const cutoff of band.startsWith("band") ? pairs : singles) {
        for (const order of [1, 2, 3, 4, 5, 8, 13]) {
          const python = `signal.butter(${order}, ${JSON.stringify(cutoff)}, "${band}", output="sos")`;
          np.run(`sections = ${python}`);
          // Each polynomial's largest coefficient is its scale, and the first one's may be tiny.
          const ours = JSON.stringify(butter(order, cutoff, { band }));
          np.run(`ours, theirs = np.array(${ours}).reshape(-1, 3), sections.reshape(-1, 3)`);
          const agrees = "(abs(ours - theirs).max(1) < 1e-9 * abs(theirs).max(1)).all()";
          np.expect(Promise.resolve(1), `${agrees} and bool('${python}')`);
        }
      }
    }
    await np.check();
  });

  test("a sample rate is the unit of the cutoffs, and a pair is a band to pass", () => {
    expect(butter(3, 6000, { sampleRate: 48_000 })).toEqual(butter(3, 0.25, { band: "lowpass" }));
    expect(butter(2, [1, 2], { sampleRate: 8 })).toEqual(butter(2, [0.25, 0.5], { band: "bandpass" }));
  });

  test("mistakes", async () => {
    await expectRefusal(() => butter(0, 0.2), /order is 0/);
    await expectRefusal(() => butter(4, 1000), /cutoff is 1000.*pass \{ sampleRate \}/);
    await expectRefusal(() => butter(4, [100, 5000], { sampleRate: 8000 }), /cutoff\[1\] is 5000.*under 4000/);
    await expectRefusal(() => butter(4, NaN), /cutoff is NaN/);
    await expectRefusal(() => butter(4, [0.4, 0.2]), /rising order/);
    await expectRefusal(() => butter(4, 0.2, { band: "bandstop" }), /a pair \[low, high\]/);
    await expectRefusal(() => butter(4, [0.1, 0.2], { band: "lowpass" }), /one frequency/);
    await expectRefusal(() => butter(4, 0.2, { band: "high" }), /"highpass"/);
    await expectRefusal(() => butter(4, 0.2, { sampleRate: -1 }), /sampleRate is -1/);
    await expectRefusal(() => butter(64, 1e-7), /lower order/);
  });
});

const long = simulated ? 2500 : 70_001;

describe.each(targets)("sosFilter on the %s target", (_, gpu) => {
  test("signals of any length, batches, views and interleaved channels", async () => {
    const np = sciPy();
    for (const shape of [[1], [15], [64], [65], [long], [3, 333], [simulated ? 20 : 700, 37]])
      np.filter(np.input(gpu, "float", shape, { isPlain: true, value: np.noise }), butter(4, 0.2));

    for (const [shape, axis] of [
      [[700, 2], 0],
      [[3, 90], 1],
      [[90, 5], -2],
    ])
      np.filter(np.input(gpu, "float", shape, { value: np.noise }), butter(2, [0.1, 0.3]), { axis });
    await np.check();
  });

  test.skipIf(simulated)("floats stay accurate with low cutoffs, narrow bands and high orders", async () => {
    const np = sciPy();
    const x = np.input(gpu, "float", [long], { isPlain: true, value: np.noise });
    for (const sections of [
      butter(4, 0.0005),
      butter(4, 0.0005, { band: "highpass" }),
      butter(4, 0.9995),
      butter(4, [0.001, 0.002]),
      butter(2, [59, 61], { band: "bandstop", sampleRate: 48_000 }),
      // Its gain is 1e-56.
      butter(20, 0.001),
    ])
      np.filter(x, sections, { tolerance: 1e-4 });
    await np.check();
  });

  test("a NaN spoils all that follows it, and an unstable filter leaves silence alone", async () => {
    using x = gpu.zeros("float", long);
    x.slice(long - 300, long - 299).fill(NaN);
    for (const sections of [butter(4, 0.2), Array(2).fill([1, 0, 0, 1, -3, 0])]) {
      await expectElements(sosFilter(x, sections), new Float32Array(long).fill(NaN, long - 300));
    }
    x.fill(0).slice(3, 4).fill(NaN);
    await expectElements(sosFilter(x, butter(4, 0.2), { out: x }), new Float32Array(long).fill(NaN, 3));
  });

  test("integers are rounded and clamped", async () => {
    using x = gpu.array("short", Array(100).fill([1, 3, -5, 30_000, -30_000]).flat());
    using y = sosFilter(x, [[1.25, 0, 0, 1, 0, 0]]);
    expect(await y.toList()).toEqual(Array(100).fill([1, 4, -6, 32_767, -32_768]).flat());
  });
});

test("sections that do not decay, have no poles, have an a0 or take two passes, and other types", async () => {
  const np = sciPy();
  const x = np.input(gpu, "float", [long], { isPlain: true, value: np.noise });
  for (const section of [
    [1, 0, 0, 1, -1, 0],
    [1, -2, 3, 1, 0, 0],
    [0, 0, 4, 2, 0.5, -0.75],
    [0, 0, 0, 1, 0, 0],
  ])
    np.filter(x, [section, [1, 1, 0, 1, 0, 0.25]]);

  np.filter(np.input(gpu, "uchar", [300], { value: () => np.below(256) }), butter(11, 0.3), { type: "float" });
  np.filter(np.input(gpu, "half", [300], { isPlain: true, value: np.noise }), butter(1, 0.3), { tolerance: 1e-3 });
  if (has("double"))
    np.filter(np.input(gpu, "double", [long], { value: np.noise }), butter(3, 0.05), { tolerance: 1e-12 });
  await np.check();
});

test("an empty array stays empty, and a new length or filter compiles nothing", () => {
  const sources = sourcesUsedBy(gpu);
  const run = (shape, cutoff) => gpu.scope(() => sosFilter(gpu.zeros("float", shape), butter(4, cutoff))).shape;
  run([10], 0.1);
  const known = sources.size;
  expect([run([2, 0], 0.2), run([3000], 0.3), run([5, 70], 0.4)]).toEqual([[2, 0], [3000], [5, 70]]);
  expect(sources.size).toBe(known);
});

test("sosFilter's mistakes", async () => {
  using x = gpu.zeros("float", 8);
  await expectRefusal(() => sosFilter(butter(2, 0.1), x), /x is/);
  await expectRefusal(() => sosFilter(x, []), /such as butter\(\) gives/);
  await expectRefusal(() => sosFilter(x, [1, 0, 0, 1, 0, 0]), /sections\[0\] is 1.*six finite numbers/);
  await expectRefusal(() => sosFilter(x, [[1, 0, NaN, 1, 0, 0]]), /six finite numbers/);
  await expectRefusal(() => sosFilter(x, [[1, 0, 0, 0, 0, 0]]), /sections\[0\]\[3\] is 0/);
  await expectRefusal(() => sosFilter(x, butter(2, 0.1), { axis: 1 }), /axis is 1/);
  await expectRefusal(() => sosFilter(x, butter(2, 0.1), { out: x.flip(0) }), /out overlaps/);
});
