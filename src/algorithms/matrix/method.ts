// Chooses how a product is made: with which kernel, and in how many slices of k.

import type { ScalarName } from "../../layout/index.ts";
import { isSerial, type ScalarOperand, share, type Target } from "../../plan/index.ts";
import { isFloat, sizeOf } from "../shared/scalars.ts";
import { choosePlainTile, chooseTensorTile, type Sizes, type Tile, tilesOver } from "./matmul-tiles.ts";
import { tensorCoresOf } from "./tensor-cores.ts";

export type Matrix = ScalarOperand;

/** The types that a kernel multiplies and adds in. */
export interface Arithmetic {
  /** What the matrices must hold. Integers have 32 or 64 bits, and an `int` never meets a `uint`. */
  readonly factors: readonly [a: ScalarName, b: ScalarName];
  /** Integers are added as unsigned, which wraps. */
  readonly sums: "float" | "double" | "uint" | "ulong";
}

/** How a matrix lies in memory, as far as that decides the code. See operands.cl. */
export interface MatrixLayout {
  readonly bytes: number;
  /** Its nearest neighbours in memory are neighbours in k. */
  readonly alongK: boolean;
  /** They have no gaps. */
  readonly dense: boolean;
  /** How many of them move as one, because they come in whole, aligned runs of that many. */
  readonly piece: number;
}

export interface Method {
  /** Of the sums. */
  readonly type: Arithmetic["sums"];
  /** Of a matrix whose elements have 32 bits. */
  readonly word: ScalarName;
  readonly layouts: readonly [a: MatrixLayout, b: MatrixLayout];
  /** On a CPU, the panels of matmul-serial.cl or its dot products. On a GPU, tiles or a work-item for each element. */
  readonly kernel: "panels" | "dots" | "tiles" | "elements";
  readonly tile?: Tile;
}

/** Up to either of these, dot products beat packing on PoCL. */
const DOT_LIMITS = { m: 8, n: 4 };
/** Up to these, a tile would be mostly empty. */
const SMALL_LIMITS = { side: 16, k: 64 };
/** The most that one instruction of a GPU moves, and so all that alignment can matter for. */
const PIECE_BYTES = 16;
/** A slice of k is a multiple of this, which every tile's depth divides. */
const SLICE_UNIT = 128;
/** A running sum of more products than this starts to lose the later ones, so a longer k is added in slices. */
const LONGEST_CHAIN = 4096;
/**
 * With fewer tiles for each compute unit than `least`, k is sliced until there are `groups`, or slices are `k` long. A
 * thin product only waits for memory, which takes more groups to hide.
 */
const LOADS = {
  thin: { least: 2, groups: 4, k: 128 },
  plain: { least: 0.5, groups: 4, k: 128 },
  tensor: { least: 0.5, groups: 2, k: 512 },
  thinTensor: { least: 1.5, groups: 4, k: 512 },
};

/** `kAxis` is -1 or -2. `piece` is what the kernel would like to move as one. */
function layoutOf({ view }: Matrix, kAxis: number, piece: number): MatrixLayout {
  const { shape, strides, byteOffset, elementBytes: bytes } = view;
  const spacing = (axis: number) =>
    shape.at(axis) === 1 ? Infinity : Math.abs(strides.at(axis) as number) || Infinity;
  const sideAxis = -3 - kAxis;
  const near = shape.length + (spacing(kAxis) <= spacing(sideAxis) ? kAxis : sideAxis);
  const dense = strides[near] === 1 || shape[near] === 1;
  const inPieces = shape.every((size, axis) =>
    axis === near ? size % piece === 0 : size === 1 || (strides[axis] as number) % piece === 0,
  );
  const aligned = dense && inPieces && byteOffset % Math.min(piece * bytes, PIECE_BYTES) === 0;
  return { bytes, alongK: near === shape.length + kAxis, dense, piece: aligned ? piece : 1 };
}

/** For sums of `type` or better. The panels of tensor cores must take less than `localBytes`. */
export function methodFor(
  target: Target,
  { a, b, sizes }: { readonly a: Matrix; readonly b: Matrix; readonly sizes: Sizes },
  type: Arithmetic["sums"],
  localBytes: number,
): Method {
  const { m, n, k } = sizes;
  const word = isFloat(type) ? "float" : [a.type, b.type].includes("int") ? "int" : "uint";
  const layoutsWith = (piece: number) => [layoutOf(a, -1, piece), layoutOf(b, -2, piece)] as const;
  if (isSerial(target)) {
    const layouts = layoutsWith(1);
    const asDots = layouts.every(({ alongK }) => alongK) && (m <= DOT_LIMITS.m || n <= DOT_LIMITS.n);
    return { type, word, layouts, kernel: asDots ? "dots" : "panels" };
  }
  if (Math.max(m, n) <= SMALL_LIMITS.side && k <= SMALL_LIMITS.k)
    return { type, word, layouts: layoutsWith(1), kernel: "elements" };

  // Tensor cores add halves in floats, and anything else in doubles.
  if (a.type === b.type && isFloat(a.type) && (a.type !== "half" || type === "float")) {
    const layouts = layoutsWith(PIECE_BYTES / sizeOf(a.type));
    const inPieces = layouts.every(({ piece }) => piece > 1);
    const tile = chooseTensorTile(target, sizes, a.type, inPieces, localBytes);
    if (tile) return { type: a.type === "half" ? "float" : "double", word, layouts, kernel: "tiles", tile };
  }
  return { type, word, layouts: layoutsWith(4), kernel: "tiles", tile: choosePlainTile(target, sizes, type) };
}

/** From these sizes, tensor cores lose more time on loading single halves than a copy takes. */
const WORTH_PADDING = { side: 128, multiplications: 2 ** 29 };

/** How long the rows of a copy of a matrix should be, if a product is quicker with that copy. */
export function paddedWidth(target: Target, matrix: Matrix, { m, n, k, batches }: Sizes): number | undefined {
  const piece = PIECE_BYTES / sizeOf("half");
  const isLarge = Math.min(m, n) >= WORTH_PADDING.side && m * n * k * batches >= WORTH_PADDING.multiplications;
  if (!isLarge || !tensorCoresOf(target) || layoutOf(matrix, -1, piece).piece > 1) return undefined;
  return Math.ceil((matrix.shape.at(-1) as number) / piece) * piece;
}

/** The few thin tiles of such a product would only wait for memory, one panel after another. */
const SMALL_AND_LONG = { multiplications: 2 ** 21, k: 256 };
const LONG_COLUMN = 512;

/** Whether a reduction beats a method's tiles. */
export function suitsTotals({ m, n, k, batches }: Sizes, { tile, layouts }: Method): boolean {
  if (tile === undefined || tile.speed !== undefined) return false;
  if (m * n * k * batches <= SMALL_AND_LONG.multiplications && k >= SMALL_AND_LONG.k) return true;
  // With a vector, no element of the matrix is used twice. Only down its long columns are tensor cores quicker.
  const matrix = layouts[m === 1 ? 1 : 0];
  return Math.min(m, n) === 1 && !(tile.stages && !matrix.alongK && matrix.piece > 1 && k >= LONG_COLUMN);
}

/** How many slices k is added in, and how long each is. */
export function slicing({ info }: Target, sizes: Sizes, { tile }: Method): { slices: number; sliceK: number } {
  const { m, n, k } = sizes;
  // Too few tiles would leave most compute units idle, so several groups then share the k of each.
  const tiles = tile ? tilesOver(sizes, tile) : Infinity;
  const load = tile?.speed ? LOADS[tile.stages ? "tensor" : "plain"] : LOADS[tile?.stages ? "thinTensor" : "thin"];
  const wanted = Math.floor(Math.min((load.groups * info.maxComputeUnits) / tiles, k / load.k));
  const forSpeed = tiles <= load.least * info.maxComputeUnits ? wanted : 1;
  // Slices are longer for a large result, so that theirs take at most a quarter of the room of an operand.
  const forAccuracy = Math.ceil(k / Math.max(LONGEST_CHAIN, 4 * Math.min(m, n)));
  const { groups, run } = share(k, SLICE_UNIT, Math.max(forSpeed, forAccuracy));
  return { slices: groups, sliceK: run };
}
