// How a generated kernel goes through several views together. The axes are split in two groups: the kernel sees rows
// and columns, and each stands for any number of axes. A reduction over some axes, for one, is then always a
// reduction of rows or of columns. codegen/walk.ts writes the index arithmetic for the form that is planned here.

import { lengthOf, type Shape } from "./shape.ts";
import { mergeAxes, type View } from "./view.ts";

/** One of the things that are walked: a view whose strides have been broadcast to the walk's shape. */
export type Track = Omit<View, "shape">;

/** All of a walk that decides its code. Sizes, strides and offsets are arguments, so most shapes share a form. */
export interface WalkForm {
  readonly rowAxes: number;
  /** At least one. A *line* is a stretch along the last of them. */
  readonly columnAxes: number;
  /** A letter for each track's stride along a line: `1`, `0`, or `*` for any other. */
  readonly steps: string;
  /** How many neighbours in a line move in one vector load or store. */
  readonly pack: number;
  /** Every pack starts at a multiple of its own size. */
  readonly isAligned: boolean;
  /** There are too many elements to count in 32 bits. */
  readonly isLong: boolean;
}

export interface Walk {
  readonly form: WalkForm;
  readonly rows: number;
  readonly columns: number;
  /** The sizes and strides, in the order in which the generated code declares them. */
  readonly numbers: number[];
}

/** The vector accesses that a device likes. If they must be aligned, and cannot be, elements move one by one. */
export interface Packing {
  readonly pack: number;
  readonly isAligned: boolean;
}

/** A track with an `elementBytes` of 0 only counts, as an index does. */
export function planWalk(
  shape: Shape,
  tracks: readonly Track[],
  rowAxes: readonly number[],
  columnAxes: readonly number[],
  { pack, isAligned }: Packing,
): Walk {
  const strides = tracks.map((track) => track.strides);
  const [rows, columns] = [mergeAxes(shape, strides, rowAxes), mergeAxes(shape, strides, columnAxes)];
  // Axes of size 1 have vanished. One stays, so that such shapes need no program of their own.
  if (columns.sizes.length === 0) keepOneAxis(columns, 1);
  if (rows.sizes.length === 0 && rowAxes.length > 0) keepOneAxis(rows, 0);

  const numbers = rows.sizes.slice(1).concat(columns.sizes.slice(1));
  let steps = "";
  let canPack = !isAligned || columns.sizes.length === 1 || (columns.sizes.at(-1) as number) % pack === 0;
  tracks.forEach(({ byteOffset, elementBytes }, track) => {
    const own = (rows.strides[track] as number[]).concat(columns.strides[track] as number[]);
    const step = own.pop() as number;
    const isRegular = step === 0 || step === 1;
    steps += isRegular ? step : "*";
    numbers.push(...own);
    if (!isRegular) numbers.push(step);
    if (elementBytes === 0 || step === 0) return;
    canPack &&= isRegular;
    if (isAligned) canPack &&= byteOffset % (pack * elementBytes) === 0 && own.every((stride) => stride % pack === 0);
  });

  const [rowCount, columnCount] = [lengthOf(rows.sizes), lengthOf(columns.sizes)];
  const form = {
    rowAxes: rows.sizes.length,
    columnAxes: columns.sizes.length,
    steps,
    pack: canPack ? pack : 1,
    isAligned,
    isLong: Math.max(rowCount, columnCount) >= 2 ** 31,
  };
  return { form, rows: rowCount, columns: columnCount, numbers };
}

function keepOneAxis({ sizes, strides }: ReturnType<typeof mergeAxes>, stride: number): void {
  sizes.push(1);
  for (const own of strides) own.push(stride);
}
