// Which axes a reduction folds, and in what order its kernel goes through them.

import { viewOf } from "../../compute/internal.ts";
import { broadcastStrides, lengthOf, rowMajorStrides, type Shape, type View } from "../../layout/index.ts";
import { Memo } from "../../memo.ts";
import type { CheckedInputs } from "../shared/inputs.ts";

export interface Split {
  /** Results lie side by side in memory, and each is folded from a column. Otherwise each is folded from a row. */
  readonly byColumn: boolean;
  /** The axes that are folded, and the others, each in the order that they have in memory. */
  readonly folded: readonly number[];
  readonly kept: readonly number[];
  /** The result's shape, with the folded axes as 1 and without them. */
  readonly withOnes: Shape;
  readonly without: Shape;
  /** The elements in each result. */
  readonly count: number;
  /** Strides that number those elements in row-major order. */
  readonly counting: readonly number[];
}

const splits = new Memo<Split>();

/** `axes` are known to be good; without them, all are folded. The layout of the largest input decides what is fast. */
export function splitAxes({ arrays, shape }: CheckedInputs, axes?: readonly number[]): Split {
  const view = viewOf(arrays.reduce((a, b) => (b.byteSize > a.byteSize ? b : a)));
  const key = splits.key().andEach(axes).andEach(shape).andEach(view.shape).andEach(view.strides);
  return key.remember(() => split(shape, view, axes ?? [...shape.keys()]));
}

function split(shape: Shape, view: View, axes: readonly number[]): Split {
  const strides = broadcastStrides(view, shape);
  const spacing = (axis: number) => (shape[axis] !== 1 && Math.abs(strides[axis] as number)) || Number.MAX_VALUE;
  // Operators commute, so the axes can be taken in any order.
  const inMemoryOrder = (some: readonly number[]) => some.toSorted((a, b) => spacing(b) - spacing(a) || a - b);
  const kept = [...shape.keys()].filter((axis) => !axes.includes(axis));
  const without = kept.map((axis) => shape[axis] as number);
  const alongAxes = shape.map((size, axis) => (axes.includes(axis) ? size : 1));
  return {
    byColumn: lengthOf(without) > 1 && Math.min(...kept.map(spacing)) < Math.min(...axes.map(spacing)),
    folded: inMemoryOrder(axes),
    kept: inMemoryOrder(kept),
    withOnes: shape.map((size, axis) => (axes.includes(axis) ? 1 : size)),
    without,
    count: lengthOf(alongAxes),
    counting: rowMajorStrides(alongAxes).map((stride, axis) => (axes.includes(axis) ? stride : 0)),
  };
}
