// Cholesky's factor. A large matrix goes a block of columns at a time, which first takes the updates of all before it.

import { type Check, isSerial, type Planner, planFill } from "../../plan/index.ts";
import { rowKernels } from "../shared/rows.ts";
import { blocksOf, newStack, planProduct, type Stack, sizesOf, stackArguments, submatrix } from "../shared/stack.ts";
import { blockSide, launchTeams, mostRows, teamProgram } from "../shared/team.ts";
import source from "./cholesky.cl" with { type: "text" };
import serialSource from "./cholesky-serial.cl" with { type: "text" };
import { planTriangular } from "./triangular.ts";

const launchRows = rowKernels({ "cholesky.cl": source });
const serialProgram = teamProgram({ "cholesky-serial.cl": serialSource });

/** Factors a block on the diagonal, and any rows below it. */
function planPanel(planner: Planner, a: Stack, l: Stack, check: Check): void {
  const [[count, rows, side], { type }] = [sizesOf(a), a];
  if (isSerial(planner.target)) {
    const work = { type, jobs: count, rows: [side], columns: side, sizes: { side }, check };
    launchTeams(planner, serialProgram, "cholesky", work, stackArguments({ a, l }));
    const below = (panel: Stack) => submatrix(panel, [side]).transposed();
    planTriangular(planner, submatrix(l, [0, side]), below(a), below(l), { isLower: true });
    return;
  }
  const chunks = Math.max(Math.ceil(rows / side) - 1, 1);
  const work = { type, jobs: count * chunks, rows: Math.min(rows, 2 * side), columns: side, check };
  launchRows(planner, "cholesky", work, { ...stackArguments({ a, l }), side, all_rows: rows, chunks });
}

export function planCholesky(planner: Planner, a: Stack, l: Stack, check: Check): void {
  const [[count, side], { type }, { target }] = [sizesOf(a), a, planner];
  const width = blockSide(target, type);
  if (side <= (isSerial(target) ? mostRows(target, type, side) : width)) {
    planPanel(planner, a, l, check);
    return;
  }
  planFill(planner, l, 0);
  const scratch = newStack(planner, type, [count, side, width]);
  for (const block of blocksOf(side, width)) {
    const [start, end] = block;
    const [done, beside] = [submatrix(l, [start], [0, start]), submatrix(l, block, [0, start])];
    const [given, updated] = [submatrix(a, [start], block), submatrix(scratch, [start], [0, end - start])];
    planProduct(planner, updated, done, beside.transposed(), given);
    planPanel(planner, start === 0 ? given : updated, submatrix(l, [start], block), check);
  }
}
