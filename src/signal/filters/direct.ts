/// <reference path="../../cl.d.ts" />

// The passes that visit each tap of a window.

import { sizeOf } from "../../algorithms/internal.ts";
import type { Recipe } from "../../codegen/index.ts";
import { SCALARS, type ScalarName } from "../../layout/index.ts";
import {
  isSerial,
  localBytesOf,
  type Planner,
  powerOfTwoFrom,
  type ScalarOperand,
  type Storage,
  type Target,
} from "../../plan/index.ts";
import type { Real } from "../shared/samples.ts";
import type { Arithmetic } from "./arithmetic.ts";
import direct from "./kernels/direct.cl" with { type: "text" };
import fold from "./kernels/fold.cl" with { type: "text" };
import line from "./kernels/line.cl" with { type: "text" };
import row from "./kernels/row.cl" with { type: "text" };
import run from "./kernels/run.cl" with { type: "text" };
import separable from "./kernels/separable.cl" with { type: "text" };
import tile from "./kernels/tile.cl" with { type: "text" };
import {
  argumentsOf,
  CPU_LANES,
  type Filter,
  filterTemplate,
  type Kernels,
  launchGroups,
  launchItems,
  launchSpans,
  type Named,
  type Pass,
  placeOf,
  sharesIn,
  type Types,
  workOf,
} from "./pass.ts";
import { tableOperand } from "./taps.ts";
import { sizesOf } from "./volumes.ts";

/** Only a sum has any. */
export type Taps = ScalarOperand | undefined;

export interface WeightedPass extends Pass {
  /** Their axes are depth, height and width. */
  readonly taps: Taps;
  /** The pass does nothing unless this holds an int other than 0. */
  readonly isNeeded?: Storage | undefined;
}

/** On a GPU, a work-item's part of local memory is nearly two runs. */
const runFor = (type: ScalarName): number => (sizeOf(type) > 4 ? 9 : 17);

const rowsFor = (target: Target, { type }: Arithmetic): number => (isSerial(target) ? 4 : runFor(type));

/** The columns in each line of separable.cl. */
const lineFor = (target: Target, type: ScalarName): number => localBytesOf(target) / 8 / sizeOf(type);

/** The columns that row.cl or line.cl has room for past a share. */
function haloFor(target: Target, type: ScalarName): number {
  return isSerial(target) ? localBytesOf(target) / 4 / sizeOf(type) : (runFor(type) - 4) * target.group;
}

const directKernels = filterTemplate<{ isFallback: boolean }>({
  rows: rowsFor,
  recipe: ({ isFallback }, target): Recipe => ({
    defines: { IS_FALLBACK: isFallback, IS_SEPARABLE: false },
    files: isSerial(target) ? { "fold.cl": fold, "direct.cl": direct } : { "run.cl": run, "tile.cl": tile },
  }),
});

const rowKernels = filterTemplate<{ isFallback?: true; slides?: true }>({
  rows: (target, { type }) => (isSerial(target) ? 8 : runFor(type)),
  recipe: ({ isFallback = false, slides = false, type }, target): Recipe => ({
    defines: { IS_FALLBACK: isFallback, SLIDES: slides, HALO: haloFor(target, type) },
    files: isSerial(target) ? { "fold.cl": fold, "row.cl": row } : { "run.cl": run, "line.cl": line },
  }),
});

const separableKernels = filterTemplate<object>({
  rows: rowsFor,
  recipe: ({ type }, target): Recipe =>
    isSerial(target)
      ? { defines: { LINE: lineFor(target, type) }, files: { "fold.cl": fold, "separable.cl": separable } }
      : { defines: { IS_SEPARABLE: true }, files: { "run.cl": run, "tile.cl": tile } },
});

/** With this many channels, a window along a row is one down columns. */
export const MANY_CHANNELS: number = CPU_LANES;

function tapArguments({ taps, isNeeded }: WeightedPass): Named {
  const [z = 0, y = 0, x = 0] = taps?.strides ?? [];
  return { ...placeOf("taps", taps), tap_strides: [x, y, z, 0], is_needed: isNeeded };
}

/** A pass along one row, as one down the columns of a picture whose rows are the channels. */
export function turned<Along extends Pass>(pass: Along): Along {
  const [from, to] = [pass.from, pass.to].map((volumes) => volumes.permute([0, 1, 3, 2, 4]));
  return { ...pass, from, to, window: [1, pass.window[2], 1], before: [0, pass.before[2], 0] };
}

/** Any window. One that is along one axis must be along the width, with a depth and a height of 1. */
export function planDirect(planner: Planner, pass: WeightedPass): void {
  const isAlongRow = pass.window[0] * pass.window[1] === 1;
  if (isAlongRow && sizesOf(pass.from).channels < MANY_CHANNELS) planRow(planner, pass);
  else planWindow(planner, isAlongRow ? { ...turned(pass), taps: pass.taps?.permute([0, 2, 1]) } : pass);
}

function planWindow(planner: Planner, pass: WeightedPass): void {
  const kernels = directKernels(planner, pass, { isFallback: pass.isNeeded !== undefined });
  const { group } = kernels.target;
  const piece = Math.min(pass.window[2], Math.floor(group / 2 / sizesOf(pass.from).channels) + 1);
  if (isSerial(kernels.target)) launchItems(kernels, "fold_window", pass, tapArguments(pass));
  else launchTiles(kernels, pass, group, piece, {});
}

/** Of each work-group, `runs` work-items take part. They fold windows that are `piece` pixels wide. */
function launchTiles(kernels: Kernels, pass: WeightedPass, runs: number, piece: number, named: Named): void {
  const halo = (piece - 1) * sizesOf(pass.from).channels;
  const share = [1, kernels.rows, halo] as const;
  const groups = Math.ceil((sharesIn(pass.to, share) - halo) / (runs - halo));
  const all = { ...argumentsOf(pass, share), ...tapArguments(pass), runs, halo, piece, ...named };
  kernels.launch("fold_tile", groups, all, workOf(pass));
}

/** The work-items of a group that have a run along a row: as many for each channel. */
const runsIn = ({ group }: Target, channels: number): number => group - (group % channels);

function planRow(planner: Planner, pass: WeightedPass): void {
  const kernels = rowKernels(planner, pass, pass.isNeeded ? { isFallback: true } : {});
  if (isSerial(kernels.target)) launchSpans(kernels, "fold_row", pass, tapArguments(pass));
  else launchLines(kernels, pass);
}

function launchLines(kernels: Kernels, pass: WeightedPass): void {
  const { target, rows } = kernels;
  // Without neighbours to fold, channels need not be told apart.
  const channels = pass.window[2] === 1 ? 1 : sizesOf(pass.from).channels;
  const [runs, piece] = [runsIn(target, channels), Math.floor(haloFor(target, pass.arithmetic.type) / channels) + 1];
  launchGroups(kernels, "fold_line", pass, [runs * rows, 1], { ...tapArguments(pass), runs, piece, stride: channels });
}

/** Plans a window of equal weights along the width, if a GPU's work-group can slide it within a line. Says if it can. */
export function planSlideInLine(planner: Planner, pass: Pass): boolean {
  const { channels, columns } = sizesOf(pass.from);
  const kernels = rowKernels(planner, pass, { slides: true });
  const { target } = kernels;
  const fits = channels < MANY_CHANNELS && (pass.window[2] - 1) * channels <= haloFor(target, pass.arithmetic.type);
  // A short row would leave most of the work-group idle.
  if (isSerial(target) || !fits || columns < target.group / 2) return false;
  launchLines(kernels, { ...pass, taps: undefined });
  return true;
}

/** Copies the input with its border, from `before` it on, for as far as the result goes. */
export function planExtension(planner: Planner, pass: Pass): void {
  planRow(planner, { ...pass, window: [1, 1, 1], taps: equalTaps(planner, pass, 1) });
}

/** A sample's weight in a mean of so many. It keeps their sum in range, and as a power of two it rounds nothing. */
export const equalWeight = (length: number): number => 1 / powerOfTwoFrom(length);

export function equalTaps(planner: Planner, { arithmetic: { fold, type } }: Filter, length: number): Taps {
  if (fold !== "sum") return undefined;
  const table = planner.table(`${length} ${type} equal taps`, () =>
    new SCALARS[type].array(length).fill(equalWeight(length) as never),
  );
  return tableOperand(table, type as Real, [length]);
}

/** Whether `planTwice` can have a window of this width. */
export function fitsLine(planner: Planner, types: Types, width: number, channels: number): boolean {
  const { target } = separableKernels(planner, types, {});
  const columns = isSerial(target) ? lineFor(target, types.arithmetic.type) : runsIn(target, channels);
  return columns > 0 && (width - 1) * channels <= Math.min(columns / 2, 128);
}

/** A window of height and width, whose weights are the products of those downwards and those along. */
export function planTwice(planner: Planner, given: Pass, down: Taps, along: Taps): void {
  const pass = { ...given, taps: down?.reshape([1, -1, 1]) };
  const kernels = separableKernels(planner, pass, {});
  const [{ target }, { channels }, [, , width]] = [kernels, sizesOf(pass.from), pass.window];
  const named = { ...placeOf("along", along), step: along?.strides[0] ?? 0 };
  if (isSerial(target)) {
    const room = lineFor(target, pass.arithmetic.type) - (width - 1) * channels;
    const share = [room - (room % CPU_LANES), kernels.rows] as const;
    launchGroups(kernels, "fold_twice", pass, share, { ...tapArguments(pass), ...named });
  } else launchTiles(kernels, pass, runsIn(target, channels), width, named);
}
