import { expect, test } from "bun:test";
import { capture, classOfNumber } from "../../../src/codegen/function/capture.ts";
import { expectRefused } from "../../support/throws.ts";
import { translated } from "./support.ts";

const keyOf = (value) =>
  capture(
    "f",
    (x) => x,
    () => ({ value }),
  ).key;

test("each new arrow function with one text has one key", () => {
  const keys = [1, 2].map(() => capture("f", (x) => x + 1).key);
  expect(keys[0]).toBe(keys[1]);
  expect(capture("f", (x) => x + 2).key).not.toBe(keys[0]);
});

test("a number's value is an argument, and only its class is in the key", () => {
  expect([0, -0, 2 ** 31, 0.5, 2 ** 53, NaN, 1n, -1n, 2n ** 63n].map(classOfNumber)).toEqual([
    ...["int", "real", "whole", "real", "real", "real"],
    ...["bigint", "negativeBigint", "largeBigint"],
  ]);
  expect(keyOf(1)).toBe(keyOf(2));
  expect(keyOf({ gain: 0.5 })).toBe(keyOf({ gain: 1.5 }));
  expect(capture("f", Math.abs, () => ({ a: 1, more: { b: 2n }, table: [9], c: 0.5 })).numbers).toEqual([
    1,
    2n,
    9,
    0.5,
  ]);
  expect(keyOf([1, 2])).toBe(keyOf([3, 4]));
  expect(keyOf(new Float32Array(100))).toBe(keyOf(new Float32Array(100).fill(0.5)));
});

test("all else that decides the code is in the key", () => {
  const frozen = [[1], [1n], [2], [0], [-0]].map(Object.freeze);
  const large = [new Int8Array(20), new Uint8Array(20), new Uint8Array(21), Array(20).fill(0.5)];
  const values = [true, false, [1], [1n], [0.5], [[1]], [1, 1], ...frozen, ...large, { a: 1 }, { b: 1 }];
  expect(new Set([...values, (x) => x, (x) => -x].map(keyOf)).size).toBe(values.length + 2);
});

test("a number that sizes an array is in the key once that is known", () => {
  const translate = (size) =>
    translated({}, "() => { const twice = 2 * size; return new Int32Array(twice + 1).length; }", {
      uses: () => ({ size }),
    });
  expect(translate(3).source).toContain("return 7;");
  expect(translate(4).captured.key).not.toBe(translate(3).captured.key);
});

test("what a device cannot be given is refused by name", () => {
  for (const value of ["text", null, undefined, new Map(), ["a"], new Float32Array(8193)]) {
    expectRefused(() => keyOf(value), "value in uses");
  }
  expectRefused(() => capture("f", (x) => x, { gain: 1 }), "uses", "() => ({ gain })");
});

test("in an object, only what the function reaches for counts", () => {
  const all = { ...Array(100).fill(1), text: "a" };
  all.self = all;
  const reaching = (body) => translated({}, `() => ${body}`, { uses: () => ({ all }) });
  expect(reaching("all[7] + all.self[99]").parameters).toHaveLength(2);
  expectRefused(() => reaching("all.text"), "text in uses");
  expectRefused(() => reaching("all.self.self.self.self[0]"), "self in uses");
  expectRefused(
    () => reaching([...Array(65).keys()].map((k) => `all[${k}]`).join("+")),
    "more than 64 numbers",
    "array",
  );
});
