/// <reference path="../../cl.d.ts" />

// OpenCL copies and fills only memory without gaps, so any other view takes a kernel. It moves bytes, and so serves
// every element type.

import { templateSource, walkSource } from "../../codegen/index.ts";
import type { Buffer } from "../../index.ts";
import { mergeAxes, planWalk, type View, type WalkForm, widestWord } from "../../layout/index.ts";
import { remember } from "../../memo.ts";
import { dispatch } from "../dispatch.ts";
import type { Runtime } from "../runtime.ts";
import source from "./strided-copy.cl" with { type: "text" };

/** A view, and the buffer that it describes. */
export type Placed = readonly [buffer: Buffer, view: View];

const ONE_BY_ONE = { pack: 1, isAligned: false };
/** The words for each work-item of a CPU, and the work-items in a group of a GPU. */
const [CPU_RUN, GPU_GROUP] = [16384, 256];

const sources = new Map<string, string>();

function sourceFor(form: WalkForm, word: string): string {
  const tracks = [
    { name: "from", role: "read", stored: word, value: word },
    { name: "to", role: "write", stored: word, value: word },
  ] as const;
  return templateSource({ defines: {}, files: { "<walk>": walkSource(form, tracks), "strided-copy.cl": source } });
}

/** The views have one shape, are not empty, and do not overlap. */
export function copyStrided(runtime: Runtime, [fromBuffer, from]: Placed, [toBuffer, to]: Placed): void {
  // An element's bytes are one more axis. The widest word that divides everything then moves the most at a time.
  const inBytes = [...from.shape, from.elementBytes];
  const byteStrides = [from, to].map(({ strides, elementBytes }) => [...strides.map((n) => n * elementBytes), 1]);
  const axes = mergeAxes(inBytes, byteStrides, [...inBytes.keys()]);
  const dense = axes.strides.every((own) => own.at(-1) === 1) ? (axes.sizes.pop() as number) : 1;
  const outer = axes.strides.map((own) => own.slice(0, axes.sizes.length));
  const multiples = [dense, from.byteOffset, to.byteOffset, ...outer.flat()];
  const [wordBytes, word] = widestWord(multiples);

  const shape = [...axes.sizes, dense / wordBytes];
  const tracks = outer.map((own) => ({
    strides: [...own.map((n) => n / wordBytes), 1],
    byteOffset: 0,
    elementBytes: 0,
  }));
  const { form, columns: count, numbers } = planWalk(shape, tracks, [], [...shape.keys()], ONE_BY_ONE);
  const text = remember(sources, word + JSON.stringify(form), () => sourceFor(form, word));
  const kernel = runtime.programs.get(text).kernels.copy_view;

  const isCpu = runtime.info.deviceType === "cpu";
  const [run, group] = isCpu ? [CPU_RUN, 1] : [1, Math.min(GPU_GROUP, kernel.maxWorkGroupSize)];
  const values = [count, run, fromBuffer, from.byteOffset, toBuffer, to.byteOffset, ...numbers];
  dispatch(kernel, values, { global: Math.ceil(count / run / group) * group, local: group });
}
