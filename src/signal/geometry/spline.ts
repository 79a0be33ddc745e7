// A cubic B-spline passes through the samples only if its coefficients are the samples, sharpened. SciPy does that with a
// recursive filter. Its response dies away so fast that a short separable one gives the same, and runs in parallel.

import type { Shape } from "../../layout/index.ts";
import type { Input, Planner, ScalarOperand } from "../../plan/index.ts";
import { planSeparable } from "../filters/separable.ts";
import { tableOperand } from "../filters/taps.ts";
import { checkReach } from "../filters/window.ts";
import type { Real } from "../shared/samples.ts";

const POLE = Math.sqrt(3) - 2;
/** Where the response is too small to change a sum. */
const RADII = { float: 13, double: 28 };

/** Coefficients repeat as the samples do. But they take some way to settle to a border that is one value. */
export function marginFor(border: unknown, real: Real): number {
  return typeof border === "number" || border === "nearest" ? RADII[real] : 0;
}

export function checkSpline(shape: Shape, axes: readonly number[], real: Real, margin: number): void {
  const window = { axes: axes.toSorted((a, b) => a - b), sizes: axes.map(() => 2 * RADII[real] + 1) };
  checkReach(shape, window, { isExtended: margin > 0 });
}

export function planCoefficients(
  planner: Planner,
  x: ScalarOperand,
  { axes, margin }: { readonly axes: readonly number[]; readonly margin: number },
  real: Real,
  outside: Readonly<Record<"border" | "fill", Input>>,
): ScalarOperand {
  const radius = RADII[real];
  const size = 2 * radius + 1;
  const table = planner.table(`${real} spline`, () =>
    (real === "float" ? new Float32Array(3 * size) : new Float64Array(3 * size)).map(
      (_, at) => Math.sqrt(3) * POLE ** Math.abs((at % size) - radius),
    ),
  );
  const extents = axes.toSorted((a, b) => a - b).map((axis) => ({ axis, size, before: radius + margin }));
  const shape = x.shape.map((length, axis) => (axes.includes(axis) ? length + 2 * margin : length));
  const [taps, coefficients] = [tableOperand(table, real, [3 * size]), planner.allocate(real, shape)];
  planSeparable(planner, { arithmetic: { fold: "sum", type: real }, ...outside, taps, extents }, x, coefficients);
  return coefficients;
}
