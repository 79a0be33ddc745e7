// What the sorts share. Past their entry points they work along the last axis: the arrays are seen as rows.

import { type Defines, expressionFunction } from "../../codegen/index.ts";
import { viewOf } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import { checkAxis, type ScalarName } from "../../layout/index.ts";
import { type Planner, type ScalarOperand, type Walked, type WalkedArray, walk } from "../../plan/index.ts";
import { checkArray } from "../shared/array-checks.ts";
import { radixKeyOf } from "../shared/radix-key.ts";
import { bitsOf } from "../shared/scalars.ts";

/** What a sort reads. If it has no values and the destination does, they are the keys' indices in their row. */
export interface Source {
  readonly keys: ScalarOperand;
  readonly values?: ScalarOperand | undefined;
  /** The keys are unsigned, and have only zeros above so many bytes. */
  readonly keyBytes?: number | undefined;
}

/** What a sort writes: at least one of the two. Its rows may be shorter than the source's, and then get the first. */
export interface Destination {
  readonly keys?: ScalarOperand | undefined;
  readonly values?: ScalarOperand | undefined;
}

/** What a caller has asked of a sort. */
export interface Order {
  readonly axis: number;
  readonly descending: boolean;
}

/** What a sort's program depends on, besides its views. */
export interface Ordering {
  readonly key: ScalarName;
  readonly value?: ScalarName | undefined;
  readonly descending: boolean;
}

const MOST_KEYS = 2 ** 32 - 1;

/** Checks a caller's keys, and gives the axis to sort along, counted from 0. */
export function checkSortAxis(name: string, keys: unknown, axis: unknown = -1): number {
  const array = checkArray(name, keys);
  if (array.length > MOST_KEYS) throw invalid(`${name}.length`, array.length, `at most ${MOST_KEYS}; sort it in parts`);
  return checkAxis("axis", axis, viewOf(array).shape);
}

/** A view with `axis` moved to the end. */
export function asRows(array: ScalarOperand, axis: number): ScalarOperand {
  return array.permute([...[...array.shape.keys()].toSpliced(axis, 1), axis]);
}

export function rowLength({ shape }: ScalarOperand): number {
  return shape.at(-1) as number;
}

/** Scratch memory with as many rows as `like`. */
export function allocateRows(
  planner: Planner,
  like: ScalarOperand,
  type: ScalarName,
  length: number = rowLength(like),
): ScalarOperand {
  return planner.allocate(type, like.shape.with(-1, length));
}

/** Whether the next row is nearer in memory than the next element of a row, as for the columns of a matrix. */
export function liesAcross({ shape, strides }: ScalarOperand): boolean {
  const next = shape.findLastIndex((size, axis) => size > 1 && axis < shape.length - 1);
  return next >= 0 && Math.abs(strides[next] as number) < Math.abs(strides.at(-1) as number);
}

/** Walks the rows of `from`, as `keys` and `values`, and of `to`, as `sorted_keys` and `sorted_values`. */
export function walkRows(planner: Planner, from: Source, to: Destination = {}, { inPacks = false } = {}): Walked {
  const arrays: WalkedArray[] = [];
  const add = (name: string, role: WalkedArray["role"], array: ScalarOperand | undefined): void => {
    // Only bits move, so no type needs the device's support.
    if (array) arrays.push({ name, role, array: array.as(bitsOf(array.type)), strides: [0, ...array.strides] });
  };
  // An array that a launch has no use for has a stand-in, so that argsort and sortByKey share their programs.
  add("keys", "read", from.keys);
  add("values", "read", from.values ?? to.values);
  add("sorted_keys", "write", to.keys ?? (to.values && from.keys));
  add("sorted_values", "write", to.values);
  // With a leading axis, a flat array is one row, and needs no program of its own.
  const shape = [1, ...from.keys.shape];
  const rowAxes = [...shape.keys()];
  const columnAxes = rowAxes.splice(-1);
  return walk(planner, { shape, rowAxes, columnAxes, arrays, oneByOne: !inPacks });
}

/** Gives a kernel `rank_of(key)`, and the types of the bits that it moves. */
export function orderingCode({ key, value, descending }: Ordering): { functions: string[]; defines: Defines } {
  const { rank, last } = radixKeyOf(key, descending);
  const bits = bitsOf(key);
  return {
    functions: [expressionFunction(bits, "rank_of", `${bits} x`, rank)],
    defines: { KEY: bits, LAST_KEY: last, VALUE: bitsOf(value ?? key), WITH_VALUES: value !== undefined },
  };
}
