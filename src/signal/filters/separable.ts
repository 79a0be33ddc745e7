// A filter that can be applied along one axis after another.

import { ownCode } from "../../algorithms/internal.ts";
import { lengthOf, type Shape } from "../../layout/index.ts";
import {
  applied,
  load,
  type Planner,
  placed,
  planCalculation,
  planCopy,
  type ScalarOperand,
} from "../../plan/index.ts";
import { type Real, rounded } from "../shared/samples.ts";
import { fitsLine, MANY_CHANNELS, ones, planDirect, planTwice, type Taps } from "./direct.ts";
import { type Filter, type Pass, planPass } from "./pass.ts";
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

/** What one pass does: a factor, and the one along the axis before it if both fit one kernel. */
interface Stage {
  readonly down?: Factor;
  readonly along: Factor;
}

/** Up to this size, visiting each tap of a window of equal weights is quicker than sliding. */
const MOST_VISITED = 32;
/** Fewer signals than this do not fill a patch. */
const MANY_ROWS = 8;

export function planSeparable(planner: Planner, filter: Separable, x: ScalarOperand, out: ScalarOperand): void {
  const { arithmetic } = filter;
  const isMean = arithmetic.fold === "sum" && filter.taps === undefined;
  const stages = stagesOf(planner, filter, x.shape);
  if (stages.length === 0) planConversion(planner, arithmetic.type as Real, x, out);
  let from = x;
  for (const stage of stages) {
    const { axis } = stage.along;
    const between = arithmetic.fold === "sum" ? arithmetic.type : x.type;
    const to =
      stage === stages.at(-1) ? out : planner.allocate(between, from.shape.with(axis, out.shape[axis] as number));
    planPass(planner, filter, stage.down ? [stage.down, stage.along] : [stage.along], [from, to], (pass) =>
      planStage(planner, { ...pass, scale: isMean ? 1 / lengthOf(pass.window) : 1 }, stage),
    );
    from = to;
  }
}

function stagesOf(planner: Planner, filter: Separable, shape: Shape): Stage[] {
  const { extents, taps, arithmetic } = filter;
  let end = 0;
  const factors = extents.map((extent): Factor => {
    const { size } = extent;
    end += size;
    const slides = taps === undefined && size > MOST_VISITED;
    return {
      ...extent,
      slides,
      taps: taps?.slice(end - size, end) ?? (slides ? undefined : ones(planner, filter, size)),
    };
  });
  const stages = factors.map((along): Stage => ({ along }));
  const [down, along] = [factors.at(-2), factors.at(-1)];
  if (!down || !along || down.slides || along.slides || down.axis !== along.axis - 1) return stages;
  const fits = fitsLine(planner, arithmetic.type, along.size, lengthOf(shape.slice(along.axis + 1)));
  return fits ? [...stages.slice(0, -2), { down, along }] : stages;
}

function planStage(planner: Planner, pass: Pass, { down, along }: Stage): void {
  const { from, to, arithmetic } = pass;
  const { batch, channels } = sizesOf(from);
  if (along.slides) planSlide(planner, pass);
  else if (down) planTwice(planner, pass, down.taps, along.taps);
  else if (batch >= MANY_ROWS && channels < MANY_CHANNELS && fitsLine(planner, arithmetic.type, along.size, channels)) {
    // Signals share work-groups as the rows of one picture, so that short ones leave no work-items idle.
    const asRows = (volumes: Volumes) => volumes.permute([1, 2, 0, 3, 4]);
    planTwice(planner, { ...pass, from: asRows(from), to: asRows(to) }, ones(planner, pass, 1), along.taps);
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
