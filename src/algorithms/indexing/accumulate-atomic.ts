// `scatter` with add, min or max, on a GPU. Values that meet in one element are combined through atomics.

import type { Defines } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { runtimeOf } from "../../compute/internal.ts";
import { copyBuffer } from "../../index.ts";
import type { ScalarName } from "../../layout/index.ts";
import type { ScalarArray } from "../shared/array-checks.ts";
import type { Operator } from "../shared/operator.ts";
import { bitsOf, sizeOf, valueType } from "../shared/scalars.ts";
import { share } from "../shared/target.ts";
import { template } from "../shared/template.ts";
import source from "./accumulate-atomic.cl" with { type: "text" };
import { SELECTION_FILES, type Selection, selectionArguments, selectionDefines, walkWithValues } from "./selection.ts";
import { GROUPS_PER_UNIT, ITEMS, TABLE_FILES, tableDefines } from "./table.ts";

/** The least that an atomic changes. */
const WORD_BYTES = 4;
/** With fewer elements than a GPU has work-items under way, those often meet in one. */
const FEW_TARGETS = 2 ** 18;

const atomicProgram = template((defines: Defines) => ({
  defines: { ...defines, ITEMS },
  files: { ...SELECTION_FILES, ...TABLE_FILES, "accumulate-atomic.cl": source },
}));

export function accumulateAtomically(
  selection: Selection,
  operator: Operator,
  values: ScalarArray,
  isSum: boolean,
): void {
  const { gpu, type } = selection.array as ScalarArray;
  const walked = walkWithValues(selection, operator, values);
  const defines = {
    ...selectionDefines(selection),
    ...tableDefines(gpu, 4, valueType(gpu, type), isSum),
    ELEMENT_BYTES: sizeOf(type),
    BITS: bitsOf(type),
    IS_HALF: type === "half",
  };
  const { target, dispatch } = atomicProgram(gpu, defines, walked);
  const { columns: count } = walked;
  // An addition to part of a word starts again whenever another gets in first, so fewer groups are faster.
  const isContested = selection.array.length < FEW_TARGETS;
  const perUnit = isSum && sizeOf(type) < WORD_BYTES && isContested ? 2 : GROUPS_PER_UNIT;
  const { groups, run } = share(count, target.group * ITEMS, gpu.info.maxComputeUnits * perUnit);
  const common = { count, run, targets: selection.array.length, identity: operator.identity };
  withLastWord(selection.array, type, (lent) =>
    dispatch("accumulate", groups, { ...common, ...lent, ...selectionArguments(selection) }),
  );
}

/** An atomic on a word that a buffer has only part of would stray. For that launch, those bytes move to a whole one. */
function withLastWord({ gpu, buffer }: DeviceArray, type: ScalarName, launch: (lent: object) => void): void {
  const byteSize = sizeOf(type) < WORD_BYTES ? buffer.size % WORD_BYTES : 0;
  const cut = buffer.size - byteSize;
  using word = byteSize > 0 ? gpu.zeros("uint", 1) : undefined;
  const { hazards, queue } = runtimeOf(gpu);
  const copy = (from: typeof buffer, to: typeof buffer, range: object) =>
    hazards.run({ reads: [from], writes: [to] }, (options) =>
      copyBuffer(queue, from, to, { ...options, ...range, byteSize }),
    );
  if (word) copy(buffer, word.buffer, { sourceByteOffset: cut });
  launch({ cut, last_word: word ?? null });
  if (word) copy(word.buffer, buffer, { targetByteOffset: cut });
}
