// `convolve` and `correlate`. A convolution is a correlation with the taps in reverse.

import { checkApart, checkArray, type ScalarArray, scalarValue, withOutput } from "../../algorithms/internal.ts";
import { checkKeys, choice } from "../../check.ts";
import type { Border } from "../../codegen/index.ts";
import { DeviceArray, type Nested } from "../../compute/index.ts";
import { submit } from "../../compute/internal.ts";
import type { ScalarName, Shape, TypedArray } from "../../layout/index.ts";
import { defineOperation, type Given, type Input, type Planner, type ScalarOperand } from "../../plan/index.ts";
import { borderNumbers } from "../shared/border.ts";
import { checkSamples, type ResultOptions, resultType } from "../shared/options.ts";
import { type HeldByFloat, isHeldByFloat, type Real, realFor } from "../shared/samples.ts";
import { planCorrelation, prefersFactors } from "./correlation.ts";
import { checkValid, MODES, type Mode, type Placement, place } from "./placement.ts";
import { planConversion, planSeparable } from "./separable.ts";
import { factorsOf, type HostTaps, hostTaps, tableOf, tableOperand } from "./taps.ts";
import { checkReach } from "./window.ts";

/** Options of `convolve` and `correlate`. */
export interface ConvolveOptions<Type extends ScalarName> extends ResultOptions<Type> {
  /**
   * Which results to give: wherever the taps touch `x` ("full", the default), the middle ones in the shape of `x`
   * ("same"), or only where they need no border ("valid").
   */
  readonly mode?: Mode | undefined;
  /** The axis of `x` for each axis of the taps. The default is the last ones. */
  readonly axes?: number | readonly number[] | undefined;
  /** What lies outside `x`. The default is 0. */
  readonly border?: Border | undefined;
}

/** The weights of `convolve` and `correlate`: an array on the device, or numbers on the host. */
export type Taps<Type extends ScalarName = ScalarName> =
  DeviceArray<Type> | Exclude<TypedArray, BigInt64Array | BigUint64Array> | Nested<number>;

/** The type of a convolution of arrays of these types, unless the caller names another. */
type Convolved<Types extends ScalarName> = [Types] extends [HeldByFloat] ? "float" : "double";

/**
 * The convolution of `x` with taps of one to three axes, as `scipy.signal.convolve`. Any other axes of `x` are a batch
 * or channels. Unless the options name a type, the result is `float`, or `double` if a float cannot hold an array's values.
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

const KEYS = ["mode", "axes", "border", "type", "out"] as const;

function weigh(
  name: "convolve" | "correlate",
  x: ScalarArray,
  given: Taps,
  options: ConvolveOptions<ScalarName>,
): ScalarArray {
  const { mode = "full", border: givenBorder = 0 } = checkKeys("options", options, KEYS);
  const { gpu } = checkSamples("x", x);
  const spanOf = choice("mode", mode, MODES);
  const onDevice = given instanceof DeviceArray ? checkSamples("taps", checkArray("taps", given, { gpu })) : undefined;
  const types: ScalarName[] = [x.type, onDevice?.type ?? "float"];
  const type = resultType(x, options, types.every(isHeldByFloat) ? "float" : "double");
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
