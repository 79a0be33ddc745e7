/// <reference path="../../cl.d.ts" />

// A stack is a batch of matrices as the planners see it: a view of shape [count, rows, columns], with any strides.

import { ownCode, productOf, realArithmetic, sizeOf } from "../../algorithms/internal.ts";
import { type Defines, FAULTS_SOURCE, type Files, type Recipe } from "../../codegen/index.ts";
import { lengthOf, mergeAxes, type Shape } from "../../layout/index.ts";
import {
  type Argument,
  applied,
  isSerial,
  load,
  type Operand,
  type Planner,
  placed,
  planCalculation,
  planCopy,
  template,
} from "../../plan/index.ts";
import arrangeSource from "./arrange.cl" with { type: "text" };
import stackSource from "./stack.cl" with { type: "text" };

/** The element types of `bun-opencl/linalg`. */
export type Real = "float" | "double";
export type Stack = Operand<Real>;
export type Range = readonly [start?: number, end?: number];

export const sizesOf = ({ shape }: Stack) => shape as readonly [count: number, rows: number, columns: number];
export const roundUp = (size: number, unit: number): number => Math.ceil(size / unit) * unit;

export function submatrix(stack: Stack, rows: Range, columns: Range = []): Stack {
  return stack.slice(rows[0], rows[1], { axis: -2 }).slice(columns[0], columns[1], { axis: -1 });
}

/** The ranges of `width` that cover a size. */
export function blocksOf(size: number, width: number): [start: number, end: number][] {
  return Array.from({ length: Math.ceil(size / width) }, (_, at) => [at * width, Math.min(size, (at + 1) * width)]);
}

const LINE_BYTES = 64;

/** Long rows start an odd number of cache lines apart, so that a column does not crowd into one set of the cache. */
export function newStack(planner: Planner, type: Real, [count, rows, columns]: Shape): Stack {
  const line = LINE_BYTES / sizeOf(type);
  const lines = Math.ceil((columns as number) / line);
  const pitch = lines > 4 ? (lines | 1) * line : (columns as number);
  return submatrix(planner.allocate(type, [count as number, rows as number, pitch]), [], [0, columns as number]);
}

/** With all its leading axes as one. It is copied if they are not evenly spaced. */
export function asStack(planner: Planner, array: Operand<Real>): Stack {
  const { shape, strides } = array;
  const merged = [lengthOf(shape.slice(0, -2)), ...shape.slice(-2)];
  if (mergeAxes(shape, [strides], [...shape.keys()].slice(0, -2)).sizes.length <= 1) return array.reshape(merged);
  const copy = planner.allocate(array.type, shape);
  planCopy(planner, array, copy);
  return copy.reshape(merged);
}

/** The arguments for the parameters that IN and OUT declare, by the same names. */
export function stackArguments(stacks: Readonly<Record<string, Stack>>): Record<string, Argument> {
  return Object.fromEntries(
    Object.entries(stacks).flatMap(([name, stack]) => [
      [name, stack.storage],
      [`${name}_start`, stack.offset(stack.view.elementBytes)],
      ...["matrix", "row", "column"].map((axis, at) => [`${name}_per_${axis}`, stack.strides[at]]),
    ]),
  );
}

/** What a kernel takes of a matrix. It reads no other element. */
export const PARTS = {
  WHOLE: 0,
  /** A triangle with the diagonal, and zeros for the rest. */
  LOWER: 1,
  UPPER: 2,
  /** The upper triangle, with ones on the diagonal. */
  UNIT_UPPER: 3,
  /** The lower triangle and its mirror image. */
  SYMMETRIC: 4,
  IDENTITY: 5,
  /** The identity, with the signs of the diagonal. */
  SIGNS: 6,
  /** All of it, with zeros for negative elements. */
  NOT_NEGATIVE: 7,
} as const;

const TYPE_DEFINES = {
  float: { BITS: "uint", EPSILON: "FLT_EPSILON", SMALLEST: "FLT_MIN" },
  double: { BITS: "ulong", EPSILON: "DBL_EPSILON", SMALLEST: "DBL_MIN" },
};

/** A program whose files follow stack.cl. With CHECKED among the defines, its kernels report faults. */
export function stackRecipe(type: Real, files: Files, defines: Defines = {}): Recipe {
  return {
    functions: defines.CHECKED ? [FAULTS_SOURCE] : [],
    defines: { T: type, ...TYPE_DEFINES[type], ...PARTS, CHECKED: false, ...defines },
    files: { "stack.cl": stackSource, ...files },
  };
}

const arrangeProgram = template((type: Real) => stackRecipe(type, { "arrange.cl": arrangeSource }));

/** The elements for each work-item. */
const ITEMS = { serial: 2 ** 14, other: 4 };

export function planArrange(planner: Planner, from: Stack, to: Stack, part: number = PARTS.WHOLE): void {
  if (to.length === 0) return;
  const [count, rows, columns] = sizesOf(to);
  const { target, launch } = arrangeProgram(planner, to.type);
  const [run, spread] = isSerial(target) ? [Math.ceil(ITEMS.serial / columns), 1] : [ITEMS.other, columns];
  const groups = Math.ceil((Math.ceil((count * rows) / run) * spread) / target.group);
  launch("arrange", groups, {
    ...stackArguments({ from, to }),
    all_rows: count * rows,
    rows,
    columns,
    part,
    run,
    spread,
  });
}

/** Plans `c = a b`, or `c = minuend - a b`, for any number of leading axes. */
export function planProduct(planner: Planner, c: Stack, a: Stack, b: Stack, minuend?: Stack): void {
  const { type, shape } = c;
  if (a.length === 0 || b.length === 0) return;
  const product = productOf(a, b, c, realArithmetic(type, type, type));
  const result = minuend
    ? applied(ownCode({ x: type, y: type }, type, "x - y"), [load(minuend, shape), product])
    : product;
  planner.temporarily(() => planCalculation(planner, { shape, results: [result], outputs: [placed(c, shape)] }));
}

/** Plans `c -= a b`. */
export const planUpdate = (planner: Planner, c: Stack, a: Stack, b: Stack): void => planProduct(planner, c, a, b, c);
