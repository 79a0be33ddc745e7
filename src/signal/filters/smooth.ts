// The weighted means: Gaussian and uniform.

import { checkApart, type ScalarArray, scalarValue, withOutput } from "../../algorithms/internal.ts";
import { checkKeys } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { submit } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import { SCALARS, type ScalarName } from "../../layout/index.ts";
import { Memo } from "../../memo.ts";
import { defineOperation, type Given, type HostTable, type ScalarOperand } from "../../plan/index.ts";
import { borderNumbers } from "../shared/border.ts";
import { checkSamples, chosenAxes, perAxis, type ResultOptions, resultType } from "../shared/options.ts";
import { type Real, realFor } from "../shared/samples.ts";
import { planSeparable } from "./separable.ts";
import { tableOperand } from "./taps.ts";
import { byAxis, centred, checkReach, checkWindow, type Window, type WindowOptions } from "./window.ts";

/** Options of `gaussianFilter` and `uniformFilter`. */
export interface SmoothingOptions<Type extends ScalarName> extends WindowOptions<Type>, ResultOptions<Type> {}

const KEYS = ["axes", "border", "type", "out"] as const;

/** As in SciPy, the weights end at four standard deviations. */
const radiusFor = (sigma: number): number => Math.floor(4 * sigma + 0.5);
/** A running sum of floats would lose digits to a wider bell's many small products. */
const MOST_SIGMA = 2 ** 14;

function checkSigma(given: unknown, name: string): number {
  if (typeof given === "number" && given >= 0 && given <= MOST_SIGMA) return given;
  throw invalid(name, given, "a number from 0 to 2^14");
}

function bell(sigma: number): number[] {
  const radius = radiusFor(sigma);
  const weights = Array.from({ length: 2 * radius + 1 }, (_, at) => Math.exp(-0.5 * ((at - radius) / sigma) ** 2));
  const total = weights.reduce((a, b) => a + b);
  return weights.map((weight) => weight / total);
}

const tables = new Memo<HostTable>();

/** Writing the key anew would be a third of a small call. */
function bellsFor(sigmas: readonly number[], real: Real): HostTable {
  const contents = () => new SCALARS[real].array(sigmas.flatMap(bell) as never);
  return tables
    .key()
    .and(real)
    .andEach(sigmas)
    .remember(() => ({ key: `${real} Gaussians ${sigmas}`, contents }));
}

/**
 * A Gaussian blur, as `scipy.ndimage.gaussian_filter`. `sigma` is the standard deviation along all of the axes, or a
 * list with one for each. The result has the type of `x`, unless the options name another.
 *
 * @example gaussianFilter(picture, 2, { axes: [0, 1] })
 */
export function gaussianFilter<Element extends ScalarName, Type extends ScalarName = Element>(
  x: DeviceArray<Element>,
  sigma: number | readonly number[],
  options?: SmoothingOptions<Type>,
): DeviceArray<NoInfer<Type>>;
export function gaussianFilter(
  x: ScalarArray,
  sigma: unknown,
  options: SmoothingOptions<ScalarName> = {},
): ScalarArray {
  const chosen = chosenAxes(checkKeys("options", options, KEYS).axes, checkSamples("x", x).shape);
  const { axes, values } = byAxis(chosen, perAxis("sigma", sigma, chosen, checkSigma), (each) => radiusFor(each) > 0);
  const sizes = values.map((each) => 2 * radiusFor(each) + 1);
  return smooth("gaussianFilter", x, { axes, sizes }, options, (real) => bellsFor(values, real));
}

/**
 * The mean of a window around each element, as `scipy.ndimage.uniform_filter`. `size` is for all of the axes, or a
 * list with one for each. The result has the type of `x`, unless the options name another.
 */
export function uniformFilter<Element extends ScalarName, Type extends ScalarName = Element>(
  x: DeviceArray<Element>,
  size: number | readonly number[],
  options?: SmoothingOptions<Type>,
): DeviceArray<NoInfer<Type>>;
export function uniformFilter(x: ScalarArray, size: unknown, options: SmoothingOptions<ScalarName> = {}): ScalarArray {
  return smooth("uniformFilter", x, checkWindow(x, size, checkKeys("options", options, KEYS).axes), options);
}

function smooth(
  name: string,
  x: ScalarArray,
  window: Window,
  options: SmoothingOptions<ScalarName>,
  weights?: (real: Real) => HostTable,
): ScalarArray {
  const { gpu, shape } = x;
  const type = resultType(x, options, x.type);
  const real = realFor(gpu, x.type, type);
  const [border, fill] = borderNumbers(options.border ?? "reflect");
  checkReach(shape, window);
  const isWeighted = weights !== undefined && window.axes.length > 0;
  const numbers = [border, scalarValue("border", fill, real), isWeighted ? weights(real) : null];
  return withOutput(options.out, { gpu, type, shape }, (out) => {
    checkApart(out, [x]);
    if (x.length > 0)
      submit(gpu, SMOOTH, { ...window, real, isWeighted }, { reads: [x], writes: [out], numbers, name });
  });
}

const SMOOTH = defineOperation(
  "smooth",
  (
    { reads: [x], writes: [out], number }: Given<[ScalarOperand], [ScalarOperand]>,
    { real, isWeighted, ...window }: Window & { real: Real; isWeighted: boolean },
  ) => {
    const [border, fill, table] = [number(), number(), number()];
    return {
      plan(planner) {
        const count = window.sizes.reduce((a, b) => a + b, 0);
        const taps = isWeighted ? tableOperand(planner.inputTable(table), real, [count]) : undefined;
        const arithmetic = { fold: "sum", type: real } as const;
        planSeparable(planner, { arithmetic, border, fill, taps, extents: centred(window) }, x, out);
      },
    };
  },
);
