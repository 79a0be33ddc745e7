// What `take` reads and `scatter` writes: the elements of an array at some indices of one axis. The selection has the
// array's shape, with the shape of the indices in place of that axis. selection.cl is the kernels' side of this.
// For `takeAlongAxis` the indices have the array's other axes too, and so differ from one line along the axis to the next.

import { type Defines, FAULTS_SOURCE, type Site } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { viewOf } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import {
  broadcastStrides,
  checkAxis,
  MOST_AXES,
  mergeAxes,
  type ScalarName,
  type Shape,
  shapeError,
} from "../../layout/index.ts";
import {
  type Check,
  combining,
  type Launch,
  type Operand,
  type Operator,
  type Planner,
  type ScalarOperand,
  type Walked,
  walk,
} from "../../plan/index.ts";
import { checkArray } from "../shared/array-checks.ts";
import { type FloatName, isFloat } from "../shared/scalars.ts";
import source from "./selection.cl" with { type: "text" };

export type IndexName = Exclude<ScalarName, FloatName>;

export const SELECTION_FILES = { "faults.cl": FAULTS_SOURCE, "selection.cl": source };

export interface Selection {
  readonly array: Operand;
  readonly indices: ScalarOperand;
  /** Without one, the array is indexed flat, in row-major order. */
  readonly axis: number | undefined;
  /** Where a stray index is reported. */
  readonly check: Check;
  readonly shape: Shape;
  /** Over the selection's shape, these lead to the elements that indices of 0 would select: the *origins*. */
  readonly originStrides: readonly number[];
  /** Over the selection's shape, these repeat the indices along the array's other axes. */
  readonly indexStrides: readonly number[];
  /** How many indices are in range, not counting negative ones. */
  readonly length: number;
  /** The axes that an index counts through. A view that is indexed flat can need several. */
  readonly sizes: readonly number[];
  readonly strides: readonly number[];
}

function replaced(outer: readonly number[], axis: number | undefined, inner: readonly number[]): readonly number[] {
  return axis === undefined ? inner : outer.toSpliced(axis, 1, ...inner);
}

export function checkIndices({ gpu }: DeviceArray, given: unknown): DeviceArray {
  const indices = checkArray("indices", given, { gpu });
  if (!isFloat(indices.type)) return indices;
  throw invalid("indices.type", indices.type, 'an integer type; cast(indices, "int") converts');
}

/** Checks a caller's indices and axis. */
export function checkSelection(
  name: string,
  array: DeviceArray,
  given: unknown,
  along: unknown,
): Pick<Selection, "axis" | "shape"> {
  const [outer, inner] = [viewOf(array).shape, viewOf(checkIndices(array, given)).shape];
  const axis = along === undefined ? undefined : checkAxis("axis", along, outer);
  const shape = replaced(outer, axis, inner);
  if (shape.length <= MOST_AXES) return { axis, shape };
  const problem = `together they make ${shape.length} axes, of at most ${MOST_AXES}. reshape() the indices to fewer`;
  throw shapeError([name, outer], ["indices", inner], problem);
}

/** `name` is what the error calls the array. */
export function straySite(name: string, axis: number | undefined): Site {
  return { array: axis === undefined ? name : `axis ${axis} of ${name}` };
}

export function select(array: Operand, indices: ScalarOperand, axis: number | undefined, check: Check): Selection {
  const zeros = ({ shape }: Operand) => shape.map(() => 0);
  const indexed = mergeAxes(array.shape, [array.strides], axis === undefined ? [...array.shape.keys()] : [axis]);
  return {
    array,
    indices,
    axis,
    check,
    shape: replaced(array.shape, axis, indices.shape),
    originStrides: replaced(array.strides, axis, zeros(indices)),
    indexStrides: replaced(zeros(array), axis, indices.strides),
    length: axis === undefined ? array.length : (array.shape[axis] as number),
    sizes: indexed.sizes,
    strides: indexed.strides[0] as number[],
  };
}

/** `shape` is what the indices broadcast to, and but for `axis`, the array too. */
export function selectAlong(
  array: Operand,
  indices: ScalarOperand,
  axis: number,
  shape: Shape,
  check: Check,
): Selection {
  return {
    ...select(array, indices, axis, check),
    shape,
    originStrides: broadcastStrides(array.view, shape).with(axis, 0),
    indexStrides: broadcastStrides(indices.view, shape),
  };
}

/** The same selection from another array of the same shape. */
export function within(other: Operand, { indices, axis, check }: Selection): Selection {
  return select(other, indices, axis, check);
}

/** The macros of selection.cl, for a kernel that sees an element as `words` words. */
export function selectionDefines({ indices, sizes, strides }: Selection, words = 1): Defines {
  return {
    INDEX_TYPE: indices.type,
    INDEXED_AXES: Math.max(sizes.length, 1),
    IS_DENSE: (strides[0] ?? 1) * words === 1,
  };
}

const asLong8 = (values: readonly number[], factor = 1) =>
  Array.from({ length: MOST_AXES }, (_, axis) => (values[axis] ?? 0) * factor);

/** The values of SELECTION_PARAMETERS, for that kernel. */
export function selectionArguments({ check, length, sizes, strides }: Selection, words = 1): Launch["named"] {
  return sizes.length > 1
    ? { ...check, length, sizes: asLong8(sizes), strides: asLong8(strides, words) }
    : { ...check, length, strides: (strides[0] ?? 0) * words };
}

/** A walk in which `operator` combines `values`, which stretch to the selection's shape, into its elements. */
export function walkWithValues(
  planner: Planner,
  { array, indices, shape, originStrides, indexStrides }: Selection,
  operator: Operator,
  values: Operand,
): Walked {
  return walk(planner, {
    shape,
    operator: combining(operator),
    oneByOne: true,
    arrays: [
      { name: "origins", array, role: "write", strides: originStrides },
      { name: "indices", array: indices, role: "read", strides: indexStrides },
      { name: "values", array: values, role: "read" },
    ],
  });
}
