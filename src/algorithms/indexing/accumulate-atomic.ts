// `scatter` with add, min or max, on a GPU. Values that meet in one element are combined through atomics.

import type { Defines } from "../../codegen/index.ts";
import { byteRange, rowMajorView, type ScalarName } from "../../layout/index.ts";
import { type Launch, type Operand, type Operator, type Planner, planCopy, share, template } from "../../plan/index.ts";
import { bitsOf, sizeOf } from "../shared/scalars.ts";
import source from "./accumulate-atomic.cl" with { type: "text" };
import { SELECTION_FILES, type Selection, selectionArguments, selectionDefines, walkWithValues } from "./selection.ts";
import { GLOBAL_CELL_FILES, GROUPS_PER_UNIT, ITEMS, TABLE_FILES, tableDefines } from "./table.ts";

/** The least that an atomic changes. */
const WORD_BYTES = 4;

const atomicProgram = template((defines: Defines) => ({
  defines: { ...defines, ITEMS },
  files: { ...SELECTION_FILES, ...TABLE_FILES, ...GLOBAL_CELL_FILES, "accumulate-atomic.cl": source },
}));

/** `hasWholeWords` says that the target's buffer is known not to end within a word. */
export function planAtomicAccumulation(
  planner: Planner,
  selection: Selection,
  operator: Operator,
  values: Operand,
  { isSum, hasWholeWords }: { readonly isSum: boolean; readonly hasWholeWords: boolean },
): void {
  const { array } = selection;
  const type = array.type as ScalarName;
  const walked = walkWithValues(planner, selection, operator, values);
  const defines = {
    ...selectionDefines(selection),
    ...tableDefines(planner.target, 4, operator.type as ScalarName, isSum),
    ELEMENT_BYTES: sizeOf(type),
    BITS: bitsOf(type),
    IS_HALF: type === "half",
  };
  const { target, launch } = atomicProgram(planner, defines, walked);
  const { columns: count } = walked;
  const { groups, run } = share(count, target.group * ITEMS, planner.info.maxComputeUnits * GROUPS_PER_UNIT);
  const common = { count, run, targets: array.length, identity: operator.identity, ...selectionArguments(selection) };
  const accumulate = (lent: Launch["named"]) => launch("accumulate", groups, { ...common, ...lent });
  const [, end] = byteRange(array.view);
  if (hasWholeWords || end % WORD_BYTES === 0) accumulate({ cut: Number.MAX_SAFE_INTEGER, last_word: null });
  else withLastWord(planner, array, end, accumulate);
}

/** An atomic on a word that a buffer has only part of would stray. For that launch, those bytes move to a whole one. */
function withLastWord(planner: Planner, array: Operand, end: number, launch: (lent: Launch["named"]) => void): void {
  const byteSize = end % WORD_BYTES;
  const last = array.with(rowMajorView([byteSize], 1, end - byteSize), "uchar");
  const word = planner.filled("uchar", WORD_BYTES).slice(0, byteSize);
  planCopy(planner, last, word);
  launch({ cut: last.offset(), last_word: word.storage });
  planCopy(planner, word, last);
}
