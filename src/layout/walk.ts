// How a generated kernel goes through several views together. The axes are split in two groups: the kernel sees rows
// and columns, and each stands for any number of axes. A reduction over some axes, for one, is then always a
// reduction of rows or of columns. codegen/walk.ts writes the index arithmetic for the form that is planned here.

import { lengthOf, type Shape } from "./shape.ts";
import { mergeAxes, type View } from "./view.ts";

/** One of the things that are walked: a view whose strides have been broadcast to the walk's shape. */
export type Track = Omit<View, "shape">;

/** All of a walk that decides its code. Sizes, strides and offsets are arguments, so most shapes share a form. */
export interface WalkForm {
  /** Most walks have none. With them, there is a whole table of rows and columns for each of a batch. */
  readonly batchAxes: number;
  readonly rowAxes: number;
  /** At least one. A *line* is a stretch along the last of them. */
  readonly columnAxes: number;
  /** A letter for each track's stride along a line: `1`, `0`, or `*` for any other. */
  readonly steps: string;
  /** A letter for each track: `0` if it is the same in every row, and otherwise `*`. */
  readonly rowSteps: string;
  /** How many neighbours in a line move in one vector load or store. */
  readonly pack: number;
  /** Every pack starts at a multiple of its own size. */
  readonly isAligned: boolean;
  /** There are too many elements to count in 32 bits. */
  readonly isLong: boolean;
  /** Each size that divides an index is followed by its reciprocal. */
  readonly hasReciprocals: boolean;
}

export interface Walk {
  readonly form: WalkForm;
  readonly rows: number;
  readonly columns: number;
  /** The columns in a line. */
  readonly line: number;
  /** The sizes, their reciprocals and the strides, in the order in which the generated code declares them. */
  readonly numbers: number[];
}

/** The vector accesses that a device likes. If they must be aligned, and cannot be, elements move one by one. */
export interface Packing {
  readonly pack: number;
  readonly isAligned: boolean;
  /** It divides integers quickly. */
  readonly divides: boolean;
}

/** Fewer elements are no reason for a program of their own. */
const MANY = 2 ** 14;

/** The first 32 bits of `1 / size`, rounded up. codegen/common.cl divides by it. */
export function reciprocalOf(size: number): number {
  return size < 2 ? 0 : Number(2n ** BigInt(63 - Math.clz32(size - 1)) / BigInt(size)) + 1;
}

/** A track with an `elementBytes` of 0 only counts, as an index does. */
export function planWalk(
  shape: Shape,
  tracks: readonly Track[],
  rowAxes: readonly number[],
  columnAxes: readonly number[],
  { pack: widest, isAligned, divides }: Packing,
  batchAxes?: readonly number[],
): Walk {
  const strides = tracks.map((track) => track.strides);
  const [rows, columns] = [mergeAxes(shape, strides, rowAxes), mergeAxes(shape, strides, columnAxes)];
  const batches = mergeAxes(shape, strides, batchAxes ?? []);
  // Axes of size 1 have vanished. One stays, so that such shapes need no program of their own.
  if (columns.sizes.length === 0) keepOneAxis(columns, 1);
  if (rows.sizes.length === 0 && rowAxes.length > 0) keepOneAxis(rows, 0);
  if (batches.sizes.length === 0 && batchAxes) keepOneAxis(batches, 0);

  const [rowCount, columnCount] = [lengthOf(rows.sizes), lengthOf(columns.sizes)];
  // What a line has left after its last pack goes one by one, so many short lines take shorter packs.
  const line = columns.sizes.at(-1) as number;
  const fitting = isAligned || rowCount * columnCount < MANY ? widest : 2 ** Math.floor(Math.log2(Math.max(4, line)));
  const pack = Math.min(widest, fitting);
  const isLong = Math.max(rowCount, columnCount, lengthOf(batches.sizes)) >= 2 ** 31;
  const hasReciprocals = !divides && !isLong;
  const divisors = [rows, columns, batches].flatMap(({ sizes }) => sizes.slice(1));
  const numbers = hasReciprocals ? divisors.flatMap((size) => [size, reciprocalOf(size)]) : divisors;
  let [steps, rowSteps] = ["", ""];
  let canPack = !isAligned || columns.sizes.length === 1 || line % pack === 0;
  tracks.forEach(({ byteOffset, elementBytes }, track) => {
    const own = (rows.strides[track] as number[]).concat(columns.strides[track] as number[]);
    const step = own.pop() as number;
    const inBatch = batches.strides[track] as number[];
    const isRegular = step === 0 || step === 1;
    steps += isRegular ? step : "*";
    // One row is no reason for a program of its own.
    const isStill = rowCount > 1 && rows.strides[track]?.every((stride) => stride === 0);
    rowSteps += isStill ? 0 : "*";
    numbers.push(...own.slice(isStill ? rows.sizes.length : 0));
    if (!isRegular) numbers.push(step);
    numbers.push(...inBatch);
    if (elementBytes === 0 || step === 0) return;
    canPack &&= isRegular;
    const keepsAlignment = own.concat(inBatch).every((stride) => stride % pack === 0);
    if (isAligned) canPack &&= byteOffset % (pack * elementBytes) === 0 && keepsAlignment;
  });

  const form = {
    batchAxes: batches.sizes.length,
    rowAxes: rows.sizes.length,
    columnAxes: columns.sizes.length,
    steps,
    rowSteps,
    pack: canPack ? pack : 1,
    isAligned,
    isLong,
    hasReciprocals,
  };
  return { form, rows: rowCount, columns: columnCount, line, numbers };
}

function keepOneAxis({ sizes, strides }: ReturnType<typeof mergeAxes>, stride: number): void {
  sizes.push(1);
  for (const own of strides) own.push(stride);
}
