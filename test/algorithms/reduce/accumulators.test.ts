import { describe, expect, test } from "bun:test";
import { map, reduce, scan } from "../../../src/algorithms/index.ts";
import { struct } from "../../../src/compute/index.ts";
import { NumPy } from "../../support/numpy.ts";
import { expectRefusal, sample, setUp, sourcesUsedBy } from "../support.ts";

const { gpu, targets, simulated } = setUp({ lookBack: true });
const [plain, length] = [targets.filter(([name]) => !/look-back|impatient/.test(name)), simulated ? 1500 : 40_000];

// It divides 0 by 0 if it is given two identities.
const MOMENTS = {
  map: (x) => [1, x, 0],
  op: ([n, m, s], [k, u, t]) => [n + k, m + ((u - m) * k) / (n + k), s + t + ((u - m) ** 2 * n * k) / (n + k)],
  identity: [0, 0, 0],
};

const Best = struct("Best", { score: "short", at: "int", seen: ["uchar", 3] });
const BEST = {
  type: Best,
  map: (x, i) => ({ score: x, at: i, seen: [x > 0 ? 1 : 0, x < 0 ? 1 : 0, 0] }),
  op: (a, b) => {
    const isFirst = a.score > b.score || (a.score === b.score && a.at < b.at);
    const seen = [a.seen[0] | b.seen[0], a.seen[1] | b.seen[1], 0];
    return { score: isFirst ? a.score : b.score, at: isFirst ? a.at : b.at, seen };
  },
  identity: { score: -Infinity, at: Infinity, seen: [0, 0, 0] },
};

describe.each(plain)("reduce, %s target", (_, gpu) => {
  test("a running mean and variance is one call, along an axis of a view too", async () => {
    const np = new NumPy();
    const { array: x, name } = np.input(gpu, "float", [length, 3]);
    const moments = (axis) =>
      `np.stack([1 + 0 * ${name}.sum(${axis}), ${name}.mean(${axis}, float), ${name}.var(${axis}, float)], -1)`;
    const total = reduce(x, MOMENTS);
    np.expect(
      total.then(([count]) => count),
      `${name}.size`,
    );
    np.expect(
      total.then(([count, , squares]) => squares / count),
      `${name}.var()`,
      1e-5,
    );
    const lanes = reduce(x, { ...MOMENTS, axis: 0 })
      .as("float")
      .reshape([3, 4])
      .slice(0, 3, { axis: 1 });
    np.expect(lanes, `${moments(0)} * [${length}, 1, ${length}]`, 1e-5);
    await np.check();
  });

  test("a struct comes back as an object", async () => {
    const values = sample("short", length).map((value) => value >> 8);
    const x = gpu.array(values);
    const best = (part, start = 0) => ({
      score: Math.max(...part),
      at: start + part.indexOf(Math.max(...part)),
      seen: [1, 1, 0],
    });
    expect(await reduce(x, BEST)).toEqual(best(values));
    const halves = [best(values.slice(0, length / 2)), best(values.slice(length / 2), length / 2)];
    expect(await reduce(x.reshape([2, -1]), { ...BEST, axis: 1 }).read()).toEqual(halves);
    expect(await reduce(x.slice(0, 0), BEST)).toEqual({ score: -32768, at: 2 ** 31 - 1, seen: [0, 0, 0] });
  });
});

/** Two products of matrices side by side, in the 64 bytes that an accumulator may take. It does not commute. */
const Pair = struct("Pair", { m: ["uint4", 2], unused: "ulong4" });
const times = (a, b) => [
  (Math.imul(a[0], b[0]) + Math.imul(a[1], b[2])) >>> 0,
  (Math.imul(a[0], b[1]) + Math.imul(a[1], b[3])) >>> 0,
  (Math.imul(a[2], b[0]) + Math.imul(a[3], b[2])) >>> 0,
  (Math.imul(a[2], b[1]) + Math.imul(a[3], b[3])) >>> 0,
];
const PRODUCTS = {
  type: Pair,
  map: (x) => ({
    m: [
      [x, 1, 1, 0],
      [1, x, 1, x + 1],
    ],
    unused: [0n, 0n, 0n, 0n],
  }),
  op: (a, b) => ({ m: [times(a.m[0], b.m[0]), times(b.m[1], a.m[1])], unused: a.unused }),
  identity: {
    m: [
      [1, 0, 0, 1],
      [1, 0, 0, 1],
    ],
    unused: [0n, 0n, 0n, 0n],
  },
  uses: () => ({ times }),
};

function running(values, { map, op, identity }, isHead = () => false) {
  let total = identity;
  return Array.from(values, (value, i) => {
    total = op(isHead(i) ? identity : total, map(value, i));
    return total;
  });
}

describe.each(targets)("scan, %s target", (_, gpu) => {
  test("the widest accumulator, in segments, under an operator that does not commute", async () => {
    const values = sample("uchar", simulated ? 700 : 20_000);
    const isHead = (i) => i % 15_001 === 450;
    const heads = gpu.array(values.map((_, i) => Number(isHead(i))));
    const found = await scan(gpu.array(values), { ...PRODUCTS, heads }).read();
    expect(Bun.deepEquals(found, running(values, PRODUCTS, isHead))).toBe(true);
  });
});

describe.each(plain)("scan, %s target", (_, gpu) => {
  test("a linear recurrence along either axis of a view", async () => {
    const np = new NumPy();
    const shape = [simulated ? 600 : 5000, 3];
    const [a, b] = [np.input(gpu, "float", shape, { value: () => np.below(100) / 100 }), np.input(gpu, "float", shape)];
    np.run(`y = ${b.name}.astype(float)\nfor t in range(1, len(y)): y[t] += ${a.name}[t] * y[t - 1]`);
    const steps = { map: ({ a, b }) => [a, b], op: ([a, b], [c, d]) => [a * c, b * c + d], identity: [1, 0] };
    const second = (pairs) =>
      pairs
        .as("float")
        .reshape([...pairs.shape, 2])
        .at(1, { axis: -1 });
    np.expect(second(scan({ a: a.array, b: b.array }, { ...steps, axis: 0 })), "y", 1e-5);
    np.expect(second(scan({ a: a.array.permute(), b: b.array.permute() }, { ...steps, axis: 1 })), "y.T", 1e-5);
    await np.check();
  });
});

test("arrays of vectors need no map, take OpenCL C, and are scanned in place", async () => {
  const points = gpu.array("half2", [
    [1, 8],
    [5, 2],
    [3, 9],
  ]);
  const greatest = { op: "fmax(a, b)", identity: [-Infinity, -Infinity] };
  expect(await reduce(points, greatest)).toEqual([5, 9]);
  scan(points, { ...greatest, exclusive: true, out: points });
  expect(await points.toList()).toEqual([
    [-Infinity, -Infinity],
    [1, 8],
    [5, 8],
  ]);
  const bytes = gpu.array("uchar", [200, 100]);
  expect(await reduce(bytes, { map: "(long2)(1, x)", op: "a + b", identity: [0, 0], type: "long" })).toEqual([
    2n,
    300n,
  ]);
});

test("a scan's map may give scalars", async () => {
  const x = gpu.array("uchar", [200, 0, 100, 7]);
  expect(await scan(x, { map: (x) => x * x }).toList()).toEqual([40_000, 40_000, 50_000, 50_049]);
  expect(await scan({ x, k: 3 }, { map: "x ? i * k : 0", op: "max(a, b)", identity: 0 }).toList()).toEqual([
    0, 0, 6, 9,
  ]);
  await expectRefusal(() => scan(x, { map: (x) => x * 2 ** 24 }).read(), /running sum in scan/);
});

test("a scope fuses such a reduction with the maps around it", async () => {
  const x = gpu.array("float", [
    [1, 2, 6],
    [4, 4, 4],
  ]);
  const sources = sourcesUsedBy(gpu);
  const centred = gpu.scope(() => {
    const moments = reduce(x, { ...MOMENTS, axis: 1, keepDims: true });
    return map({ x, moments }, ({ x, moments }) => x - moments[1]);
  });
  expect([sources.size, await centred.toList()]).toEqual([
    1,
    [
      [-2, -1, 3],
      [0, 0, 0],
    ],
  ]);
});

test("refuses what does not fit, and each error's advice works", async () => {
  const [x, bytes] = [gpu.zeros("float", 4), gpu.array("uchar", [200, 100])];
  const Large = struct("Large", { m: ["float", 17] });
  await expectRefusal(() => scan(x, { ...BEST, type: Large }), /may take 64 bytes, and a Large takes 68/);
  await expectRefusal(() => reduce(x, { ...MOMENTS, identity: [0, 0] }), /identity.*3 numbers/);
  await expectRefusal(() => reduce(x, { ...MOMENTS, identity: [0, 0, 0, 0, 0], type: "float" }), /pass a struct\(\)/);
  await expectRefusal(() => reduce(x, { ...MOMENTS, op: ([n, m]) => [n, m] }), /op's result is "float2"/);
  await expectRefusal(() => reduce(x, { ...MOMENTS, map: undefined }), /a function that makes a float3 of each float/);
  await expectRefusal(() => reduce(x, { ...MOMENTS, map: (x) => x }), /map's result is "float"/);
  await expectRefusal(
    () => reduce(x, { ...BEST, type: undefined, map: (x) => ({ x }) }),
    /type is undefined.*struct\(\)/,
  );
  await expectRefusal(() => reduce(bytes, { ...BEST, identity: { score: 0 } }), /identity/);
  await expectRefusal(() => reduce(bytes, { ...BEST, op: "a + b" }), /a function, since/);
  await expectRefusal(() => reduce(bytes, MOMENTS), /\{ type: "float" \}/);
  expect(await reduce(bytes, { ...MOMENTS, type: "float" })).toEqual([2, 150, 5000]);
  const sums = { map: (x) => [1, x], op: ([n, s], [k, t]) => [n + k, s + t], identity: [0, 0] };
  await expectRefusal(() => reduce(bytes, sums), /uchar/);
});
