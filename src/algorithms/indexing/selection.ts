// What `take` reads and `scatter` writes: the elements of an array at some indices of one axis. The selection has the
// array's shape, with the shape of the indices in place of that axis. selection.cl is the kernels' side of this.

import { type Defines, FAULTS_SOURCE } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { runtimeOf, viewOf } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import {
  checkAxis,
  lengthOf,
  MOST_AXES,
  mergeAxes,
  type ScalarName,
  type Shape,
  shapeError,
  type View,
} from "../../layout/index.ts";
import { Memo } from "../../memo.ts";
import { checkArray, type ScalarArray } from "../shared/array-checks.ts";
import type { Operator } from "../shared/operator.ts";
import { type FloatName, isFloat } from "../shared/scalars.ts";
import { type Walked, walk } from "../shared/walk.ts";
import source from "./selection.cl" with { type: "text" };

export type IndexName = Exclude<ScalarName, FloatName>;

export const SELECTION_FILES = { "faults.cl": FAULTS_SOURCE, "selection.cl": source };

export interface Selection {
  readonly array: DeviceArray;
  readonly indices: ScalarArray;
  readonly geometry: Geometry;
  /** The same selection from another array of the same shape. */
  within(other: DeviceArray): Selection;
}

/** What follows from the shapes and strides alone. Working it out takes as long as a launch, so it is remembered. */
export interface Geometry {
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
  /** What the error for a stray index calls the array. */
  readonly site: string;
}

const geometries = new Memo<Geometry>();

/** Checks a caller's indices and axis. Without an axis, the array is indexed flat, in row-major order. */
export function select(call: string, name: string, array: DeviceArray, given: unknown, along: unknown): Selection {
  const indices = checkArray("indices", given, { gpu: array.gpu });
  if (isFloat(indices.type))
    throw invalid("indices.type", indices.type, 'an integer type; cast(indices, "int") converts');
  const [view, own] = [viewOf(array), viewOf(indices)];
  const axis = along === undefined ? undefined : checkAxis("axis", along, view.shape);
  const geometry = geometries
    .key()
    .and(call)
    .and(name)
    .and(axis)
    .andEach(view.shape)
    .andEach(view.strides)
    .andEach(own.shape)
    .andEach(own.strides)
    .remember(() => geometryOf(call, name, view, own, axis));
  return { array, indices, geometry, within: (other) => select(call, name, other, indices, axis) };
}

function geometryOf(call: string, name: string, view: View, indices: View, axis: number | undefined): Geometry {
  const axes = axis === undefined ? [...view.shape.keys()] : [axis];
  const replaced = (outer: readonly number[], inner: readonly number[]) =>
    outer.toSpliced(axis ?? 0, axes.length, ...inner);
  const zeros = ({ shape }: View) => shape.map(() => 0);

  const shape = replaced(view.shape, indices.shape);
  if (shape.length > MOST_AXES) {
    const problem = `together they make ${shape.length} axes, of at most ${MOST_AXES}. reshape() the indices to fewer`;
    throw shapeError([name, view.shape], ["indices", indices.shape], problem);
  }
  const indexed = mergeAxes(view.shape, [view.strides], axes);
  return {
    shape,
    originStrides: replaced(view.strides, zeros(indices)),
    indexStrides: replaced(zeros(view), indices.strides),
    length: axis === undefined ? lengthOf(view.shape) : (view.shape[axis] as number),
    sizes: indexed.sizes,
    strides: indexed.strides[0] as number[],
    site: `${axis === undefined ? "" : `axis ${axis} of `}${name} in ${call}`,
  };
}

/** The macros of selection.cl, for a kernel that sees an element as `words` words. */
export function selectionDefines({ indices, geometry: { sizes, strides } }: Selection, words = 1): Defines {
  return {
    INDEX_TYPE: indices.type,
    INDEXED_AXES: Math.max(sizes.length, 1),
    IS_DENSE: (strides[0] ?? 1) * words === 1,
  };
}

const asLong8 = (values: readonly number[], factor = 1) =>
  Array.from({ length: MOST_AXES }, (_, axis) => (values[axis] ?? 0) * factor);

/** The values of SELECTION_PARAMETERS, for one launch of that kernel. */
export function selectionArguments({ array, geometry }: Selection, words = 1): object {
  const { faults } = runtimeOf(array.gpu);
  const { length, sizes, strides, site } = geometry;
  const hasSeveralAxes = sizes.length > 1;
  return {
    faults: faults.arm(),
    site: faults.sites([{ array: site }]),
    length,
    sizes: hasSeveralAxes ? asLong8(sizes) : undefined,
    strides: hasSeveralAxes ? asLong8(strides, words) : (strides[0] ?? 0) * words,
  };
}

/** A walk in which `operator` combines `values`, which stretch to the selection's shape, into its elements. */
export function walkWithValues(
  { array, indices, geometry: { shape, originStrides, indexStrides } }: Selection,
  operator: Operator,
  values: ScalarArray,
): Walked {
  return walk({
    gpu: array.gpu,
    shape,
    operator,
    oneByOne: true,
    arrays: [
      { name: "origins", array, role: "write", strides: originStrides },
      { name: "indices", array: indices, role: "read", strides: indexStrides },
      { name: "values", array: values, role: "read" },
    ],
  });
}
