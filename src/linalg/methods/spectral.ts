// Eigenvalues and singular values. Small matrices go to Jacobi's method, and the others through a tridiagonal matrix.

import { type Check, isSerial, type Planner } from "../../plan/index.ts";
import { newStack, PARTS, planArrange, planProduct, type Stack, sizesOf, submatrix } from "../shared/stack.ts";
import { blockSide } from "../shared/team.ts";
import { planDivide } from "./divide.ts";
import { planJacobi } from "./jacobi.ts";
import { planQr, planReflections } from "./qr.ts";
import { planTridiagonal, type Symmetric } from "./tridiagonal.ts";

/** The greatest eigenvalues, as many as the results have columns. */
function planGreatest(planner: Planner, matrices: Symmetric, values: Stack, vectors: Stack, check: Check): void {
  planner.temporarily(() => {
    const tridiagonal = planTridiagonal(planner, matrices);
    planner.temporarily(() => planDivide(planner, tridiagonal, values, vectors, check));
    planReflections(planner, tridiagonal.reflectors, vectors);
  });
}

/** Past this, a CPU finds eigenvalues faster by divide and conquer, which does less work in more launches. */
const SERIAL_JACOBI_SIDE = 16;

/** Of the lower triangle. Each matrix's `values` are a row. */
export function planEigh(planner: Planner, a: Stack, values: Stack, vectors: Stack, check: Check): void {
  const [[count, side], { type }] = [sizesOf(a), a];
  const plan = (to: Stack) => planArrange(planner, a, to, PARTS.SYMMETRIC);
  const mostSide = Math.min(blockSide(planner.target, type), isSerial(planner.target) ? SERIAL_JACOBI_SIDE : Infinity);
  if (side <= mostSide) planJacobi(planner, a, { values, v: vectors }, check);
  else planGreatest(planner, { type, count, side, plan }, values, vectors, check);
}

/** For `a = u diag(s) vᵀ`. Each matrix's `s` is a row. */
export interface SingularFactors {
  readonly u: Stack;
  readonly s: Stack;
  readonly v: Stack;
}

const reversed = (stack: Stack): Stack => stack.slice(undefined, undefined, { axis: -1, step: -1 });

/**
 * The symmetric matrix [0 A; Aᵀ 0] has the eigenvalues ±s, with the eigenvectors [u; ±v]. Unlike AᵀA, it squares nothing.
 * The halves of two eigenvectors are orthogonal only to within ε‖A‖ over the greater s. So orthogonalizing them from the
 * greatest down changes the product by no more than ε‖A‖.
 */
function planByEigenvectors(planner: Planner, a: Stack, { u, s, v }: SingularFactors, check: Check): void {
  const [[count, n], { type }] = [sizesOf(a), a];
  const plan = (to: Stack) => {
    planArrange(planner, a, submatrix(to, [0, n], [n]));
    planArrange(planner, a.transposed(), submatrix(to, [n], [0, n]));
  };
  const [values, vectors] = [newStack(planner, type, s.shape), newStack(planner, type, [count, 2 * n, n])];
  planGreatest(planner, { type, count, side: 2 * n, plan }, values, vectors, check);
  planArrange(planner, reversed(values), s, PARTS.NOT_NEGATIVE);
  const both = newStack(planner, type, vectors.shape);
  const halves = (stack: Stack) => stack.reshape([2 * count, n, n]);
  planQr(planner, reversed(halves(vectors)), { q: halves(both) });
  planArrange(planner, submatrix(both, [0, n]), u);
  planArrange(planner, submatrix(both, [n]), v);
}

export function planSvd(planner: Planner, a: Stack, { u, s, v }: SingularFactors, check: Check): void {
  const [[count, m, n], { type }] = [sizesOf(a), a];
  const mostSide = blockSide(planner.target, type);
  if (m < n) planSvd(planner, a.transposed(), { u: v, s, v: u }, check);
  else if (m <= mostSide) {
    planJacobi(planner, a, { values: s, v, scaledU: u }, check);
    // Dividing by s would leave no columns for singular values that are zero, and noise for those that nearly are.
    planQr(planner, u, { q: u });
  } else if (m === n) planByEigenvectors(planner, a, { u, s, v }, check);
  else {
    const [q, r] = [newStack(planner, type, a.shape), newStack(planner, type, [count, n, n])];
    const ofR = newStack(planner, type, r.shape);
    planQr(planner, a, { q, r });
    planSvd(planner, r, { u: ofR, s, v }, check);
    planProduct(planner, u, q, ofR);
  }
}
