// Sums of products of integers. The bounds of their types say which arithmetic gives them exactly, and whether they may
// be more than the result holds. Arithmetic that wraps is still right in the low bits, and so for any sum that fits.

import { FAULTS_SOURCE, type Site } from "../../codegen/index.ts";
import { SCALARS, type ScalarName } from "../../layout/index.ts";
import {
  applied,
  type Check,
  combining,
  hasDoubles,
  isSerial,
  load,
  type Planner,
  placed,
  planCalculation,
  type ScalarOperand,
  type Target,
  template,
  type Value,
  type WalkedArray,
  walk,
} from "../../plan/index.ts";
import { planTotals } from "../reduce/plan.ts";
import { expressionOperator } from "../shared/operator.ts";
import { ownCode } from "../shared/own-code.ts";
import { bitsOf, isSigned, sizeOf } from "../shared/scalars.ts";
import source from "./check-sums.cl" with { type: "text" };
import type { Arithmetic } from "./method.ts";
import { tensorCoresOf } from "./tensor-cores.ts";

/** No sum of `count` products of these types is farther from 0. */
export function boundOf(factors: readonly ScalarName[], count: number): number {
  return factors.reduce(
    (bound, type) => bound * Math.max(...(SCALARS[type].range ?? []).map((end) => Math.abs(Number(end)))),
    count,
  );
}

/** Whether `long` or `ulong` holds everything up to a bound. */
export function holds(type: ScalarName, bound: number): boolean {
  return bound < (isSigned(type) ? 2 ** 63 : 2 ** 64);
}

/** The narrowest type whose wrapping arithmetic gives a result of `type`. */
export function wrappingType(type: ScalarName, bound: number): "uint" | "ulong" {
  return sizeOf(type) <= 4 || bound < 2 ** 31 ? "uint" : "ulong";
}

/** A sum of whole numbers as a result of `type`. */
export function asInteger(sum: Value, sums: ScalarName, type: ScalarName): Value {
  const text = `as_${type}((${bitsOf(type)})(${sizeOf(sums) === 4 ? "int" : "long"})sum)`;
  return applied(ownCode({ sum: sums }, type, text), [sum]);
}

/** The quickest that gives a product of `type` exactly, or wrapped. */
export function integerArithmetic(
  target: Target,
  a: ScalarName,
  b: ScalarName,
  k: number,
  type: ScalarName,
): Arithmetic {
  const [bound, cores] = [boundOf([a, b], k), tensorCoresOf(target)];
  const both = (factor: ScalarName, sums: Arithmetic["sums"]): Arithmetic => ({ factors: [factor, factor], sums });
  if (bound <= 2 ** 24) return both(cores && sizeOf(a) === 1 && sizeOf(b) === 1 ? "half" : "float", "float");
  const isNarrow = wrappingType(type, bound) === "uint";
  // On a CPU, doubles come between integers of 32 bits and of 64. Fast tensor cores beat both.
  const prefersDoubles = isSerial(target) ? !isNarrow && hasDoubles(target) : cores?.hasFastDoubles;
  if (bound <= 2 ** 53 && prefersDoubles) return both("double", "double");
  if (isNarrow) return both("uint", "uint");
  const isWord = (own: ScalarName) => own === "int" || (own === "uint" && a !== "int" && b !== "int");
  return { factors: [isWord(a) ? a : "ulong", isWord(b) ? b : "ulong"], sums: "ulong" };
}

/** OpenCL C for whether `long` or `ulong` holds `x * y`, whose factors may be any integers. */
export function productFits(type: ScalarName): string {
  const high = "mul_hi((ulong)x, (ulong)y) - (x < 0 ? (ulong)y : 0) - (y < 0 ? (ulong)x : 0)";
  return `${high} == ${isSigned(type) ? "(ulong)((long)((ulong)x * y) >> 63)" : "0"}`;
}

export function overflowSite(type: ScalarName): Site {
  return {
    message: `A product or a sum of products is more than the type ${type} holds. Pass { type: "double" } to round it, or { type: "${type}" } to wrap it.`,
  };
}

/** The sums for each work-item of a CPU. */
const SERIAL_RUN = 4096;

const checkProgram = template(({ a, b, type }: Record<"a" | "b" | "type", ScalarName>, { group }) => ({
  defines: {
    A: a,
    B: b,
    IS_SIGNED: isSigned(type),
    PRODUCT_FITS: productFits(type),
    RUN: group === 1 ? SERIAL_RUN : 1,
  },
  files: { "faults.cl": FAULTS_SOURCE, "check-sums.cl": source },
}));

/** The greatest magnitude along the last axis, which is left with a size of 1. */
function greatestOf(planner: Planner, lines: ScalarOperand): ScalarOperand {
  const { shape } = lines;
  const greatest = planner.allocate("float", shape.with(-1, 1));
  const term = applied(ownCode({ x: "float" }, "float", "fabs(x)"), [load(lines, shape)]);
  const operator = combining(expressionOperator("float", "a > b ? a : b", 0));
  const total: Value = { is: "total", operands: [term], axes: [shape.length - 1], operator, plan: planTotals };
  planCalculation(planner, { shape, results: [total], outputs: [placed(greatest, shape)] });
  return greatest;
}

/** Reports a fault unless `c` holds every sum of products along the last axis of `a` and `b`, which stretch to it. */
export function planOverflowCheck(
  planner: Planner,
  a: ScalarOperand,
  b: ScalarOperand,
  c: ScalarOperand,
  check: Check,
): void {
  const k = a.shape.at(-1) as number;
  const read = (name: string, array: ScalarOperand): WalkedArray => ({
    name,
    role: "read",
    array: array.at(0, { axis: -1 }),
  });
  const arrays = [
    read("a", a),
    read("b", b),
    read("greatest_a", greatestOf(planner, a)),
    read("greatest_b", greatestOf(planner, b)),
  ];
  const walked = walk(planner, { shape: c.shape, arrays, oneByOne: true });
  const { target, launch } = checkProgram(planner, { a: a.type, b: b.type, type: c.type }, walked);
  launch("check_sums", Math.ceil(c.length / (isSerial(target) ? SERIAL_RUN : target.group)), {
    ...check,
    count: c.length,
    k,
    a_per_k: a.strides.at(-1),
    b_per_k: b.strides.at(-1),
    // The margin is for the rounding of floats.
    safe: (0.999 * 2 ** (isSigned(c.type) ? 63 : 64)) / k,
  });
}
