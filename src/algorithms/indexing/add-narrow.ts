// `scatter` with add, into elements that are narrower than a word. The totals are made in a copy of 32 bits.

import { lengthOf } from "../../layout/index.ts";
import {
  applied,
  argument,
  load,
  type Planner,
  placed,
  planCalculation,
  type ScalarOperand,
} from "../../plan/index.ts";
import { ownCode } from "../shared/own-code.ts";
import { planSort } from "../sort/plan.ts";
import { conversion } from "./cast.ts";
import { planMove } from "./move.ts";
import { planSearch } from "./search-sorted.ts";
import { type Selection, select, within } from "./selection.ts";

/** Converting a target takes less time than sorting the indices does, if it is this short, or this short for each value. */
const SHORT_TARGET = { length: 2 ** 16, perValue: 16 };

/** Widening integers is worth it for a target of at most this length, with a value for every few of its elements. */
const WIDENED_INTEGERS = { length: 2 ** 24, perValue: 4 };
/** So few values are added sooner than two more kernels are launched. */
const FEW_VALUES = 2 ** 12;

/**
 * A GPU adds to part of a word by replacing the word, and starts again whenever another addition gets in first. `add`
 * adds the caller's values into a selection.
 */
export function planAddingShortIntegers(planner: Planner, selection: Selection, add: (into: Selection) => void): void {
  const [{ length, perValue }, count] = [WIDENED_INTEGERS, lengthOf(selection.shape)];
  const isWorthIt = count > FEW_VALUES && selection.array.length <= Math.min(length, perValue * count);
  if (isWorthIt) widened(planner, selection, "int", add);
  else add(selection);
}

/** A running total that is a half stops growing at 2,048 times what is added, so the totals are always floats. */
export function planAddingHalves(planner: Planner, selection: Selection, add: (floats: Selection) => void): void {
  const { array: target, indices, axis, check, shape } = selection;
  if (target.length <= Math.max(SHORT_TARGET.length, SHORT_TARGET.perValue * lengthOf(shape))) {
    widened(planner, selection, "float", add);
    return;
  }
  // Only the selected elements are converted. The values of a repeated index all go to its first copy among them.
  const selected = planner.allocate("half", shape);
  planMove(planner, selection, "take", selected);
  const copies = selected.reshape(axis === undefined ? indices.length : target.shape.with(axis, indices.length));
  const totals = select(copies, firstOccurrences(planner, selection), axis, check);
  widened(planner, totals, "float", add);
  const results = planner.allocate("half", shape);
  planMove(planner, totals, "take", results);
  planMove(planner, selection, "set", results);
}

function widened(planner: Planner, selection: Selection, type: "int" | "float", add: (wide: Selection) => void): void {
  const narrow = selection.array as ScalarOperand;
  const wide = planner.allocate(type, narrow.shape);
  planCalculation(planner, conversion(narrow, wide));
  add(within(wide, selection));
  planCalculation(planner, conversion(wide, narrow));
}

/** For each index, where the first one with the same meaning is, in row-major order. */
function firstOccurrences(planner: Planner, { indices, length, check }: Selection): ScalarOperand {
  const { shape } = indices;
  const type = length < 2 ** 32 ? "uint" : "ulong";
  const positions = planner.allocate(type, shape);
  const code = ownCode(
    { index: indices.type, end: "long" },
    type,
    "min((ulong)(index < 0 ? index + end : index), (ulong)end)",
  );
  const results = [applied(code, [load(indices, shape), argument("long", length)])];
  planCalculation(planner, { shape, results, outputs: [placed(positions, shape)] });

  const [sorted, order] = [planner.allocate(type, indices.length), planner.allocate("uint", indices.length)];
  planSort(planner, { keys: positions.reshape(indices.length) }, { keys: sorted, values: order });
  const [ranks, firsts] = [planner.allocate("uint", shape), planner.allocate("uint", shape)];
  planSearch(planner, sorted, positions, ranks);
  planMove(planner, select(order, ranks, undefined, check), "take", firsts);
  return firsts;
}
