// The filters that pick one of a window's elements by their order.

import { checkApart, type ScalarArray, scalarValue, withOutput } from "../../algorithms/internal.ts";
import { checkKeys } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { submit } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import { lengthOf, type ScalarName } from "../../layout/index.ts";
import { defineOperation, type Given, type ScalarOperand } from "../../plan/index.ts";
import { borderNumbers } from "../shared/border.ts";
import { asBits, ordering } from "./arithmetic.ts";
import { planMedian } from "./median.ts";
import { planPass } from "./pass.ts";
import { planSeparable } from "./separable.ts";
import { centred, checkReach, checkWindow, MOST_AXES, MOST_TAPS, type Window, type WindowOptions } from "./window.ts";

/**
 * The median of a window around each element, as `scipy.ndimage.median_filter`. `size` is for all of the axes, or a list
 * with one for each. Of an even number of elements it is the greater of the middle two. A window with NaN gives NaN.
 *
 * @example medianFilter(picture, 3, { axes: [0, 1] })
 */
export function medianFilter<Type extends ScalarName>(
  x: DeviceArray<Type>,
  size: number | readonly number[],
  options: WindowOptions<NoInfer<Type>> = {},
): DeviceArray<Type> {
  return pick("medianFilter", x, size, options);
}

/** The least element of a window around each, as `scipy.ndimage.minimum_filter`. A window with NaN gives NaN. */
export function minimumFilter<Type extends ScalarName>(
  x: DeviceArray<Type>,
  size: number | readonly number[],
  options: WindowOptions<NoInfer<Type>> = {},
): DeviceArray<Type> {
  return pick("minimumFilter", x, size, options);
}

/** The greatest element of a window around each, as `scipy.ndimage.maximum_filter`. A window with NaN gives NaN. */
export function maximumFilter<Type extends ScalarName>(
  x: DeviceArray<Type>,
  size: number | readonly number[],
  options: WindowOptions<NoInfer<Type>> = {},
): DeviceArray<Type> {
  return pick("maximumFilter", x, size, options);
}

type Name = "medianFilter" | "minimumFilter" | "maximumFilter";

function pick<Type extends ScalarName>(
  name: Name,
  x: DeviceArray<Type>,
  size: unknown,
  options: WindowOptions<Type>,
): DeviceArray<Type> {
  const { axes, border: given = "reflect" } = checkKeys("options", options, ["axes", "border", "out"]);
  const window = checkWindow(x, size, axes);
  const { gpu, type, shape } = x;
  const [border, fill] = borderNumbers(given);
  const numbers = [border, asBits(type, scalarValue("border", fill, type))];
  if (name === "medianFilter") checkMedian(window, size);
  checkReach(shape, window, { isExtended: name === "medianFilter" });
  return withOutput(options.out, { gpu, type, shape }, (out) => {
    checkApart(out, [x as ScalarArray]);
    if (x.length > 0)
      submit(gpu, PICK, { ...window, name }, { reads: [x as ScalarArray], writes: [out], numbers, name });
  });
}

function checkMedian({ sizes }: Window, given: unknown): void {
  if (sizes.length > MOST_AXES)
    throw invalid("size", given, `more than 1 along at most ${MOST_AXES} axes; the option axes names them`);
  if (lengthOf(sizes) > MOST_TAPS) throw invalid("size", given, "a window of at most 2^24 elements");
}

const PICK = defineOperation(
  "pick",
  (
    { target, reads: [x], writes: [out], number }: Given<[ScalarOperand], [ScalarOperand]>,
    { name, ...window }: Window & { name: Name },
  ) => {
    const arithmetic = ordering(target, name === "minimumFilter" ? "min" : "max", x.type);
    const filter = { arithmetic, border: number(), fill: number(), extents: centred(window) };
    return {
      plan(planner) {
        if (name !== "medianFilter" || window.axes.length === 0) planSeparable(planner, filter, x, out);
        else planPass(planner, filter, filter.extents, [x, out], (pass) => planMedian(planner, pass));
      },
    };
  },
);
