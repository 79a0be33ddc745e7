/// <reference path="../../cl.d.ts" />

import { addition, bitsOf, isFloat, planScan, sizeOf } from "../../algorithms/internal.ts";
import { ATOMICS_SOURCE } from "../../codegen/index.ts";
import type { ScalarName } from "../../layout/index.ts";
import {
  combining,
  isSerial,
  type Operand,
  type Planner,
  powerOfTwoFrom,
  type ScalarOperand,
  template,
  walk,
} from "../../plan/index.ts";
import source from "./label.cl" with { type: "text" };

/** The last `rank` axes make one picture, and those before them are a batch. */
export interface Labelling {
  readonly rank: number;
  readonly connectivity: number;
}

const BITS = 32;
/** The words for each work-item of a CPU. */
const ITEMS = 2048;

/** Elements are read as their bits. Those that tell a float from zero are all but its sign. */
const labelProgram = template((type: ScalarName) => ({
  defines: {
    ITEMS,
    SIGNIFICANT: `((${bitsOf(type)})${2n ** BigInt(8 * sizeOf(type) - Number(isFloat(type))) - 1n}ul)`,
  },
  files: { "atomics.cl": ATOMICS_SOURCE, "label.cl": source },
}));

export function planLabel(
  planner: Planner,
  x: ScalarOperand,
  out: Operand,
  count: Operand,
  { rank, connectivity }: Labelling,
): void {
  const { shape, type } = x;
  const [width = 1, height = 1, depth = 1] = shape.slice(-rank).reverse();
  const axes = [...shape.keys()];
  const walked = walk(planner, {
    shape,
    rowAxes: axes.slice(0, -1),
    columnAxes: axes.slice(-1),
    arrays: [
      { name: "x", array: x.as(bitsOf(type)), role: "read" },
      { name: "out", array: out, role: "write" },
    ],
    oneByOne: true,
  });
  const { target, launch } = labelProgram(planner, type, walked);

  const across = Math.ceil(width / BITS);
  const words = walked.rows * across;
  const nodesInWord = powerOfTwoFrom(Math.min(width, BITS) / 2);
  const [counts, ends] = [planner.allocate("uint", words), planner.allocate("uint", words)];
  const named = {
    ...{ words, across, width, height, depth, connectivity },
    shift: Math.log2(nodesInWord),
    mask: planner.allocate("uint", words).storage,
    parents: planner.allocate("uint", words * nodesInWord).storage,
    roots: planner.allocate("ushort", words).storage,
    counts: counts.storage,
    ends: ends.storage,
    count: count.storage,
  };
  const groups = Math.ceil(words / (isSerial(target) ? ITEMS : target.group));
  for (const kernel of ["pack", "link", "count_roots"]) launch(kernel, groups, named);
  planScan(planner, counts, ends, combining(addition(planner, "uint")), {});
  launch("paint", groups, named);
}
