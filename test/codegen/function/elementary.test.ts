import { afterAll, describe, expect, test } from "bun:test";
import { map } from "../../../src/algorithms/index.ts";
import { settingsOf } from "../../../src/compute/internal.ts";
import { openForTests } from "../../support/gpu.ts";
import { randomFrom } from "./grammar.ts";

const gpu = openForTests();
afterAll(() => gpu.dispose());

const UNARY = "acos acosh asin asinh atan atanh cbrt cos cosh expm1 log log10 log1p log2 sin sinh tan tanh".split(" ");
const BODIES = [...UNARY.map((name) => `Math.${name}(x)`), "Math.atan2(x, y)", "Math.hypot(x, y)", "x ** y", "x % y"];

const SPECIAL = [0, 0.5, 1, 2, 3, 2.5, 27, 1000, 89, 710, 745, Math.PI, Math.PI / 2, 2 ** 30, 2 ** 53, Infinity, NaN];
const EXTREME = [Number.MIN_VALUE, 1e-310, 1e-45, 1e-38, 3e38, 1e300, Number.MAX_VALUE, 1 - 2 ** -53, 1 + 2 ** -23];

/** Every pair of the edge cases, and then numbers of all sizes, of moderate sizes and near 1. */
function operands(Numbers) {
  const random = randomFrom(1);
  const edges = [...SPECIAL, ...EXTREME].flatMap((x) => [x, -x]);
  const scaled = (most) => (random() < 0.3 ? -1 : 1) * (1 + random()) * 2 ** Math.round((2 * random() - 1) * most);
  const draws = [() => scaled(Numbers === Float32Array ? 150 : 1075), () => scaled(9), () => 1 + scaled(20) / 2 ** 21];
  const drawn = Array.from({ length: 9000 }, (_, i) => [draws[i % 3](), draws[Math.floor(i / 3) % 3]()]);
  const pairs = [...edges.flatMap((x) => edges.map((y) => [x, y])), ...drawn];
  return [0, 1].map((side) => Numbers.from(pairs, (pair) => pair[side]));
}

/** Zeros, infinities and NaN must be the same. */
function ulpsApart(found, expected, digits, leastExponent) {
  if (Object.is(found, expected)) return 0;
  if (!Number.isFinite(found) || !Number.isFinite(expected) || found === expected) return Infinity;
  const exponent = Math.max(Math.floor(Math.log2(Math.abs(expected))), leastExponent);
  return Math.abs(found - expected) / 2 ** (exponent - digits + 1);
}

describe.if(settingsOf(gpu, {}).usesOwnMath)("the package's own Math", () => {
  // The engine's doubles are themselves up to 2 ulps off.
  test.each([
    ["floats", Float32Array, 24, -126, 1],
    ["doubles", Float64Array, 53, -1022, 3],
  ])("of %s is JavaScript's", async (_, Numbers, digits, leastExponent, most) => {
    const [xs, ys] = operands(Numbers);
    for (const bodies of [BODIES.slice(0, 11), BODIES.slice(11)]) {
      const fn = new Function("{ x, y }", `return { ${bodies.map((body, at) => `out${at}: ${body}`)} }`);
      const outputs = gpu.scope(() => map({ x: gpu.array(xs), y: gpu.array(ys) }, fn));
      const answers = Array.from(xs, (x, i) => fn({ x, y: ys[i] }));
      for (const [at, body] of bodies.entries()) {
        const [found, expected] = [await outputs[`out${at}`].read(), xs.map((_, i) => answers[i][`out${at}`])];
        const wrong = [...found.keys()].filter((i) => ulpsApart(found[i], expected[i], digits, leastExponent) > most);
        expect(wrong.slice(0, 4).map((i) => [body, xs[i], ys[i], found[i], expected[i]])).toEqual([]);
      }
    }
  });

  test("keeps its digits for angles of any size that are nearly whole quarters of a turn", async () => {
    // The first is the nearest of all doubles. The cosines are from arithmetic in 1,500 bits.
    const cases = [
      [5.319372648326541e255, -4.687165924254628e-19],
      [45.553093477052, -6.189806365883577e-19],
      [14461176.67027838, -1.6985038298986004e-18],
      [3067449762708522.5, -4.747952885292198e-17],
      [1.5009538684273743e32, -5.218752111601071e-17],
      [3.104181269033855e307, -6.46571876302612e-18],
    ];
    const found = await map(gpu.array(Float64Array.from(cases, ([x]) => x)), (x) => Math.cos(x)).read();
    expect(cases.filter(([, cosine], i) => ulpsApart(found[i], cosine, 53, -1022) > 1)).toEqual([]);
  });

  test("keeps the digits of a float that is nearly whole quarters of a turn, at any size", async () => {
    // The nearest floats in each range that has its own digits of 2/π, and near the end of that range.
    const xs = Float32Array.of(
      252.898209,
      2.19993846e10,
      6.82958478e13,
      1.52826894e17,
      9.86037894e19,
      4.63818338e25,
      1.85527335e26,
      7.72917892e28,
      3.7669467e32,
      4.3865579e33,
      2.52291757e38,
    );
    const { sin, cos } = map(gpu.array(xs), (x) => ({ sin: Math.sin(x), cos: Math.cos(x) }));
    const [sines, cosines] = [await sin.read(), await cos.read()];
    const isWrong = (found, expected) => ulpsApart(found, Math.fround(expected), 24, -126) > 1;
    expect([...xs].filter((x, i) => isWrong(sines[i], Math.sin(x)) || isWrong(cosines[i], Math.cos(x)))).toEqual([]);
  });

  test.each([Float32Array, Float64Array])("is exact where a result is whole, in a %p", async (Numbers) => {
    const wholes = Numbers.from({ length: 11 }, (_, n) => n);
    const given = (of) => gpu.array(wholes.map(of));
    const { a, b, c, d } = map(
      { a: given((n) => 8 ** n), b: given((n) => 10 ** n), c: given((n) => n ** 3), d: given((n) => n * n) },
      ({ a, b, c, d }) => ({ a: Math.log2(a) / 3, b: Math.log10(b), c: Math.cbrt(c), d: Math.cbrt(d ** 1.5) }),
    );
    expect(await Promise.all([a, b, c, d].map((each) => each.read()))).toEqual(Array(4).fill(wholes));
  });
});

test("a power of ±1.5 is JavaScript's, for every special value too", async () => {
  const xs = Float32Array.from([0, 0.3, 1, 2, 9, 1e-20, 1e20, Infinity, NaN].flatMap((x) => [x, -x]));
  const { up, down } = map(gpu.array(xs), (x) => ({ up: x ** 1.5, down: x ** -1.5 }));
  for (const [found, exponent] of [
    [await up.read(), 1.5],
    [await down.read(), -1.5],
  ]) {
    const expected = xs.map((x) => x ** exponent);
    expect([...xs].filter((_, i) => ulpsApart(found[i], expected[i], 24, -126) > 4)).toEqual([]);
  }
});

test("a NaN that the driver's compiler can see stays NaN", async () => {
  const { a, b } = map(gpu.array("float", [1]), (x) => {
    let unknown = NaN;
    if (x > 5) unknown = -NaN;
    return { a: Math.exp(unknown), b: Math.tanh(unknown) };
  });
  expect([await a.item(), await b.item()]).toEqual([NaN, NaN]);
});
