// What `take` reads and `scatter` writes: the elements of an array at some indices of one axis. The selection has the
// array's shape, with the shape of the indices in place of that axis. selection.cl is the kernels' side of this.

import { type Defines, FAULTS_SOURCE } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { runtimeOf, viewOf } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import {
  checkAxis,
  MOST_AXES,
  mergeAxes,
  type ScalarName,
  type Shape,
  shapeError,
  type View,
} from "../../layout/index.ts";
import { checkArray, type ScalarArray } from "../shared/array-checks.ts";
import type { Operator } from "../shared/operator.ts";
import { type FloatName, isFloat } from "../shared/scalars.ts";
import { type Walked, walk } from "../shared/walk.ts";
import source from "./selection.cl" with { type: "text" };

export type IndexName = Exclude<ScalarName, FloatName>;

export const SELECTION_FILES = { "faults.cl": FAULTS_SOURCE, "selection.cl": source };

export interface Selection {
  readonly shape: Shape;
  readonly array: DeviceArray;
  readonly indices: ScalarArray;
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
  /** The same selection from another array of the same shape. */
  within(other: DeviceArray): Selection;
}

/** Checks a caller's indices and axis. Without an axis, the array is indexed flat, in row-major order. */
export function select(call: string, name: string, array: DeviceArray, given: unknown, axis: unknown): Selection {
  const indices = checkArray("indices", given, { gpu: array.gpu });
  if (isFloat(indices.type))
    throw invalid("indices.type", indices.type, 'an integer type; cast(indices, "int") converts');
  const [view, own] = [viewOf(array), viewOf(indices)];
  const first = axis === undefined ? 0 : checkAxis("axis", axis, view.shape);
  const count = axis === undefined ? view.shape.length : 1;
  const replaced = (outer: readonly number[], inner: readonly number[]) => outer.toSpliced(first, count, ...inner);
  const zeros = ({ shape }: View) => shape.map(() => 0);

  const shape = replaced(view.shape, own.shape);
  if (shape.length > MOST_AXES) {
    const problem = `together they make ${shape.length} axes, of at most ${MOST_AXES}. reshape() the indices to fewer`;
    throw shapeError([name, view.shape], ["indices", own.shape], problem);
  }
  const indexed = mergeAxes(view.shape, [view.strides], axis === undefined ? [...view.shape.keys()] : [first]);
  return {
    shape,
    array,
    indices,
    originStrides: replaced(view.strides, zeros(own)),
    indexStrides: replaced(zeros(view), own.strides),
    length: axis === undefined ? array.length : (view.shape[first] as number),
    sizes: indexed.sizes,
    strides: indexed.strides[0] as number[],
    site: `${axis === undefined ? "" : `axis ${first} of `}${name} in ${call}`,
    within: (other) => select(call, name, other, indices, axis),
  };
}

/** The macros of selection.cl, for a kernel that sees an element as `words` words. */
export function selectionDefines({ indices, sizes, strides }: Selection, words = 1): Defines {
  return {
    INDEX_TYPE: indices.type,
    INDEXED_AXES: Math.max(sizes.length, 1),
    IS_DENSE: (strides[0] ?? 1) * words === 1,
  };
}

/** The values of SELECTION_PARAMETERS, for one launch of that kernel. */
export function selectionArguments({ array, length, sizes, strides, site }: Selection, words = 1): object {
  const { faults } = runtimeOf(array.gpu);
  const asLong8 = (values: readonly number[]) => Array.from({ length: MOST_AXES }, (_, axis) => values[axis] ?? 0);
  const inWords = strides.map((stride) => stride * words);
  const axes = sizes.length > 1 ? { sizes: asLong8(sizes), strides: asLong8(inWords) } : { strides: inWords[0] ?? 0 };
  return { faults: faults.arm(), site: faults.sites([site]), length, ...axes };
}

/** A walk in which `operator` combines `values`, which stretch to the selection's shape, into its elements. */
export function walkWithValues(
  { shape, array, indices, originStrides, indexStrides }: Selection,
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
