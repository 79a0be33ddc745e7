// A product of complex matrices, as one product of real ones. A complex matrix whose rows have no gaps is also a real
// one of twice the width. So there are two ways, and the one that copies less is taken:
//
// - A is widened, and B is copied with a 2 by 2 block for each element. Their product is C, widened.
// - A has a row for each part, and B a column. Their product has all four products of parts, which a map then combines.

import type { ScalarName } from "../../layout/index.ts";
import {
  applied,
  load,
  type Planner,
  placed,
  planCalculation,
  planCopy,
  type ScalarOperand,
} from "../../plan/index.ts";
import { ownCode } from "../shared/own-code.ts";
import type { ComplexName } from "../shared/scalars.ts";
import { productOf, realArithmetic } from "./product.ts";
import type { Factor } from "./sum-of-products.ts";
import { type FactorName, isComplex, partType, precisionOf } from "./types.ts";

/** With up to this many columns, a product only waits for memory, so a real B can be taken as complex at no cost. */
const FEW_COLUMNS = 8;

const columnsOf = ({ shape }: Factor): number => shape.at(-1) as number;
const hasDenseRows = (z: Factor): boolean => z.strides.at(-1) === 1 || columnsOf(z) === 1;

/** For a complex matrix with dense rows: the real one whose columns are the parts. */
function widened(z: Factor): ScalarOperand {
  const { shape, strides, byteOffset, elementBytes } = z.view;
  const view = { shape: shape.with(-1, 2 * columnsOf(z)), strides: strides.map((stride) => 2 * stride).with(-1, 1) };
  return z.with({ ...view, byteOffset, elementBytes: elementBytes / 2 }, partType(z.type));
}

const everyOtherRow = (z: Factor, first: number): Factor => z.slice(first, undefined, { axis: -2, step: 2 });

/** A copy with two rows for each of a matrix's. They are formulas of its element, the complex number `z`. */
function withTwoRows(planner: Planner, from: Factor, type: FactorName, formulas: readonly [string, string]): Factor {
  const { shape } = from;
  const to = planner.allocate(type, shape.with(-2, 2 * (shape.at(-2) as number)));
  const [element, complex] = [load(from, shape), isComplex(from.type) ? from.type : type];
  const z =
    complex === from.type ? element : applied(ownCode({ x: partType(type) }, type, `(${type})(x, 0)`), [element]);
  planCalculation(planner, {
    shape,
    results: formulas.map((text) => applied(ownCode({ z: complex }, type, text), [z])),
    outputs: [0, 1].map((first) => placed(everyOtherRow(to, first), shape)),
  });
  return to;
}

/** Each element as the block [[re, im], [-im, re]]. The copy lies along k if B does, or is as good as a vector. */
function asBlocks(planner: Planner, b: Factor, c: Factor): ScalarOperand {
  const type: ComplexName = isComplex(b.type) ? b.type : `${precisionOf([b.type, c.type])}2`;
  if (hasDenseRows(b) && columnsOf(b) > 2) return widened(withTwoRows(planner, b, type, ["z", `(${type})(-z.y, z.x)`]));
  return widened(withTwoRows(planner, b.transposed(), type, [`(${type})(z.x, -z.y)`, "z.yx"])).transposed();
}

/** A row for each part. A real matrix has only the one. */
function partsAsRows(planner: Planner, z: Factor): ScalarOperand {
  if (!isComplex(z.type)) return z as ScalarOperand;
  if (hasDenseRows(z.transposed())) return widened(z.transposed()).transposed();
  return withTwoRows(planner, z, partType(z.type), ["z.x", "z.y"]) as ScalarOperand;
}

function planReal(planner: Planner, a: ScalarOperand, b: ScalarOperand, c: ScalarOperand): void {
  const product = productOf(a, b, c, realArithmetic(a.type, b.type, c.type));
  planCalculation(planner, { shape: c.shape, results: [product], outputs: [placed(c, c.shape)] });
}

/** For real matrices whose product is `c`, widened. */
function planWidened(planner: Planner, a: ScalarOperand, b: ScalarOperand, c: Factor): void {
  const dense = hasDenseRows(c) ? c : planner.allocate(c.type, c.shape);
  planReal(planner, a, b, widened(dense));
  if (dense !== c) planCopy(planner, dense, c);
}

function planByParts(planner: Planner, a: Factor, b: Factor, c: Factor): void {
  const [rows, columns] = [partsAsRows(planner, a), partsAsRows(planner, b.transposed()).transposed()];
  if (!isComplex(a.type)) {
    planWidened(planner, rows, columns, c);
    return;
  }
  const { shape, type } = c;
  const real: ScalarName = precisionOf([a.type, b.type, type]);
  // B times the real parts of A, and times the imaginary ones.
  const both = planner.allocate(
    isComplex(b.type) ? (`${real}2` as const) : real,
    shape.with(-2, 2 * (shape.at(-2) as number)),
  );
  planReal(planner, rows, columns, isComplex(b.type) ? widened(both) : (both as ScalarOperand));
  const text = `(${type})(${isComplex(b.type) ? "re.x - im.y, re.y + im.x" : "re, im"})`;
  const parts = [0, 1].map((first) => load(everyOtherRow(both, first), shape));
  const result = applied(ownCode({ re: both.type, im: both.type }, type, text), parts);
  planCalculation(planner, { shape, results: [result], outputs: [placed(c, shape)] });
}

// The elements that each way copies. A copy that transposes counts twice.

const copiesOfResult = (c: Factor): number => (hasDenseRows(c) ? 0 : 2 * c.length);

function copiesByBlocks(a: Factor, b: Factor, c: Factor): number {
  const suits = isComplex(a.type) && hasDenseRows(a) && (isComplex(b.type) || columnsOf(b) <= FEW_COLUMNS);
  return suits ? 2 * b.length + copiesOfResult(c) : Infinity;
}

function copiesByParts(a: Factor, b: Factor, c: Factor): number {
  const copiesOf = (z: Factor) => (isComplex(z.type) && !hasDenseRows(z) ? z.length : 0);
  const ofResult = !isComplex(a.type) ? copiesOfResult(c) : isComplex(b.type) ? 2 * c.length : c.length;
  return copiesOf(a.transposed()) + copiesOf(b) + ofResult;
}

/** All three have rows and columns, and none is empty. `c` is complex, and so is `a` or `b`. */
export function planComplexProduct(planner: Planner, a: Factor, b: Factor, c: Factor): void {
  const turned = [b.transposed(), a.transposed(), c.transposed()] as const;
  const [left, right, result] = copiesByBlocks(...turned) < copiesByBlocks(a, b, c) ? turned : [a, b, c];
  if (copiesByParts(a, b, c) < copiesByBlocks(left, right, result)) planByParts(planner, a, b, c);
  else planWidened(planner, widened(left), asBlocks(planner, right, result), result);
}
