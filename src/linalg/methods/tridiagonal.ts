// Reduces symmetric matrices to tridiagonal ones. See tridiagonal.cl.

import { isSerial, type Operand, type Planner, share } from "../../plan/index.ts";
import { type Real, type Stack, submatrix } from "../shared/stack.ts";
import { packWidth, pitchFor, teamProgram } from "../shared/team.ts";
import reflector from "./reflector.cl" with { type: "text" };
import source from "./tridiagonal.cl" with { type: "text" };

const program = teamProgram({ "reflector.cl": reflector, "tridiagonal.cl": source });

/** Both have the shape [count, n]. The last element of `beside` is 0. */
export interface Tridiagonal {
  readonly diagonal: Operand<Real>;
  readonly beside: Operand<Real>;
}

/** Symmetric matrices that are not stored yet. `plan` writes their elements, but for any that are zeros. */
export interface Symmetric {
  readonly type: Real;
  readonly count: number;
  readonly side: number;
  plan(to: Stack): void;
}

const LEADING_COLUMNS = 3;
const [MEMBERS, WARP, GROUPS_PER_UNIT] = [256, 32, 4];
/** A matrix of up to so many times the local memory goes faster on one team than with two launches for each column. */
const ONE_TEAM = { alone: 2, inBatch: 32 };

/** Also gives the reflectors, as columns. */
export function planTridiagonal(planner: Planner, matrices: Symmetric): Tridiagonal & { readonly reflectors: Stack } {
  const [{ type, count, side: n }, { target, info }] = [matrices, planner];
  // The last reflector starts one row past the end.
  const pitch = pitchFor(target, type, n + 1);
  const work = planner.filled(type, [count, LEADING_COLUMNS + n, pitch * packWidth(target, type)]);
  const matrix = submatrix(work, [LEADING_COLUMNS], [0, n]);
  matrices.plan(matrix);

  const [diagonal, beside] = [planner.allocate(type, [count, n]), planner.allocate(type, [count, n])];
  const storages = { work: work.storage, diagonal: diagonal.storage, beside: beside.storage };
  const named = { ...storages, per_matrix: (LEADING_COLUMNS + n) * pitch, pitch, n };
  const withLanes = (lanes: number) => program(planner, { type, space: "global", members: MEMBERS, lanes });
  const fillsDevice = count >= (isSerial(target) ? 1 : 0.25) * info.maxComputeUnits;
  if (matrix.byteSize / count <= ONE_TEAM[fillsDevice ? "inBatch" : "alone"] * info.localMemSize)
    withLanes(WARP / 4).launch("all_steps", count, named);
  else {
    const { launch, target: team } = withLanes(WARP);
    const [sets, wanted] = [Math.ceil(team.group / WARP), (GROUPS_PER_UNIT * info.maxComputeUnits) / count];
    for (let k = 0; k < n; k++) {
      const { groups, run } = share(n - k - 1, sets, Math.ceil(wanted));
      launch("begin", count, { ...named, k });
      if (k < n - 1) launch("finish", [count, groups], { ...named, k, run });
    }
  }
  return { diagonal, beside, reflectors: matrix.transposed() };
}
