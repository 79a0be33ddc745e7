import { expect, test } from "bun:test";
import { arange, linspace } from "../../../src/algorithms/indexing/ranges.ts";
import { NumPy } from "../../support/numpy.ts";
import { expectElements, expectRefusal, setUp } from "../support.ts";

const { gpu, has } = setUp();

test("arange agrees with NumPy", async () => {
  const np = new NumPy();
  for (const range of [[0], [5000], [-3], [-3, 4], [4, 4, 3], [4, 3, 3], [10, -10, -3], [1, 10, 3], [1, 11, 3]]) {
    for (const type of ["int", "float"]) np.expect(arange(gpu, type, ...range), `np.arange(${range})`);
  }
  np.expect(arange(gpu, "uchar", 255, -1, -5), "np.arange(255, -1, -5)");
  np.expect(arange(gpu, "long", 2n ** 63n - 3n, 2n ** 63n), "[2**63 - 3, 2**63 - 2, 2**63 - 1]");
  np.expect(arange(gpu, "half", 1, 0, -0.125), "np.arange(1, 0, -0.125)");
  np.expect(arange(gpu, "float", 0.5, 100, 0.1), "np.arange(0.5, 100, 0.1)", 1e-7);
  await np.check();
});

test("linspace agrees with NumPy", async () => {
  const np = new NumPy();
  for (const type of has("double") ? ["float", "double"] : ["float"]) {
    for (const range of [0, 1, 2, 1001].map((count) => [7.3, -0.9, count]).concat([[2, 2, 3]])) {
      const tolerance = type === "float" ? 1e-7 : 1e-15;
      np.expect(linspace(gpu, type, ...range), `np.linspace(${range})`, tolerance);
      np.expect(linspace(gpu, type, ...range, { endpoint: false }), `np.linspace(${range}, False)`, tolerance);
    }
  }
  await np.check();
});

test("a float range has exact ends, and keeps its digits near zero", async () => {
  const exact = Array.from({ length: 2001 }, (_, i) => (i - 1000) / 10);
  const isClose = (a, b, i) => (i % 1000 === 0 ? a === b : Math.abs(a - b) <= Math.abs(b) * 2 ** -23);
  await expectElements(linspace(gpu, "float", -100, 100, 2001), exact, isClose);
});

test("writes to a view", async () => {
  using whole = gpu.zeros("int", 5);
  const out = whole.slice(1, 4);
  expect(arange(gpu, "int", 1, 4, { out })).toBe(out);
  await expectElements(whole, [0, 1, 2, 3, 0]);
});

test("refuses what does not fit", async () => {
  await expectRefusal(() => arange("int", 5), /gpu is "int"; expected a device/);
  await expectRefusal(() => arange(gpu, "int"), /stop is undefined/);
  await expectRefusal(() => arange(gpu, "int", 0, 5, 0), /step is 0/);
  await expectRefusal(() => arange(gpu, "int", 0, 5, 0.5), /step is 0.5; expected an integer/);
  await expectRefusal(() => arange(gpu, "int", 0, 5, 1, 2), /options is 2/);
  await expectRefusal(() => arange(gpu, "int", 5, { step: 2 }), /A key of options is "step"/);
  await expectRefusal(() => arange(gpu, "uchar", 257), /The last element is 256n?; expected an integer from 0 to 255/);
  await expectRefusal(() => arange(gpu, "float", Infinity), /stop is Infinity; expected a finite number/);
  await expectRefusal(() => arange(gpu, "float", 1e30), /The length of the range/);
  await expectRefusal(() => linspace(gpu, "int", 0, 1, 2), /arange\(\) gives integers/);
  await expectRefusal(() => linspace(gpu, "half", 0, 1e6, 2), /The last element is 1000000/);
  await expectRefusal(() => linspace(gpu, "float", 0, 1, -1), /count is -1/);
});
