// Where a convolution's taps lie on the array, and which results each mode gives.

import { invalid } from "../../errors.ts";
import { lengthOf, type Shape, shapeError, showShape } from "../../layout/index.ts";
import { chosenAxes } from "../shared/options.ts";
import { MOST_AXES, MOST_TAPS, type Window } from "./window.ts";

export type Mode = "full" | "same" | "valid";

/** For `n` samples and some taps: the number of results, and how far before the samples the first window starts. */
export const MODES: Readonly<Record<Mode, (n: number, taps: number) => { results: number; before: number }>> = {
  full: (n, taps) => ({ results: n + taps - 1, before: taps - 1 }),
  same: (n, taps) => ({ results: n, before: taps >> 1 }),
  valid: (n, taps) => ({ results: Math.abs(n - taps) + 1, before: Math.max(taps - n, 0) }),
};

/** The window, and for each of its axes, which of the taps' that is. */
export interface Placement extends Window {
  readonly order: readonly number[];
}

export function place(shape: Shape, tapShape: Shape, given: unknown): Placement {
  const chosen = chosenAxes(given, shape, tapShape.length);
  // Taps may also have an axis for each of those of `x`, as in SciPy.
  const isFull =
    tapShape.length === shape.length &&
    chosen.length < shape.length &&
    tapShape.every((size, axis) => size === 1 || chosen.includes(axis));
  const axisOf = isFull ? [...shape.keys()] : chosen;
  if (tapShape.length === 0 || tapShape.includes(0) || lengthOf(tapShape) > MOST_TAPS)
    throw invalid("taps.shape", tapShape, "at least one axis, and from 1 to 2^24 taps");
  if (axisOf.length !== tapShape.length) {
    const fix =
      given === undefined
        ? "The taps cannot have more axes than x"
        : `The taps need one axis for each of the axes ${showShape(chosen)}`;
    throw shapeError(["x", shape], ["taps", tapShape], `their axes do not match. ${fix}`);
  }
  const long = [...tapShape.keys()].filter((at) => tapShape[at] !== 1);
  if (long.length > MOST_AXES) throw invalid("taps.shape", tapShape, `more than 1 along at most ${MOST_AXES} axes`);
  const order = (long.length > 0 ? long : [0]).sort((a, b) => (axisOf[a] as number) - (axisOf[b] as number));
  return { order, axes: order.map((at) => axisOf[at] as number), sizes: order.map((at) => tapShape[at] as number) };
}

/** As in SciPy, taps that are larger than `x` change places with it. */
export function checkValid(shape: Shape, tapShape: Shape, { axes, sizes }: Window): void {
  const excess = sizes.map((size, at) => size - (shape[axes[at] as number] as number));
  if (shape.includes(0) || excess.every((by) => by <= 0) || excess.every((by) => by >= 0)) return;
  throw shapeError(
    ["x", shape],
    ["taps", tapShape],
    'neither fits inside the other, so no result is "valid". Use the mode "same" or "full"',
  );
}
