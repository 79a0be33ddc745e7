import { checkKeys, integer } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { submit, viewOf } from "../../compute/internal.ts";
import { broadcastShapes, type Shape, shapeError } from "../../layout/index.ts";
import {
  type Description,
  defineOperation,
  type Given,
  isSerial,
  type OperationKind,
  placed,
  planFill,
  type ScalarOperand,
} from "../../plan/index.ts";
import { checkApart, withOutput } from "../shared/array-checks.ts";
import { planComplexProduct } from "./complex.ts";
import { boundOf, holds, integerArithmetic, overflowSite, planOverflowCheck } from "./integers.ts";
import { isUsableAs, productOf, realArithmetic, withoutRepeats } from "./product.ts";
import { type Factor, isShortAndThin, sumOfProducts } from "./sum-of-products.ts";
import {
  checkFactor,
  type FactorName,
  isComplex,
  isInteger,
  namedType,
  type ProductOptions,
  type ProductType,
  productType,
} from "./types.ts";

/** Kernels index a side with a uint, and step past its end. A complex matrix is a real one with longer sides. */
export const LONGEST_SIDE = { real: 2 ** 31 - 1, complex: 2 ** 30 - 1 };

/**
 * The matrix product, as NumPy's `a @ b`. The last two axes are the matrices, and any others broadcast. An array of one
 * axis is a vector. Halves and floats are added in `float` at least. Integers give `long` or `ulong`, and wrap only in a
 * type that you name. A `float2` or `double2` is a complex number.
 */
export function matmul<A extends FactorName, B extends FactorName, Type extends FactorName = ProductType<A | B>>(
  a: DeviceArray<A>,
  b: DeviceArray<B>,
  options?: ProductOptions<Type>,
): DeviceArray<NoInfer<Type>>;
export function matmul(a: DeviceArray, b: DeviceArray, options: ProductOptions<FactorName> = {}): DeviceArray {
  checkKeys("options", options, ["type", "out"]);
  const natural = productType([checkFactor("a", a).type, checkFactor("b", b, a).type]);
  const shape = productShape(viewOf(a).shape, viewOf(b).shape, LONGEST_SIDE[isComplex(natural) ? "complex" : "real"]);
  const [{ gpu }, named] = [a, namedType(a, natural, options)];
  return withOutput(options.out, { gpu, type: named ?? natural, shape }, (out) => {
    checkApart(out, [a, b]);
    submit(gpu, MATMUL, { wraps: named !== undefined }, { reads: [a, b], writes: [out] });
  });
}

type Operands = Given<[Factor, Factor], [Factor]>;

export const MATMUL: OperationKind<{ wraps: boolean }> = defineOperation("matmul", (given: Operands, { wraps }) => {
  const [[a, b], [c]] = [given.reads.map(withoutRepeats) as [Factor, Factor], given.writes];
  if (a.length === 0 || b.length === 0)
    return { plan: (planner) => planFill(planner, c, isComplex(c.type) ? [0, 0] : 0) };
  if (!isComplex(c.type))
    return scalarProduct(given, a as ScalarOperand, b as ScalarOperand, c as ScalarOperand, wraps);
  if (isQuickAsSums(a, b, c) || hasVector(a, b, c)) return asSums(given, a, b, c, wraps);
  return { plan: (planner) => planComplexProduct(planner, ...asMatrices(a, b, c)) };
});

/** Up to this many multiplications take less time than one more launch. */
const FEW_MULTIPLICATIONS = 2 ** 14;
/** The check of a sum may run on one work-item, which for so few sums would leave a GPU idle. */
const FEW_SUMS = 256;

function scalarProduct(
  given: Operands,
  a: ScalarOperand,
  b: ScalarOperand,
  c: ScalarOperand,
  wraps: boolean,
): Description {
  const [{ target }, k] = [given, a.shape.at(-1) as number];
  const arithmetic = isInteger(c.type)
    ? integerArithmetic(target, a.type, b.type, k, c.type)
    : realArithmetic(a.type, b.type, c.type);
  const isConverted = !isUsableAs(a.type, arithmetic.factors[0]) || !isUsableAs(b.type, arithmetic.factors[1]);
  const isChecked = isInteger(c.type) && !wraps && !holds(c.type, boundOf([a.type, b.type], k));
  // A reduction converts and checks as it goes, where a product's kernel needs passes before it.
  const suitsSums =
    ((isConverted || isChecked) && isQuickAsSums(a, b, c)) ||
    ((isConverted || (isSerial(target) && !hasLongLines(a, b))) && hasVector(a, b, c)) ||
    (isChecked && !isSerial(target) && (hasVector(a, b, c) || c.length <= FEW_SUMS));
  if (suitsSums) return asSums(given, a, b, c, wraps);

  const product = productOf(a, b, c, arithmetic);
  const check = isChecked && given.check([overflowSite(c.type)]);
  const plan: typeof product.plan = (planner, calculation) => {
    if (check) planOverflowCheck(planner, ...asLines(a, b, c), check);
    product.plan(planner, calculation);
  };
  return { calculation: { shape: c.shape, results: [{ ...product, plan }], outputs: [placed(c, c.shape)] } };
}

function asSums(given: Operands, a: Factor, b: Factor, c: Factor, wraps: boolean): Description {
  const [rows, columns, sums] = asLines(a, b, c);
  return { calculation: sumOfProducts(given, [rows, columns], sums, wraps) };
}

function isQuickAsSums(a: Factor, b: Factor, c: Factor): boolean {
  const k = a.shape.at(-1) as number;
  return c.length * k <= FEW_MULTIPLICATIONS || isShortAndThin(c.length, k, a.length + b.length);
}

/** Whether an operand's elements are each used only once, as those of a matrix are with a vector. */
function hasVector(a: Factor, b: Factor, c: Factor): boolean {
  return c.length * (a.shape.at(-1) as number) === Math.max(a.length, b.length);
}

/** On a CPU, a matrix times a vector is quicker as a reduction, unless each sum runs along this many neighbours. */
const LONG_LINE = 128;

function hasLongLines(a: Factor, b: Factor): boolean {
  const strides = [a.strides.at(-1), b.strides.at(b.shape.length > 1 ? -2 : -1)];
  return (a.shape.at(-1) as number) >= LONG_LINE && strides.every((stride) => stride === 1);
}

/** With one more axis, of size 1. It counts from the end, as -1 for a new last axis. */
function withAxis<Array extends Factor>(array: Array, axis: number): Array {
  const [{ shape, strides }, at] = [array, array.shape.length + 1 + axis];
  return array.with({ ...array.view, shape: shape.toSpliced(at, 0, 1), strides: strides.toSpliced(at, 0, 0) }) as Array;
}

/** A vector as a matrix of one row or one column, and the product likewise. */
function asMatrices<Array extends Factor>(a: Array, b: Array, c: Array): [a: Array, b: Array, c: Array] {
  if (b.shape.length === 1) return asMatrices(a, withAxis(b, -1), withAxis(c, -1));
  return a.shape.length === 1 ? [withAxis(a, -2), b, withAxis(c, -2)] : [a, b, c];
}

/** The rows of `a` and the columns of `b`, which stretch to the shape of the product with k as one more axis. */
function asLines<Array extends Factor>(
  ...arrays: [a: Array, b: Array, c: Array]
): [rows: Array, columns: Array, sums: Array] {
  const [a, b, c] = asMatrices(...arrays);
  return [withAxis(a, -2), withAxis(b.transposed() as Array, -3), c];
}

function productShape(aShape: Shape, bShape: Shape, longestSide: number): Shape {
  const mismatch = (problem: string) => shapeError(["a", aShape], ["b", bShape], problem);
  if (aShape.length === 0 || bShape.length === 0) throw mismatch("each needs an axis. To scale an array, use map");
  const [k, bAxis] = [aShape.at(-1) as number, bShape.length > 1 ? -2 : -1];
  if (k !== bShape.at(bAxis)) {
    throw mismatch(
      `axis -1 of a and axis ${bAxis} of b must be equal, and are ${k} and ${bShape.at(bAxis)}. reshape() gives a flat array rows and columns`,
    );
  }
  const [m, n] = [aShape.at(-2), bShape.length > 1 ? bShape.at(-1) : undefined];
  integer("A side of a matrix", Math.max(m ?? 1, n ?? 1, k), 0, longestSide);
  const sides = m === undefined ? (n === undefined ? [] : [n]) : n === undefined ? [m] : [m, n];
  if (aShape.length <= 2 && bShape.length <= 2) return sides;

  const [aBatch, bBatch] = [aShape.slice(0, -2), bShape.slice(0, -2)];
  for (let axis = -1; -axis <= Math.min(aBatch.length, bBatch.length); axis--) {
    const sizes = [aBatch.at(axis), bBatch.at(axis)];
    if (sizes[0] === sizes[1] || sizes.includes(1)) continue;
    throw mismatch(`on axis ${axis - 2} the sizes are ${sizes.join(" and ")}. They must be equal, or one must be 1`);
  }
  const batch = broadcastShapes([
    ["a", aBatch],
    ["b", bBatch],
  ]);
  return [...batch, ...sides];
}
