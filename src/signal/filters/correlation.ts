// Plans a correlation, in the form that is quickest for its taps. The size of the input has no say.

import { lengthOf } from "../../layout/index.ts";
import type { Planner, ScalarOperand } from "../../plan/index.ts";
import { planDirect } from "./direct.ts";
import { planFourier } from "./fourier.ts";
import { planPass } from "./pass.ts";
import { planSeparable, type Separable } from "./separable.ts";

/** Whether transforms are quicker than a product for each tap. A window of more axes needs more transforms. */
function prefersFourier({ shape }: ScalarOperand): boolean {
  return lengthOf(shape) > (shape.length === 1 ? 192 : 384);
}

/** Whether a pass along each axis is the quickest form, for taps that are the product of a list for each. */
export function prefersFactors(sizes: readonly number[]): boolean {
  return sizes.length > 1 && sizes.reduce((a, b) => a + b) <= 1024;
}

/** `taps` has an axis for each extent. */
export function planCorrelation(
  planner: Planner,
  filter: Separable & { readonly taps: ScalarOperand },
  x: ScalarOperand,
  out: ScalarOperand,
): void {
  const { taps, extents } = filter;
  const isLarge = prefersFourier(taps);
  if (extents.length === 1 && !isLarge) planSeparable(planner, filter, x, out);
  else {
    planPass(planner, filter, extents, [x, out], (pass) => {
      if (isLarge) planFourier(planner, pass, taps.reshape(pass.window));
      else planDirect(planner, { ...pass, taps: taps.reshape(pass.window) });
    });
  }
}
