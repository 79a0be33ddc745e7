// The parts of the language that the random functions do not reach, against JavaScript, on a device.

import { afterAll, describe, expect, test } from "bun:test";
import { deviceFunction } from "../../../src/compute/index.ts";
import { openForTests } from "../../support/gpu.ts";
import { fromText, inJavaScript, runAll } from "./support.ts";

const gpu = openForTests();
afterAll(() => gpu.dispose());

/** Every pair of the values, as the columns `x` and `y`. */
const pairsOf = (Type, values) => ({
  x: Type.from(values.flatMap((x) => values.map(() => x))),
  y: Type.from(values.flatMap(() => values)),
});

/** The first difference of each function of `x` and `y`. All are built in one program. */
function differences(inputType, columns, type, bodies, isSame = Object.is, uses = undefined) {
  const jobs = bodies.map((body) => ({
    fn: typeof body === "string" ? fromText(`({ x, y }, i) => ${body}`) : body,
    type,
    uses,
    // Or a whole number that a float cannot hold would be an error.
    precision: type === "float" && !gpu.info.extensions.includes("cl_khr_fp64") ? "float" : undefined,
  }));
  const results = runAll(gpu, { x: inputType, y: inputType }, columns, jobs);
  return jobs.flatMap((job, index) => {
    const expected = inJavaScript(columns, job);
    const row = expected.findIndex((value, i) => !isSame(results[index][i], value));
    return row < 0
      ? []
      : `${job.fn} of ${columns.x[row]}, ${columns.y[row]} is ${results[index][row]}, not ${expected[row]}`;
  });
}

const SPECIAL = [
  0,
  -0,
  0.5,
  -0.5,
  0.49999997,
  1,
  -1,
  1.5,
  -2.5,
  3,
  7.25,
  8388609,
  -3e9,
  5e9,
  1e19,
  -1e30,
  Infinity,
  -Infinity,
  NaN,
];
const REALS = [
  ["float", Float32Array, 2e-6],
  ...(gpu.info.extensions.includes("cl_khr_fp64") ? [["double", Float64Array, 1e-14]] : []),
];

describe.each(REALS)("%s", (type, Type, tolerance) => {
  const columns = pairsOf(Type, SPECIAL);

  test("signs, zeros, infinities and NaN are JavaScript's", () => {
    const ofOne = "abs ceil floor trunc round sign fround f16round".split(" ").map((name) => `Math.${name}(x)`);
    const tests = "isNaN isFinite isInteger isSafeInteger".split(" ").map((name) => `Number.${name}(x)`);
    const others = [
      "x % y",
      "Math.max(x, y)",
      "Math.min(x, y, 2)",
      "x || y",
      "x && y",
      "!x",
      "x ? 1 : 2",
      "-x",
      "x <= y",
      "x !== y",
      "isNaN(x)",
    ];
    const rounded = [
      "Math.floor(x) + 1",
      "Math.max(0, Math.round(x))",
      "Math.floor(x) % 2",
      "Math.ceil(x) === Math.floor(y)",
      "Math.sign(x) * y",
    ];
    expect(differences(type, columns, type, [...ofOne, ...tests, ...others, ...rounded])).toEqual([]);
  });

  test("a real becomes an integer as in JavaScript", () => {
    const bodies = [
      "x",
      "x | 0",
      "x >>> y",
      "~x",
      "Math.imul(x, y)",
      "Math.clz32(x)",
      "Math.round(x)",
      "Math.min(255, Math.floor(x))",
    ];
    expect(differences(type, columns, "int", bodies)).toEqual([]);
    expect(differences(type, columns, "uchar", ["x", "x > y"])).toEqual([]);
  });

  test("the rest of Math is as close as the type allows", () => {
    const names =
      "acos acosh asin asinh atan atanh cbrt cos cosh exp expm1 log log10 log1p log2 sin sinh sqrt tan tanh".split(" ");
    const bodies = [
      ...names.map((name) => `Math.${name}(x)`),
      "Math.atan2(x, y)",
      "Math.hypot(x, y, 1)",
      "x ** y",
      "x ** 3",
      "1 / Math.sqrt(x)",
      "x / y * Math.PI",
    ];
    const isClose = (found, expected) =>
      Object.is(found, expected) ||
      (Number.isFinite(expected) && Math.abs(found - expected) <= tolerance * Math.abs(expected));
    const moderate = pairsOf(
      Type,
      SPECIAL.filter((value) => !(Math.abs(value) > 8 && Number.isFinite(value))),
    );
    expect(differences(type, moderate, type, bodies, isClose)).toEqual([]);
  });
});

describe("whole numbers", () => {
  const columns = pairsOf(Int32Array, [0, 1, -1, 2, -7, 30, 2 ** 24 + 1, 2 ** 31 - 1, -(2 ** 31)]);
  const isEqual = (found, expected) => found === expected || Object.is(found, expected);

  test("a division by zero gives JavaScript's NaN or Infinity, and 0 once it is an integer", () => {
    const bodies = [
      "x % y",
      "Math.floor(x / y)",
      "Math.round(x / y)",
      "x % y === 0",
      "{ const rest = x % y; return rest * 0.5; }",
    ];
    expect(differences("int", columns, "float", bodies, isEqual)).toEqual([]);
    expect(
      differences("int", columns, "int", [
        "x % y",
        "x / y",
        "Math.ceil(x / y)",
        "{ const q = x / y; return q | 0; }",
        "Number.isInteger(x / y)",
      ]),
    ).toEqual([]);
  });

  test("a product that passes 64 bits is still right as a real", () => {
    const bodies = [
      "x * x * x * x",
      "y ** 3",
      "3 ** (y & 63)",
      "2 ** y",
      "{ let f = 1; for (let k = 2; k <= (x & 31); k++) f *= k; return f; }",
    ];
    const isClose = (found, expected) => found === expected || Math.abs(found / expected - 1) < 2e-6;
    expect(differences("int", columns, "float", bodies, isClose)).toEqual([]);
  });

  test("objects, arrays and helpers behave as JavaScript's do", () => {
    const moves = [
      [1, 0],
      [0, -1],
      [5, 7],
    ];
    const settings = { offset: 3, isOn: true, weights: Int16Array.of(1, -2, 4) };
    const twice = (f, value) => f(f(value));
    const step = deviceFunction(
      (value) => (value ^ settings.offset) >> 1,
      () => ({ settings }),
    );
    const functions = [
      "{ let [a, b] = [x, y]; for (let k = 0; k < 5; k++) [a, b] = [b, (a + b) | 0]; return a; }",
      "{ const p = { a: x, b: 1 }, q = p; q.b += y; return p.b; }",
      "{ const p = { a: x, b: 1 }, q = { ...p, c: 2 }; q.b = y; return p.b + q.b + q.c; }",
      "{ const bump = (list, k) => { list[k]++; }; const a = [x, y, 0]; bump(a, i % 3); bump(a, 2); return a[0] ^ a[1] ^ a[2]; }",
      "{ let best = { key: 0, at: -1 }; for (const [at, key] of [[0, 3], [1, 9]]) if (key > y) best = { key, at }; return best.at; }",
      "{ const order = (a, b) => (a < b ? [a, b] : [b, a]); const [low, high] = order(x, y); return high - low; }",
      "{ const f = ({ a, b = 5 }, c = a) => a + b + c; return f({ a: x }) + f({ a: 1, b: y }, 2); }",
      "{ let count = 0; const next = () => count++; const a = new Array(4).fill(7); a[next()] = next(); return a[0] * 10 + a[1] + count; }",
      "{ const grid = [[0, 0], [0, 0]]; grid[1][i & 1] = 2; grid[x & 1][y & 1] += 5; return grid[1][0] + grid.length; }",
      "{ const a = new Uint8Array([x, y, 300]); a[1] += 200; return Math.max(...a) + new Int32Array(3).fill(x)[i % 3]; }",
      "{ let s = 0; for (let k = 0; k < 2; k++) { const a = new Int16Array(200); s += a[i % 200] + a[199]; a[i % 200] = x; a[199] = y; s += a[x & 127]; } return s; }",
      "{ let v; if (x > y) v = 1; else v = 2; found: { if (x < 0) break found; v += 10; } return v; }",
      "{ const adder = (a) => (b) => a + b; return adder(x)(y); }",
      "{ const seen = [false, false]; seen[x & 1] = y > 0; return seen[1]; }",
      ({ x }, i) => moves[i % 3][x & 1] + settings.weights[i % 3] + (settings.isOn ? twice(step, x) : 0),
    ];
    expect(differences("int", columns, "long", functions, Object.is, () => ({ moves, settings, twice, step }))).toEqual(
      [],
    );
  });
});

test("bigints are exact past 64 bits on the way to a result", () => {
  const columns = pairsOf(BigInt64Array, [0n, 1n, -3n, 70n, 2n ** 53n + 1n, 2n ** 63n - 1n, -(2n ** 63n)]);
  const bodies = [
    "(x + y) / 2n",
    "(x * y) % 1000003n",
    "(x * y) >> 64n",
    "x * 2n > y",
    "x >> (y & 127n)",
    "x / (y || 1n)",
    "x > 0.5",
    "x >= i",
  ];
  expect(differences("long", columns, "long", bodies)).toEqual([]);
  expect(
    differences(
      "long",
      columns,
      "float",
      ["Number(x)", "Number(x * y)"],
      (a, b) => a === b || Math.abs(a / b - 1) < 3e-7,
    ),
  ).toEqual([]);
});

test("map, reduce and forEach of small arrays", () => {
  const columns = pairsOf(Int32Array, [0, 1, -7, 300, 2 ** 20]);
  const bodies = [
    "[x, y, 3].map((v, k) => v * 2 + k)[i % 3]",
    "[x, y, i].reduce((a, b) => a - b)",
    "[x, y].reduce((a, b, k, all) => a + b * all[1 - k], 5)",
    "[x, y, 4].reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [0, 0])[i & 1]",
    "[[x, 1], [y, 2]].map(([a, b]) => ({ sum: a + b }))[1].sum",
    "{ let total = 0; [x, y].forEach((v) => { if (v < 0) return; total = total * 3 + v; }); return total; }",
    "{ const a = [x, y, 1]; a.forEach((v, k) => { a[(k + 1) % 3] += v; }); return a[0]; }",
    "{ const a = [x, y], b = a.map((v) => v); b[0] = 9; return a[0] + b[0]; }",
    "Uint8Array.of(x, y).map((v) => v + 200)[i & 1]",
    "[x, y].map((v) => v / 2).map((v) => Math.floor(v)).reduce((a, b) => a + b, 0)",
    "{ let s = 0; for (let k = 0; k < 3; k++) s = [s, x, k].reduce((a, b) => (a + b) | 0); return s; }",
    "[x, y].map((a) => [1, 2].reduce((s, b) => s + a * b, 0)).reduce((a, b) => a - b)",
    "[].reduce((a, b) => a + b, x)",
  ];
  expect(differences("int", columns, "long", bodies)).toEqual([]);
});

test("a Uint8ClampedArray rounds to even and clamps, and a view of a buffer shows a number's bits", () => {
  const columns = pairsOf(Float32Array, [...SPECIAL.slice(0, -1), 2.5, 254.5, 255.5, 127.49]);
  const bodies = [
    "Uint8ClampedArray.of(x)[0]",
    "Uint8ClampedArray.of(NaN, x - x)[i & 1]",
    "{ const a = new Uint8ClampedArray(2); a[i & 1] = x; a[0] += 100; a[1]--; return a[0] + a[1]; }",
    "new Uint8ClampedArray([i - 9, 7]).map((v) => v * 1.5)[0]",
    "new Uint32Array(Float32Array.of(x).buffer)[0]",
    "new Int8Array(Float32Array.of(x, y).buffer)[i & 7]",
    "{ const f = Float32Array.of(x), bits = new Int32Array(f.buffer); bits[0] ^= 1 << 31; return f[0] > 1; }",
    "{ const bytes = new Uint8Array(4), all = new Uint32Array(bytes.buffer); all[0] = 77 * i; bytes[3] = 9; return all[0]; }",
  ];
  expect(differences("float", columns, "long", bodies)).toEqual([]);
});
