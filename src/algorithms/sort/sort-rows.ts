// Chooses how to sort some rows.

import { overlap } from "../../compute/internal.ts";
import type { ScalarArray } from "../shared/array-checks.ts";
import { sizeOf } from "../shared/scalars.ts";
import { targetOf } from "../shared/target.ts";
import { radixSort } from "./radix.ts";
import { type Destination, emptyRows, rowLength, type Source } from "./rows.ts";
import { mostInGroup, sortShortRows } from "./short-rows.ts";

const arraysOf = ({ keys, values }: Destination): ScalarArray[] =>
  [keys, values].filter((array) => array !== undefined);

/** Sorts along the last axis. `to` may overlap `from` in any way. */
export function sortRows(from: Source, to: Destination, descending: boolean): void {
  const { keys } = from;
  if (keys.length === 0) return;
  const target = targetOf(keys.gpu);
  const ordering = { key: keys.type, value: to.values?.type, descending };
  const n = rowLength(keys);
  const isShort = n <= mostInGroup(ordering, target);

  // A sort of one launch writes while it still reads.
  const overlaps = arraysOf(to).some((written) => arraysOf(from).some((read) => overlap(written, read)));
  if (overlaps && (isShort || sizeOf(keys.type) === 1)) sortAside(from, to, descending);
  else if (isShort && sortShortRows(from, to, ordering, target)) return;
  else if (arraysOf(to).some((written) => rowLength(written) < n)) sortAside(from, to, descending);
  else radixSort(from, to, ordering);
}

/** Sorts into new arrays, and copies as much of their rows as `to` has room for. */
function sortAside(from: Source, to: Destination, descending: boolean): void {
  using keys = to.keys && emptyRows(from.keys, to.keys.type);
  using values = to.values && emptyRows(from.keys, to.values.type);
  sortRows(from, { keys, values }, descending);
  for (const [sorted, target] of [
    [keys, to.keys],
    [values, to.values],
  ]) {
    if (target) sorted?.slice(0, rowLength(target), { axis: -1 }).copyTo(target);
  }
}
