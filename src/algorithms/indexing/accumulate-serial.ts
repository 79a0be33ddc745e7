// `scatter` with add, min or max, without atomics. Each thread gets its own copy of a small target, or its own part of
// a large one.

import type { Defines } from "../../codegen/index.ts";
import { lengthOf, type ScalarName } from "../../layout/index.ts";
import {
  combining,
  type Launch,
  type Operand,
  type Operator,
  type Planner,
  share,
  template,
  walk,
} from "../../plan/index.ts";
import { sizeOf } from "../shared/scalars.ts";
import serialSource from "./accumulate-serial.cl" with { type: "text" };
import mergeSource from "./merge-copies.cl" with { type: "text" };
import {
  SELECTION_FILES,
  type Selection,
  selectionArguments,
  selectionDefines,
  walkWithValues,
  within,
} from "./selection.ts";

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

const mergeProgram = template((type: string) => ({
  group: 1,
  defines: { T: type },
  files: { "merge-copies.cl": mergeSource },
}));

export function planSerialAccumulation(
  planner: Planner,
  selection: Selection,
  operator: Operator,
  values: Operand,
): void {
  const { array: target, length, shape } = selection;
  const [type, count] = [target.type as ScalarName, lengthOf(shape)];
  const { groups: threads, run } = share(count, LEAST_RUN, planner.info.maxComputeUnits);
  if (threads === 1 || length === 0 || threads * target.length * VALUES_PER_COPIED_ELEMENT > count) {
    const owners = share(length, 1, Math.min(threads, MOST_OWNERS));
    accumulate(planner, selection, operator, values, [1, owners.groups], {
      run: count,
      copy_stride: 0,
      share: owners.run,
    });
    return;
  }
  const stride = target.length + GAP_BYTES / sizeOf(type);
  const first = planner
    .filled(type, threads * stride, operator.identity)
    .slice(0, target.length)
    .reshape(target.shape);
  accumulate(planner, within(first, selection), operator, values, [threads, 1], {
    run,
    copy_stride: stride,
    share: length,
  });
  merge(planner, target, first, operator, threads, stride);
}

function accumulate(
  planner: Planner,
  selection: Selection,
  operator: Operator,
  values: Operand,
  groups: [copies: number, owners: number],
  sizes: Launch["named"],
): void {
  const { array, shape, indexStrides } = selection;
  const walked = walkWithValues(planner, selection, operator, values);
  const defines = {
    ...selectionDefines(selection),
    T: operator.type,
    IS_HALF: array.type === "half",
    LINE_HAS_ONE_INDEX: indexStrides[shape.findLastIndex((size) => size > 1)] === 0,
    HAS_OWNERS: groups[1] > 1,
  };
  const { launch } = serialProgram(planner, defines, walked);
  launch("accumulate", groups, { count: walked.columns, ...sizes, ...selectionArguments(selection) });
}

/** The copies lie `stride` elements apart, from `first` on. */
function merge(
  planner: Planner,
  target: Operand,
  first: Operand,
  operator: Operator,
  copies: number,
  stride: number,
): void {
  const count = target.length;
  const walked = walk(planner, {
    shape: target.shape,
    operator: combining(operator),
    oneByOne: true,
    arrays: [
      { name: "before", array: target, role: "read" },
      { name: "after", array: target, role: "write" },
      { name: "own", array: first, role: "read" },
    ],
  });
  const { groups, run } = share(count, LEAST_RUN, planner.info.maxComputeUnits);
  mergeProgram(planner, operator.type, walked).launch("merge", groups, { count, run, copies, copy_stride: stride });
}
