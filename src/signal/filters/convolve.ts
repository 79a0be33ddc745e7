// `convolve` and `correlate`. A convolution is a correlation with the taps in reverse.

import { checkApart, checkArray, type ScalarArray, scalarValue, withOutput } from "../../algorithms/internal.ts";
import { checkKeys, choice } from "../../check.ts";
import type { Border } from "../../codegen/index.ts";
import { DeviceArray, type Nested } from "../../compute/index.ts";
import { submit } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import { lengthOf, type ScalarName, type Shape, shapeError, showShape, type TypedArray } from "../../layout/index.ts";
import { defineOperation, type Given, type Input, type Planner, type ScalarOperand } from "../../plan/index.ts";
import { borderNumbers } from "../shared/border.ts";
import { checkSamples, chosenAxes, type ResultOptions, resultType } from "../shared/options.ts";
import { type Real, realFor } from "../shared/samples.ts";
import { planCorrelation, prefersFactors } from "./correlation.ts";
import { planConversion, planSeparable } from "./separable.ts";
import { factorsOf, type HostTaps, hostTaps, tableOf, tableOperand } from "./taps.ts";
import { checkReach, MOST_AXES, MOST_TAPS, type Window } from "./window.ts";

/** Options of `convolve` and `correlate`. */
export interface ConvolveOptions<Type extends ScalarName> extends ResultOptions<Type> {
  /**
   * Which results to give: wherever the taps touch `x` ("full", the default), the middle ones in the shape of `x`
   * ("same"), or only where they need no border ("valid").
   */
  readonly mode?: "full" | "same" | "valid" | undefined;
  /** The axis of `x` for each axis of the taps. The default is the last ones. */
  readonly axes?: number | readonly number[] | undefined;
  /** What lies outside `x`. The default is 0. */
  readonly border?: Border | undefined;
}

/** The weights of `convolve` and `correlate`: an array on the device, or numbers on the host. */
export type Taps<Type extends ScalarName = ScalarName> =
  DeviceArray<Type> | Exclude<TypedArray, BigInt64Array | BigUint64Array> | Nested<number>;

/** The type of a convolution of arrays of these types, unless the caller names another. */
type Convolved<Types extends ScalarName> = "double" extends Types ? "double" : "float";

/**
 * The convolution of `x` with taps of one to three axes, as `scipy.signal.convolve`. Any other axes of `x` are a batch
 * or channels. The result is `float`, or `double` if an array is, unless the options name another type.
 *
 * @example convolve(picture, [[0, -1, 0], [-1, 5, -1], [0, -1, 0]], { axes: [0, 1], mode: "same", type: "uchar" })
 */
export function convolve<
  Element extends ScalarName,
  Weight extends ScalarName = "float",
  Type extends ScalarName = Convolved<Element | Weight>,
>(x: DeviceArray<Element>, taps: Taps<Weight>, options?: ConvolveOptions<Type>): DeviceArray<NoInfer<Type>>;
export function convolve(x: ScalarArray, taps: Taps, options: ConvolveOptions<ScalarName> = {}): ScalarArray {
  return weigh("convolve", x, taps, options);
}

/** The cross-correlation of `x` with the taps, as `scipy.signal.correlate`. It is `convolve` with the taps in reverse. */
export function correlate<
  Element extends ScalarName,
  Weight extends ScalarName = "float",
  Type extends ScalarName = Convolved<Element | Weight>,
>(x: DeviceArray<Element>, taps: Taps<Weight>, options?: ConvolveOptions<Type>): DeviceArray<NoInfer<Type>>;
export function correlate(x: ScalarArray, taps: Taps, options: ConvolveOptions<ScalarName> = {}): ScalarArray {
  return weigh("correlate", x, taps, options);
}

/** For `n` samples and some taps: how many results there are, and how far before the samples the first one's window starts. */
const MODES = {
  full: (n: number, taps: number) => ({ results: n + taps - 1, before: taps - 1 }),
  same: (n: number, taps: number) => ({ results: n, before: taps >> 1 }),
  valid: (n: number, taps: number) => ({ results: Math.abs(n - taps) + 1, before: Math.max(taps - n, 0) }),
};

type Mode = keyof typeof MODES;

/** The window, and for each of its axes, which of the taps' that is. */
interface Placement extends Window {
  readonly order: readonly number[];
}

function place(shape: Shape, tapShape: Shape, given: unknown): Placement {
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
function checkValid(shape: Shape, tapShape: Shape, { axes, sizes }: Window): void {
  const excess = sizes.map((size, at) => size - (shape[axes[at] as number] as number));
  if (shape.includes(0) || excess.every((by) => by <= 0) || excess.every((by) => by >= 0)) return;
  throw shapeError(
    ["x", shape],
    ["taps", tapShape],
    'neither fits inside the other, so no result is "valid". Use the mode "same" or "full"',
  );
}

function weigh(
  name: "convolve" | "correlate",
  x: ScalarArray,
  given: Taps,
  options: ConvolveOptions<ScalarName>,
): ScalarArray {
  const { mode = "full", border: givenBorder = 0 } = checkKeys("options", options, [
    "mode",
    "axes",
    "border",
    "type",
    "out",
  ]);
  const { gpu } = checkSamples("x", x);
  const spanOf = choice("mode", mode, MODES);
  const onDevice = given instanceof DeviceArray ? checkSamples("taps", checkArray("taps", given, { gpu })) : undefined;
  const types = [x.type, onDevice?.type ?? "float"];
  const type = resultType(x, options, types.includes("double") ? "double" : "float");
  const real = realFor(gpu, type, ...types);
  const taps = onDevice ?? hostTaps(given, real, name === "convolve");
  const placement = place(x.shape, taps.shape, options.axes);
  if (mode === "valid") checkValid(x.shape, taps.shape, placement);
  checkReach(x.shape, placement, { isExtended: true });
  const [border, fill] = borderNumbers(givenBorder);
  scalarValue("border", fill, real);

  const shape = x.shape.map((n, axis) => n && spanOf(n, placement.sizes[placement.axes.indexOf(axis)] ?? 1).results);
  return withOutput(options.out, { gpu, type, shape }, (out) => {
    checkApart(out, onDevice ? [x, onDevice] : [x]);
    if (out.length === 0) return;
    // Valid results have zeros for a border, which only taps that are larger than `x` reach.
    const numbers: unknown[] = mode === "valid" ? borderNumbers(0) : [border, fill];
    // A number in the border would be another one after each pass.
    const factors = taps instanceof DeviceArray || numbers[1] !== 0 ? undefined : factored(taps, placement);
    if (!(taps instanceof DeviceArray)) numbers.push(tableOf(factors ?? taps.values));
    const attributes = {
      ...placement,
      tapShape: taps.shape,
      mode,
      real,
      isReversed: name === "convolve",
      isFactored: factors !== undefined,
    };
    submit(gpu, CORRELATE, attributes, { reads: [x, onDevice], writes: [out], numbers, name });
  });
}

/** The factors along the window's axes, one after another, if the taps have them and they save work. */
function factored(taps: HostTaps, { order, sizes }: Placement): HostTaps["values"] | undefined {
  if (!prefersFactors(sizes)) return undefined;
  const factors = factorsOf({ ...taps, shape: taps.shape.filter((size) => size > 1) });
  const stored = order.toSorted((a, b) => a - b);
  const list = factors && order.flatMap((at) => factors[stored.indexOf(at)] as number[]);
  return list && (taps.values instanceof Float32Array ? Float32Array.from(list) : Float64Array.from(list));
}

interface Attributes extends Placement {
  readonly tapShape: Shape;
  readonly mode: Mode;
  readonly real: Real;
  readonly isReversed: boolean;
  readonly isFactored: boolean;
}

const CORRELATE = defineOperation(
  "correlate",
  (given: Given<[ScalarOperand, ScalarOperand | undefined], [ScalarOperand]>, attributes: Attributes) => {
    const [[x, onDevice], [out]] = [given.reads, given.writes];
    const { axes, sizes, order, tapShape, mode, real, isReversed, isFactored } = attributes;
    const extents = axes.map((axis, at) => {
      const size = sizes[at] as number;
      return { axis, size, before: MODES[mode](x.shape[axis] as number, size).before };
    });
    const filter = {
      arithmetic: { fold: "sum", type: real } as const,
      border: given.number(),
      fill: given.number(),
      extents,
    };
    const table = onDevice ? undefined : given.number();
    return {
      plan(planner) {
        const fromHost = (shape: Shape) => tableOperand(planner.inputTable(table as Input), real, shape);
        if (isFactored) planSeparable(planner, { ...filter, taps: fromHost([sizes.reduce((a, b) => a + b)]) }, x, out);
        else {
          const taps = onDevice ? planTaps(planner, onDevice, real, isReversed) : fromHost(tapShape);
          const others = [...tapShape.keys()].filter((at) => !order.includes(at));
          planCorrelation(planner, { ...filter, taps: taps.permute([...order, ...others]).reshape(sizes) }, x, out);
        }
      },
    };
  },
);

/** A device's taps as reals without gaps, in the order in which a correlation takes them. */
function planTaps(planner: Planner, given: ScalarOperand, real: Real, isReversed: boolean): ScalarOperand {
  const taps = given.type === real && given.isContiguous ? given : planner.allocate(real, given.shape);
  if (taps !== given) planConversion(planner, real, given, taps);
  return isReversed
    ? taps.shape.reduce((view, _, axis) => view.slice(undefined, undefined, { axis, step: -1 }), taps)
    : taps;
}
