/// <reference path="../../cl.d.ts" />

// Launches the GPU's kernels that keep rows in registers. See rows.cl.

import { sizeOf } from "../../algorithms/internal.ts";
import type { Defines, Files } from "../../codegen/index.ts";
import {
  type Argument,
  type Check,
  isSerial,
  type Planner,
  powerOfTwoFrom,
  powerOfTwoUpTo,
  type Target,
  template,
} from "../../plan/index.ts";
import rowsSource from "./rows.cl" with { type: "text" };
import { blocksOf, type Real, stackRecipe } from "./stack.ts";
import { blockSide, isFew, packedLength, packWidth } from "./team.ts";
import totalSource from "./total.cl" with { type: "text" };

/** NVIDIA gives a work-item 255 registers, and others may give half of that. */
const HELD_BYTES = { ptx: 512, other: 256 };
const WIDEST_PANEL = 32;
const LEAST_GROUP = 64;
/** The instructions for each element and each column. */
const WORK_PER_STEP = 8;

/** The width of the panels that one team factors from top to bottom, while the rest of the device waits. */
export function panelWidth(target: Target, type: Real, rows: number): number {
  const widest = Math.min(blockSide(target, type), WIDEST_PANEL);
  if (isSerial(target)) return widest;
  // Local memory has a row for each work-item, and a little more.
  const shared = powerOfTwoUpTo(target.info.localMemSize / (1.25 * target.group));
  const held = HELD_BYTES[target.ptx ? "ptx" : "other"] / powerOfTwoFrom(rows / target.group);
  return Math.max(Math.min(widest, Math.min(shared, held) / sizeOf(type)), packWidth(target, type));
}

/** Panels first update only the others of their block. So the rest of the matrix is passed over less often. */
export function outerBlocks(target: Target, type: Real, size: number): [start: number, end: number][] {
  return blocksOf(size, 2 * blockSide(target, type));
}

export interface RowWork {
  readonly type: Real;
  readonly jobs: number;
  /** Of what each team holds. */
  readonly rows: number;
  readonly columns: number;
  readonly defines?: Defines;
  readonly check?: Check | undefined;
}

/** The rows that a team has room for. A few panels get a whole group each, so that few programs serve every height. */
export function panelRows(target: Target, jobs: number, rows: number): number {
  return isFew(target, jobs) ? Math.max(rows, target.group) : rows;
}

type Options = Pick<RowWork, "type" | "rows" | "columns" | "defines"> & { readonly width: number };
type LaunchRows = (planner: Planner, kernel: string, work: RowWork, named: Readonly<Record<string, Argument>>) => void;

/** Its kernels also take `jobs`. */
export function rowKernels(files: Files): LaunchRows {
  const program = template(({ type, rows, columns, width, defines }: Options, target) => {
    const group = Math.min(Math.max(rows, LEAST_GROUP), target.group);
    const lanes = Math.min(rows, group);
    const sizes = { LANES: lanes, HELD: rows / lanes, COLUMNS: columns, WIDTH: width };
    const all = { "total.cl": totalSource, "rows.cl": rowsSource, ...files };
    return { group, ...stackRecipe(type, all, { ...sizes, ...defines }) };
  });
  return (planner, kernel, { type, jobs, check, ...work }, named) => {
    const [width, columns] = [packWidth(planner.target, type), packedLength(planner.target, type, work.columns)];
    const rows = Math.max(powerOfTwoFrom(work.rows), columns);
    const defines = { ...work.defines, CHECKED: check !== undefined };
    const { target, launch } = program(planner, { type, rows, columns, width, defines });
    const groups = Math.ceil(jobs / Math.max(target.group / rows, 1));
    launch(kernel, groups, { jobs, ...named, ...check }, jobs * rows * columns ** 2 * WORK_PER_STEP);
  };
}
