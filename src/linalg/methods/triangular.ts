// Triangular systems. A team solves for a block on the diagonal, and a product takes the solution from the other rows.

import { type Check, isSerial, type Planner } from "../../plan/index.ts";
import { panelRows, panelWidth, rowKernels } from "../shared/rows.ts";
import {
  blocksOf,
  PARTS,
  planArrange,
  planUpdate,
  type Stack,
  sizesOf,
  stackArguments,
  submatrix,
} from "../shared/stack.ts";
import { blockSide, launchTeams, packedLength, teamProgram } from "../shared/team.ts";
import columns from "./columns.cl" with { type: "text" };
import eliminate from "./eliminate-serial.cl" with { type: "text" };
import source from "./substitute.cl" with { type: "text" };
import serialSource from "./substitute-serial.cl" with { type: "text" };
import vectorSource from "./substitute-vector.cl" with { type: "text" };

const launchVectors = rowKernels({ "substitute-vector.cl": vectorSource });
const launchRows = rowKernels({ "columns.cl": columns, "substitute.cl": source });
const serialProgram = teamProgram({ "eliminate-serial.cl": eliminate, "substitute-serial.cl": serialSource });

export interface Triangle {
  readonly isLower: boolean;
  /** The diagonal is taken to be ones. */
  readonly isUnit?: boolean;
  /** For a zero on the diagonal. */
  readonly check?: Check | undefined;
}

const reversed = (stack: Stack, axis: number): Stack => stack.slice(undefined, undefined, { axis, step: -1 });

function planBlock(planner: Planner, a: Stack, b: Stack, x: Stack, { isLower, isUnit, check }: Triangle): void {
  const [[count, side, sides], { type }] = [sizesOf(b), b];
  // With the unknowns in reverse order, a lower triangle is an upper one.
  const stacks = isLower ? { u: reversed(reversed(a, 1), 2), b: reversed(b, 1), x: reversed(x, 1) } : { u: a, b, x };
  const isOnCpu = isSerial(planner.target);
  const chunk = isOnCpu ? Math.min(sides, blockSide(planner.target, type)) : packedLength(planner.target, type, side);
  const chunks = Math.ceil(sides / chunk);
  const work = { type, jobs: count * chunks, check, defines: { PART: isUnit ? PARTS.UNIT_UPPER : PARTS.UPPER } };
  const [named, sizes] = [
    { ...stackArguments(stacks), chunks },
    { side, chunk, all_sides: sides },
  ];
  if (isOnCpu)
    launchTeams(planner, serialProgram, "substitute", { ...work, rows: [side], columns: side + chunk, sizes }, named);
  else launchRows(planner, "substitute", { ...work, rows: side, columns: side }, { ...named, ...sizes });
}

/** A GPU takes up to so many right-hand sides one by one, in blocks that are as long as a work-group. */
const MOST_VECTORS = 4;

function planVectors(planner: Planner, a: Stack, b: Stack, x: Stack, { isLower, isUnit, check }: Triangle): void {
  const [[count, side, sides], { type }, { target }] = [sizesOf(b), b, planner];
  const [jobs, defines] = [count * sides, { IS_LOWER: isLower }];
  const work = {
    type,
    jobs,
    rows: panelRows(target, jobs, side),
    columns: panelWidth(target, type, side),
    defines,
    check,
  };
  launchVectors(planner, "substitute", work, {
    ...stackArguments({ a, b, x }),
    side,
    sides,
    is_unit: Number(isUnit ?? false),
  });
}

/** Solves `a x = b` for a triangle of `a`. `x` may be `b`. */
export function planTriangular(planner: Planner, a: Stack, b: Stack, x: Stack, triangle: Triangle): void {
  if (x.length === 0) return;
  const [[, side, sides], { target }] = [sizesOf(x), planner];
  const width = blockSide(target, a.type);
  const areVectors = !isSerial(target) && sides <= MOST_VECTORS && side > width;
  const [plan, blocks] = [areVectors ? planVectors : planBlock, blocksOf(side, areVectors ? target.group : width)];
  if (blocks.length === 1) {
    plan(planner, a, b, x, triangle);
    return;
  }
  if (x !== b) planArrange(planner, b, x);
  for (const block of triangle.isLower ? blocks : blocks.reverse()) {
    const [solved, rest] = [submatrix(x, block), triangle.isLower ? ([block[1]] as const) : ([0, block[0]] as const)];
    plan(planner, submatrix(a, block, block), solved, solved, triangle);
    planUpdate(planner, submatrix(x, rest), submatrix(a, rest, block), solved);
  }
}
