/// <reference path="../../cl.d.ts" />

import {
  hasDoubles,
  type Input,
  isSerial,
  type Planner,
  type ScalarOperand,
  type Target,
  template,
} from "../../plan/index.ts";
import { BORDER_FILES } from "../shared/border.ts";
import { type Types, walkBatch, withLanes } from "../shared/lanes.ts";
import { realFor } from "../shared/samples.ts";
import source from "./affine.cl" with { type: "text" };
import { channelAxis, typesFor } from "./pictures.ts";
import { planCoefficients } from "./spline.ts";

export interface Warping {
  readonly axes: readonly number[];
  readonly order: number;
  /** How far the spline's coefficients reach beyond the samples. The matrix allows for it. */
  readonly margin: number;
}

/** The pixels for each work-item of a GPU, and of a CPU. */
const [ITEMS, SERIAL_ITEMS] = [4, 4096];

function tileOf(rank: number, target: Target): { TILE_WIDTH: number; TILE_HEIGHT: number } {
  const [pixels, width] = isSerial(target) ? [SERIAL_ITEMS, 64] : [ITEMS * target.group, 32];
  return rank === 1 ? { TILE_WIDTH: pixels, TILE_HEIGHT: 1 } : { TILE_WIDTH: width, TILE_HEIGHT: pixels / width };
}

const affineProgram = template(({ rank, order, ...types }: Types & { rank: number; order: number }, target) =>
  withLanes(types, target, {
    defines: {
      RANK: rank,
      ORDER: order,
      HAS_DOUBLES: hasDoubles(target),
      POSITION: hasDoubles(target) ? "double" : "long",
      ...tileOf(rank, target),
    },
    files: { ...BORDER_FILES, "affine.cl": source },
  }),
);

export function planAffine(
  planner: Planner,
  m: ScalarOperand,
  out: ScalarOperand,
  job: Warping,
  numbers: Readonly<Record<"matrix" | "border" | "fill", Input>>,
): void {
  const { axes, order } = job;
  const x = order === 3 ? planCoefficients(planner, m, job, realFor(planner, m.type, out.type), numbers) : m;
  // The kernel has three axes and the channels. A negative axis is one that the arrays lack.
  const own = [...[-1, -1, ...axes].slice(-3), channelAxis(x.shape, axes) ?? -1];
  const walked = walkBatch(planner, x, out, own);
  const types = typesFor(planner, x.type, out.type, order === 0);
  const { target, launch } = affineProgram(planner, { ...types, rank: axes.length, order }, walked);
  const ofOwn = (values: readonly number[]) => own.map((axis) => values[axis] ?? 1);
  const [depth, height, width] = ofOwn(out.shape) as [number, number, number];
  const { TILE_WIDTH, TILE_HEIGHT } = tileOf(axes.length, target);
  const [tiles_down, tiles_across] = [Math.ceil(height / TILE_HEIGHT), Math.ceil(width / TILE_WIDTH)];
  launch("affine", walked.rows * depth * tiles_down * tiles_across, {
    ...{ depth, height, width, tiles_down, tiles_across, ...numbers },
    ...{ sizes: ofOwn(x.shape), x_steps: ofOwn(x.strides), out_steps: ofOwn(out.strides) },
  });
}
