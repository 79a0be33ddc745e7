import { describe, expect, test } from "bun:test";
import { capture } from "../../../../src/codegen/function/capture.ts";
import { translate } from "../../../../src/codegen/function/translate.ts";
import { expectRefused } from "../../../support/throws.ts";
import { randomFrom } from "../grammar.ts";
import { fromText, recordOf, translated } from "../support.ts";

const inputs = [recordOf({ n: "int", byte: "uchar", out: "long[]" }), { kind: "item" }];
const functionOf = (body) => fromText(`({ n, byte, out }, item) => { ${body} }`);
const kernel = (body, request) =>
  translate(capture("the kernel", functionOf(body)), {
    name: "k",
    inputs,
    result: { kind: "nothing" },
    isKernel: true,
    ...request,
  });

describe("an integer has 32 bits where that is safe", () => {
  test.each([
    ["const v = byte * byte + 1;", "int"],
    ["const v = n + 1;", "long"],
    ["const v = n >>> 0;", "uint"],
    ["const v = n > 0 ? n - 1 : 0;", "int"],
    ["let v = 0; while (v < n) v++;", "int"],
    ["let v = 0; while (v <= n) v++;", "uint"],
    ["let v = n; while (v > 0) v -= 3;", "int"],
    ["let v = 0; for (let k = 0; k < n; k++) v += k;", "long"],
    ["let v = 1; for (let k = 0; k < n; k++) v = (v * 31) % 1009;", "int"],
    ["const v = item.x;", "int"],
  ])("%s is %s", (body, type) =>
    expect(kernel(`${body} out[0] = v;`).source).toMatch(new RegExp(` ${type} (v|itemX) =`)),
  );

  test("or where only its low bits are used", () => {
    expect(kernel("let v = n; for (let k = 0; k < 64; k++) v += n + k; out[0] = v | 0;").source).toContain("uint v =");
  });

  test("an id has 64 in a wide launch", () =>
    expect(kernel("out[item.x] = 0;", { wide: true }).source).toContain("long itemX"));
});

describe("index checks", () => {
  const sites = (body, request) => kernel(`const a = new Int32Array(8); ${body} console.log(a[0]);`, request).sites;

  test.each([
    "a[n & 7] = 1;",
    "for (let k = 7; k >= 0; k--) a[k] = 1;",
    "if (n >= 0 && n < a.length) a[n] = 1;",
    "a[byte % 8] = 1;",
  ])("%s needs none", (body) => expect(sites(body)).toEqual([]));

  test.each(["a[n % 8] = 1;", "for (let k = 0; k <= 8; k++) a[k] = 1;", "let k = n; if (k >= 0 && k < 8) a[++k] = 1;"])(
    "%s needs one",
    (body) => {
      expect(sites(body)).toEqual([{ array: "a in the kernel" }]);
      expect(sites(body, { checked: false })).toEqual([]);
    },
  );
});

describe("checks of numbers", () => {
  const checks = (body) => kernel(body).sites.filter((site) => "message" in site).length;

  test.each([
    "let v = 0; while (out[0] > v) v++;",
    "let v = 0; for (let k = 0; k < n; k++) v += byte * byte;",
    "let v = n; for (let k = 0; k < n; k++) v = (v * 31 + byte) | 0;",
    "const v = (n / byte) | 0;",
    "const v = n % (byte + 1);",
    "const v = BigInt.asIntN(64, out[1] * out[2] * out[3]);",
  ])("%s needs none", (body) => expect(checks(`${body} out[0] = v;`)).toBe(0));

  test.each(["let v = n; while (out[0]) v += v;", "const v = out[n * n];", "const v = 7n / out[1];"])(
    "%s needs one",
    (body) => expect(checks(`${body} out[0] = v;`)).toBe(1),
  );

  test("a launch's proof drops those that depend on its numbers, and leaves those that depend on the data", () => {
    expect(kernel("out[item.y * n + item.x] = 0n;").proof.leavesChecks).toBe(false);
    expect(kernel("out[item.x] = 7n / out[0];").proof.leavesChecks).toBe(true);
  });
});

describe("the proof for a launch", () => {
  const proves = ({ proof }, n, length, global) =>
    proof.holdsFor({
      parameters: [
        [n, n],
        [3, 3],
        [length, length],
      ],
      globalIds: [[0, global - 1]],
      globalSizes: [[global, global]],
    });

  test("follows a condition back into an index that was worked out before it", () => {
    const stencil = kernel("const i = 2 * item.x; if (item.x > 0 && item.x < n - 1) out[i - 2] = out[i + 2];");
    expect([proves(stencil, 10, 19, 10), proves(stencil, 10, 18, 10), proves(stencil, 11, 19, 10)]).toEqual([
      true,
      false,
      false,
    ]);
  });

  test("never passes a launch in which JavaScript strays", () => {
    const random = randomFrom(1);
    const pick = (list) => list[Math.floor(random() * list.length)];
    const term = (names) => pick([...names, ...names, 1, 2, "n", "byte", "item.x", "item.globalSize.x", "out.length"]);
    const sum = (...names) => `(${term(names)} ${pick(["+", "-", "*", "&", ">>"])} ${term(names)})`;
    const test = (...names) => `${pick(names)} ${pick(["<", "<=", ">", ">=", "===", "!=="])} ${term([])}`;
    let proved = 0;
    for (let round = 0; round < 300; round++) {
      const body = `let m = ${sum()}; const a = ${sum()}, b = ${sum("a", "m")};
        for (let k = ${term([])}; k < ${term([])}; k++) {
          const c = ${sum("k", "b")};
          if (${test("a", "b", "item.x")} ${pick(["&&", "||"])} ${test("k", "m", "c")}) ${pick(["m++", "m--", "continue", "break", "return"])};
          out[${pick(["a", "b", "c", "m", "k"])}] = 0n;
        }`;
      const [n, length, global] = [pick([0, 2, 5]), pick([4, 9, 200]), pick([1, 4, 9])];
      const translation = kernel(body);
      if (!translation.proof || !proves(translation, n, length, global)) continue;
      proved++;
      const out = Array(length).fill(1n);
      for (let x = 0; x < global; x++) functionOf(body)({ n, byte: 3, out }, { x, globalSize: { x: global } });
      expect([body, Object.keys(out).length]).toEqual([body, length]);
    }
    expect(proved).toBeGreaterThan(50);
  });
});

describe("a barrier", () => {
  test.each([
    "if (n > 0) item.barrier();",
    "if (item.group.x > 3) return; item.barrier();",
    "for (let s = item.localSize.x >> 1; s > 0; s >>= 1) { if (item.local.x < s) out[s] = 1n; item.barrier(); }",
    "for (let k = 0; k < n; k++) { for (let j = 0; j < 9; j++) if (j > item.x) break; item.barrier(); }",
    "const f = () => { if (item.x) return 1; return 2; }; out[0] = f(); item.barrier();",
  ])("that all reach is allowed: %s", (body) => expect(kernel(body).source).toContain("barrier("));

  test.each([
    "if (item.x < n) item.barrier();",
    "if (item.x >= n) return; item.barrier();",
    "for (let k = item.local.x; k < n; k++) item.barrier();",
    "for (let k = 0; k < n; k++) { item.barrier(); if (out[item.x] > 0) break; }",
    "for (let k = 0; k < n; k++) { item.barrier(); if (item.x === k) return; }",
    "for (let k = 0; k < n; k++) { if (item.x) continue; item.barrier(); }",
    "let turns = 1; if (item.x) turns = 2; while (turns--) item.barrier();",
    "const a = [0, 0]; a[item.x & 1] = 1; if (a[0]) item.barrier();",
    "if (Atomics.add(out, 0, 1n)) item.barrier();",
  ])("that some may skip is refused: %s", (body) => expectRefused(() => kernel(body), "may skip this barrier", "^^^^"));
});

test("a power costs more than a root, and either more in doubles", () => {
  const costOf = (type, exponent) => translated({ x: type }, `({ x }) => x ** ${exponent}`).cost;
  expect(costOf("float", 2.2)).toBeGreaterThan(2 * costOf("float", -1.5));
  expect(costOf("double", -1.5)).toBeGreaterThan(2 * costOf("float", -1.5));
});
