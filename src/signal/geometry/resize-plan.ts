/// <reference path="../../cl.d.ts" />

// One launch resizes the last axis before the channels, and one other. Each further axis takes a launch of its own.

import { sizeOf } from "../../algorithms/internal.ts";
import type { ScalarName } from "../../layout/index.ts";
import { isSerial, localBytesOf, type Planner, type ScalarOperand, type Target, template } from "../../plan/index.ts";
import { type Types, walkBatch, withLanes } from "../shared/lanes.ts";
import { realFor } from "../shared/samples.ts";
import { channelAxis, typesFor } from "./pictures.ts";
import source from "./resize.cl" with { type: "text" };
import { type FilterName, planWeights, type Scaling, tapsOf } from "./weights.ts";

const ROWS = 16;
const GROUPS_PER_UNIT = 8;
/** A warp takes this many elements of a row at a time. */
const STRETCH = 128;
/** Tiles that start at multiples of this store whole sectors of memory. */
const ALIGNMENT = 8;
/** A running sum of more terms than this starts to lose the later ones. */
const LONGEST_CHAIN = 8192;

/** The most elements across a tile, and across its strip. A strip leaves some local memory, so that more groups fit. */
function tileOf(held: ScalarName, target: Target): { WIDTH: number; SPAN: number } {
  if (isSerial(target)) return { WIDTH: 512, SPAN: 512 };
  return { WIDTH: target.group, SPAN: (0.75 * localBytesOf(target)) / ROWS / Math.max(4, sizeOf(held)) };
}

interface Kernel extends Types {
  readonly copies: boolean;
  readonly compensates: boolean;
}

const resizeProgram = template((kernel: Kernel, target) => {
  const { held, copies, compensates } = kernel;
  return withLanes(kernel, target, {
    defines: {
      COPIES: copies,
      COMPENSATES: compensates,
      REAL: copies ? "float" : held,
      ROWS,
      STRETCH,
      // The taps that a GPU reads together. Narrow samples are bound by their instructions, and not by the memory.
      AT_ONCE: copies ? 1 : sizeOf(kernel.from) < 4 ? 2 : 4,
      ...tileOf(held, target),
    },
    files: { "resize.cl": source },
  });
});

export function planResize(planner: Planner, m: ScalarOperand, out: ScalarOperand, filter: FilterName): void {
  const growth = (axis: number) => (out.shape[axis] as number) / (m.shape[axis] as number);
  const changed = [...m.shape.keys()].filter((axis) => growth(axis) !== 1);
  const channels = channelAxis(m.shape, changed);
  const columns = (channels ?? m.shape.length) - 1;
  const others = changed.filter((axis) => axis !== columns);
  const rows = others.pop() ?? columns - 1;

  // Whatever shrinks most goes first, so nothing in between is larger than both ends.
  const passes = [
    { rows, resized: [rows, columns], growth: (growth(rows) || 1) * (growth(columns) || 1) },
    ...others.map((axis) => ({ rows: axis, resized: [axis], growth: growth(axis) })),
  ].sort((a, b) => a.growth - b.growth);
  const { held } = typesFor(planner, m.type, out.type, filter === "nearest");
  passes.reduce((from, { rows, resized }, at) => {
    const shape = from.shape.map((size, axis) => (resized.includes(axis) ? (out.shape[axis] as number) : size));
    const to = at < passes.length - 1 ? planner.allocate(held, shape) : out;
    planPass(planner, from, to, [rows, columns, channels ?? -1], filter, held);
    return to;
  }, m);
}

/** In pixels. A tile's strip is one piece, unless its pixels would then share little of what they read. */
function tileWidth(across: Scaling, channels: number, held: ScalarName, target: Target): number {
  const { WIDTH, SPAN } = tileOf(held, target);
  const [taps, step] = [tapsOf(across), across.from / across.to];
  // A few elements more would cost a GPU a whole stretch.
  const span = isSerial(target) ? SPAN : Math.min(SPAN, Math.ceil((WIDTH * step) / STRETCH) * STRETCH);
  const strip = Math.max(Math.floor(span / channels), 3 * taps);
  const width = Math.min(Math.floor(WIDTH / channels), Math.floor((strip - taps) / step + Math.max(1, 1 / step)));
  // A GPU that shrinks a picture stores little, and gains more from a full strip.
  return width < 4 * ALIGNMENT || (step >= 2 && !isSerial(target)) ? width : width - (width % ALIGNMENT);
}

/** A negative axis is one that the arrays lack. */
function planPass(
  planner: Planner,
  x: ScalarOperand,
  out: ScalarOperand,
  axes: readonly [rows: number, columns: number, channels: number],
  filter: FilterName,
  held: ScalarName,
): void {
  const walked = walkBatch(planner, x, out, axes);
  const copies = filter === "nearest";
  const scalings = axes.map((axis): Scaling => ({ from: x.shape[axis] ?? 1, to: out.shape[axis] ?? 1, filter }));
  const [down, across, { to: channels }] = scalings as [Scaling, Scaling, Scaling];
  const compensates = Math.max(tapsOf(down), tapsOf(across)) > LONGEST_CHAIN;
  const { target, launch } = resizeProgram(planner, { from: x.type, held, to: out.type, copies, compensates }, walked);
  const stepsOf = (name: string, { strides }: ScalarOperand) => {
    const [row = 0, column = 1, channel = column] = axes.map((axis) => strides[axis]);
    return { [`${name}_row`]: row, [`${name}_column`]: column, [`${name}_channel`]: channel };
  };

  const tile_width = tileWidth(across, channels, held, target);
  const tiles_across = Math.ceil(across.to / tile_width);
  const groupsWith = (height: number) => walked.rows * tiles_across * Math.ceil(down.to / height);
  let tile_height = ROWS;
  const wanted = isSerial(target) ? 0 : GROUPS_PER_UNIT * target.info.maxComputeUnits;
  while (tile_height > 1 && groupsWith(tile_height) < wanted) tile_height /= 2;

  const real = copies ? "float" : realFor(planner, held);
  const [[row_spans, row_weights], [spans, weights]] = [
    planWeights(planner, down, real),
    planWeights(planner, across, real),
  ];
  launch("resize", groupsWith(tile_height), {
    ...{ height: down.to, width: across.to, channels, row_length: across.from * channels },
    ...{ tile_height, tile_width, tiles_across, tiles_down: Math.ceil(down.to / tile_height) },
    ...{ ...stepsOf("x", x), ...stepsOf("out", out), row_spans, row_weights, spans, weights },
  });
}
