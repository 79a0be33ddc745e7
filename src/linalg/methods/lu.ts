// LU with partial pivoting, for systems and determinants. Right-hand sides are more columns of the matrix, so they are
// eliminated along with it.

import { type Check, isSerial, type Planner, type Target, template } from "../../plan/index.ts";
import { outerBlocks, panelRows, panelWidth, rowKernels } from "../shared/rows.ts";
import {
  blocksOf,
  newStack,
  PARTS,
  planArrange,
  planUpdate,
  type Range,
  type Real,
  roundUp,
  type Stack,
  sizesOf,
  stackArguments,
  stackRecipe,
  submatrix,
} from "../shared/stack.ts";
import { launchTeams, mostRows, teamProgram } from "../shared/team.ts";
import columnsSource from "./columns.cl" with { type: "text" };
import eliminate from "./eliminate-serial.cl" with { type: "text" };
import source from "./lu.cl" with { type: "text" };
import serialSource from "./lu-serial.cl" with { type: "text" };
import pivotsSource from "./pivots.cl" with { type: "text" };
import { planTriangular } from "./triangular.ts";

const launchRows = rowKernels({ "columns.cl": columnsSource, "lu.cl": source });
const serialProgram = teamProgram({ "eliminate-serial.cl": eliminate, "lu-serial.cl": serialSource });
const pivotsProgram = template((type: Real) => stackRecipe(type, { "pivots.cl": pivotsSource }));

const KERNELS = { SOLVE: 0, PIVOTS: 1, PANEL: 2 };
/** The columns or the matrices for each work-item of a CPU. */
const SERIAL_RUN = 512;

/** With more right-hand sides than this, a GPU should share them among several teams. */
const MOST_TEAM_SIDES = 128;

function fitsOneTeam(target: Target, type: Real, side: number, sides = 0): boolean {
  if (isSerial(target)) return side <= mostRows(target, type, side + sides);
  return side <= panelWidth(target, type, side) && sides <= MOST_TEAM_SIDES;
}

/** With `swaps`, the factors replace `a`. */
function planFactor(planner: Planner, a: Stack, pivots: Stack, swaps?: Stack["storage"]): void {
  const [[jobs, rows, columns], { target }] = [sizesOf(a), planner];
  const work = { type: a.type, jobs, columns, defines: { ...KERNELS, KERNEL: swaps ? KERNELS.PANEL : KERNELS.PIVOTS } };
  const [named, sizes] = [
    { ...stackArguments({ a, pivots }), swaps: swaps ?? pivots.storage },
    { rows, columns },
  ];
  if (isSerial(target)) launchTeams(planner, serialProgram, "factor", { ...work, rows: [rows], sizes }, named);
  else
    launchRows(
      planner,
      "factor",
      { ...work, rows: swaps ? panelRows(target, jobs, rows) : rows },
      { ...named, ...sizes },
    );
}

/** Makes the swaps of a panel of `a` in its other columns. */
function planSwaps(planner: Planner, a: Stack, [start, end]: Required<Range>, swaps: Stack["storage"]): void {
  const [[count, rows, columns], { target, launch }] = [sizesOf(a), pivotsProgram(planner, a.type)];
  const run = isSerial(target) ? SERIAL_RUN : 1;
  const groups = Math.ceil((count * Math.ceil(columns / run)) / target.group);
  launch("swap_rows", groups, {
    ...stackArguments({ a }),
    swaps,
    start,
    steps: end - start,
    count,
    rows,
    columns,
    run,
  });
}

/** Carries the elimination of a block of columns over to those after it. */
function planElimination(planner: Planner, a: Stack, block: Required<Range>): void {
  const [, end] = block;
  const top = submatrix(a, block, [end]);
  planTriangular(planner, submatrix(a, block, block), top, top, { isLower: true, isUnit: true });
  planUpdate(planner, submatrix(a, [end], [end]), submatrix(a, [end], block), top);
}

/** Makes the leading square of `work` an upper triangle, a panel at a time. Gives the pivots. */
function planTriangle(planner: Planner, work: Stack): Stack {
  const [[count, n], { type }, { target }] = [sizesOf(work), work, planner];
  const pivots = planner.allocate(type, [count, 1, n]);
  const swaps = planner.allocate("uint", count * panelWidth(target, type, 1)).storage;
  for (const [start, end] of outerBlocks(target, type, n)) {
    const [rest, width] = [submatrix(work, [start], [start]), end - start];
    for (const panel of blocksOf(width, panelWidth(target, type, n - start))) {
      const below = submatrix(rest, [panel[0]]);
      planFactor(planner, submatrix(below, [], panel), submatrix(pivots, [], [start + panel[0]]), swaps);
      planSwaps(planner, below, panel, swaps);
      planElimination(planner, end === n ? rest : submatrix(rest, [], [0, width]), panel);
    }
    if (end < n) planElimination(planner, rest, [0, width]);
  }
  return pivots;
}

/** Solves `a x = b`. Without `b`, `x` is the inverse. */
export function planSolve(planner: Planner, a: Stack, b: Stack | undefined, x: Stack, check: Check): void {
  const [[jobs, side, sides], { type }, { target }] = [sizesOf(x), x, planner];
  const part = b ? PARTS.WHOLE : PARTS.IDENTITY;
  if (fitsOneTeam(target, type, side, sides)) {
    const work = { type, jobs, defines: { ...KERNELS, KERNEL: KERNELS.SOLVE, PART: part }, check };
    const [named, sizes] = [stackArguments({ a, b: b ?? a, x }), { side, sides }];
    if (isSerial(target))
      launchTeams(planner, serialProgram, "solve", { ...work, rows: [side], columns: side + sides, sizes }, named);
    else launchRows(planner, "solve", { ...work, rows: side, columns: side }, { ...named, ...sizes });
    return;
  }
  // A product is faster on rows of whole packs. What is in the spare columns reaches no other.
  const work = newStack(planner, type, [jobs, side, roundUp(side + sides, 4)]);
  const [left, right] = [submatrix(work, [], [0, side]), submatrix(work, [], [side, side + sides])];
  planArrange(planner, a, left);
  planArrange(planner, b ?? a, right, part);
  planTriangle(planner, work);
  planTriangular(planner, left, right, x, { isLower: false, check });
}

function planPivots(planner: Planner, a: Stack): Stack {
  const [[count, n], { type }] = [sizesOf(a), a];
  if (fitsOneTeam(planner.target, type, n)) {
    const pivots = planner.allocate(type, [count, 1, Math.max(n, 1)]);
    if (n > 0) planFactor(planner, a, pivots);
    return pivots;
  }
  const work = newStack(planner, type, a.shape);
  planArrange(planner, a, work);
  return planTriangle(planner, work);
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
