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

/** The pixels for each work-item of a CPU. */
const SERIAL_ITEMS = 4096;
/** For a GPU's, if that leaves enough work-groups, and otherwise. */
const [MANY_ITEMS, FEW_ITEMS] = [16, 4];
const GROUPS_PER_UNIT = 16;

/** A GPU's tile is no wider than the patches of its warps, which have 8 columns each. */
function tileWidth(rank: number, target: Target): number {
  if (isSerial(target)) return rank === 1 ? SERIAL_ITEMS : 64;
  return rank === 1 ? FEW_ITEMS * target.group : Math.min(32, target.group / 4);
}

function tilePixels(target: Target, pixels: number): number {
  if (isSerial(target)) return SERIAL_ITEMS;
  const { group, info } = target;
  return group * (pixels >= MANY_ITEMS * group * GROUPS_PER_UNIT * info.maxComputeUnits ? MANY_ITEMS : FEW_ITEMS);
}

interface Kernel extends Types {
  readonly rank: number;
  readonly order: number;
  /** Whether offsets within a picture need 64 bits. */
  readonly isLong: boolean;
  /** A loop over channels keeps a pointer for each tap, which a GPU does better without. */
  readonly mayHaveChannels: boolean;
}

const affineProgram = template(({ rank, order, isLong, mayHaveChannels, ...types }: Kernel, target) =>
  withLanes(types, target, {
    defines: {
      RANK: rank,
      ORDER: order,
      HAS_DOUBLES: hasDoubles(target),
      MAY_HAVE_CHANNELS: mayHaveChannels,
      IS_DOUBLE: types.held === "double",
      POSITION: hasDoubles(target) ? "double" : "long",
      OFFSET: isLong || isSerial(target) ? "long" : "int",
      // A pixel with few taps is too little to keep a GPU's memory busy.
      AT_ONCE: !isSerial(target) && (order + 1) ** rank <= 4 ? 2 : 1,
      TILE_WIDTH: tileWidth(rank, target),
    },
    files: { ...BORDER_FILES, "affine.cl": source },
  }),
);

const reachOf = ({ shape, strides }: ScalarOperand): number =>
  shape.reduce((reach, size, axis) => reach + size * Math.abs(strides[axis] as number), 0);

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
  const isLong = Math.max(reachOf(x), reachOf(out)) >= 2 ** 31;
  const mayHaveChannels = isSerial(planner.target) || own[3] !== -1;
  const { target, launch } = affineProgram(
    planner,
    { ...types, rank: axes.length, order, isLong, mayHaveChannels },
    walked,
  );
  const ofOwn = (values: readonly number[]) => own.map((axis) => values[axis] ?? 1);
  const [depth, height, width] = ofOwn(out.shape) as [number, number, number];
  const tile_width = tileWidth(axes.length, target);
  const tile_height = axes.length === 1 ? 1 : tilePixels(target, out.length) / tile_width;
  const [tiles_down, tiles_across] = [Math.ceil(height / tile_height), Math.ceil(width / tile_width)];
  launch("affine", walked.rows * depth * tiles_down * tiles_across, {
    ...{ depth, height, width, tile_height, tiles_down, tiles_across, ...numbers },
    ...{ sizes: ofOwn(x.shape), x_steps: ofOwn(x.strides), out_steps: ofOwn(out.strides) },
  });
}
