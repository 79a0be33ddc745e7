// Chooses how to sort some rows.

import { overlaps, type Planner, planCopy, type ScalarOperand } from "../../plan/index.ts";
import { sizeOf } from "../shared/scalars.ts";
import { planRadixSort } from "./radix.ts";
import { allocateRows, type Destination, rowLength, type Source } from "./rows.ts";
import { mostInGroup, planShortRows } from "./short-rows.ts";

const arraysOf = ({ keys, values }: Destination): ScalarOperand[] =>
  [keys, values].filter((array) => array !== undefined);

/** Sorts along the last axis. `to` may overlap `from` in any way. */
export function planSort(planner: Planner, from: Source, to: Destination, descending = false): void {
  const { keys } = from;
  if (keys.length === 0) return;
  const ordering = { key: keys.type, value: to.values?.type, descending };
  const n = rowLength(keys);
  const isShort = n <= mostInGroup(ordering, planner.target);

  // A sort of one launch writes while it still reads.
  const isInPlace = arraysOf(to).some((written) => arraysOf(from).some((read) => overlaps(written, read)));
  if (isInPlace && (isShort || sizeOf(keys.type) === 1)) sortAside(planner, from, to, descending);
  else if (isShort && planShortRows(planner, from, to, ordering)) return;
  else if (arraysOf(to).some((written) => rowLength(written) < n)) sortAside(planner, from, to, descending);
  else planRadixSort(planner, from, to, ordering);
}

/** Sorts into scratch memory, and copies as much of its rows as `to` has room for. */
function sortAside(planner: Planner, from: Source, to: Destination, descending: boolean): void {
  const [keys, values] = [to.keys, to.values].map((array) => array && allocateRows(planner, from.keys, array.type));
  planSort(planner, from, { keys, values }, descending);
  for (const [sorted, target] of [
    [keys, to.keys],
    [values, to.values],
  ]) {
    if (sorted && target) planCopy(planner, sorted.slice(0, rowLength(target), { axis: -1 }), target);
  }
}
