// A method's own idea of its residual drifts from the truth, as rounding errors add up. So a solve is made of rounds:
// each works out the true residual, and has the method correct x for that.

import { cast, map, max, random, sum } from "../../algorithms/index.ts";
import { arithmeticType, checkArray, disposableRecord } from "../../algorithms/internal.ts";
import { checkKeys, integer } from "../../check.ts";
import type { ComputeDevice, DeviceArray } from "../../compute/index.ts";
import { newArray, submit } from "../../compute/internal.ts";
import { failure, invalid } from "../../errors.ts";
import type { WaitOptions } from "../../index.ts";
import { type ScalarName, shapeError } from "../../layout/index.ts";
import { hasDoubles } from "../../plan/index.ts";
import { matmul, PRODUCT } from "../matmul.ts";
import { arraysOf, checkMatrix, type Promoted, promotedType, type SparseMatrix, type SparseType } from "../matrix.ts";
import { rowsOfEntries } from "../tiles.ts";
import { iterate, type Method, padded, type Vector } from "./iterate.ts";

/** Options of `cg` and `bicgstab`. */
export interface SolverOptions extends WaitOptions {
  /**
   * The most that `residual` may be. Without it, the solver aims for 1e-5, and settles for up to 1e-3 if rounding allows
   * no less.
   */
  readonly tolerance?: number | undefined;
  /** The default is ten times the number of unknowns. */
  readonly maxIterations?: number | undefined;
  /** A first guess. The default is zeros. */
  readonly x0?: DeviceArray<ScalarName> | undefined;
}

/** What a solver has found. Disposing it disposes `x`. */
export interface Solution<Type extends SparseType> extends Disposable {
  readonly x: DeviceArray<Type>;
  readonly iterations: number;
  /** The length of `b - a x`, worked out afresh from `x`, as a share of the length of `b`. */
  readonly residual: number;
}

/**
 * Solves `a x = b` by conjugate gradients, with a diagonal preconditioner. `a` must be symmetric and positive definite.
 * It throws if it does not converge.
 *
 * @example const { x, iterations } = await cg(a, b, { tolerance: 1e-6 })
 */
export function cg<A extends SparseType, B extends ScalarName>(
  a: SparseMatrix<A>,
  b: DeviceArray<B>,
  options: SolverOptions = {},
): Promise<Solution<Promoted<A, B>>> {
  return solve("cg", a, b, options) as Promise<Solution<Promoted<A, B>>>;
}

/** `cg` for other square matrices, by stabilized biconjugate gradients. An iteration takes twice the work. */
export function bicgstab<A extends SparseType, B extends ScalarName>(
  a: SparseMatrix<A>,
  b: DeviceArray<B>,
  options: SolverOptions = {},
): Promise<Solution<Promoted<A, B>>> {
  return solve("bicgstab", a, b, options) as Promise<Solution<Promoted<A, B>>>;
}

const [USUAL_TOLERANCE, LOOSEST_TOLERANCE] = [1e-5, 1e-3];
const EPSILON = { float: 2 ** -23, double: 2 ** -52 };
/** Rounds that may fail to halve the least residual so far. After a breakdown, the next round often succeeds. */
const MOST_STALLS = 3;

async function solve(method: Method, a: SparseMatrix, b: DeviceArray<ScalarName>, options: SolverOptions) {
  const { gpu, shape } = checkMatrix("a", a);
  const [n] = shape;
  const type = arithmeticType(gpu, "b.type", promotedType(a, "b", b)) as SparseType;
  if (shape[1] !== n) throw invalid("a.shape", shape, "as many rows as columns");
  if (b.shape.length !== 1 || b.length !== n) {
    throw shapeError(["a", shape], ["b", b.shape], "b must have one axis, with an element for each row of a");
  }
  const { tolerance, maxIterations = 10 * n, x0, signal } = checkKeys("options", options, KEYS);
  if (tolerance !== undefined && !(typeof tolerance === "number" && tolerance > 0)) {
    throw invalid("tolerance", tolerance, "a number above 0");
  }
  integer("maxIterations", maxIterations);
  if (x0 !== undefined) checkArray("x0", x0, { gpu, shape: b.shape }, "b");

  return await gpu.scope(async (): Promise<Solution<SparseType>> => {
    const [wanted, x] = [cast(b, type), x0 ? cast(x0, type) : gpu.zeros(type, n)];
    const scales = preconditioner(a, type);
    const size = await lengthOf(wanted, signal);
    if (!Number.isFinite(size)) {
      const problem = `b holds NaN or an infinity, or its norm is too large for a ${type}`;
      throw failure("InvalidArgument", `${problem}. Replace those elements, or scale b down.`);
    }
    const solution = (iterations: number, residual: number) =>
      Object.assign(disposableRecord({ x }), { iterations, residual });
    if (size === 0) {
      x.fill(0);
      return solution(0, 0);
    }

    const aim = tolerance ?? USUAL_TOLERANCE;
    for (let [iterations, stalls, least] = [0, 0, Infinity]; ; ) {
      const isFirst = least === Infinity;
      using r = isFirst && !x0 ? wanted.copy() : gpu.scope(() => map({ b: wanted, ax: matmul(a, x) }, "b - ax"));
      const length = isFirst && !x0 ? size : await lengthOf(r, signal);
      const residual = length / size;
      if (residual <= aim) return solution(iterations, residual);
      if (residual > least / 2) stalls++;
      least = Math.min(least, residual);
      const hasStalled = stalls === MOST_STALLS;
      if (hasStalled && tolerance === undefined && residual <= LOOSEST_TOLERANCE) return solution(iterations, residual);
      if (hasStalled || iterations >= maxIterations || !Number.isFinite(residual)) {
        throw notConverged(gpu, { method, type, aim, iterations, residual, isOutOfSteps: iterations >= maxIterations });
      }

      // At the length 1, no square of the residual is too large or too small for its type.
      const scale = typed(type, length);
      using unit = padded(a, type, (out) => map({ r, scale }, "r / scale", { out }));
      // A round aims past the tolerance, since the true residual will be larger.
      const goal = Math.max(((isFirst ? 0.9 : 0.5) * aim) / residual, EPSILON[type]);
      const round = await iterate({ method, a, scales, r: unit, goal, mostSteps: maxIterations - iterations, signal });
      using change = round.x;
      map({ x, change, scale }, "x + scale * change", { out: x });
      iterations += round.steps;
      // A residual at right angles to its product, as in a saddle-point system, allows no step. Any other guess will.
      if (round.steps === 0 && method === "bicgstab") {
        using noise = random(gpu, type, n, { seed: stalls, min: -1, max: 1 });
        const inputs = { x, noise, scales: scales.slice(0, n), scale: typed(type, length / Math.sqrt(n)) };
        map(inputs, "x + scale * scales * noise", { out: x });
      }
    }
  });
}

const KEYS = ["tolerance", "maxIterations", "x0", "signal"] as const;

const typed = (type: SparseType, value: number) => (type === "float" ? { float: value } : { double: value });

/** The Euclidean length, also where the squares are past the type's range. It is infinite if it is past that itself. */
function lengthOf(v: Vector, signal: AbortSignal | undefined): Promise<number> {
  return v.gpu.scope(async () => {
    const greatest = v.length === 0 ? 0 : await max(map(v, "fabs(x)"), { signal });
    if (greatest === 0 || !Number.isFinite(greatest)) return greatest;
    const squares = map({ v, scale: typed(v.type, greatest) }, "(v / scale) * (v / scale)");
    const length = greatest * Math.sqrt(await sum(squares, { signal }));
    return v.type === "float" && Math.fround(length) === Infinity ? Infinity : length;
  });
}

/** One over each element of the diagonal, or 1 where that is no number. */
function preconditioner(a: SparseMatrix, type: SparseType): Vector {
  const { gpu, shape, columns: column, values: value } = a;
  return gpu.scope(() => {
    // The diagonal is the rows' sums, once all other entries are zero.
    const masked = map({ row: rowsOfEntries(arraysOf(a)), column, value }, "row == column ? value : 0", {
      type: a.type,
    });
    const [ones, diagonal] = [newArray(gpu, type, [shape[0]]).fill(1), newArray(gpu, type, [shape[0]])];
    submit(gpu, PRODUCT, {}, { reads: [ones, ...arraysOf(a).with(-1, masked)], writes: [diagonal] });
    return padded(a, type, (out) => map(diagonal, "isfinite(1 / x) ? 1 / x : 1", { out }));
  });
}

interface Failure {
  readonly method: Method;
  readonly type: SparseType;
  readonly aim: number;
  readonly iterations: number;
  readonly residual: number;
  readonly isOutOfSteps: boolean;
}

function notConverged(gpu: ComputeDevice, { method, type, aim, iterations, residual, isOutOfSteps }: Failure): Error {
  const needs =
    method === "cg"
      ? "symmetric and positive definite; if it is not, use bicgstab"
      : "neither singular nor skew-symmetric";
  const fixes = [`Check that a is ${needs}`];
  if (!Number.isFinite(residual)) fixes.unshift("Check that a and x0 hold no NaN or infinity");
  else if (isOutOfSteps) fixes.unshift("Raise maxIterations");
  else if (residual < 0.1) {
    fixes.unshift(`If rounding allows no less, pass { tolerance: ${Number((2 * residual).toPrecision(1))} }`);
  }
  if (type === "float" && hasDoubles(gpu)) fixes.push('For more digits, solve in doubles, with cast(b, "double")');
  const state = `after ${iterations} iterations the residual is ${residual.toPrecision(2)}`;
  return failure(
    "InvalidArgument",
    `${method} did not converge: ${state}, and the tolerance is ${aim}. ${fixes.join(". ")}.`,
  );
}
