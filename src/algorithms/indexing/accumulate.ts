// `scatter` with add, min or max. Many values may meet in one element, which a GPU settles with atomics and a CPU by
// keeping its threads apart.

import type { ComputeDevice, DeviceArray } from "../../compute/index.ts";
import { runtimeOf } from "../../compute/internal.ts";
import { copyBuffer } from "../../index.ts";
import { lengthOf, type ScalarName } from "../../layout/index.ts";
import type { ScalarArray } from "../shared/array-checks.ts";
import type { Operator } from "../shared/operator.ts";
import { bitsOf, sizeOf, valueType } from "../shared/scalars.ts";
import { isSerial, share } from "../shared/target.ts";
import { template } from "../shared/template.ts";
import { type Walked, walk } from "../shared/walk.ts";
import atomicSource from "./accumulate-atomic.cl" with { type: "text" };
import serialSource from "./accumulate-serial.cl" with { type: "text" };
import mergeSource from "./merge-copies.cl" with { type: "text" };
import { OPERATIONS, type Operation } from "./operations.ts";
import { SELECTION_FILES, type Selection, selectionArguments, selectionDefines } from "./selection.ts";
import { GROUPS_PER_UNIT, hasAtomicsFor, ITEMS, TABLE_FILES, tableDefines } from "./table.ts";

type Defines = Readonly<Record<string, string | number | boolean>>;

/** `values` has the type of the selection's array, stretches to its shape, and is apart from it. */
export function accumulate(selection: Selection, operation: Operation, values: ScalarArray): void {
  if (lengthOf(selection.shape) === 0) return;
  const { gpu, type } = values;
  const operator = OPERATIONS[operation](gpu, type);
  if (isSerial(gpu) || !hasAtomicsFor(gpu, type)) withoutAtomics(selection, operator, values);
  else withAtomics(selection, operator, values, operation === "add");
}

function walkOf(
  { shape, array, indices, originStrides, indexStrides }: Selection,
  operator: Operator,
  values: ScalarArray,
): Walked {
  return walk({
    gpu: array.gpu,
    shape,
    operator,
    oneByOne: true,
    arrays: [
      { name: "origins", array, role: "write", strides: originStrides },
      { name: "indices", array: indices, role: "read", strides: indexStrides },
      { name: "values", array: values, role: "read" },
    ],
  });
}

/** The least that an atomic changes. */
const WORD_BYTES = 4;

const atomicProgram = template((defines: Defines) => ({
  defines: { ...defines, ITEMS },
  files: { ...SELECTION_FILES, ...TABLE_FILES, "accumulate-atomic.cl": atomicSource },
}));

function withAtomics(selection: Selection, operator: Operator, values: ScalarArray, isSum: boolean): void {
  const { gpu, type } = values;
  const walked = walkOf(selection, operator, values);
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
  const perUnit = isSum && sizeOf(type) < WORD_BYTES ? 2 : GROUPS_PER_UNIT;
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

/** Fewer values than this are not worth a thread of their own. */
const LEAST_RUN = 2 ** 14;
/** Each owner reads all the indices, so more of them stop helping. */
const MOST_OWNERS = 16;
/** Copies of the target must together be this much smaller than the values, since they are filled and merged. */
const VALUES_PER_COPIED_ELEMENT = 4;
/** Two cache lines lie between copies, so that threads do not take lines from each other. */
const GAP_BYTES = 128;

const serialProgram = template((defines: Defines) => ({
  group: 1,
  defines,
  files: { ...SELECTION_FILES, "accumulate-serial.cl": serialSource },
}));

const mergeProgram = template((type: ScalarName) => ({
  group: 1,
  defines: { T: type },
  files: { "merge-copies.cl": mergeSource },
}));

function withoutAtomics(selection: Selection, operator: Operator, values: ScalarArray): void {
  const { gpu, type } = values;
  const { array: target, length } = selection;
  const count = lengthOf(selection.shape);
  const { groups: threads, run } = share(count, LEAST_RUN, gpu.info.maxComputeUnits);
  if (threads === 1 || length === 0 || threads * target.length * VALUES_PER_COPIED_ELEMENT > count) {
    const owners = share(length, 1, Math.min(threads, MOST_OWNERS));
    launchSerial(selection, operator, values, [1, owners.groups], { run: count, copy_stride: 0, share: owners.run });
    return;
  }
  const stride = target.length + GAP_BYTES / sizeOf(type);
  using copies = gpu.empty(type, threads * stride);
  const first = copies
    .fill(operator.identity as number)
    .slice(0, target.length)
    .reshape(target.shape);
  launchSerial(selection.within(first), operator, values, [threads, 1], { run, copy_stride: stride, share: length });
  merge(gpu, target, first, operator, { copies: threads, copy_stride: stride });
}

function launchSerial(
  selection: Selection,
  operator: Operator,
  values: ScalarArray,
  groups: [copies: number, owners: number],
  sizes: object,
): void {
  const { gpu, type } = values;
  const { shape, indexStrides } = selection;
  const walked = walkOf(selection, operator, values);
  const defines = {
    ...selectionDefines(selection),
    T: valueType(gpu, type),
    IS_HALF: type === "half",
    LINE_HAS_ONE_INDEX: indexStrides[shape.findLastIndex((size) => size > 1)] === 0,
    HAS_OWNERS: groups[1] > 1,
  };
  const { dispatch } = serialProgram(gpu, defines, walked);
  dispatch("accumulate", groups, { count: walked.columns, ...sizes, ...selectionArguments(selection) });
}

function merge(gpu: ComputeDevice, target: DeviceArray, first: DeviceArray, operator: Operator, sizes: object): void {
  const walked = walk({
    gpu,
    shape: target.shape,
    operator,
    oneByOne: true,
    arrays: [
      { name: "before", array: target, role: "read" },
      { name: "after", array: target, role: "write" },
      { name: "own", array: first, role: "read" },
    ],
  });
  const { groups, run } = share(target.length, LEAST_RUN, gpu.info.maxComputeUnits);
  mergeProgram(gpu, operator.type as ScalarName, walked).dispatch("merge", groups, {
    count: target.length,
    run,
    ...sizes,
  });
}
