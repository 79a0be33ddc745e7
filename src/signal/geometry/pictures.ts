// What `resize` and `affineTransform` have in common.

import { integer, listOf } from "../../check.ts";
import { failure, invalid } from "../../errors.ts";
import { checkShape, type ScalarName, type Shape, showShape } from "../../layout/index.ts";
import type { Device } from "../../plan/index.ts";
import type { Types } from "../shared/lanes.ts";
import { realFor } from "../shared/samples.ts";

const MOST_CHANNELS = 4;
/** `resize` keeps a table of weights for an axis, which for a longer one would take gigabytes. */
const LONGEST_AXIS = 2 ** 24;

/** The last axis, if it is short and is left alone. A kernel then takes it as the channels of a pixel. */
export function channelAxis(shape: Shape, changed: readonly number[]): number | undefined {
  const last = shape.length - 1;
  return last > 0 && !changed.includes(last) && (shape[last] as number) <= MOST_CHANNELS ? last : undefined;
}

/** Where results are elements of the input, they keep every bit. */
export function typesFor(device: Device, from: ScalarName, to: ScalarName, copies: boolean): Types {
  return { from, held: copies && from === to && to !== "half" ? to : realFor(device, from, to), to };
}

/** The whole shape of a result, from the caller's sizes for some axes. */
export function resultShape(from: Shape, axes: readonly number[], given: readonly number[]): Shape {
  const sizes = listOf("shape", given, (size, name) => integer(name, size, 0, LONGEST_AXIS));
  if (sizes.length !== axes.length) throw invalid("shape", given, `a size for each of the axes [${axes.join(", ")}]`);
  if (from.some((size) => size > LONGEST_AXIS))
    throw invalid("m.shape", from, `at most ${LONGEST_AXIS} elements along each axis; pass it in slices`);
  return checkShape(
    "The result's shape",
    from.map((size, axis) => sizes[axes.indexOf(axis)] ?? size),
  );
}

export function requireElements(from: Shape, to: Shape): void {
  if (!from.includes(0) || to.includes(0)) return;
  const problem = `m has the shape ${showShape(from)}, so it has no elements to make the shape ${showShape(to)} from`;
  throw failure("InvalidArgument", `${problem}. Pass an array that is not empty.`);
}
