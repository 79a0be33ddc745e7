// Finds the first k of rows on a GPU, without putting them in order. Its time hardly depends on k.

import { type Planner, type ScalarOperand, template } from "../../plan/index.ts";
import workGroup from "../shared/work-group.cl" with { type: "text" };
import source from "./radix-select.cl" with { type: "text" };
import { allocateRows, type Ordering, orderingCode, rowLength, type Source, walkRows } from "./rows.ts";

/** The keys that a work-item loads together. */
const ITEMS = 8;
/** A piece of a row has at least this many keys, and this many for each that it keeps. */
const SHORTEST_PIECE = { keys: 6144, perKept: 4 };
const GROUPS_PER_UNIT = 4;

const selectProgram = template((ordering: Ordering) => {
  const { functions, defines } = orderingCode(ordering);
  return {
    functions,
    defines: { ...defines, ITEMS, T: "uint", "combine(a, b)": "((a) + (b))" },
    files: { "work-group.cl": workGroup, "radix-select.cl": source },
  };
});

/** Gives the first `k` of what `planSort` would, with their values, but in the order that they have in their row. */
export function planRadixSelect(
  planner: Planner,
  from: Source,
  k: number,
  descending: boolean,
): Record<"keys" | "values", ScalarOperand> {
  const { type, length } = from.keys;
  const n = rowLength(from.keys);
  const rows = length / n;
  // Too few rows would leave most compute units idle, so each is narrowed down in pieces first.
  const shortest = Math.max(SHORTEST_PIECE.keys, SHORTEST_PIECE.perKept * k);
  const pieces = Math.max(
    1,
    Math.floor(Math.min(n / shortest, (GROUPS_PER_UNIT * planner.info.maxComputeUnits) / rows)),
  );
  const kept = {
    keys: allocateRows(planner, from.keys, type, pieces * k),
    values: allocateRows(planner, from.keys, "uint", pieces * k),
  };
  const { launch } = selectProgram(planner, { key: type, value: "uint", descending }, walkRows(planner, from, kept));
  launch("radix_select", rows * pieces, { n, k, pieces, makes_indices: Number(!from.values) });
  return pieces > 1 ? planRadixSelect(planner, kept, k, descending) : kept;
}
