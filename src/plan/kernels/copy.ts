/// <reference path="../../cl.d.ts" />

// OpenCL copies and fills only memory without gaps, so any other view takes a kernel. It moves bytes, and so serves
// every element type.

import { mergeAxes, numericArray, numericType, type TypedArray, widestWord } from "../../layout/index.ts";
import { Input, type Operand, overlaps } from "../operand.ts";
import type { Planner } from "../planner.ts";
import { template } from "../template.ts";
import { type WalkedArray, walk } from "../walk.ts";
import source from "./copy.cl" with { type: "text" };

/** The words for each work-item of a CPU, and of a GPU. */
const [SERIAL_RUN, ITEMS] = [16384, 8];

const copyProgram = template((WORD: string) => ({ defines: { WORD, ITEMS }, files: { "copy.cl": source } }));

function planStrided(planner: Planner, from: Operand, to: Operand): void {
  // An element's bytes are one more axis. The widest word that divides everything then moves the most at a time.
  const inBytes = [...from.shape, from.view.elementBytes];
  const byteStrides = [from, to].map(({ view }) => [...view.strides.map((n) => n * view.elementBytes), 1]);
  const axes = mergeAxes(inBytes, byteStrides, [...inBytes.keys()]);
  const dense = axes.strides.every((own) => own.at(-1) === 1) ? (axes.sizes.pop() as number) : 1;
  const outer = axes.strides.map((own) => own.slice(0, axes.sizes.length));
  const [elementBytes, word] = widestWord([dense, from.view.byteOffset, to.view.byteOffset, ...outer.flat()]);

  const shape = [...axes.sizes, dense / elementBytes];
  const arrays = [from, to].map((side, at): WalkedArray => {
    const strides = [...(outer[at] as number[]).map((n) => n / elementBytes), 1];
    const array = side.with({ shape, strides, byteOffset: side.view.byteOffset, elementBytes }, word);
    return at === 0 ? { name: "from", role: "read", array } : { name: "to", role: "write", array };
  });
  const walked = walk(planner, { shape, arrays, oneByOne: true });
  const { target, launch } = copyProgram(planner, word, walked);
  const run = target.group === 1 ? SERIAL_RUN : ITEMS;
  launch("copy_view", Math.ceil(walked.columns / run / target.group), { count: walked.columns, run });
}

/** The two have one shape and one size of element. They may overlap. */
export function planCopy(planner: Planner, from: Operand, to: Operand): void {
  if (to.length === 0) return;
  if (overlaps(from, to)) {
    const apart = planner.allocate(from.type, from.shape);
    planCopy(planner, from, apart);
    planCopy(planner, apart, to);
  } else if (from.isContiguous && to.isContiguous) planner.add({ is: "copy", from, to });
  else planStrided(planner, from, to);
}

/** `value` is a number or a vector, or an input that has one element's bytes. Their count must be a power of two, as OpenCL asks. */
export function planFill(planner: Planner, to: Operand, value: number | bigint | readonly number[] | Input): void {
  if (to.length === 0) return;
  const pattern: TypedArray | Input =
    value instanceof Input ? value : numericArray(numericType("type", to.type), "value", [value]);
  const filled = to.isContiguous ? to : planner.allocate(to.type, []);
  planner.add({ is: "fill", to: filled, pattern });
  if (filled !== to) planStrided(planner, filled.broadcastTo(to.shape), to);
}
