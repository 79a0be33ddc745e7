// The eigenvalues and singular values of small matrices.

import type { Check, Planner } from "../../plan/index.ts";
import { type Stack, sizesOf, stackArguments } from "../shared/stack.ts";
import { launchTeams, packedLength, teamProgram } from "../shared/team.ts";
import source from "./jacobi.cl" with { type: "text" };

const program = teamProgram({ "jacobi.cl": source });

/** Without `scaledU`, these are the eigenvalues and eigenvectors of the lower triangle. See jacobi.cl. */
interface Results {
  readonly values: Stack;
  readonly v: Stack;
  readonly scaledU?: Stack;
}

/** `a` has at least as many rows as columns. */
export function planJacobi(planner: Planner, a: Stack, { values, v, scaledU }: Results, check: Check): void {
  const [jobs, rows, columns] = sizesOf(a);
  const work = { type: a.type, jobs, rows: [rows, columns], columns: columns + 2, sets: columns / 2, check };
  const mostRows = packedLength(planner.target, a.type, rows);
  launchTeams(
    planner,
    program,
    "jacobi",
    { ...work, sizes: { rows, columns }, defines: { EIGENVALUES: scaledU === undefined, MOST_ROWS: mostRows } },
    stackArguments({ a, values, v, scaled_u: scaledU ?? v }),
  );
}
