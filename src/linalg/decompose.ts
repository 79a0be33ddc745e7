// The decompositions, and determinants.

import { type DisposableRecord, disposableRecord } from "../algorithms/internal.ts";
import type { DeviceArray } from "../compute/index.ts";
import { submit } from "../compute/internal.ts";
import { defineOperation, type Given, type Operand } from "../plan/index.ts";
import { planCholesky } from "./methods/cholesky.ts";
import { planDeterminant } from "./methods/lu.ts";
import { planQr } from "./methods/qr.ts";
import { planEigh, planSvd } from "./methods/spectral.ts";
import { checkMatrices, checkSquare, faultOf, NOT_FINITE, type Reals, withResults } from "./shared/arguments.ts";
import { asStack, type Real, type Stack } from "./shared/stack.ts";

/** The parts of a matrix or a determinant, by name. `using` disposes them all. */
export type Decomposition<Name extends string, Type extends Real> = {
  readonly [Key in Name]: DeviceArray<Type>;
} & DisposableRecord;

/**
 * The lower triangle `l` for which `a = l lᵀ`. Only the lower triangle of `a` is read. Reading the result throws if a
 * matrix is not positive definite.
 */
export function cholesky<Type extends Real>(a: DeviceArray<Type>): DeviceArray<Type>;
export function cholesky(a: Reals): Reals {
  checkSquare(a);
  return withResults(a, [a.shape], (writes) => submit(a.gpu, CHOLESKY, {}, { reads: [a], writes }))[0];
}

/** The reduced form of `a = q r`: `q` has min(m, n) orthonormal columns, and `r` is an upper triangle. */
export function qr<Type extends Real>(a: DeviceArray<Type>): Decomposition<"q" | "r", Type>;
export function qr(a: Reals): Decomposition<"q" | "r", Real> {
  const { batch, m, n } = checkMatrices(a);
  const k = Math.min(m, n);
  const [q, r] = withResults(
    a,
    [
      [...batch, m, k],
      [...batch, k, n],
    ],
    (writes) => submit(a.gpu, QR, {}, { reads: [a], writes }),
  );
  return disposableRecord({ q, r });
}

/** The eigenvalues of a symmetric matrix in ascending order, and its eigenvectors as columns. Only the lower triangle is read. */
export function eigh<Type extends Real>(a: DeviceArray<Type>): Decomposition<"values" | "vectors", Type>;
export function eigh(a: Reals): Decomposition<"values" | "vectors", Real> {
  const { batch, n } = checkSquare(a, "svd takes any");
  const [values, vectors] = withResults(a, [[...batch, n], a.shape], (writes) =>
    submit(a.gpu, EIGH, {}, { reads: [a], writes }),
  );
  return disposableRecord({ values, vectors });
}

/** The reduced form of `a = u diag(s) vt`, with min(m, n) singular values in descending order. */
export function svd<Type extends Real>(a: DeviceArray<Type>): Decomposition<"u" | "s" | "vt", Type>;
export function svd(a: Reals): Decomposition<"u" | "s" | "vt", Real> {
  const { batch, m, n } = checkMatrices(a);
  const k = Math.min(m, n);
  const shapes = [
    [...batch, m, k],
    [...batch, k],
    [...batch, k, n],
  ] as const;
  const [u, s, vt] = withResults(a, shapes, (writes) => submit(a.gpu, SVD, {}, { reads: [a], writes }));
  return disposableRecord({ u, s, vt });
}

/** The determinant of each matrix, as an array of the batch's shape. `slogdet` takes those that leave the type's range. */
export function det<Type extends Real>(a: DeviceArray<Type>): DeviceArray<Type>;
export function det(a: Reals): Reals {
  const { batch } = checkSquare(a);
  return withResults(a, [batch], (writes) => submit(a.gpu, DET, {}, { reads: [a], writes }))[0];
}

/** The determinant as `sign * exp(log)`. For a singular matrix, these are 0 and `-Infinity`. */
export function slogdet<Type extends Real>(a: DeviceArray<Type>): Decomposition<"sign" | "log", Type>;
export function slogdet(a: Reals): Decomposition<"sign" | "log", Real> {
  const { batch } = checkSquare(a);
  const [sign, log] = withResults(a, [batch, batch], (writes) =>
    submit(a.gpu, DET, {}, { reads: [a], writes, name: "slogdet" }),
  );
  return disposableRecord({ sign, log });
}

type Array = Operand<Real>;
type Call<Writes> = Given<[a: Array], Writes>;

const asRows = (values: Array): Stack => values.reshape([-1, 1, values.shape.at(-1) as number]);

const CHOLESKY = defineOperation("cholesky", ({ reads: [a], writes: [l], check }: Call<[Array]>) => {
  const problem =
    "is not positive definite. If it nearly is, add a little to its diagonal; eigh takes any symmetric matrix.";
  const fault = check(faultOf("cholesky", a.shape.slice(0, -2), problem));
  return { plan: (planner) => planCholesky(planner, asStack(planner, a), asStack(planner, l), fault) };
});

const QR = defineOperation("qr", ({ reads: [a], writes: [q, r] }: Call<[Array, Array]>) => ({
  plan: (planner) => planQr(planner, asStack(planner, a), { q: asStack(planner, q), r: asStack(planner, r) }),
}));

const EIGH = defineOperation("eigh", ({ reads: [a], writes: [values, vectors], check }: Call<[Array, Array]>) => {
  const fault = check(faultOf("eigh", a.shape.slice(0, -2), NOT_FINITE));
  return {
    plan: (planner) => planEigh(planner, asStack(planner, a), asRows(values), asStack(planner, vectors), fault),
  };
});

const SVD = defineOperation("svd", ({ reads: [a], writes: [u, s, vt], check }: Call<[Array, Array, Array]>) => {
  const fault = check(faultOf("svd", a.shape.slice(0, -2), NOT_FINITE));
  return {
    plan(planner) {
      const factors = { u: asStack(planner, u), s: asRows(s), v: asStack(planner, vt).transposed() };
      planSvd(planner, asStack(planner, a), factors, fault);
    },
  };
});

const DET = defineOperation("det", ({ reads: [a], writes: [value, log] }: Call<[Array, Array?]>) => ({
  plan: (planner) => planDeterminant(planner, asStack(planner, a), value.reshape([-1, 1, 1]), log?.reshape([-1, 1, 1])),
}));
