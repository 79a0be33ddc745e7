// The views that can take several axes in one call: from a caller's arguments to a description.

import { checkKeys, integer } from "../../check.ts";
import { invalid } from "../../errors.ts";
import {
  checkAxes,
  checkAxis,
  checkShape,
  diagonalOf,
  showShape,
  sliced,
  type View,
  windowed,
} from "../../layout/index.ts";

/** One value for all the axes in question, or a list with one for each. */
export type PerAxis<Value> = Value | readonly Value[];

/** Options of `DeviceArray.slice`. */
export interface SliceOptions {
  /** The default is 0, or for lists, the first axes. A negative axis counts from the last. */
  readonly axis?: PerAxis<number> | undefined;
  /** Takes every `step`th index, and runs backwards if it is negative. The default is 1. */
  readonly step?: PerAxis<number | undefined>;
}

/** Options of `DeviceArray.diagonal`. */
export interface DiagonalOptions {
  /** How far above the main diagonal it lies, or if negative, below. The default is 0. */
  readonly offset?: number | undefined;
  /** Those of the rows and of the columns. The default is `[0, 1]`. */
  readonly axes?: readonly [number, number] | undefined;
}

/** Options of `DeviceArray.windows`. */
export interface WindowsOptions {
  /** Without it, `size` must have an entry for each of the array's axes. */
  readonly axis?: PerAxis<number> | undefined;
  /** From the start of one window to that of the next. The default is 1. */
  readonly step?: PerAxis<number | undefined>;
}

/** The length that all the lists among some arguments must have. It is undefined if none is a list. */
function listLength(given: Readonly<Record<string, unknown>>): number | undefined {
  let [length, first]: [number | undefined, string] = [undefined, ""];
  for (const name in given) {
    const list = given[name];
    if (!Array.isArray(list) || list.length === length) continue;
    if (length !== undefined) throw invalid(name, list, `a list of ${length}, as ${first} is`);
    [length, first] = [list.length, name];
  }
  return length;
}

const entryOf = (given: unknown, at: number): unknown => (Array.isArray(given) ? given[at] : given);
const suffixOf = (given: unknown, at: number): string => (Array.isArray(given) ? `[${at}]` : "");

function stepAt(steps: unknown, at: number, least: number): number {
  const [name, step = 1] = [`step${suffixOf(steps, at)}`, entryOf(steps, at)];
  if (step === 0 && least < 0) throw invalid(name, step, "an integer other than 0");
  return integer(name, step, least);
}

/** The axes that `count` entries are for. */
function axesFor({ shape }: View, axis: unknown, count: number): number[] {
  if (axis === undefined) {
    if (count <= shape.length) return [...shape.keys()].slice(0, count);
    throw invalid("The number of axes to slice", count, `at most ${shape.length}, for the shape ${showShape(shape)}`);
  }
  if (count !== 1 && !Array.isArray(axis)) throw invalid("axis", axis, `a list of ${count}, like the other arguments`);
  return checkAxes("axis", axis, shape);
}

export function sliceView(view: View, start: unknown, end: unknown, options: SliceOptions): View {
  const { axis, step } = checkKeys("options", options, ["axis", "step"]);
  const count = listLength({ start, end, step, axis });
  const cut = (part: View, along: number, at: number, suffix?: string) =>
    sliced(part, along, entryOf(start, at), entryOf(end, at), stepAt(step, at, Number.MIN_SAFE_INTEGER), suffix);
  if (count === undefined) return cut(view, checkAxis("axis", axis === undefined ? 0 : axis, view.shape), 0);
  return axesFor(view, axis, count).reduce((part, along, at) => cut(part, along, at, `[${at}]`), view);
}

export function flipView(view: View, axis: unknown): View {
  const axes = axis === undefined ? [...view.shape.keys()] : checkAxes("axis", axis, view.shape);
  return axes.reduce((part, along) => sliced(part, along, undefined, undefined, -1), view);
}

export function diagonalView(view: View, options: DiagonalOptions): View {
  const { offset = 0, axes = [0, 1] } = checkKeys("options", options, ["offset", "axes"]);
  if (view.shape.length < 2) throw invalid("The shape", view.shape, "two axes or more, to have a diagonal");
  if (!Array.isArray(axes) || axes.length !== 2) throw invalid("axes", axes, "a list of two axes");
  const [rows, columns] = checkAxes("axes", axes, view.shape) as [number, number];
  return diagonalOf(view, rows, columns, integer("offset", offset, Number.MIN_SAFE_INTEGER));
}

export function windowsView(view: View, size: unknown, options: WindowsOptions): View {
  const { shape } = view;
  const { axis, step } = checkKeys("options", options, ["axis", "step"]);
  const count = listLength({ size, step, axis }) ?? 1;
  if (axis === undefined && count !== shape.length) {
    throw invalid(
      "size",
      size,
      `one for each axis of the shape ${showShape(shape)}; or say which with the option axis`,
    );
  }
  const result = axesFor(view, axis, count).reduce((part, along, at) => {
    const [name, own, most] = [`size${suffixOf(size, at)}`, entryOf(size, at), shape[along] as number];
    if (integer(name, own) > most)
      throw invalid(name, own, `at most ${most}, for axis ${along} of the shape ${showShape(shape)}`);
    return windowed(part, along, own as number, stepAt(step, at, 1));
  }, view);
  checkShape("The shape of the windows", result.shape);
  return result;
}
