// `scatter` with add, into halves. A running total that is a half stops growing at 2,048 times what is added, so the
// totals are floats, and each is rounded once at the end.

import { lengthOf } from "../../layout/index.ts";
import { map } from "../map/map.ts";
import type { ScalarArray } from "../shared/array-checks.ts";
import { sortRows } from "../sort/sort-rows.ts";
import { cast } from "./cast.ts";
import { move } from "./move.ts";
import { searchSorted } from "./search-sorted.ts";
import { type Selection, select } from "./selection.ts";
import { take } from "./take.ts";

/** Converting a target takes less time than sorting the indices does, if it is this short, or this short for each value. */
const SHORT_TARGET = { length: 2 ** 16, perValue: 16 };

/** `add` adds the caller's values into a selection of floats. */
export function addHalves(selection: Selection, axis: number | undefined, add: (floats: Selection) => void): void {
  const { array: target, indices, geometry } = selection;
  if (target.length <= Math.max(SHORT_TARGET.length, SHORT_TARGET.perValue * lengthOf(geometry.shape))) {
    inFloats(selection, add);
    return;
  }
  // Only the selected elements are converted. The values of a repeated index all go to its first copy among them.
  using selected = target.gpu.empty("half", geometry.shape);
  move(selection, "take", selected);
  using firsts = firstOccurrences(indices, geometry.length);
  const copies = selected.reshape(axis === undefined ? indices.length : target.shape.with(axis, indices.length));
  const totals = select("scatter", "target", copies, firsts, axis);
  inFloats(totals, add);
  using results = target.gpu.empty("half", geometry.shape);
  move(totals, "take", results);
  move(selection, "set", results);
}

function inFloats(selection: Selection, add: (floats: Selection) => void): void {
  const halves = selection.array as ScalarArray;
  using floats = cast(halves, "float");
  add(selection.within(floats));
  cast(floats, halves.type, { out: halves });
}

/** For each index into an axis of `length`, where the first one with the same meaning is, in row-major order. */
function firstOccurrences(indices: ScalarArray, length: number): ScalarArray {
  const { gpu } = indices;
  const type = length < 2 ** 32 ? "uint" : "ulong";
  const inputs = { index: indices, size: { long: length } };
  using positions = map(inputs, "min((ulong)(index < 0 ? index + size : index), (ulong)size)", { type });
  using sorted = gpu.empty(type, indices.length);
  using order = gpu.empty("uint", indices.length);
  sortRows({ keys: positions.reshape(indices.length) }, { keys: sorted, values: order }, false);
  using ranks = searchSorted(sorted, positions);
  return take(order, ranks);
}
