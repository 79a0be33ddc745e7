// In what order a kernel with totals goes through its axes.

import { lengthOf } from "../../layout/index.ts";
import { type Calculation, type Load, loadsIn, walkedAxes } from "../formula.ts";

export interface Split {
  /** Results lie side by side in memory, and each is folded from a column. Otherwise each is folded from a row. */
  readonly byColumn: boolean;
  /** The axes that are folded, and the others, each in the order that they have in memory. */
  readonly folded: readonly number[];
  readonly kept: readonly number[];
  /** How many totals there are, and how many elements in each. */
  readonly results: number;
  readonly count: number;
}

/** The layout of the largest input decides what is fast. */
export function splitAxes(calculation: Calculation, axes: readonly number[]): Split {
  const { shape } = calculation;
  const lengthAlong = (some: readonly number[]) => lengthOf(some.map((axis) => shape[axis] as number));
  const bytesOf = ({ array, strides }: Load) =>
    array.view.elementBytes * lengthAlong([...shape.keys()].filter((axis) => strides[axis]));
  const [largest] = loadsIn(calculation.results).sort((a, b) => bytesOf(b) - bytesOf(a));
  const spacing = (axis: number) => (shape[axis] !== 1 && Math.abs(largest?.strides[axis] ?? 0)) || Number.MAX_VALUE;
  // Operators commute, so the axes can be taken in any order.
  const inMemoryOrder = (some: readonly number[]) => some.toSorted((a, b) => spacing(b) - spacing(a) || a - b);
  const kept = walkedAxes(calculation).filter((axis) => !axes.includes(axis));
  const results = lengthAlong(kept);
  return {
    byColumn: results > 1 && Math.min(...kept.map(spacing)) < Math.min(...axes.map(spacing)),
    folded: inMemoryOrder(axes),
    kept: inMemoryOrder(kept),
    results,
    count: lengthAlong(axes),
  };
}
