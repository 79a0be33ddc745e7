import { expect, test } from "bun:test";
import { argmax, argmin, dot, max, mean, min, reduce, sum } from "../../../src/algorithms/index.ts";
import { NumPy } from "../../support/numpy.ts";
import { expectRefusal, setUp } from "../support.ts";

const { gpu, has } = setUp();
const skipNaN = true;

test("each reduction follows NumPy's nan-function, also where all elements are NaN", async () => {
  const np = new NumPy();
  const value = () => (np.below(4) === 0 ? NaN : np.below(19) - 9);
  const { array: x, name } = np.input(gpu, "float", [4, 50], { value });
  x.at(3).fill(NaN);
  np.run(`${name}[3] = np.nan`);
  for (const call of [sum, mean, min, max])
    np.expect(call(x, { axis: 1, skipNaN }), `np.nan${call.name}(${name}, 1)`, 1e-6);
  np.expect(mean(x, { skipNaN }), `np.nanmean(${name})`, 1e-6);
  np.expect(dot(x.at(0), x.at(1), { skipNaN }), `np.nansum(${name}[0] * ${name}[1])`);
  np.expect(argmin(x.slice(0, 3), { axis: 1, skipNaN }), `np.nanargmin(${name}[:3], 1)`);
  np.expect(argmax(x, { skipNaN }), `np.nanargmax(${name})`);
  await expectRefusal(() => argmin(x, { axis: 1, skipNaN }).read(), /argmin with skipNaN found only NaN/);
  await expectRefusal(() => argmax(x.at(3), { skipNaN }), /argmax with skipNaN found only NaN/);
  await np.check();
});

test("an infinity beats NaN, and integers are left as they are", async () => {
  const x = gpu.array(has("double") ? "double" : "half", [NaN, Infinity]);
  expect([await argmin(x, { skipNaN }), await min(x, { skipNaN })]).toEqual([1, Infinity]);
  const last = gpu.array("uint", [2 ** 32 - 1]);
  expect([await argmin(last, { skipNaN }), await sum(last, { skipNaN })]).toEqual([0, 2 ** 32 - 1]);
  await expectRefusal(() => sum(x, { skipNaN: 1 }), /skipNaN is 1/);
});

test("reduce leaves out an element that is NaN, and one that map makes NaN", async () => {
  const x = gpu.array("float", [4, NaN, -1, 9]);
  expect(await reduce(x, { map: () => 1, type: "int", skipNaN })).toBe(3);
  expect(await reduce(x, { map: "sqrt(x)", op: "a * b", identity: 1, skipNaN })).toBeCloseTo(6, 5);
  const pairs = { map: (x) => [1, Math.round(x)], op: ([n, s], [k, t]) => [n + k, s + t], identity: [0, 0] };
  expect(await reduce(x, { ...pairs, type: "int", skipNaN })).toEqual([3, 12]);
});

test("a map that reads its neighbours leaves out each difference with a NaN", async () => {
  const x = gpu.array("float", [1, 2, NaN, 8, 16]);
  const map = ({ a }, i) => a.get(i + 1) - a.get(i);
  expect(await reduce({ x }, { map, lookup: { a: x }, border: "wrap", skipNaN })).toBe(1 + 8 - 15);
});
