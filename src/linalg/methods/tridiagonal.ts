// Reduces symmetric matrices to tridiagonal ones. See tridiagonal.cl.

import { sizeOf } from "../../algorithms/internal.ts";
import { isSerial, type Operand, type Planner, share } from "../../plan/index.ts";
import { type Real, type Stack, submatrix } from "../shared/stack.ts";
import { packWidth, pitchFor, teamProgram } from "../shared/team.ts";
import reflectColumn from "./reflect-column.cl" with { type: "text" };
import reflector from "./reflector.cl" with { type: "text" };
import source from "./tridiagonal.cl" with { type: "text" };

const program = teamProgram({
  "reflector.cl": reflector,
  "reflect-column.cl": reflectColumn,
  "tridiagonal.cl": source,
});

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
/** Once the rest is so many times the local memory, one team is faster than two launches for each column. */
const ONE_TEAM = { alone: 4, inBatch: 32 };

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
  const lastSide = Math.sqrt((ONE_TEAM[fillsDevice ? "inBatch" : "alone"] * info.localMemSize) / sizeOf(type));
  let k = 0;
  for (; n - k > lastSide; k++) {
    const { launch, target: team } = withLanes(WARP);
    const wanted = Math.ceil((GROUPS_PER_UNIT * info.maxComputeUnits) / count);
    const { groups, run } = share(n - k - 1, Math.ceil(team.group / WARP), wanted);
    launch("begin", count, { ...named, k });
    launch("finish", [count, groups], { ...named, k, run });
  }
  withLanes(WARP / 4).launch("last_steps", count, { ...named, first: k });
  return { diagonal, beside, reflectors: matrix.transposed() };
}
