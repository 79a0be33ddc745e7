import { expect, test } from "bun:test";
import { parseFunction, parseUses } from "../../../../src/codegen/function/parse/parse.ts";
import { declarationOf } from "../../../../src/codegen/function/parse/resolve.ts";
import { expectRefused } from "../../../support/throws.ts";

const parse = (text) => parseFunction("the function", text);

test.each(["x => x", "function (x) { return x }", "function f(x) { return x }", "handler(x) { return x }"])(
  "%s is a function",
  (text) => {
    expect(parse(text).params.map(({ name }) => name)).toEqual(["x"]);
  },
);

test("a name belongs to the nearest declaration, which knows whether it is assigned to", () => {
  const { params, body } = parse("(a) => { let b = a; { let a = 1; [a] = [2]; } return c; }");
  const [first, inner, last] = body.body;
  expect(declarationOf(first.declarations[0].init)).toBe(declarationOf(params[0]));
  expect(declarationOf(params[0]).isReassigned).toBe(false);
  expect(declarationOf(inner.body[0].declarations[0].id).isReassigned).toBe(true);
  expect(declarationOf(last.argument)).toBeUndefined();
});

test("uses gives the names that a minified function has for its values", () => {
  expect(parseUses('()=>({gelu:l,"gain":r,rate:2,step:lib.step})')).toEqual([
    ["step", ["step"]],
    ["rate", ["rate"]],
    ["gelu", ["l"]],
    ["gain", ["r"]],
    ["step", ["lib", "step"]],
  ]);
  expect(parseUses("function () { return { a: b }; }")).toEqual([["a", ["b"]]]);
  expectRefused(() => parseUses("() => values"), "must list the names");
  expectRefused(() => parseUses("() => ({ ...values })"), "must list the names");
});

test.each([
  ["async (x) => x", "Remove the async"],
  ["function* (x) { yield x }", "Remove the async or the *"],
  ["class { }", "not a plain function"],
  [String(((x) => x).bind(null)), "bound or built in"],
  [String(Math.abs), "(x) => Math.abs(x)"],
  ["(x) => { var y = x; return y }", "Use let or const"],
  ["(x) => { throw x }", "no exceptions"],
  ["function (x) { return this.gain }", "no this"],
  ["(x) => x?.y", "Write . in place"],
  ["(...all) => 1", "Name each part"],

  ["(x) => { for (const k in x); }", "Use for…of"],
])("%s is refused", (text, advice) => expectRefused(() => parse(text), "Cannot translate the function", advice));

test("a refusal marks the place in its line", () => {
  expectRefused(
    () => parse("(x) => {\n    const y = 1;\n    return x + this;\n}"),
    "\n\n  return x + this;\n             ^^^^",
  );
});

test("the limits on size and nesting give a refusal, and no overflow", () => {
  expectRefused(() => parse(`(x) => [${"1,".repeat(60_000)}]`), "the most is 100000");
  expectRefused(() => parse(`(x) => ${"x + ".repeat(500)}x`), "nests more than 400");
  expectRefused(() => parse(`(x) => ${"[".repeat(40_000)}${"]".repeat(40_000)}`), "Cannot translate");
});
