// A view says where an array's elements lie in a block of memory. Slicing, permuting, reshaping and the like only
// change that description, and move nothing.

import { integer } from "../check.ts";
import { failure, invalid } from "../errors.ts";
import { checkAxes, rowMajorStrides, type Shape, showShape } from "./shape.ts";

/** The element at `[i, j]` starts at byte `byteOffset + (i * strides[0] + j * strides[1]) * elementBytes`. */
export interface View {
  readonly shape: Shape;
  /** In elements. A stride is 0 on an axis that repeats one element, and negative on one that runs backwards. */
  readonly strides: readonly number[];
  readonly byteOffset: number;
  readonly elementBytes: number;
}

export function rowMajorView(shape: Shape, elementBytes: number, byteOffset = 0): View {
  return { shape, strides: rowMajorStrides(shape), byteOffset, elementBytes };
}

/** Whether the elements lie in row-major order with no gaps. */
export function isContiguous({ shape, strides }: View): boolean {
  for (let axis = shape.length - 1, expected = 1; axis >= 0; axis--) {
    if (shape[axis] !== 1 && strides[axis] !== expected) return shape.includes(0);
    expected *= shape[axis] as number;
  }
  return true;
}

/**
 * Whether several indices may stand for one element, as in a broadcast or in windows that overlap. Such a view cannot be
 * written. It can err only by saying yes, for a slice of such windows.
 */
export function repeatsElements({ shape, strides }: View): boolean {
  // No two indices meet if a step along each axis goes past all that the axes with shorter steps reach together.
  for (let axis = 0; axis < shape.length; axis++) {
    const step = Math.abs(strides[axis] as number);
    let reach = 0;
    for (let other = 0; other < shape.length; other++) {
      const its = Math.abs(strides[other] as number);
      if (other !== axis && its <= step) reach += its * ((shape[other] as number) - 1);
    }
    if (step <= reach && shape[axis] !== 1) return !shape.includes(0);
  }
  return false;
}

/** The view from index `first` of `axis`, with `size` indices that are `step` apart. */
function narrowed(view: View, axis: number, first: number, size: number, step: number): View {
  const { shape, strides, byteOffset, elementBytes } = view;
  const stride = strides[axis] as number;
  return {
    shape: shape.with(axis, size),
    strides: strides.with(axis, size > 1 ? stride * step || 0 : stride),
    // An empty view has no first element, and must still start within the block.
    byteOffset: byteOffset + (size === 0 || shape.includes(0) ? 0 : first * stride * elementBytes),
    elementBytes,
  };
}

/**
 * As Python's `start:end:step`. An end that is left out is as far as the step's direction goes. Errors put `suffix`
 * after the names of the ends.
 */
export function sliced(view: View, axis: number, start: unknown, end: unknown, step: number, suffix = ""): View {
  const size = view.shape[axis] as number;
  const [least, most] = step > 0 ? [0, size] : [-1, size - 1];
  const position = (name: string, given: unknown): number => {
    const index = integer(name, given, Number.MIN_SAFE_INTEGER);
    return index < 0 ? Math.max(least, size + index) : Math.min(index, most);
  };
  const first = start === undefined ? (step > 0 ? least : most) : position(`start${suffix}`, start);
  const last = end === undefined ? (step > 0 ? most : least) : position(`end${suffix}`, end);
  return narrowed(view, axis, first, Math.max(0, Math.ceil((last - first) / step)), step);
}

/** One index of an axis, which the view then lacks. A negative index counts from the end. */
export function picked(view: View, axis: number, name: string, index: unknown): View {
  const size = view.shape[axis] as number;
  if (!Number.isInteger(index) || (index as number) < -size || (index as number) >= size) {
    const range = size === 0 ? "an axis that is not empty" : `an integer from ${-size} to ${size - 1}`;
    throw invalid(name, index, `${range}, for axis ${axis} of the shape ${showShape(view.shape)}`);
  }
  const one = narrowed(view, axis, ((index as number) + size) % size, 1, 1);
  return { ...one, shape: one.shape.toSpliced(axis, 1), strides: one.strides.toSpliced(axis, 1) };
}

/** The elements `[i, i + offset]` of two axes, as a last axis in place of both. */
export function diagonalOf(view: View, rowAxis: number, columnAxis: number, offset: number): View {
  const below = sliced(view, rowAxis, Math.max(0, -offset), undefined, 1);
  const corner = sliced(below, columnAxis, Math.max(0, offset), undefined, 1);
  const joined = (values: readonly number[], join: (row: number, column: number) => number) => [
    ...values.filter((_, axis) => axis !== rowAxis && axis !== columnAxis),
    join(values[rowAxis] as number, values[columnAxis] as number),
  ];
  return { ...corner, shape: joined(corner.shape, Math.min), strides: joined(corner.strides, (a, b) => a + b) };
}

/** Every `step`th run of `size` indices of an axis. That axis then counts the runs, and a new last one goes along each. */
export function windowed(view: View, axis: number, size: number, step: number): View {
  const count = Math.floor(((view.shape[axis] as number) - size) / step) + 1;
  const { shape, strides } = narrowed(view, axis, 0, count, step);
  return { ...view, shape: [...shape, size], strides: [...strides, view.strides[axis] as number] };
}

/** The view whose axis `k` is this one's axis `order[k]`. */
export function permuted(view: View, order: unknown): View {
  const { shape, strides } = view;
  const axes = Array.isArray(order) ? checkAxes("axes", order, shape) : undefined;
  if (axes?.length !== shape.length) throw invalid("axes", order, `a list of each axis of ${showShape(shape)} once`);
  const pick = (values: readonly number[]) => axes.map((axis) => values[axis] as number);
  return { ...view, shape: pick(shape), strides: pick(strides) };
}

/** The view with the axes in the opposite order. */
export function reversed({ shape, strides, byteOffset, elementBytes }: View): View {
  return { shape: shape.toReversed(), strides: strides.toReversed(), byteOffset, elementBytes };
}

/** The strides with which a view repeats over a shape that it is known to stretch to. */
export function broadcastStrides({ shape, strides }: View, target: Shape): number[] {
  const missing = target.length - shape.length;
  return target.map((size, axis) => (shape[axis - missing] === size ? (strides[axis - missing] as number) : 0));
}

/** The same elements in the same order under another shape of the same length, if strides can express that. */
export function reshaped(view: View, shape: Shape): View {
  if (isContiguous(view)) return rowMajorView(shape, view.elementBytes, view.byteOffset);
  // A new axis must lie within one stretch of evenly spaced elements. Both are taken from the last.
  const stretches = mergeAxes(view.shape, [view.strides], [...view.shape.keys()]);
  let [left, stride] = [1, 1];
  const strides = shape.toReversed().map((size) => {
    if (left === 1 && size > 1) [left, stride] = [stretches.sizes.pop() ?? 1, stretches.strides[0]?.pop() ?? 1];
    if (left % size !== 0) {
      const problem = `The elements of this view of shape ${showShape(view.shape)} are not evenly spaced`;
      throw failure("InvalidArgument", `${problem} for the shape ${showShape(shape)}. Reshape a copy() of it.`);
    }
    const own = stride;
    [left, stride] = [left / size, stride * size];
    return own;
  });
  return { ...view, shape, strides: strides.reverse() };
}

/** The same bytes as elements of another size. As in NumPy, the last axis grows or shrinks. */
export function reinterpreted(view: View, elementBytes: number): View | undefined {
  if (elementBytes === view.elementBytes) return view;
  const { shape, byteOffset } = view;
  const scale = (count: number): number => (count * view.elementBytes) / elementBytes;
  const size = scale(shape.at(-1) ?? 1);
  if (!Number.isInteger(size)) return undefined;
  const scaled = [...shape.slice(0, -1), size];
  if (isContiguous(view)) return rowMajorView(scaled, elementBytes, byteOffset);
  const strides = [...view.strides.slice(0, -1).map((stride, axis) => (shape[axis] === 1 ? 1 : scale(stride))), 1];
  const fits = (shape.at(-1) === 1 || view.strides.at(-1) === 1) && strides.every(Number.isInteger);
  return fits ? { shape: scaled, strides, byteOffset, elementBytes } : undefined;
}

/** Some axes of several arrays that are walked together. */
export interface Axes {
  readonly sizes: number[];
  /** For each array, a stride for each of the sizes. */
  readonly strides: number[][];
}

/** The chosen axes, in that order, without those of size 1, and with neighbours joined where every array allows it. */
export function mergeAxes(shape: Shape, strides: readonly (readonly number[])[], chosen: readonly number[]): Axes {
  const merged: Axes = { sizes: [], strides: strides.map(() => []) };
  let previous = -1;
  for (const axis of chosen) {
    const size = shape[axis] as number;
    if (size === 1) continue;
    const joins = previous >= 0 && strides.every((own) => own[previous] === (own[axis] as number) * size);
    const at = merged.sizes.length - Number(joins);
    merged.sizes[at] = joins ? (merged.sizes[at] as number) * size : size;
    for (let array = 0; array < strides.length; array++) {
      (merged.strides[array] as number[])[at] = strides[array]?.[axis] as number;
    }
    previous = axis;
  }
  return merged;
}

/** The bytes that a view spans, leaving out the axes whose steps are a multiple of `period` bytes. */
function reach({ shape, strides, byteOffset, elementBytes }: View, period: number): [start: number, end: number] {
  let [start, end] = [byteOffset, byteOffset + elementBytes];
  for (let axis = 0; axis < shape.length; axis++) {
    const step = (strides[axis] as number) * elementBytes;
    if (step % period === 0) continue;
    if (step < 0) start += step * ((shape[axis] as number) - 1);
    else end += step * ((shape[axis] as number) - 1);
  }
  return [start, end];
}

/** The bytes from a view's first to its last. */
export function byteRange(view: View): [start: number, end: number] {
  return view.shape.includes(0) ? [view.byteOffset, view.byteOffset] : reach(view, Infinity);
}

/** Whether two views of one block may share a byte. It can err only by saying yes, for unusual interleavings. */
export function viewsOverlap(a: View, b: View): boolean {
  const [[aStart, aEnd], [bStart, bEnd]] = [byteRange(a), byteRange(b)];
  if (Math.min(aEnd, bEnd) <= Math.max(aStart, bStart)) return false;
  // Different columns of a matrix interleave, yet each keeps to its own part of every row.
  const keepApart = (period: number): boolean => {
    const [[aStart, aEnd], [bStart, bEnd]] = [reach(a, period), reach(b, period)];
    const ahead = (((bStart - aStart) % period) + period) % period;
    return ahead >= aEnd - aStart && ahead + bEnd - bStart <= period;
  };
  return ![a, b].some((view) => view.strides.some((stride) => keepApart(Math.abs(stride) * view.elementBytes)));
}

/** Whether two views of one block name the same bytes at every index. */
export function sameView(a: View, b: View): boolean {
  if (a.byteOffset !== b.byteOffset || a.elementBytes !== b.elementBytes) return false;
  const agrees = (size: number, axis: number) =>
    size === b.shape[axis] && (size === 1 || a.strides[axis] === b.strides[axis]);
  return a.shape.length === b.shape.length && a.shape.every(agrees);
}
