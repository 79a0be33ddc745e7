// How an array lies in a file, in terms that all formats share.

import { lengthOf, MOST_AXES, numericType, type ScalarName, type Shape, showShape } from "../layout/index.ts";
import type { Reader } from "./readers.ts";
import { badFile } from "./source.ts";

/** The element types that a file can hold. `float2` and `double2` are complex numbers. */
export type StoredType = ScalarName | "float2" | "double2";

export interface Encoding {
  /** What the bytes are moved as. */
  readonly type: StoredType;
  /** They are the bits of floats that no device has: bfloat16, or 8 bits, of which this gives the value. */
  readonly float?: "bfloat16" | ((bits: number) => number);
  readonly isBigEndian?: boolean;
}

export interface StoredArray {
  /** What messages call it. */
  readonly label: string;
  readonly encoding: Encoding;
  readonly shape: Shape;
  /** The first axis varies fastest. */
  readonly isColumnMajor?: boolean;
  /** It is one string, seen as its bytes. */
  readonly isText?: boolean;
  /** Starts at the first element. */
  open(): Reader;
}

export const byteSizeOf = (type: StoredType): number => numericType("type", type).byteSize;

/** The type of each part of a complex type. A real type is its own. */
export const scalarOf = (type: StoredType): ScalarName => numericType("type", type).scalar.name;

/** The bytes of an array whose shape a header gives, which may be anything. */
export function checkedByteSize(label: string, shape: unknown, { type }: Encoding): number {
  if (!Array.isArray(shape) || !shape.every((size) => Number.isInteger(size) && size >= 0)) {
    throw badFile(label, "its header is wrong: the shape is not a list of sizes. Save it again");
  }
  if (shape.length > MOST_AXES) {
    const problem = `it has ${shape.length} axes, and an array has at most ${MOST_AXES}`;
    throw badFile(label, `${problem}. Reshape it before you save it`);
  }
  if (!Number.isSafeInteger(lengthOf(shape.map((size) => size || 1)) * byteSizeOf(type))) {
    throw badFile(label, `its header is wrong: no file holds the shape ${showShape(shape)}. Save it again`);
  }
  return lengthOf(shape) * byteSizeOf(type);
}
