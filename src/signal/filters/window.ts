// The checks that the filters have in common.

import { integer } from "../../check.ts";
import type { Border } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { failure } from "../../errors.ts";
import { lengthOf, type ScalarName, type Shape, showShape } from "../../layout/index.ts";
import { checkSamples, chosenAxes, perAxis } from "../shared/options.ts";

/** Options of `medianFilter`, `minimumFilter` and `maximumFilter`, which the other filters have too. */
export interface WindowOptions<Type extends ScalarName> {
  /** The axes to filter along. The default is all of them, so name them for a batch or a picture with channels. */
  readonly axes?: number | readonly number[] | undefined;
  /** What lies outside the array. The default is `"reflect"`. */
  readonly border?: Border | undefined;
  /** Where to write: any view apart from the inputs. */
  readonly out?: DeviceArray<Type> | undefined;
}

/** The most axes of a window that is not separable. */
export const MOST_AXES = 3;
/** Kernels count places in 32 bits. */
export const MOST_TAPS: number = 2 ** 24;
const MOST_ELEMENTS = 2 ** 30;

/** A window along some axes, in rising order. */
export interface Window {
  readonly axes: readonly number[];
  readonly sizes: readonly number[];
}

/** The axes in rising order, each with its value, and without those along which the filter does nothing. */
export function byAxis<Value>(axes: readonly number[], values: readonly Value[], matters: (value: Value) => boolean) {
  if (values.every((value, at) => matters(value) && (at === 0 || (axes[at - 1] as number) < (axes[at] as number))))
    return { axes, values };
  const order = [...axes.keys()]
    .filter((at) => matters(values[at] as Value))
    .sort((a, b) => (axes[a] as number) - (axes[b] as number));
  return { axes: order.map((at) => axes[at] as number), values: order.map((at) => values[at] as Value) };
}

/** An array that `isExtended` is stored with its border. */
export function checkReach(shape: Shape, { axes, sizes }: Window, { isExtended = false } = {}): void {
  const [first, last] = [axes[0], axes.at(-1)];
  if (first === undefined || last === undefined || shape.includes(0)) return;
  const margin = isExtended ? 2 * (sizes.at(-1) as number) * lengthOf(shape.slice(last + 1)) : 0;
  if (Math.max(lengthOf(shape.slice(first)), lengthOf(shape.slice(last)) + margin) <= MOST_ELEMENTS) return;
  const problem = `x has the shape ${showShape(shape)}, which with its border is more than 2^30 elements from axis ${first} on`;
  throw failure("InvalidArgument", `${problem}. Filter it in slices that overlap by the size of the window.`);
}

/** The arguments of a filter that takes a `size`. */
export function checkWindow(x: unknown, size: unknown, given: unknown): Window {
  const chosen = chosenAxes(given, checkSamples("x", x).shape);
  const sizes = perAxis("size", size, chosen, (each, name) => integer(name, each, 1, MOST_TAPS));
  const { axes, values } = byAxis(chosen, sizes, (each) => each > 1);
  return { axes, sizes: values };
}

/** A window's extent along one axis. It starts `before` the place of its result. */
export interface Extent {
  readonly axis: number;
  readonly size: number;
  readonly before: number;
}

/** As in SciPy, a window of even size has more elements before its centre than after. */
export function centred({ axes, sizes }: Window): Extent[] {
  return sizes.map((size, at) => ({ axis: axes[at] as number, size, before: size >> 1 }));
}
