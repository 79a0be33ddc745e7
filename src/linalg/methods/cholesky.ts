// Cholesky's factor. A large matrix goes a block of columns at a time, which first takes the updates of all before it.

import type { Check, Planner } from "../../plan/index.ts";
import {
  blocksOf,
  PARTS,
  planArrange,
  planProduct,
  type Stack,
  sizesOf,
  stackArguments,
  submatrix,
} from "../shared/stack.ts";
import { blockSide, launchTeams, mostRows, teamProgram } from "../shared/team.ts";
import source from "./cholesky.cl" with { type: "text" };
import { planTriangular } from "./triangular.ts";

const program = teamProgram({ "cholesky.cl": source });

export function planCholesky(planner: Planner, a: Stack, l: Stack, check: Check): void {
  const [[jobs, side], { type }] = [sizesOf(a), a];
  if (side <= mostRows(planner.target, type, side)) {
    const work = { type, jobs, rows: [side], columns: side, sizes: { side }, check };
    launchTeams(planner, program, "cholesky", work, stackArguments({ a, l }));
    return;
  }
  planArrange(planner, a, l, PARTS.LOWER);
  for (const block of blocksOf(side, blockSide(planner.target, type))) {
    const [start, end] = block;
    const [done, beside] = [submatrix(l, [start], [0, start]), submatrix(l, block, [0, start])];
    planProduct(planner, submatrix(l, [start], block), "-=", done, beside.transposed());
    const [diagonal, below] = [submatrix(l, block, block), submatrix(l, [end], block).transposed()];
    planCholesky(planner, diagonal, diagonal, check);
    planTriangular(planner, diagonal, below, below, { isLower: true });
  }
}
