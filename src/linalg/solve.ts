// Systems of equations, and inverses.

import { checkKeys, flag } from "../check.ts";
import type { DeviceArray } from "../compute/index.ts";
import { submit } from "../compute/internal.ts";
import { invalid } from "../errors.ts";
import { broadcastShapes, lengthOf, type Shape, shapeError } from "../layout/index.ts";
import { defineOperation, type Given, type Operand, type Planner } from "../plan/index.ts";
import { planLeastSquares, planPseudoinverse } from "./methods/least-squares.ts";
import { planSolve } from "./methods/lu.ts";
import { planTriangular } from "./methods/triangular.ts";
import {
  checkMatrices,
  checkReals,
  checkSides,
  checkSquare,
  faultOf,
  type Matrices,
  NOT_FINITE,
  type Reals,
  withResults,
} from "./shared/arguments.ts";
import { asStack, planArrange, type Real, type Stack, sizesOf } from "./shared/stack.ts";

/** Options of `solveTriangular`. */
export interface SolveTriangularOptions {
  /** Uses the lower triangle of `a`. The default is the upper one. */
  readonly lower?: boolean | undefined;
}

/** Options of `lstsq` and `pinv`. */
export interface RankOptions {
  /** Singular values of up to this share of the greatest count as zeros. The default is 8 ε √min(m, n). */
  readonly rcond?: number | undefined;
}

/**
 * The `x` for which `a x = b`, by LU with partial pivoting. A `b` of one axis is a vector. Leading axes broadcast.
 * Reading the result throws if a matrix is singular.
 */
export function solve<Type extends Real>(a: DeviceArray<Type>, b: DeviceArray<NoInfer<Type>>): DeviceArray<Type>;
export function solve(a: Reals, b: Reals): Reals {
  const shape = solutionShape(a, b, checkSquare(a, "lstsq takes any"));
  return withResults(a, [shape], (writes) => submit(a.gpu, SOLVE, {}, { reads: [a, b], writes }))[0];
}

/** `solve`, for a triangle of `a`. The other elements are not read. */
export function solveTriangular<Type extends Real>(
  a: DeviceArray<Type>,
  b: DeviceArray<NoInfer<Type>>,
  options?: SolveTriangularOptions,
): DeviceArray<Type>;
export function solveTriangular(a: Reals, b: Reals, options: SolveTriangularOptions = {}): Reals {
  const isLower = flag("lower", checkKeys("options", options, ["lower"]).lower);
  const shape = solutionShape(a, b, checkSquare(a));
  return withResults(a, [shape], (writes) => submit(a.gpu, TRIANGULAR, { isLower }, { reads: [a, b], writes }))[0];
}

/** The `x` for which `a x` is nearest to `b`, and of several such the shortest. `b` is as for `solve`. */
export function lstsq<Type extends Real>(
  a: DeviceArray<Type>,
  b: DeviceArray<NoInfer<Type>>,
  options?: RankOptions,
): DeviceArray<Type>;
export function lstsq(a: Reals, b: Reals, options: RankOptions = {}): Reals {
  const matrices = checkMatrices(a);
  const numbers = [rcondOf(a, matrices, options)];
  return withResults(a, [solutionShape(a, b, matrices)], (writes) => {
    if (a.length === 0) writes[0]?.fill(0);
    else submit(a.gpu, LSTSQ, {}, { reads: [a, b], writes, numbers });
  })[0];
}

/** The inverse. Reading it throws if a matrix is singular. To apply it to something, `solve` is faster and more accurate. */
export function inv<Type extends Real>(a: DeviceArray<Type>): DeviceArray<Type>;
export function inv(a: Reals): Reals {
  checkSquare(a, "pinv takes any");
  return withResults(a, [a.shape], (writes) => submit(a.gpu, INV, {}, { reads: [a], writes }))[0];
}

/** The Moore-Penrose pseudoinverse, of matrices of any shape and rank. */
export function pinv<Type extends Real>(a: DeviceArray<Type>, options?: RankOptions): DeviceArray<Type>;
export function pinv(a: Reals, options: RankOptions = {}): Reals {
  const matrices = checkMatrices(a);
  const [{ batch, m, n }, numbers] = [matrices, [rcondOf(a, matrices, options)]];
  return withResults(a, [[...batch, n, m]], (writes) => submit(a.gpu, PINV, {}, { reads: [a], writes, numbers }))[0];
}

const EPSILON = { float: 2 ** -23, double: 2 ** -52 };

/** NumPy's ε max(m, n) would drop an eighth of the greatest value for a million rows of floats. */
function rcondOf({ type }: Reals, { m, n }: Matrices, options: RankOptions): number {
  const { rcond = 8 * EPSILON[type] * Math.sqrt(Math.min(m, n)) } = checkKeys("options", options, ["rcond"]);
  if (typeof rcond === "number" && rcond >= 0 && rcond <= 1) return rcond;
  throw invalid("rcond", rcond, "a number from 0 to 1");
}

function solutionShape(a: Reals, b: Reals, { batch, m, n }: Matrices): Shape {
  const { shape } = checkReals("b", b, a);
  checkSides("b", shape);
  if (shape.at(shape.length > 1 ? -2 : -1) !== m) {
    const isBatchOfVectors = shape.length > 1 && shape.at(-1) === m;
    const advice = isBatchOfVectors ? ". For a batch of vectors, pass b.reshape([...b.shape, 1])" : "";
    throw shapeError(["a", a.shape], ["b", shape], `b must have ${m} rows, as a has${advice}`);
  }
  if (shape.length === 1) return [...batch, n];
  const both = broadcastShapes([
    ["a's batch", batch],
    ["b's batch", shape.slice(0, -2)],
  ]);
  return [...both, n, shape.at(-1) as number];
}

type System = Given<[a: Operand<Real>, b: Operand<Real>], [x: Operand<Real>]>;
type Inverse = Given<[a: Operand<Real>], [x: Operand<Real>]>;

/** A single matrix is factored once, whatever batch of right-hand sides it has. */
function factoredBatch({ reads: [a, b], writes: [x] }: System): Shape {
  const own = a.shape.slice(0, -2);
  return lengthOf(own) === 1 || b.shape.length === 1 ? own : x.shape.slice(0, -2);
}

function planSystem(planner: Planner, given: System, plan: (a: Stack, b: Stack, x: Stack) => void): void {
  const [[a, b], [x]] = [given.reads, given.writes];
  const asMatrices = (array: Operand<Real>) => (b.shape.length === 1 ? array.reshape([...array.shape, 1]) : array);
  const over = (batch: Shape, array: Operand<Real>) =>
    asStack(planner, array.broadcastTo([...batch, ...array.shape.slice(-2)]));
  const batch = asMatrices(x).shape.slice(0, -2);
  const [matrices, sides, solutions] = [
    over(factoredBatch(given), a),
    over(batch, asMatrices(b)),
    over(batch, asMatrices(x)),
  ];
  if (sizesOf(matrices)[0] === lengthOf(batch)) {
    plan(matrices, sides, solutions);
    return;
  }
  const sideBySide = (like: Stack) => {
    const [count, rows, columns] = sizesOf(like);
    const memory = planner.allocate(a.type, [rows, count, columns]);
    return { apart: memory.permute([1, 0, 2]), joined: memory.reshape([1, rows, count * columns]) };
  };
  const [from, to] = [sideBySide(sides), sideBySide(solutions)];
  planArrange(planner, sides, from.apart);
  plan(matrices, from.joined, to.joined);
  planArrange(planner, to.apart, solutions);
}

const SOLVE = defineOperation("solve", (given: System) => {
  const check = given.check(faultOf("solve", factoredBatch(given), "is singular. lstsq takes any matrix."));
  return { plan: (planner) => planSystem(planner, given, (a, b, x) => planSolve(planner, a, b, x, check)) };
});

const TRIANGULAR = defineOperation("solveTriangular", (given: System, { isLower }: { isLower: boolean }) => {
  const problem = "is singular: its diagonal has a zero. lstsq takes any matrix.";
  const triangle = { isLower, check: given.check(faultOf("solveTriangular", factoredBatch(given), problem)) };
  return { plan: (planner) => planSystem(planner, given, (a, b, x) => planTriangular(planner, a, b, x, triangle)) };
});

const LSTSQ = defineOperation("lstsq", (given: System) => {
  const inversion = { rcond: given.number(), check: given.check(faultOf("lstsq", factoredBatch(given), NOT_FINITE)) };
  return { plan: (planner) => planSystem(planner, given, (a, b, x) => planLeastSquares(planner, a, b, x, inversion)) };
});

const INV = defineOperation("inv", ({ reads: [a], writes: [x], check }: Inverse) => {
  const fault = check(faultOf("inv", a.shape.slice(0, -2), "is singular. pinv takes any matrix."));
  return { plan: (planner) => planSolve(planner, asStack(planner, a), undefined, asStack(planner, x), fault) };
});

const PINV = defineOperation("pinv", ({ reads: [a], writes: [x], number, check }: Inverse) => {
  const inversion = { rcond: number(), check: check(faultOf("pinv", a.shape.slice(0, -2), NOT_FINITE)) };
  return { plan: (planner) => planPseudoinverse(planner, asStack(planner, a), asStack(planner, x), inversion) };
});
