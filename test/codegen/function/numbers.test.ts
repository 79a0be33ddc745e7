// A function gives JavaScript's answer, or an error whose advice leads to it.

import { afterAll, describe, expect, test } from "bun:test";
import { filter, map } from "../../../src/algorithms/index.ts";
import { openForTests } from "../../support/gpu.ts";
import { fromText } from "./support.ts";

const gpu = openForTests();
afterAll(() => gpu.dispose());
const hasDoubles = gpu.info.extensions.includes("cl_khr_fp64");

const functionOf = (body) => fromText(`({ x }) => ${body}`);
const run = (type, x, body, options) =>
  gpu.scope(() => map({ x: gpu.array(type, [x]) }, functionOf(body), options).item());
const inJavaScript = (x, body) => functionOf(body)({ x });

const COLLATZ = "{ let n = x, c = 0; while (n !== 1) { n = n % 2 ? 3 * n + 1 : n / 2; c++; } return c; }";
const FIBONACCI = "{ let a = 0, b = 1; for (let k = 0; k < x; k++) [a, b] = [b, a + b]; return a; }";

describe("whole numbers that a float cannot hold", () => {
  const cases = [
    [837799, COLLATZ],
    [123456789, "Math.round(x * 1.1)"],
    [2147395599, "Math.floor(Math.sqrt(x))"],
    [123456789, "(x * 1103515245 + 12345) % 2147483648"],
    [2 ** 31 - 1, "(x * 16777619) >>> 1"],
    [30, "{ let f = 1; for (let k = 2; k <= x; k++) f *= k; return f > 1e9 ? 1 : 0; }"],
    [1700000001, "{ let least = Infinity; for (const v of [x + 62, x]) if (v < least) least = v; return least; }"],
  ];

  test.skipIf(!hasDoubles).each(cases)("of %d, %s is JavaScript's", async (x, body) => {
    expect(await run("int", x, body)).toBe(inJavaScript(x, body));
  });

  test.skipIf(hasDoubles).each(cases)("of %d, %s is an error without doubles", async (x, body) => {
    await expect(run("int", x, body)).rejects.toThrow(/2\^24|2\^53/);
  });

  test("are rounded on request, but never to be used as whole numbers again", async () => {
    const rounded = { precision: "float", type: "float" };
    expect(await run("int", 2 ** 24 + 1, "x * 0.5 - 2 ** 23", rounded)).toBe(0);
    const body = "(x > 0 ? x : Infinity) & 1";
    await expect(run("int", 2 ** 24 + 1, body, rounded)).rejects.toThrow("apart from reals and from Infinity");
    expect(await run("int", 2 ** 24 + 1, "(x > 0 ? x : 0) & 1", rounded)).toBe(1);
  });

  test("stay exact in an index that is made from floats", async () => {
    const options = { type: "int", precision: "float" };
    expect(await run("float", 4097.5, "Math.floor(x) * 4097 + Math.ceil(x)", options)).toBe(4097 * 4097 + 4098);
  });
});

describe.each([undefined, "float"])("with the precision %s, comparisons are exact", (precision) => {
  const kept = (data, condition, t) =>
    gpu.scope(async () => [...(await (await filter(gpu.array(data), condition, { with: { t }, precision })).read())]);

  test.each([
    [Int32Array.of(1700000049, 1700000050), 1700000049.5],
    [Int32Array.of(2, 3), 2.999999999],
    [Float32Array.of(0.09999999, 0.1), 0.1],
    [BigInt64Array.of(1700000000000000000n, 1700000000000000001n), 1.7e18],
    [BigUint64Array.of(2n ** 64n - 2048n, 2n ** 64n - 1n), 2 ** 64 - 2048],
  ])("for %p against %p", async (data, t) => {
    for (const condition of ["x > t", `x > ${t}`, `${t} < x`, "!(x <= t)"])
      expect(await kept(data, fromText(`(x, { t }) => ${condition}`), t)).toEqual([data[1]]);
  });

  test("between an int and a float", async () => {
    const inputs = { a: gpu.array("int", [2 ** 24 + 1, 2 ** 24]), b: gpu.array("float", [2 ** 24, 2 ** 24]) };
    expect(await map(inputs, ({ a, b }) => a === b, { precision }).toList()).toEqual([0, 1]);
  });
});

test.each(["1 / -x", "1 / (x * -3)", "1 / ((x - 4) % 2)", "1 / Math.ceil((x - 1) / 3)", "7 % x", "Math.floor(7 / x)"])(
  "of 0, %s has JavaScript's sign, infinity or NaN",
  async (body) => expect(await run("int", 0, body, { type: "float" })).toBe(inJavaScript(0, body)),
);

test("a quotient or a root of floats that is whole does not round down", async () => {
  const x = gpu.array(Float32Array.from({ length: 500 }, (_, index) => index + 1));
  const wrong = await filter(x, (x) => Math.floor((x * 7) / x) !== 7 || Math.floor(Math.sqrt(x * x)) !== x);
  expect(await wrong.toList()).toEqual([]);
});

describe("what cannot be JavaScript's answer is an error, whose advice works", () => {
  test.each([
    [
      "int",
      100,
      `(() => ${FIBONACCI})() % 1000`,
      "passed 2^53",
      "Use bigints",
      "{ let a = 0n, b = 1n; for (let k = 0; k < x; k++) [a, b] = [b, a + b]; return Number(a % 1000n); }",
    ],
    ["int", 0, "[1, 2][7 % x]", "divided a whole number by zero", "Test the divisor", "x ? [1, 2][7 % x] : -1"],
    ["long", 0n, "7n / x", "divided a bigint by zero", "Test the divisor", "x ? 7n / x : -1n"],
    ["long", 0n, "2n ** (x - 1n)", "negative power", "Test the exponent", "x > 0n ? 2n ** (x - 1n) : 0n"],
    ["long", 2n ** 62n, "(x * x * x) % 7n", "passed 2^127", "asUintN", "BigInt.asUintN(64, x * x * x + 3n) % 7n"],
    [
      "float",
      NaN,
      "[1, 2][Math.floor(x) & 1] + Number(BigInt(Math.floor(x)))",
      "used NaN",
      "isSafeInteger",
      "Number.isSafeInteger(x) ? Number(BigInt(Math.floor(x))) : -1",
    ],
  ])("%s %p: %s", async (type, x, body, problem, advice, mended) => {
    const error = await run(type, x, body).catch((error) => error);
    expect([error.kind, error.message]).toEqual(["InvalidArgument", expect.stringContaining(problem)]);
    expect(error.message).toContain(advice);
    expect(await run(type, x, mended)).toBe(inJavaScript(x, mended));
  });

  test.each([
    ["uchar", 200, "x + 100"],
    ["uint", 1, "x - 5"],
    ["int", 100000, "x * x"],
    ["int", 123456789, "x / 2"],
    ["short", 3, "x / 2"],
    ["ulong", 1n, "x - 2n"],
  ])("a result of %s %p, %s, that its default type cannot hold", async (type, x, body) => {
    const { message } = await Promise.try(() => run(type, x, body)).catch((error) => error);
    const [, advised] = /Pass \{ type: "(\w+)" \}/.exec(message);
    const found = await run(type, x, body, { type: advised, precision: hasDoubles ? undefined : "float" });
    expect(Number(found)).toBe((advised === "float" ? Math.fround : Number)(Number(inJavaScript(x, body))));
  });

  test("a type that the caller names wraps, and so do bits", async () => {
    expect(await run("uchar", 200, "x + 100", { type: "uchar" })).toBe(44);
    expect(await run("uchar", 5, "~x")).toBe(250);
    const hash = "{ let h = x + 1; h = Math.imul(h, 0x9e3779b1); h ^= h >>> 15; return h; }";
    expect(await run("uint", 0, hash)).toBe(inJavaScript(0, hash) >>> 0);
  });

  test("checked: false drops the checks", async () =>
    expect(await run("uchar", 200, "x + 100", { checked: false })).toBe(44));
});

test("a loop that a fault would keep going stops", async () => {
  const table = gpu.array("int", [1, 2]);
  const find = (i, { table }) => {
    let k = i;
    while (table[k] < 5) k++;
    return k;
  };
  await expect(map(gpu, 1, find, { lookup: { table } }).read()).rejects.toThrow("index 2 is out of range");
});

test("a map from a shape gives floats, whatever it looks up", async () => {
  const px = gpu.array(Uint8Array.of(200, 100, 250));
  const gradient = map(gpu, 2, (i, { px }) => px[i + 1] - px[i], { lookup: { px } });
  expect(await gradient.read()).toEqual(Float32Array.of(-100, 150));
});

test.skipIf(!hasDoubles)("a double is rounded to a half once", async () => {
  const data = Float64Array.of(1 + 2 ** -11 + 2 ** -30, 65519.999, -(2 ** -25) - 2 ** -60);
  expect(await map({ x: gpu.array(data) }, ({ x }) => x, { type: "half" }).read()).toEqual(Float16Array.from(data));
});
