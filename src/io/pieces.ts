// Arrays pass between a file and the device in pieces, so that neither side needs room for a second copy.

import type { DeviceArray } from "../compute/index.ts";
import { lengthOf, type Shape } from "../layout/index.ts";

export const PIECE_BYTES = 2 ** 22;

/** Consecutive elements, in row-major order, that are a view whatever the array's strides. */
export interface Piece {
  readonly length: number;
  of(array: DeviceArray): DeviceArray;
}

/** Cuts a shape into pieces of at most `most` elements. */
export function* piecesOf(shape: Shape, most: number): Generator<Piece> {
  const length = lengthOf(shape);
  if (length <= most) {
    if (length > 0) yield { length, of: (array) => array };
    return;
  }
  const [rows, ...row] = shape as [number, ...number[]];
  const step = Math.floor(most / lengthOf(row));
  for (let start = 0; start < rows; start += step || 1) {
    const end = Math.min(start + step, rows);
    if (step > 0) yield { length: (end - start) * lengthOf(row), of: (array) => array.slice(start, end) };
    else for (const { length, of } of piecesOf(row, most)) yield { length, of: (array) => of(array.at(start)) };
  }
}
