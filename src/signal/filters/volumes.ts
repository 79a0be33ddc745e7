// The kernels know one layout, which kernels/patch.cl describes. This brings any view into it.

import { lengthOf, mergeAxes, type ScalarName } from "../../layout/index.ts";
import { type Planner, planCopy, type ScalarOperand } from "../../plan/index.ts";

/** Its axes are the batch, the depth, the height, the width and the channels. The last two have no gaps. */
export type Volumes = ScalarOperand;

/** Which of an array's axes make each of those five. */
export type Grouping = readonly [batch: Axes, depth: Axes, height: Axes, width: Axes, channels: Axes];
type Axes = readonly number[];

/** Up to three axes, in rising order, as depth, height and width. The later ones are channels, and the rest the batch. */
export function groupingFor(rank: number, axes: Axes): Grouping {
  const all = [...Array(rank).keys()];
  const last = axes.at(-1) ?? rank - 1;
  const own = (at: number): Axes => (axes.at(at) === undefined ? [] : [axes.at(at) as number]);
  return [all.filter((axis) => axis <= last && !axes.includes(axis)), own(-3), own(-2), own(-1), all.slice(last + 1)];
}

function viewed(array: ScalarOperand, grouping: Grouping): Volumes | undefined {
  const [batch, depth, height, width, channels] = grouping;
  const shape = grouping.map((axes) => lengthOf(axes.map((axis) => array.shape[axis] as number)));
  const merged = [batch, depth, height, [...width, ...channels]].map(
    (axes) => mergeAxes(array.shape, [array.strides], axes).strides[0] as number[],
  );
  if (merged.some((strides) => strides.length > 1) || (merged[3]?.[0] ?? 1) !== 1) return undefined;
  const strides = [...merged.slice(0, 3).map(([stride = 0]) => stride), shape[4] as number, 1];
  return array.with({ ...array.view, shape, strides });
}

/** Scratch memory with the shape of `like`, that can be viewed with this grouping. */
function arranged(planner: Planner, like: ScalarOperand, grouping: Grouping): ScalarOperand {
  const order = grouping.flat();
  const stored = planner.allocate<ScalarName>(
    like.type,
    order.map((axis) => like.shape[axis] as number),
  );
  return stored.permute(like.shape.map((_, axis) => order.indexOf(axis)));
}

/** Has `plan` calculate `to` from `from`. One whose layout does not suit goes through scratch memory. */
export function asVolumes(
  planner: Planner,
  [from, to]: readonly [ScalarOperand, ScalarOperand],
  grouping: Grouping,
  plan: (from: Volumes, to: Volumes) => void,
): void {
  const [input, output] = [from, to].map((array) =>
    viewed(array, grouping) ? array : arranged(planner, array, grouping),
  ) as [ScalarOperand, ScalarOperand];
  if (input !== from) planCopy(planner, from, input);
  plan(viewed(input, grouping) as Volumes, viewed(output, grouping) as Volumes);
  if (output !== to) planCopy(planner, output, to);
}

export function sizesOf({ shape }: Volumes) {
  const [batch, depth, height, width, channels] = shape as [number, number, number, number, number];
  return { batch, depth, height, width, channels, columns: width * channels };
}
