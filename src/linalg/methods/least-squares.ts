// The pseudoinverse and least squares, by the singular values.

import { ownCode } from "../../algorithms/internal.ts";
import {
  applied,
  argument,
  type Check,
  type Input,
  load,
  type Planner,
  placed,
  planCalculation,
} from "../../plan/index.ts";
import { newStack, planArrange, planProduct, type Stack, sizesOf, submatrix } from "../shared/stack.ts";
import { planQr } from "./qr.ts";
import { planSvd, type SingularFactors } from "./spectral.ts";

export interface Inversion {
  /** Singular values of up to this share of the greatest count as zeros. */
  readonly rcond: Input;
  readonly check: Check;
}

function planFactors(planner: Planner, a: Stack, check: Check): SingularFactors {
  const [count, m, n] = sizesOf(a);
  const withRows = (rows: number) => newStack(planner, a.type, [count, rows, Math.min(m, n)]);
  const factors = { u: withRows(m), s: withRows(1), v: withRows(n) };
  planner.temporarily(() => planSvd(planner, a, factors, check));
  return factors;
}

/** Divides each column by its singular value, in place, or clears it. */
function planDivision(planner: Planner, columns: Stack, s: Stack, rcond: Input): void {
  const { type, shape } = columns;
  const code = ownCode({ x: type, s: type, greatest: type, rcond: type }, type, "s > rcond * greatest ? x / s : 0");
  const inputs = [columns, s, submatrix(s, [], [0, 1])].map((array) => load(array, shape));
  const result = applied(code, [...inputs, argument(type, rcond)]);
  planCalculation(planner, { shape, results: [result], outputs: [placed(columns, shape)] });
}

export function planPseudoinverse(planner: Planner, a: Stack, x: Stack, { rcond, check }: Inversion): void {
  const { u, s, v } = planFactors(planner, a, check);
  planDivision(planner, v, s, rcond);
  planProduct(planner, x, v, u.transposed());
}

/** The QR of [a b] leaves a square problem with the same solutions, and Q is never made. */
function planSquareProblem(planner: Planner, a: Stack, b: Stack): [a: Stack, b: Stack] {
  const [[count, m, n], [, , sides]] = [sizesOf(a), sizesOf(b)];
  const halves = (stack: Stack): [Stack, Stack] => [submatrix(stack, [], [0, n]), submatrix(stack, [], [n])];
  const r = newStack(planner, a.type, [count, n, n + sides]);
  planner.temporarily(() => {
    const both = planner.allocate(a.type, [count, m, n + sides]);
    planArrange(planner, a, halves(both)[0]);
    planArrange(planner, b, halves(both)[1]);
    planQr(planner, both, { r });
  });
  return halves(r);
}

export function planLeastSquares(planner: Planner, a: Stack, b: Stack, x: Stack, { rcond, check }: Inversion): void {
  const [[count, m, n], [, , sides]] = [sizesOf(a), sizesOf(b)];
  const [matrix, right] = m > 2 * n && sides <= n ? planSquareProblem(planner, a, b) : [a, b];
  const { u, s, v } = planFactors(planner, matrix, check);
  const projected = newStack(planner, a.type, [count, Math.min(m, n), sides]);
  planProduct(planner, projected, u.transposed(), right);
  planDivision(planner, projected.transposed(), s, rcond);
  planProduct(planner, x, v, projected);
}
