import { describe, expect, test } from "bun:test";
import { correlation, covariance, map, mean, std, variance } from "../../../src/algorithms/index.ts";
import { NumPy } from "../../support/numpy.ts";
import { expectRefusal, setUp, sourcesUsedBy } from "../support.ts";

const { gpu, targets, simulated, has } = setUp();

describe.each(targets)("%s target", (name, gpu) => {
  test("variance keeps its digits far from zero, also after an outlier", async () => {
    const np = new NumPy(name.length);
    const x = np.input(gpu, "float", [3, simulated ? 2000 : 60_000], { value: () => 4e6 + np.below(9) / 2 });
    x.array.at(0).at(0).fill(0);
    np.run(`${x.name}[0, 0] = 0; wide = ${x.name}.astype(float)`);
    np.expect(variance(x.array.slice(1), { axis: 1 }), "wide[1:].var(1)", 1e-5);
    np.expect(variance(x.array.slice(0, 1), { axis: 1 }), "wide[:1].var(1)", 5e-4);
    np.expect(std(x.array.slice(1, 50, { axis: 1 }), { axis: 0, ddof: 1 }), "wide[:, 1:50].std(0, ddof=1)", 1e-6);
    await np.check();
  });

  test("covariance and correlation of few and of many columns, far from zero", async () => {
    const np = new NumPy();
    for (const shape of [
      [simulated ? 1100 : 5000, 3],
      [150, 21],
      ...(simulated || name === "own" ? [] : [[20, 190]]),
    ]) {
      const m = np.input(gpu, "float", shape, { isPlain: shape[1] > 3, value: () => 4e6 + np.below(99) });
      np.expect(covariance(m.array), `np.cov(${m.name}, rowvar=False)`, 1e-5);
      if (shape[1] === 21) np.expect(correlation(m.array), `np.corrcoef(${m.name}, rowvar=False)`, 1e-5);
    }
    await np.check();
  });

  test("a layer norm is one kernel", async () => {
    const np = new NumPy();
    const { array: x, name } = np.input(gpu, "float", [5, 96], { isPlain: true });
    const sources = sourcesUsedBy(gpu);
    const normed = gpu.scope(() => {
      const [m, v] = [mean(x, { axis: 1, keepDims: true }), variance(x, { axis: 1, keepDims: true })];
      return map({ x, m, v }, ({ x, m, v }) => (x - m) / Math.sqrt(v + 1e-5));
    });
    expect([...sources].map((source) => source.includes("void rows("))).toEqual([true]);
    np.expect(normed, `(${name} - ${name}.mean(1)[:, None]) / np.sqrt(${name}.var(1)[:, None] + 1e-5)`, 1e-5);
    await np.check();
  });
});

test("integers too large for a float keep their differences", async () => {
  const np = new NumPy();
  const ints = np.input(gpu, "int", [40, 2], { value: () => 2 ** 31 - 1 - np.below(200) });
  np.expect(variance(ints.array, { axis: 0 }), `${ints.name}.var(0)`, 1e-5);
  np.expect(std(ints.array), `${ints.name}.std()`, has("double") ? 1e-14 : 1e-5);
  np.expect(covariance(ints.array.at(0, { axis: 1 }), { ddof: 0 }), `${ints.name}[:, 0].var()`, 1e-5);
  await np.check();
  const times = gpu.array(
    "long",
    [0n, 1n, 2n, 5n].map((step) => step - 10n ** 13n),
  );
  expect(await variance(times)).toBeCloseTo(3.5, 5);
});

test("NaN, infinities and too few elements, against NumPy", async () => {
  const np = new NumPy();
  const values = [1, 2, 4, NaN, 3, 5, NaN, NaN, NaN, NaN, 7, NaN, 1, 2, Infinity, 1e30, 1e30, 1e30];
  const { array, name } = np.input(gpu, "float", [6, 3], { isPlain: true, value: () => values.shift() });
  for (const ddof of [0, 1, 3]) {
    np.expect(variance(array.slice(0, 5), { axis: 1, ddof }), `${name}[:5].var(1, ddof=${ddof})`, ddof < 3 ? 1e-6 : 0);
    np.expect(
      std(array.slice(0, 5), { axis: 1, ddof, skipNaN: true }),
      `np.nanstd(${name}[:5], 1, ddof=${ddof})`,
      1e-6,
    );
  }
  np.expect(variance(array.slice(0, 4), { skipNaN: true }), `np.nanvar(${name}[:4])`, 1e-6);
  expect([await variance(array.at(5)), await variance(array.at(4)), await std(array.slice(0, 0))]).toEqual([
    0,
    NaN,
    NaN,
  ]);
  await np.check();
});

test("a correlation stays within ±1, is 1 on the diagonal, and is NaN for a constant", async () => {
  const rows = [0.1, 0.7, 1.3, 2.9].map((x) => [x, -3 * x, 5]);
  const found = await correlation(gpu.array("float", rows)).toList();
  expect([found[0][0], found[1][1], found[2][2], found[0][2]]).toEqual([1, 1, NaN, NaN]);
  expect(found[0][1]).toBeWithin(-1, -0.99999);
  expect(await covariance(gpu.zeros("float", [0, 1])).toList()).toEqual([[NaN]]);
});

test("refuses what does not fit", async () => {
  using m = gpu.zeros("float", [3, 3]);
  await expectRefusal(() => variance(m, { ddof: -1 }), /ddof is -1/);
  await expectRefusal(() => std(m, { axis: 0, type: "int" }), /"float"/);
  await expectRefusal(() => covariance(m.reshape([1, 3, 3])), /\[observations, variables\]/);
  await expectRefusal(() => correlation(m, { ddof: 1 }), /ddof/);
  await expectRefusal(() => covariance(m, { out: m }), /overlaps/);
});
