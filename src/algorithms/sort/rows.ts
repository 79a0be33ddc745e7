// What the sorts share. Past their entry points they work along the last axis: the arrays are seen as rows.

import { type Defines, expressionFunction } from "../../codegen/index.ts";
import { viewOf } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import { checkAxis, type ScalarName } from "../../layout/index.ts";
import { checkArray, type ScalarArray } from "../shared/array-checks.ts";
import { radixKeyOf } from "../shared/radix-key.ts";
import { bitsOf } from "../shared/scalars.ts";
import { type Walked, type WalkedArray, walk } from "../shared/walk.ts";

/** What a sort reads. If it has no values and the destination does, they are the keys' indices in their row. */
export interface Source {
  readonly keys: ScalarArray;
  readonly values?: ScalarArray | undefined;
}

/** What a sort writes: at least one of the two. Its rows may be shorter than the source's, and then get the first. */
export interface Destination {
  readonly keys?: ScalarArray | undefined;
  readonly values?: ScalarArray | undefined;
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
export function asRows(array: ScalarArray, axis: number): ScalarArray {
  const { shape } = viewOf(array);
  return axis === shape.length - 1 ? array : array.permute([...[...shape.keys()].toSpliced(axis, 1), axis]);
}

export function rowLength(array: ScalarArray): number {
  return viewOf(array).shape.at(-1) as number;
}

/** A new array with as many rows as `like`. */
export function emptyRows(like: ScalarArray, type: ScalarName, length: number = rowLength(like)): ScalarArray {
  return like.gpu.empty(type, viewOf(like).shape.with(-1, length));
}

/** Whether the next row is nearer in memory than the next element of a row, as for the columns of a matrix. */
export function liesAcross(array: ScalarArray): boolean {
  const { shape, strides } = viewOf(array);
  const next = shape.findLastIndex((size, axis) => size > 1 && axis < shape.length - 1);
  return next >= 0 && Math.abs(strides[next] as number) < Math.abs(strides.at(-1) as number);
}

/** Walks the rows of `from`, as `keys` and `values`, and of `to`, as `sorted_keys` and `sorted_values`. */
export function walkRows(from: Source, to: Destination = {}, { inPacks = false } = {}): Walked {
  const arrays: WalkedArray[] = [];
  const add = (name: string, role: WalkedArray["role"], array: ScalarArray | undefined): void => {
    if (array === undefined) return;
    const view = viewOf(array);
    // Only bits move, so no type needs the device's support.
    arrays.push({ name, role, array, seenAs: { view, type: bitsOf(array.type) }, strides: [0, ...view.strides] });
  };
  // An array that a launch has no use for has a stand-in, so that argsort and sortByKey share their programs.
  add("keys", "read", from.keys);
  add("values", "read", from.values ?? to.values);
  add("sorted_keys", "write", to.keys ?? (to.values && from.keys));
  add("sorted_values", "write", to.values);
  // With a leading axis, a flat array is one row, and needs no program of its own.
  const shape = [1, ...viewOf(from.keys).shape];
  const rowAxes = [...shape.keys()];
  const columnAxes = rowAxes.splice(-1);
  return walk({ gpu: from.keys.gpu, shape, rowAxes, columnAxes, arrays, oneByOne: !inPacks });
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
