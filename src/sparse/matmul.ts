import { cast } from "../algorithms/index.ts";
import { arithmeticType, checkApart, withOutput } from "../algorithms/internal.ts";
import { checkKeys } from "../check.ts";
import type { DeviceArray } from "../compute/index.ts";
import { submit } from "../compute/internal.ts";
import { type ScalarName, shapeError } from "../layout/index.ts";
import { defineOperation, type Given, type Operand } from "../plan/index.ts";
import { arraysOf, checkMatrix, type Promoted, promotedType, type SparseMatrix, type SparseType } from "./matrix.ts";
import { planProduct } from "./product/plan.ts";
import type { CsrOperands } from "./tiles.ts";

/** Options of the sparse `matmul`. */
export interface SparseProductOptions<Type extends SparseType> {
  /** Where to write: an array apart from the operands. */
  readonly out?: DeviceArray<Type>;
}

/**
 * The product of a sparse matrix with a dense vector or matrix, which is dense. It is `double` if either of them is, and
 * otherwise `float`.
 *
 * @example using y = matmul(a, x)
 */
export function matmul<A extends SparseType, B extends ScalarName>(
  a: SparseMatrix<A>,
  b: DeviceArray<B>,
  options: SparseProductOptions<NoInfer<Promoted<A, B>>> = {},
): DeviceArray<Promoted<A, B>> {
  const { gpu, shape: sides } = checkMatrix("a", a);
  const type = arithmeticType(gpu, "b.type", promotedType(a, "b", b));
  const { shape } = b;
  const mismatch = (problem: string) => shapeError(["a", sides], ["b", shape], problem);
  if (shape.length !== 1 && shape.length !== 2) throw mismatch("b must have one axis or two");
  if (shape[0] !== sides[1]) throw mismatch("axis 0 of b must be as long as a row of a");
  const { out: given } = checkKeys("options", options, ["out"]);
  return withOutput(given, { gpu, type, shape: shape.with(0, sides[0]) }, (out) => {
    checkApart(out, [...arraysOf(a), b]);
    using converted = b.type === type ? undefined : cast(b, type);
    submit(gpu, PRODUCT, {}, { reads: [converted ?? b, ...arraysOf(a)], writes: [out] });
  });
}

type Dense = Operand<SparseType>;

export const PRODUCT = defineOperation(
  "sparse matmul",
  ({ reads: [x, ...a], writes: [y] }: Given<[Dense, ...CsrOperands], [Dense]>) => ({
    plan: (planner) => planProduct(planner, a, x, y),
  }),
);
