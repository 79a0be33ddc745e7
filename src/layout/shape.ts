// Shapes and axes, with NumPy's meanings: checking them, broadcasting them, and naming them in errors.

import { integer } from "../check.ts";
import { failure, invalid, type OpenCLError } from "../errors.ts";

/** The size of each axis of an array, from the outermost. A lone value has the shape `[]`. */
export type Shape = readonly number[];

export const MOST_AXES = 8;

export function lengthOf(shape: Shape): number {
  let length = 1;
  for (let axis = 0; axis < shape.length; axis++) length *= shape[axis] as number;
  return length;
}

export function showShape(shape: Shape): string {
  return `[${shape.join(", ")}]`;
}

export function sameShape(a: Shape, b: Shape): boolean {
  if (a.length !== b.length) return false;
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false;
  return true;
}

/** The strides, in elements, of an array whose last axis varies fastest and that has no gaps. */
export function rowMajorStrides(shape: Shape): number[] {
  const strides = shape.slice();
  for (let axis = shape.length - 1, stride = 1; axis >= 0; axis--) {
    strides[axis] = stride;
    stride *= (shape[axis] as number) || 1;
  }
  return strides;
}

/** A caller's shape, or a length, which stands for a shape of one axis. */
export function checkShape(name: string, given: unknown): number[] {
  if (!Array.isArray(given)) return [integer(name === "shape" ? "length" : name, given)];
  if (given.length > MOST_AXES) throw invalid(name, given, `at most ${MOST_AXES} axes`);
  const shape: number[] = given.slice();
  let most = 1;
  for (let axis = 0; axis < shape.length; axis++) {
    const size = shape[axis] as number;
    if (!Number.isSafeInteger(size) || size < 0) integer(`${name}[${axis}]`, size);
    most *= size || 1;
  }
  if (!Number.isSafeInteger(most)) throw invalid(name, given, "fewer than 2^53 elements");
  return shape;
}

/** A caller's shape for `length` elements, in which one size may be -1 for "as many as it takes". */
export function checkShapeFor(length: number, given: unknown): number[] {
  const sizes: unknown[] = Array.isArray(given) ? given : [given];
  const free = sizes.indexOf(-1);
  const shape = checkShape("shape", free < 0 ? sizes : sizes.with(free, 1));
  if (free >= 0) shape[free] = length / lengthOf(shape);
  if (lengthOf(shape) === length && shape.every(Number.isInteger)) return shape;
  throw invalid("shape", given, `sizes that multiply to ${length}, the number of elements`);
}

function axisIn(given: unknown, { length: rank }: Shape): number | undefined {
  const isAxis = Number.isInteger(given) && (given as number) >= -rank && (given as number) < rank;
  return isAxis ? ((given as number) + rank) % rank : undefined;
}

/** A caller's axis, counted from 0. A negative one counts from the last. */
export function checkAxis(name: string, given: unknown, shape: Shape): number {
  const axis = axisIn(given, shape);
  if (axis !== undefined) return axis;
  const rank = shape.length;
  const range = rank === 0 ? "an array with an axis" : `an integer from ${-rank} to ${rank - 1}`;
  throw invalid(name, given, `${range}, since the shape is ${showShape(shape)}`);
}

/** A caller's axis, or list of distinct axes, in the order given. */
export function checkAxes(name: string, given: unknown, shape: Shape): number[] {
  if (!Array.isArray(given)) return [checkAxis(name, given, shape)];
  const axes: number[] = [];
  let isRepeated = false;
  for (let index = 0; index < given.length; index++) {
    // Wording the name takes longer than the check.
    const axis = axisIn(given[index], shape) ?? checkAxis(`${name}[${index}]`, given[index], shape);
    isRepeated ||= axes.includes(axis);
    axes.push(axis);
  }
  if (isRepeated) throw invalid(name, given, "each axis at most once");
  return axes;
}

/** A shape, and what it is the shape of. */
export type NamedShape = readonly [name: string, shape: Shape];

/** The error for two shapes that disagree. `problem` names the axis. */
export function shapeError([name, shape]: NamedShape, [otherName, other]: NamedShape, problem: string): OpenCLError {
  const both = `${name} has the shape ${showShape(shape)} and ${otherName} has ${showShape(other)}`;
  return failure("InvalidArgument", `${both}: ${problem}.`);
}

/** Broadcasting lines shapes up at their last axes, so its errors count axes from there. */
function sizesDiffer(a: NamedShape, b: NamedShape, axis: number, rule: string): OpenCLError {
  return shapeError(
    a,
    b,
    `on axis ${axis} the sizes are ${a[1].at(axis) ?? "missing"} and ${b[1].at(axis) ?? "missing"}. ${rule}`,
  );
}

/** Refuses a shape that is not `expected`. */
export function requireShape(given: NamedShape, expected: NamedShape): void {
  if (sameShape(given[1], expected[1])) return;
  let axis = -1;
  while (given[1].at(axis) === expected[1].at(axis)) axis--;
  throw sizesDiffer(given, expected, axis, "They must be equal; slice() or reshape() one of them");
}

/** Refuses a shape that does not stretch to `target`. */
export function requireBroadcast(given: NamedShape, target: NamedShape): void {
  for (let axis = -1; axis >= -given[1].length; axis--) {
    const [size, wanted] = [given[1].at(axis), target[1].at(axis)];
    if (size === wanted || (size === 1 && wanted !== undefined)) continue;
    throw sizesDiffer(given, target, axis, "They must be equal, or the first must be 1");
  }
}

/** The shape that two stretch to, if there is one. Mostly that is the first itself. */
function stretched(a: Shape, b: Shape): Shape | undefined {
  if (a.length < b.length) return stretched(b, a);
  let result = a;
  for (let axis = 0, at = a.length - b.length; axis < b.length; axis++, at++) {
    const size = b[axis] as number;
    if (size === 1 || size === a[at]) continue;
    if (a[at] !== 1) return undefined;
    result = result.with(at, size);
  }
  return result;
}

/** The error for a shape that does not go with what those before it stretch to. */
function cannotStretch(shapes: readonly NamedShape[], named: NamedShape, soFar: Shape): OpenCLError {
  let axis = -named[1].length;
  while (stretched([named[1].at(axis) as number], [soFar.at(axis) ?? 1])) axis++;
  const earlier = shapes.find(([, other]) => other.at(axis) === soFar.at(axis)) as NamedShape;
  return sizesDiffer(earlier, named, axis, "They must be equal, or one must be 1");
}

/** The shape that all of these stretch to. An axis of size 1, or a missing leading one, stretches. */
export function broadcastShapes(shapes: readonly NamedShape[]): Shape {
  let result = shapes[0]?.[1] ?? [];
  for (let at = 1; at < shapes.length; at++) {
    const named = shapes[at] as NamedShape;
    const both = named[1] === result ? result : stretched(result, named[1]);
    if (both === undefined) throw cannotStretch(shapes, named, result);
    result = both;
  }
  return result;
}
