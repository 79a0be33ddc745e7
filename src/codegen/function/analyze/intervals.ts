// Arithmetic on ranges: for each operator, a range that holds every result for operands within theirs.

import type { Comparison, Operator, Range } from "../tree.ts";

export const INT: Range = [-(2n ** 31n), 2n ** 31n - 1n];
export const UINT: Range = [0n, 2n ** 32n - 1n];
export const LONG: Range = [-(2n ** 63n), 2n ** 63n - 1n];
export const ULONG: Range = [0n, 2n ** 64n - 1n];
/** Every whole number that JavaScript holds with its neighbours, and so all that a whole number may be here. */
export const SAFE: Range = [-(2n ** 53n), 2n ** 53n];
/** The same for a float. */
export const FLOAT_SAFE: Range = [-(2n ** 24n), 2n ** 24n];
export const INT128: Range = [-(2n ** 127n), 2n ** 127n - 1n];
export const UINT128: Range = [0n, 2n ** 128n - 1n];
/** Stands for any integer at all. */
export const UNBOUNDED: Range = [-(2n ** 130n), 2n ** 130n];

const least = (a: bigint, b: bigint): bigint => (a < b ? a : b);
const greatest = (a: bigint, b: bigint): bigint => (a > b ? a : b);
const magnitude = ([min, max]: Range): bigint => greatest(-min, max);

export function fits(inner: Range, outer: Range): boolean {
  return inner[0] >= outer[0] && inner[1] <= outer[1];
}

export const has = ([min, max]: Range, value: bigint): boolean => min <= value && value <= max;

export function union(a: Range | undefined, b: Range): Range {
  if (a === undefined) return b;
  return a === b || fits(b, a) ? a : [least(a[0], b[0]), greatest(a[1], b[1])];
}

function spanning(...values: bigint[]): Range {
  return [values.reduce(least), values.reduce(greatest)];
}

export function rangeOfBits(bits: number, isSigned: boolean): Range {
  if (bits === 32) return isSigned ? INT : UINT;
  const count = 1n << BigInt(bits);
  return isSigned ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
}

const LOWER_STEPS = [0n, INT[0], LONG[0], INT128[0]];
const UPPER_STEPS = [INT[1], UINT[1], LONG[1], ULONG[1], INT128[1], UINT128[1]];

/** Holds both. A bound that moves goes on to that of the next C type, so that a loop settles in a few passes. */
export function widen(old: Range, [min, max]: Range): Range {
  return [
    min >= old[0] ? old[0] : (LOWER_STEPS.find((step) => step <= min) ?? UNBOUNDED[0]),
    max <= old[1] ? old[1] : (UPPER_STEPS.find((step) => step >= max) ?? UNBOUNDED[1]),
  ];
}

/** All that has no more bits than `a` and `b`. */
function sameBits(a: Range, b: Range): Range {
  const [min, max] = union(a, b);
  const count = 1n << BigInt(greatest(-min - 1n, max).toString(2).length);
  return [min < 0n ? -count : 0n, count - 1n];
}

function quotient(a: Range, b: Range, floors: boolean): Range {
  // Dividing by zero gives 0, and by a range that holds zero, perhaps by 1 or -1.
  if (b[0] <= 0n && b[1] >= 0n) return b[0] === 0n ? union(a, [0n, 0n]) : [-magnitude(a), magnitude(a)];
  const divide = (x: bigint, y: bigint) => x / y - (floors && x % y !== 0n && x < 0n !== y < 0n ? 1n : 0n);
  return spanning(divide(a[0], b[0]), divide(a[0], b[1]), divide(a[1], b[0]), divide(a[1], b[1]));
}

function power(base: Range, [, exponent]: Range): Range {
  const size = greatest(magnitude(base), 1n);
  if (size > 1n && exponent > 128n) return [base[0] < 0n ? UNBOUNDED[0] : 0n, UNBOUNDED[1]];
  const most = size === 1n ? 1n : size ** greatest(exponent, 0n);
  return [base[0] < 0n ? -most : 0n, most];
}

export const SHIFT_COUNTS: Range = [0n, 63n];

/** A negative count shifts the other way. Past 130 either way, more changes nothing that the ranges can tell. */
function shiftedLeft(a: Range, counts: Range): Range {
  const [few, many] = counts.map((count) => least(greatest(count, -130n), 130n)) as [bigint, bigint];
  return spanning(a[0] << few, a[0] << many, a[1] << few, a[1] << many);
}

export const RESULTS: Readonly<Partial<Record<Operator, (a: Range, b: Range) => Range>>> = {
  "+": (a, b) => [a[0] + b[0], a[1] + b[1]],
  "-": (a, b) => [a[0] - b[1], a[1] - b[0]],
  "*": (a, b) => spanning(a[0] * b[0], a[0] * b[1], a[1] * b[0], a[1] * b[1]),
  "/": (a, b) => quotient(a, b, false),
  floorDivide: (a, b) => quotient(a, b, true),
  "%": (a, b) => {
    const most = greatest(magnitude(b) - 1n, 0n);
    return [greatest(least(a[0], 0n), -most), least(greatest(a[1], 0n), most)];
  },
  power,
  negate: (a) => [-a[1], -a[0]],
  abs: (a) => [greatest(greatest(a[0], -a[1]), 0n), magnitude(a)],
  min: (a, b) => [least(a[0], b[0]), least(a[1], b[1])],
  max: (a, b) => [greatest(a[0], b[0]), greatest(a[1], b[1])],
  "&": (a, b) => {
    if (a[0] < 0n && b[0] < 0n) return sameBits(a, b);
    return [0n, a[0] < 0n ? b[1] : b[0] < 0n ? a[1] : least(a[1], b[1])];
  },
  "|": sameBits,
  "^": sameBits,
  "<<": shiftedLeft,
  ">>": (a, b) => shiftedLeft(a, [-b[1], -b[0]]),
  // The second operand is a size or a stride, whose range spans all of an array.
  mad: (_, b) => [-b[1], b[1]],
  border: (_, b) => [0n, b[1] - 1n],
  clz: () => [0n, 32n],
};

export const OPPOSITES: Readonly<Record<Comparison, Comparison>> = {
  "<": ">=",
  "<=": ">",
  ">": "<=",
  ">=": "<",
  "==": "!=",
  "!=": "==",
};
export const MIRRORED: Readonly<Record<Comparison, Comparison>> = {
  "<": ">",
  "<=": ">=",
  ">": "<",
  ">=": "<=",
  "==": "==",
  "!=": "!=",
};

/** What is left of `a` where `a comparison b` holds. If nothing is, that code never runs, and `a` will do. */
export function narrow(a: Range, comparison: Comparison, b: Range): Range {
  let [min, max] = a;
  if (comparison === "<") max = least(max, b[1] - 1n);
  else if (comparison === ">") min = greatest(min, b[0] + 1n);
  else if (comparison !== "!=") {
    if (comparison !== ">=") max = least(max, b[1]);
    if (comparison !== "<=") min = greatest(min, b[0]);
  } else if (b[0] === b[1]) {
    if (min === b[0]) min++;
    if (max === b[0]) max--;
  }
  return min <= max ? [min, max] : a;
}
