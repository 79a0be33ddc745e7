import { expect, test } from "bun:test";
import { narrow, RESULTS } from "../../../../src/codegen/function/analyze/intervals.ts";

const EXACT = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => (b ? a / b : 0n),
  floorDivide: (a, b) => (b ? BigInt(Math.floor(Number(a) / Number(b))) : 0n),
  "%": (a, b) => (b ? a % b : 0n),
  power: (a, b) => (b < 0n ? 1n : a ** b),
  negate: (a) => -a,
  abs: (a) => (a < 0n ? -a : a),
  min: (a, b) => BigInt(Math.min(Number(a), Number(b))),
  max: (a, b) => BigInt(Math.max(Number(a), Number(b))),
  "&": (a, b) => a & b,
  "|": (a, b) => a | b,
  "^": (a, b) => a ^ b,
  "<<": (a, b) => a << b,
  ">>": (a, b) => a >> b,
};
const HOLDS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
};

const ENDS = [-9n, -4n, -1n, 0n, 1n, 3n, 8n];
const RANGES = ENDS.flatMap((min) => ENDS.filter((max) => max >= min).map((max) => [min, max]));
const within = ([min, max]) => Array.from({ length: Number(max - min) + 1 }, (_, step) => min + BigInt(step));

/** The cases, over all pairs of small ranges, in which `resultOf` gives something outside `rangeOf`. */
function escapes(rangeOf, resultOf) {
  const found = [];
  for (const a of RANGES) {
    for (const b of RANGES) {
      const [min, max] = rangeOf(a, b);
      for (const x of within(a))
        for (const y of within(b)) if (resultOf(x, y) < min || resultOf(x, y) > max) found.push({ a, b, x, y });
    }
  }
  return found.slice(0, 3);
}

test.each(Object.keys(EXACT))("the range of %s holds every result", (op) => {
  expect(escapes(RESULTS[op], EXACT[op])).toEqual([]);
});

test.each(Object.keys(HOLDS))("narrowing by %s keeps every value for which it holds", (op) => {
  expect(
    escapes(
      (a, b) => narrow(a, op, b),
      (x, y) => (HOLDS[op](x, y) ? x : undefined),
    ),
  ).toEqual([]);
});
