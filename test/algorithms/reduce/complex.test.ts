import { expect, test } from "bun:test";
import { dot, mean, scan, sum } from "../../../src/algorithms/index.ts";
import { NumPy } from "../../support/numpy.ts";
import { expectRefusal, setUp } from "../support.ts";

const { gpu } = setUp();

test("dot, mean and scan of complex numbers, against NumPy", async () => {
  const np = new NumPy();
  const { array, name } = np.input(gpu, "float", [6, 80], { isPlain: true });
  const z = array.as("float2").reshape([6, 40]).permute();
  np.run(`z = ${name}.view(np.complex64).T`);
  const check = (result, python) =>
    np.expect(result.reshape([-1]).as("float"), `np.ravel(${python}).view(np.float32)`, 1e-6);
  check(dot(z, z.at(0), { axis: 1 }), "z @ z[0]");
  check(mean(z, { axis: 0 }), "z.mean(0)");
  check(scan(z, { axis: 0 }), "z.cumsum(0)");
  await np.check();
});

test("awaited, they give the two parts, and a number with a NaN part can be left out", async () => {
  const z = gpu.array("float2", [
    [1, 2],
    [3, -4],
    [5, NaN],
  ]);
  const two = z.slice(0, 2);
  expect([await dot(two, two), await mean(two)]).toEqual([
    [-10, -20],
    [2, -1],
  ]);
  expect([await sum(z, { skipNaN: true }), await mean(z, { skipNaN: true })]).toEqual([
    [4, -2],
    [2, -1],
  ]);
  await expectRefusal(() => dot(z, gpu.zeros("float", 3)), /y\.type is "float"; expected "float2"/);
  await expectRefusal(() => dot(z), /y is undefined/);
});
