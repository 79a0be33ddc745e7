// LU with partial pivoting, for systems and determinants. Right-hand sides are more columns of the matrix, so they are
// eliminated along with it, and L is never kept.

import { type Check, isSerial, type Planner, template } from "../../plan/index.ts";
import {
  blocksOf,
  newStack,
  PARTS,
  planArrange,
  planProduct,
  type Real,
  roundUp,
  type Stack,
  sizesOf,
  stackArguments,
  stackRecipe,
  submatrix,
} from "../shared/stack.ts";
import { launchTeams, mostRows, panelWidth, teamProgram } from "../shared/team.ts";
import source from "./lu.cl" with { type: "text" };
import pivotsSource from "./pivots.cl" with { type: "text" };
import triangular from "./triangular.cl" with { type: "text" };
import { planTriangular } from "./triangular.ts";

const program = teamProgram({ "triangular.cl": triangular, "lu.cl": source });
const pivotsProgram = template((type: Real) => stackRecipe(type, { "pivots.cl": pivotsSource }));

const KERNELS = { SOLVE: 0, PIVOTS: 1, PANEL: 2 };
/** The columns or the matrices for each work-item of a CPU. */
const SERIAL_RUN = 512;

/** With `swaps`, the factors replace `a`. */
function planFactor(planner: Planner, a: Stack, pivots: Stack, swaps?: Stack["storage"]): void {
  const [jobs, rows, columns] = sizesOf(a);
  const defines = { ...KERNELS, KERNEL: swaps ? KERNELS.PANEL : KERNELS.PIVOTS };
  const work = { type: a.type, jobs, rows: [rows], columns, sizes: { rows, columns }, defines };
  launchTeams(planner, program, "factor", work, { ...stackArguments({ a, pivots }), swaps: swaps ?? pivots.storage });
}

/** Makes the leading square of `work` an upper triangle, a panel at a time. Gives the pivots. */
function planElimination(planner: Planner, work: Stack): Stack {
  const [[count, n], { type }] = [sizesOf(work), work];
  const width = panelWidth(planner.target, type);
  const [pivots, swaps] = [planner.allocate(type, [count, 1, n]), planner.allocate("uint", count * width).storage];
  for (const block of blocksOf(n, width)) {
    const [start, end] = block;
    planFactor(planner, submatrix(work, [start], block), submatrix(pivots, [], block), swaps);

    const [right, top] = [submatrix(work, [start], [end]), submatrix(work, block, [end])];
    const { target, launch } = pivotsProgram(planner, type);
    const [columns, run] = [sizesOf(right)[2], isSerial(target) ? SERIAL_RUN : 1];
    const groups = Math.ceil((count * Math.ceil(columns / run)) / target.group);
    launch("swap_rows", groups, {
      ...stackArguments({ a: right }),
      swaps,
      steps: end - start,
      rows: n - start,
      count,
      columns,
      run,
    });
    planTriangular(planner, submatrix(work, block, block), top, top, { isLower: true, isUnit: true });
    planProduct(planner, submatrix(work, [end], [end]), "-=", submatrix(work, [end], block), top);
  }
  return pivots;
}

/** Solves `a x = b`. Without `b`, `x` is the inverse. */
export function planSolve(planner: Planner, a: Stack, b: Stack | undefined, x: Stack, check: Check): void {
  const [[jobs, side, sides], { type }] = [sizesOf(x), x];
  const part = b ? PARTS.WHOLE : PARTS.IDENTITY;
  if (side <= mostRows(planner.target, type, side + sides)) {
    const defines = { ...KERNELS, KERNEL: KERNELS.SOLVE, PART: part };
    const work = { type, jobs, rows: [side], columns: side + sides, sets: Math.max(side, sides), defines, check };
    launchTeams(planner, program, "solve", { ...work, sizes: { side, sides } }, stackArguments({ a, b: b ?? a, x }));
    return;
  }
  // A product is faster on rows of whole packs. What is in the spare columns reaches no other.
  const work = newStack(planner, type, [jobs, side, roundUp(side + sides, 4)]);
  const [left, right] = [submatrix(work, [], [0, side]), submatrix(work, [], [side, side + sides])];
  planArrange(planner, a, left);
  planArrange(planner, b ?? a, right, part);
  planElimination(planner, work);
  planTriangular(planner, left, right, x, { isLower: false, check });
}

function planPivots(planner: Planner, a: Stack): Stack {
  const [[count, n], { type }] = [sizesOf(a), a];
  if (n <= mostRows(planner.target, type, n)) {
    const pivots = planner.allocate(type, [count, 1, Math.max(n, 1)]);
    if (n > 0) planFactor(planner, a, pivots);
    return pivots;
  }
  const work = newStack(planner, type, a.shape);
  planArrange(planner, a, work);
  return planElimination(planner, work);
}

/** With `logarithm`, `value` gets only the sign. Both are stacks of 1×1. */
export function planDeterminant(planner: Planner, a: Stack, value: Stack, logarithm?: Stack): void {
  const [[count, n], pivots] = [sizesOf(a), planPivots(planner, a).storage];
  const { target, launch } = pivotsProgram(planner, a.type);
  const run = isSerial(target) ? SERIAL_RUN : 1;
  launch("multiply_pivots", Math.ceil(count / run / target.group), {
    ...stackArguments({ value, logarithm: logarithm ?? value }),
    ...{ pivots, as_logarithm: Number(logarithm !== undefined), jobs: count, n, run },
  });
}
