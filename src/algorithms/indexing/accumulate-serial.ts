// `scatter` with add, min or max, without atomics. Each thread gets its own copy of a small target, or its own part of
// a large one.

import type { Defines } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { lengthOf, type NumericName } from "../../layout/index.ts";
import type { ScalarArray } from "../shared/array-checks.ts";
import type { Operator } from "../shared/operator.ts";
import { sizeOf } from "../shared/scalars.ts";
import { share } from "../shared/target.ts";
import { template } from "../shared/template.ts";
import { walk } from "../shared/walk.ts";
import serialSource from "./accumulate-serial.cl" with { type: "text" };
import mergeSource from "./merge-copies.cl" with { type: "text" };
import { SELECTION_FILES, type Selection, selectionArguments, selectionDefines, walkWithValues } from "./selection.ts";

/** Fewer values than this are not worth a thread of their own. */
const LEAST_RUN = 2 ** 14;
/** An owner is a thread with its own part of the target. Each reads all the indices, so more of them stop helping. */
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

const mergeProgram = template((type: NumericName) => ({
  group: 1,
  defines: { T: type },
  files: { "merge-copies.cl": mergeSource },
}));

export function accumulateSerially(selection: Selection, operator: Operator, values: ScalarArray): void {
  const { gpu, type } = selection.array as ScalarArray;
  const { array: target, geometry } = selection;
  const { length } = geometry;
  const count = lengthOf(geometry.shape);
  const { groups: threads, run } = share(count, LEAST_RUN, gpu.info.maxComputeUnits);
  if (threads === 1 || length === 0 || threads * target.length * VALUES_PER_COPIED_ELEMENT > count) {
    const owners = share(length, 1, Math.min(threads, MOST_OWNERS));
    launch(selection, operator, values, [1, owners.groups], { run: count, copy_stride: 0, share: owners.run });
    return;
  }
  const stride = target.length + GAP_BYTES / sizeOf(type);
  using copies = gpu.empty(type, threads * stride);
  copies.fill(operator.identity as number);
  const first = copies.slice(0, target.length).reshape(target.shape);
  launch(selection.within(first), operator, values, [threads, 1], { run, copy_stride: stride, share: length });
  merge(target, first, operator, threads, stride);
}

function launch(
  selection: Selection,
  operator: Operator,
  values: ScalarArray,
  groups: [copies: number, owners: number],
  sizes: object,
): void {
  const { gpu, type } = selection.array as ScalarArray;
  const { shape, indexStrides } = selection.geometry;
  const walked = walkWithValues(selection, operator, values);
  const defines = {
    ...selectionDefines(selection),
    T: operator.type,
    IS_HALF: type === "half",
    LINE_HAS_ONE_INDEX: indexStrides[shape.findLastIndex((size) => size > 1)] === 0,
    HAS_OWNERS: groups[1] > 1,
  };
  const { dispatch } = serialProgram(gpu, defines, walked);
  dispatch("accumulate", groups, { count: walked.columns, ...sizes, ...selectionArguments(selection) });
}

/** The copies lie `stride` elements apart, from `first` on. */
function merge(target: DeviceArray, first: DeviceArray, operator: Operator, copies: number, stride: number): void {
  const { gpu, length: count } = target;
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
  const { groups, run } = share(count, LEAST_RUN, gpu.info.maxComputeUnits);
  mergeProgram(gpu, operator.type, walked).dispatch("merge", groups, { count, run, copies, copy_stride: stride });
}
