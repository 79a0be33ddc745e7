/// <reference path="../../cl.d.ts" />

// The passes that visit each tap of a window.

import { sizeOf } from "../../algorithms/internal.ts";
import { SCALARS, type ScalarName } from "../../layout/index.ts";
import {
  isSerial,
  localBytesOf,
  type Planner,
  type ScalarOperand,
  type Storage,
  type Target,
} from "../../plan/index.ts";
import type { Real } from "../shared/samples.ts";
import direct from "./kernels/direct.cl" with { type: "text" };
import fold from "./kernels/fold.cl" with { type: "text" };
import row from "./kernels/row.cl" with { type: "text" };
import separable from "./kernels/separable.cl" with { type: "text" };
import {
  CPU_LANES,
  type Filter,
  filterTemplate,
  launchGroups,
  launchItems,
  launchSpans,
  type Pass,
  placeOf,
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

interface Form {
  readonly isFallback: boolean;
}

const rowsFor = (target: Target): number => (isSerial(target) ? 4 : 8);

/** The columns in each line of separable.cl. */
function lineFor(target: Target, type: ScalarName): number {
  return isSerial(target) ? localBytesOf(target) / 2 / rowsFor(target) / sizeOf(type) : 256;
}

/** The columns that row.cl has room for past a share. */
const haloFor = (target: Target, type: ScalarName): number => localBytesOf(target) / 4 / sizeOf(type);

const directKernels = filterTemplate<Form>({
  rows: rowsFor,
  recipe: ({ isFallback }) => ({
    defines: { IS_FALLBACK: isFallback },
    files: { "fold.cl": fold, "direct.cl": direct },
  }),
});

const rowKernels = filterTemplate<Form>({
  rows: () => 8,
  recipe: ({ isFallback, type }, target) => ({
    defines: { IS_FALLBACK: isFallback, HALO: haloFor(target, type) },
    files: { "fold.cl": fold, "row.cl": row },
  }),
});

const separableKernels = filterTemplate<object>({
  rows: rowsFor,
  recipe: ({ type }, target) => ({
    defines: { LINE: lineFor(target, type) },
    files: { "fold.cl": fold, "separable.cl": separable },
  }),
});

/** With this many channels, a window along a row is one down columns. */
export const MANY_CHANNELS: number = CPU_LANES;

function tapArguments({ taps, isNeeded }: WeightedPass) {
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
  const form = { isFallback: pass.isNeeded !== undefined };
  const [depth, height] = pass.window;
  if (depth * height === 1 && sizesOf(pass.from).channels < MANY_CHANNELS) {
    launchSpans(rowKernels(planner, pass, form), "fold_row", pass, tapArguments(pass));
  } else {
    const own = depth * height === 1 ? { ...turned(pass), taps: pass.taps?.permute([0, 2, 1]) } : pass;
    launchItems(directKernels(planner, own, form), "fold_window", own, tapArguments(own));
  }
}

/** Copies the input with its border, from `before` it on, for as far as the result goes. */
export function planExtension(planner: Planner, pass: Pass): void {
  const copy = { ...pass, window: [1, 1, 1] as const, taps: ones(planner, pass, 1) };
  launchSpans(rowKernels(planner, copy, { isFallback: false }), "fold_row", copy, tapArguments(copy));
}

export function ones(planner: Planner, { arithmetic: { fold, type } }: Filter, length: number): Taps {
  if (fold !== "sum") return undefined;
  const table = planner.table(`${length} ${type} ones`, () => new SCALARS[type].array(length).fill(1 as never));
  return tableOperand(table, type as Real, [length]);
}

/** Whether `planTwice` can have a window of this width. */
export function fitsLine({ target }: Planner, type: ScalarName, width: number, channels: number): boolean {
  return (width - 1) * channels <= Math.min(lineFor(target, type) / 2, 128);
}

/** A window of height and width, whose weights are the products of those downwards and those along. */
export function planTwice(planner: Planner, pass: Pass, down: Taps, along: Taps): void {
  const kernels = separableKernels(planner, pass, {});
  const room = lineFor(kernels.target, pass.arithmetic.type) - (pass.window[2] - 1) * sizesOf(pass.from).channels;
  const named = { ...placeOf("down", down), ...placeOf("along", along), step: along?.strides[0] ?? 0 };
  launchGroups(kernels, "fold_twice", pass, [room - (room % CPU_LANES), kernels.rows], named);
}
