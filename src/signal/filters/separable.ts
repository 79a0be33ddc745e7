// A filter that can be applied along one axis after another.

import { ownCode } from "../../algorithms/internal.ts";
import { lengthOf } from "../../layout/index.ts";
import {
  applied,
  isSerial,
  load,
  type Planner,
  placed,
  planCalculation,
  planCopy,
  type ScalarOperand,
  type Target,
} from "../../plan/index.ts";
import { type Real, rounded } from "../shared/samples.ts";
import { equalTaps, equalWeight, fitsLine, MANY_CHANNELS, planDirect, planTwice, type Taps } from "./direct.ts";
import { type Filter, type Pass, planPass, type Types } from "./pass.ts";
import { planSlide } from "./slide.ts";
import { sizesOf, type Volumes } from "./volumes.ts";
import type { Extent } from "./window.ts";

export interface Separable extends Filter {
  /** By rising axis. With none, the samples are only converted. */
  readonly extents: readonly Extent[];
  /** The taps of each extent in turn. Without them, a sum is a mean. */
  readonly taps?: ScalarOperand | undefined;
}

/** An extent with its own taps. */
interface Factor extends Extent {
  readonly taps: Taps;
  readonly slides: boolean;
}

/** Up to this size, visiting each tap of a window of equal weights is quicker than sliding. */
const mostVisited = (target: Target): number => (isSerial(target) ? 32 : 40);
/** Fewer signals than this do not fill a patch. */
const MANY_ROWS = 8;

export function planSeparable(planner: Planner, filter: Separable, x: ScalarOperand, out: ScalarOperand): void {
  const { arithmetic } = filter;
  const isMean = arithmetic.fold === "sum" && filter.taps === undefined;
  const between = arithmetic.fold === "sum" ? arithmetic.type : x.type;
  const factors = factorsOf(planner, filter);
  if (factors.length === 0) planConversion(planner, arithmetic.type as Real, x, out);
  for (let from = x; factors.length > 0; ) {
    const down = areOnePass(planner, { arithmetic, from, to: out }, factors) ? factors.shift() : undefined;
    const along = factors.shift() as Factor;
    const shape = from.shape.with(along.axis, out.shape[along.axis] as number);
    const to = factors.length === 0 ? out : planner.allocate(between, shape);
    planPass(planner, filter, down ? [down, along] : [along], [from, to], (pass) =>
      planStage(planner, isMean ? asMean(pass) : pass, down, along),
    );
    from = to;
  }
}

function asMean(pass: Pass): Pass {
  const weight = pass.window.reduce((product, size) => product * equalWeight(size), 1);
  return { ...pass, weight, scale: 1 / (weight * lengthOf(pass.window)) };
}

function factorsOf(planner: Planner, filter: Separable): Factor[] {
  const { extents, taps } = filter;
  let end = 0;
  return extents.map((extent) => {
    const { size } = extent;
    end += size;
    const slides = taps === undefined && size > mostVisited(planner.target);
    return {
      ...extent,
      slides,
      taps: taps?.slice(end - size, end) ?? (slides ? undefined : equalTaps(planner, filter, size)),
    };
  });
}

/** Whether just two factors are left, which one kernel can do. */
function areOnePass(planner: Planner, types: Types, [down, along, more]: readonly Factor[]): boolean {
  if (!down || !along || more || down.slides || along.slides || down.axis !== along.axis - 1) return false;
  return fitsLine(planner, types, along.size, lengthOf(types.from.shape.slice(along.axis + 1)));
}

function planStage(planner: Planner, pass: Pass, down: Factor | undefined, along: Factor): void {
  const { from, to } = pass;
  const { batch, channels } = sizesOf(from);
  if (along.slides) planSlide(planner, pass);
  else if (down) planTwice(planner, pass, down.taps, along.taps);
  else if (batch >= MANY_ROWS && channels < MANY_CHANNELS && fitsLine(planner, pass, along.size, channels)) {
    // Signals share work-groups as the rows of one picture, so that short ones leave no work-items idle.
    const asRows = (volumes: Volumes) => volumes.permute([1, 2, 0, 3, 4]);
    planTwice(planner, { ...pass, from: asRows(from), to: asRows(to) }, equalTaps(planner, pass, 1), along.taps);
  } else planDirect(planner, { ...pass, taps: along.taps?.reshape([1, 1, -1]) });
}

export function planConversion(planner: Planner, real: Real, x: ScalarOperand, out: ScalarOperand): void {
  const { shape, type } = out;
  if (x.type === type) planCopy(planner, x, out);
  else {
    const code = ownCode({ x: real }, type === "half" ? "float" : type, rounded("x", real, type));
    planCalculation(planner, { shape, results: [applied(code, [load(x, shape)])], outputs: [placed(out, shape)] });
  }
}
