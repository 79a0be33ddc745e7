// What the public calls share: checking matrices, making results, and wording faults.

import { arithmeticType, checkElements } from "../../algorithms/internal.ts";
import type { Site } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { newArray } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import { isScalar, lengthOf, rowMajorStrides, type Shape, showShape } from "../../layout/index.ts";
import type { Real } from "./stack.ts";

export type Reals = DeviceArray<Real>;

/** As for a side of `matmul`. */
const LONGEST_SIDE = 2 ** 31 - 1;

/** A live array of floats or doubles. With `a`, it has that one's device and type. */
export function checkReals(name: string, given: unknown, a?: Reals): Reals {
  const { gpu, type } = checkElements(name, given, { gpu: a?.gpu, type: a?.type }, "a");
  if (type !== "float" && type !== "double")
    throw invalid(
      `${name}.type`,
      type,
      `"float" or "double"${isScalar(type) ? `; cast(${name}, "float") converts it` : ""}`,
    );
  arithmeticType(gpu, `${name}.type`, type);
  return given as Reals;
}

export function checkSides(name: string, shape: Shape): void {
  if (shape.slice(-2).some((side) => side > LONGEST_SIDE))
    throw invalid(`${name}.shape`, shape, `matrices with sides of at most ${LONGEST_SIDE}`);
}

export interface Matrices {
  readonly batch: Shape;
  readonly m: number;
  readonly n: number;
}

export function checkMatrices(a: unknown): Matrices {
  const { shape } = checkReals("a", a);
  if (shape.length < 2)
    throw invalid("a.shape", shape, "at least two axes; reshape() gives a flat array rows and columns");
  checkSides("a", shape);
  return { batch: shape.slice(0, -2), m: shape.at(-2) as number, n: shape.at(-1) as number };
}

/** `advice` says what to call for a matrix of another shape. */
export function checkSquare(a: unknown, advice = ""): Matrices {
  const matrices = checkMatrices(a);
  if (matrices.m === matrices.n) return matrices;
  throw invalid("a.shape", (a as Reals).shape, `square matrices in the last two axes${advice && `; ${advice}`}`);
}

/** New arrays like `a`, of these shapes. `fill` writes them unless all are empty, and they are freed if that fails. */
export function withResults<const Shapes extends readonly Shape[]>(
  { gpu, type }: Reals,
  shapes: Shapes,
  fill: (results: Reals[]) => void,
): { -readonly [At in keyof Shapes]: Reals } {
  using onFailure = new DisposableStack();
  const results = shapes.map((shape) => onFailure.use(newArray(gpu, type, shape)));
  if (shapes.some((shape) => lengthOf(shape) > 0)) fill(results);
  onFailure.move();
  return results as never;
}

/** A fault of one of a batch's matrices. `problem` follows the words for that matrix. */
export function faultOf(call: string, batch: Shape, problem: string): Site[] {
  const explain = (index: bigint): string => {
    const place = rowMajorStrides(batch).map(
      (stride, axis) => Math.floor(Number(index) / stride) % (batch[axis] as number),
    );
    return `In ${call}, the matrix ${batch.length > 0 ? `at ${showShape(place)} of the batch ` : ""}${problem}`;
  };
  return [{ explain }];
}

export const NOT_FINITE =
  "did not converge: it has NaN or an infinity, or its norm is too large for its type. Replace or scale those elements.";
