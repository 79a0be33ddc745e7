// Householder's QR: by one team, by panels for a large matrix, and by blocks of rows for a tall one.

import { isSerial, type Planner, planCopy } from "../../plan/index.ts";
import { outerBlocks, panelRows, panelWidth, rowKernels } from "../shared/rows.ts";
import {
  asStack,
  blocksOf,
  newStack,
  PARTS,
  planArrange,
  planProduct,
  planUpdate,
  roundUp,
  type Stack,
  sizesOf,
  stackArguments,
  submatrix,
} from "../shared/stack.ts";
import { blockSide, launchTeams, mostRows, teamProgram } from "../shared/team.ts";
import source from "./qr.cl" with { type: "text" };
import panelSource from "./qr-panel.cl" with { type: "text" };
import reflectColumn from "./reflect-column.cl" with { type: "text" };
import reflector from "./reflector.cl" with { type: "text" };
import { planTriangular } from "./triangular.ts";

const program = teamProgram({ "reflector.cl": reflector, "reflect-column.cl": reflectColumn, "qr.cl": source });
const launchRows = rowKernels({ "reflector.cl": reflector, "qr-panel.cl": panelSource });

/** What the kernel stores as q. POSITIVE is ORTHONORMAL with the signs for which R's diagonal would not be negative. */
const FORMS = { NONE: 0, REFLECTORS: 1, ORTHONORMAL: 2, POSITIVE: 3 };

/** Only as many columns are factored as `q` has, or as `r` has rows. `q` may be the matrix itself. */
export type Factors =
  | { readonly q?: Stack | undefined; readonly r: Stack }
  /** Without `r`, each column of `q` points the way that the matrix's own does. */
  | { readonly q: Stack; readonly r?: undefined };

const stepsOf = ({ q, r }: Factors): number => (r ? sizesOf(r)[1] : sizesOf(q)[2]);

function planByTeam(planner: Planner, a: Stack, factors: Factors, form: number): void {
  const [[jobs, rows, columns], { q = factors.r as Stack, r = q }] = [sizesOf(a), factors];
  const sizes = { rows, columns, steps: stepsOf(factors), form };
  const work = { type: a.type, jobs, rows: [rows], columns: columns + 1, sets: columns - 1, sizes, defines: FORMS };
  launchTeams(planner, program, "qr", work, { ...stackArguments({ a, q, r }), has_r: Number(factors.r !== undefined) });
}

/**
 * Multiplies `c` by the product of the reflectors in the columns of `v`, or by its transpose. That product is
 * I - V T Vᵀ, where T is the inverse of the upper triangle of VᵀV with ones on its diagonal.
 */
function planBlockReflector(planner: Planner, v: Stack, c: Stack, isTransposed: boolean): void {
  const [count, , width] = sizesOf(v);
  if (c.length === 0) return;
  planner.temporarily(() => {
    const gram = newStack(planner, v.type, [count, width, width]);
    const projections = newStack(planner, v.type, [count, width, sizesOf(c)[2]]);
    planProduct(planner, gram, v.transposed(), v);
    planProduct(planner, projections, v.transposed(), c);
    planTriangular(planner, gram, projections, projections, { isLower: isTransposed, isUnit: true });
    planUpdate(planner, c, v, projections);
  });
}

/** Multiplies `c` by the product of reflectors, of which the jth is zero above row j. A diagonal `c` takes less work. */
export function planReflections(planner: Planner, v: Stack, c: Stack, { isDiagonal = false } = {}): void {
  for (const block of blocksOf(sizesOf(v)[2], blockSide(planner.target, v.type)).reverse()) {
    const [start] = block;
    planBlockReflector(planner, submatrix(v, [start], block), submatrix(c, [start], [isDiagonal ? start : 0]), false);
  }
}

/** Leaves R's triangle in the top of the panel. */
function planPanel(planner: Planner, a: Stack, reflectors: Stack): void {
  const [[jobs, rows, columns], { target }] = [sizesOf(a), planner];
  const factors = { q: reflectors, r: submatrix(a, [0, columns]) };
  const work = { type: a.type, jobs, rows: panelRows(target, jobs, rows), columns };
  if (isSerial(target)) planByTeam(planner, a, factors, FORMS.REFLECTORS);
  else launchRows(planner, "qr", work, { ...stackArguments({ a, ...factors }), rows, columns });
}

function planByPanels(planner: Planner, a: Stack, factors: Factors): void {
  const [[count, rows], { type }, { q, r }, steps] = [sizesOf(a), a, factors, stepsOf(factors)];
  const blocks = outerBlocks(planner.target, type, steps);
  // A wide matrix is faster in rows that are padded, and a narrow one can do without that copy.
  const work = blocks.length === 1 && q?.isContiguous && q.length === a.length ? q : newStack(planner, type, a.shape);
  const reflectors = submatrix(planner.filled(type, [count, rows, roundUp(steps, 4)]), [], [0, steps]);
  planArrange(planner, a, work);
  for (const [start, end] of blocks) {
    const [rest, v] = [submatrix(work, [start], [start]), submatrix(reflectors, [start], [start, end])];
    const width = end - start;
    for (const panel of blocksOf(width, panelWidth(planner.target, type, rows - start))) {
      const [below, own] = [submatrix(rest, [panel[0]]), submatrix(v, [panel[0]], panel)];
      planPanel(planner, submatrix(below, [], panel), own);
      planBlockReflector(planner, own, submatrix(below, [], [panel[1], width]), true);
    }
    planBlockReflector(planner, v, submatrix(rest, [], [width]), true);
  }
  if (r) planArrange(planner, work, r, PARTS.UPPER);
  if (!q) return;
  planArrange(planner, work, q, r ? PARTS.IDENTITY : PARTS.SIGNS);
  planReflections(planner, reflectors, q, { isDiagonal: true });
}

/** TSQR: blocks of rows are factored as a batch. Their triangles, and any rows that are left, make a shorter matrix. */
function planByRows(planner: Planner, a: Stack, factors: Factors, height: number): void {
  const [[count, rows, columns], { type }, { q }, steps] = [sizesOf(a), a, factors, stepsOf(factors)];
  const blocks = Math.floor(rows / height);
  const split = (stack: Stack, each: number) => ({
    blocks: submatrix(stack, [0, blocks * each]).reshape([count, blocks, each, sizesOf(stack)[2]]),
    left: submatrix(stack, [blocks * each]),
  });
  const ownQ = q && planner.allocate(type, [count * blocks, height, steps]);
  const shorter = planner.allocate(type, [count, blocks * steps + (rows % height), columns]);
  const [tall, short] = [split(a, height), split(shorter, steps)];
  planner.temporarily(() => {
    const r = count === 1 ? short.blocks.at(0) : planner.allocate(type, [count * blocks, steps, columns]);
    planQr(planner, asStack(planner, tall.blocks), { q: ownQ, r });
    if (count > 1) planCopy(planner, r.reshape(short.blocks.shape), short.blocks);
  });
  planArrange(planner, tall.left, short.left);

  const shortQ = submatrix(shorter, [], [0, steps]);
  planQr(planner, shorter, q ? { ...factors, q: shortQ } : factors);
  if (!q || !ownQ) return;
  const [to, from] = [split(q, height), split(shortQ, steps)];
  planProduct(planner, to.blocks, ownQ.reshape(to.blocks.shape), from.blocks);
  planArrange(planner, from.left, to.left);
}

/** A block of rows has at least so many times its width, or the matrix of the triangles would be nearly as tall. */
const BLOCK_RATIO = { serial: 2, other: 8 };
/** A block of rows that is too wide for one team has at least so many, and so many times its width. */
const PANELLED_BLOCK = { serial: 2048, other: 1024, ratio: 8 };
/** A longer column would lose digits in its sums, and leave a CPU's first-level cache. */
const TALLEST_BLOCK = { serial: 1024, other: 2048 };

export function planQr(planner: Planner, a: Stack, factors: Factors): void {
  const [[, rows, columns], { target }, steps] = [sizesOf(a), planner, stepsOf(factors)];
  const form = isSerial(target) ? "serial" : "other";
  const fitting = Math.min(mostRows(target, a.type, columns + 1), TALLEST_BLOCK[form]);
  const panelled = Math.max(PANELLED_BLOCK[form], PANELLED_BLOCK.ratio * steps);
  planner.temporarily(() => {
    if (rows <= fitting)
      planByTeam(planner, a, factors, !factors.q ? FORMS.NONE : factors.r ? FORMS.ORTHONORMAL : FORMS.POSITIVE);
    else if (fitting >= BLOCK_RATIO[form] * steps) planByRows(planner, a, factors, fitting);
    else if (rows >= 2 * panelled) planByRows(planner, a, factors, panelled);
    else planByPanels(planner, a, factors);
  });
}
