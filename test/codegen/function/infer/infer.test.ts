import { describe, expect, test } from "bun:test";
import { classOfNumber } from "../../../../src/codegen/function/capture.ts";
import { struct } from "../../../../src/layout/index.ts";
import { expectRefused } from "../../../support/throws.ts";
import { translated } from "../support.ts";

const Point = struct("Point", { x: "float", y: "float" });
const TYPES = { x: "float", n: "int", big: "long", v: "float4", point: Point, list: "int[]" };
const of = (body, options) => translated(TYPES, `({ ${Object.keys(TYPES)} }, i) => ${body}`, options);
const typesOf = (body, options) => of(body, options).outputs.map(({ type }) => type);

describe("kinds", () => {
  test.each([
    ["n + 1", "int"],
    ["n / 2", "float"],
    ["Math.floor(x)", "int"],
    ["x | 0", "int"],
    ["x > 0", "uchar"],
    ["big * 2n", "long"],
    ["{ let s = 0; s += n; return s; }", "int"],
    ["{ let s = 0, t = 0; for (let k = 0; k < 3; k++) { t = s; s += n / 2; } return t; }", "float"],
    ["{ const a = [0, 0]; a[n & 1] = x; return a[0]; }", "float"],
    ["2 ** (n & 7)", "int"],
    ["{ do { return x; } while (n); }", "float"],
    ["[x, n]", "float2"],
    ["point", Point],
  ])("%s gives %s", (body, type) => expect(typesOf(body)).toEqual([type]));

  const hasDoubles = (body, options) => of(body, options).extensions.includes("cl_khr_fp64");

  test.each([
    "x * 0.1 + n",
    "x > 0.1 ? x : 0.2",
    "Math.max(x, 1e-6) / i",
    "{ let s = 0; for (let k = 0; k < n; k++) s = s * s + x; return Math.sqrt(s); }",
    "(Math.floor(x) * 2 - 1) * x",
    "list[Math.floor(x)] * x",
  ])("%s is arithmetic on floats, and needs no doubles", (body) => expect(hasDoubles(body)).toBe(false));

  test.each(["n / 3", "Math.sin(i)", "n > x", "{ const a = new Float64Array(2); a[n & 1] = x; return a[0]; }"])(
    "%s needs doubles, unless the caller or the device says otherwise",
    (body) => {
      const choices = [{}, { precision: "float" }, { lacksDoubles: true }];
      expect(choices.map((options) => hasDoubles(body, options))).toEqual([true, false, false]);
    },
  );

  test("all reals are doubles if an input or the result is, or on request", () => {
    expect(of("x * 0.1", { type: "double" }).source).toContain("(double)x * 0.1;");
    expect(of("x * 0.1", { precision: "double" }).source).toContain("(double)x * 0.1)");
    expect(translated({ x: "double" }, "({ x }) => x").extensions).toEqual(["cl_khr_fp64"]);
  });

  test("a half is a float to the function, and needs no extension", () => {
    const { parameters, resultType, outputs, extensions } = translated(
      { h: "half", all: "half[]" },
      "({ h, all }) => h + all[0]",
      { fallback: "half" },
    );
    expect([parameters.map(({ type }) => type), resultType, outputs[0].type, extensions]).toEqual([
      ["float", "half", "long", "long"],
      "float",
      "half",
      [],
    ]);
  });
});

describe("results", () => {
  test("a real is not cut to an integer unless that is asked for", () => {
    expectRefused(() => of("n / 2", { fallback: "int" }), "may have a fraction", '{ type: "double" }', "Math.round");
    expectRefused(() => of("2 ** n", { fallback: "int" }), "may have a fraction");
    for (const body of ["Math.round(n / 2)", "Math.min(255, Math.trunc(x))", "n % i"])
      expect(typesOf(body, { fallback: "short" })).toEqual(["short"]);
    expect(typesOf("n / 2", { type: "int" })).toEqual(["int"]);
  });

  test("an object is a struct if one with its fields is expected, and otherwise several outputs", () => {
    expect(typesOf("({ y: 1, x })", { fallback: Point })).toEqual([Point]);
    expect(of("({ a: x, b: [n, 1] })", { type: { a: "half" }, fallback: "int" }).outputs).toEqual([
      { name: "a", type: "half" },
      { name: "b", type: "int2" },
    ]);
    expectRefused(() => of("({ a: x })", { type: { b: "int" } }), "the output b", '"a"');
    expectRefused(() => of("({ x })", { type: Point }), "Give an object with x, y");
  });
});

describe("numbers from outside", () => {
  const withGain = (body, gain) => of(body, { uses: () => ({ gain }), type: "float" });

  test.each(["x * gain", "n * gain", "n / gain", "x * (1 - gain)", "gain > 0 ? x : gain", "((a) => -a * x)(gain)"])(
    "%s has one source, whether gain is whole or not",
    (body) => expect(withGain(body, 2).source).toBe(withGain(body, 0.5).source),
  );

  test.each(["list[gain]", "(n - gain) & 7", "n === gain", "n % gain", "(n * gain) | 0"])(
    "%s takes a whole gain as an integer",
    (body) => {
      expect([2, 2 ** 40].map((gain) => withGain(body, gain).parameters.at(-1).type)).toEqual(["int", "long"]);
    },
  );

  test("a plain number among the inputs is treated alike", () => {
    const types = { a: { kind: "number", class: classOfNumber(2) }, b: { kind: "number", class: "int" } };
    expect(translated(types, "({ a, b }, i) => a * Math.sin(i & b)").parameters.map(({ type }) => type)).toEqual([
      "double",
      "int",
      "int",
    ]);
  });
});

test.each([
  ["gain * x", "gain is outside it", "uses: () => ({ gain })"],
  ["(total += x)", "total is outside it", "cannot change that"],
  ["Date.now()", "A device has Math"],
  ["{ const f = (k) => (k ? f(k - 1) : 0); return f(n); }", "call itself", "Write a loop"],
  ['"a" + n', "no strings"],
  ["Math.atan2(x)", "Give it 2"],
  ["list[x]", "Round it"],
  ["list[n > 0]", "Number()"],
  ["list[n] ?? 0", "Compare it with the length"],
  ["list.map((e) => e)", "Write a loop"],
  ["v[4]", "the length is 4"],
  ["point.z", "has no z"],
  ["v.y", "Write [1]"],
  ["Array.from(v)", "a device has no Array.from"],
  ["v * 2", "one at a time"],
  ["big + n", "Number() or BigInt()"],
  ["big === n", "never equal"],
  ["(n > 0 && n) === 0", "never equal"],
  ["typeof x", "Remove it"],
  ["null", "Use a number"],
  ["{ if (n) return 1; }", "Return a value here too"],
  ["{ if (n) return [1, 2]; return 1; }", "one shape"],
  ["{ v[0] = 1; return v; }", "only be read", "[...array]"],
  ["{ const a = [1, 2]; let b = [0, 0]; b = a; a[0] = n; return b; }", "second name"],
  ["{ let a = [1, 2]; const b = a; a = [n, n]; a[0] = 3; return b; }", "outlasts a new value"],
  ["{ const row = [0, 0], g = [row, row]; g[n & 1][0] = 1; return row; }", "one flat array"],
  ["(n ? Math.sin : Math.cos)(x)", "Use an if statement"],
  ["new Float32Array(n)[0]", "known before it runs"],
  ["new Array(3)[0]", ".fill(0)"],
  ["new Float32Array(1025)[n]", "more than 1024 numbers"],
  ["Atomics.add(new Int32Array(1), 0, 1)", "device or local array"],
  [`${"n === 1 ? 1 : ".repeat(70)}0`, "nest more than 64"],
  [
    `{ const f0 = (a) => a + a; ${Array.from({ length: 20 }, (_, k) => `const f${k + 1} = (a) => f${k}(f${k}(a));`).join("")} return f20(x); }`,
    "more than 50000",
  ],
])("refusal %#: %s", (body, ...parts) => expectRefused(() => of(body), "Cannot translate the function", "^", ...parts));

test("a mistake in a helper is shown in the helper", () => {
  const helper = (text) => text.length;
  expectRefused(() => of("helper(x)", { uses: () => ({ helper }) }), "helper, which the function uses", "text.length");
});
