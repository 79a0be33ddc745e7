/// <reference path="../../cl.d.ts" />

// A pass along one axis with equal weights, whose cost does not grow with the window. See kernels/slide.cl.

import type { Planner } from "../../plan/index.ts";
import { planSlideInLine, turned } from "./direct.ts";
import source from "./kernels/slide.cl" with { type: "text" };
import { CPU_LANES, filterTemplate, launchItems, type Pass } from "./pass.ts";
import { sizesOf, type Volumes } from "./volumes.ts";

const BLOCK = 8;
/** With more blocks in a window, sliding over their totals is quicker than reading them all. */
const MOST_BLOCKS = 16;

const slideKernels = filterTemplate<{ isWide: boolean }>({
  rows: () => BLOCK,
  lanes: ({ isWide }) => (isWide ? CPU_LANES : 1),
  recipe: () => ({ files: { "slide.cl": source } }),
});

/** The window is at least two blocks long. It is along the width, and the depth and height are 1. */
export function planSlide(planner: Planner, pass: Pass): void {
  // A window that reaches past both ends from every place has all that a longer one could add to a minimum or maximum.
  const radius = Math.max(sizesOf(pass.from).width, BLOCK);
  const isLonger = pass.arithmetic.fold !== "sum" && pass.window[2] > 2 * radius + 1;
  const own: Pass = isLonger ? { ...pass, window: [1, 1, 2 * radius + 1], before: [0, 0, radius] } : pass;
  if (!planSlideInLine(planner, own)) planDown(planner, turned(own));
}

function planDown(planner: Planner, pass: Pass): void {
  const { batch, height, columns } = sizesOf(pass.to);
  // Rusticl has no vector instructions for a work-item, and takes over a minute to compile each lane of bytes apart.
  const isWide = columns >= CPU_LANES && planner.target.info.nativeVectorWidthFloat > 1;
  const kernels = slideKernels(planner, pass, { isWide });
  const pitch = Math.ceil(columns / kernels.lanes) * kernels.lanes;
  const scratch = (rows: number): Volumes =>
    planner.allocate(pass.arithmetic.type, [batch, 1, rows, 1, pitch]).slice(0, columns, { axis: 4 });
  const [patches, whole] = [Math.ceil(height / BLOCK), Math.floor(pass.window[1] / BLOCK) - 1];

  const totals = scratch(patches + whole - 1);
  launchItems({ ...kernels, rows: 1 }, "total_blocks", { ...pass, to: totals }, { blocks: totals.storage });
  const middles = whole > MOST_BLOCKS ? scratch(patches) : totals;
  if (middles !== totals)
    planDown(planner, {
      ...pass,
      from: totals,
      to: middles,
      window: [1, whole, 1],
      before: [0, 0, 0],
      fill: 0,
      scale: 1,
      weight: 1,
    });
  const named = { blocks: middles.storage, height: sizesOf(middles).height, count: middles === totals ? whole : 1 };
  launchItems(kernels, "slide", pass, named);
}
