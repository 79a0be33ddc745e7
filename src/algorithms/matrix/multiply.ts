// Plans and launches a product whose operands have been checked.

import type { DeviceArray } from "../../compute/index.ts";
import { viewOf } from "../../compute/internal.ts";
import { isOpenCLError } from "../../errors.ts";
import { lengthOf, mergeAxes } from "../../layout/index.ts";
import { sumInto } from "../reduce/sum.ts";
import { type FloatName, sizeOf } from "../shared/scalars.ts";
import { isSerial, share } from "../shared/target.ts";
import { type WalkedArray, walk } from "../shared/walk.ts";
import { choosePlainTile, chooseTensorTile, panelBytes, type Sizes, type Tile, tilesOver } from "./matmul-tiles.ts";
import { noteFailedBuild, tensorCoresOf } from "./tensor-cores.ts";
import { groupsFor, type Lie, lieOf, productProgram, type Variant } from "./variants.ts";

export type FloatArray = DeviceArray<FloatName>;

/** Up to either of these, dot products beat packing on PoCL. */
const DOT_LIMITS = { m: 8, n: 4 };
/** Up to these, a tile would be mostly empty. */
const SMALL_LIMITS = { side: 16, k: 64 };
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
};

/** A stack of matrices times one matrix is one taller product, if the rows of the stack are evenly spaced. */
function asOneProduct(a: FloatArray, b: FloatArray, c: FloatArray): [FloatArray, FloatArray, FloatArray] {
  const rows = c.shape.slice(0, -1);
  const isShared = rows.slice(0, -1).every((size, axis) => size === 1 || viewOf(b).strides[axis] === 0);
  const areEven = mergeAxes(rows, [a.strides, c.strides], [...rows.keys()]).sizes.length <= 1;
  if (rows.length === 1 || !isShared || !areEven || lengthOf(rows) >= 2 ** 31) return [a, b, c];
  const tall = (stack: FloatArray) => stack.reshape([lengthOf(rows), -1]);
  return [tall(a), rows.slice(1).reduce((stack) => stack.at(0), b), tall(c)];
}

type Method = Pick<Variant, "type" | "tile"> & {
  readonly lies: readonly [a: Lie, b: Lie];
  /** How many elements of C the kernel would like to store as one. */
  readonly resultPiece: number;
};

/** What the kernel for tensor cores copies at once. */
const TENSOR_PIECE_BYTES = 16;

/** The kernel for a product, and how it will see the operands. */
function methodFor(sizes: Sizes, a: FloatArray, b: FloatArray, c: FloatArray): Method {
  const { gpu } = c;
  const type = [a, b, c].some((matrix) => matrix.type === "double") ? "double" : "float";
  const liesWith = (piece: number) => [lieOf(a, -1, piece), lieOf(b, -2, piece)] as const;
  const isSmall = Math.max(sizes.m, sizes.n) <= SMALL_LIMITS.side && sizes.k <= SMALL_LIMITS.k;
  if (isSerial(gpu) || isSmall) return { type, tile: undefined, lies: liesWith(1), resultPiece: 1 };

  // Tensor cores add halves in floats, and anything else in doubles.
  if (a.type === b.type && (a.type !== "half" || type === "float")) {
    const lies = liesWith(TENSOR_PIECE_BYTES / sizeOf(a.type));
    const inPieces = lies.every(({ piece }) => piece > 1);
    const tile = chooseTensorTile(gpu, sizes, a.type, inPieces);
    if (tile) return { type: a.type === "half" ? "float" : "double", tile, lies, resultPiece: 2 };
  }
  return { type, tile: choosePlainTile(gpu, sizes, type), lies: liesWith(4), resultPiece: 4 };
}

/** How many slices k is added in, and how long each is. */
function slicing(sizes: Sizes, tile: Tile | undefined, computeUnits: number): { groups: number; run: number } {
  const { m, n, k } = sizes;
  // Too few tiles would leave most compute units idle, so several groups then share the k of each.
  const tiles = tile ? tilesOver(sizes, tile) : Infinity;
  const load = LOADS[tile?.stages ? "tensor" : tile?.speed ? "plain" : "thin"];
  const wanted = Math.floor(Math.min((load.groups * computeUnits) / tiles, k / load.k));
  const forSpeed = tiles <= load.least * computeUnits ? wanted : 1;
  // Slices are longer for a large result, so that theirs take at most a quarter of the room of an operand.
  const forAccuracy = Math.ceil(k / Math.max(LONGEST_CHAIN, 4 * Math.min(m, n)));
  return share(k, SLICE_UNIT, Math.max(forSpeed, forAccuracy));
}

/** The operands have the same leading axes, and none is empty. */
export function multiply(...given: [a: FloatArray, b: FloatArray, c: FloatArray]): void {
  const [a, b, c] = asOneProduct(...given);
  const { gpu, shape } = c;
  const [m, n, k] = [...shape.slice(-2), a.shape.at(-1)] as [number, number, number];
  const sizes = { m, n, k, batches: c.length / (m * n) };
  const method = methodFor(sizes, a, b, c);
  const cores = method.tile?.stages ? tensorCoresOf(gpu) : undefined;
  try {
    launch(sizes, method, a, b, c);
  } catch (error) {
    if (!(cores && method.tile && isFailedBuild(error))) throw error;
    noteFailedBuild(cores, a.type, panelBytes(method.tile, a.type));
    multiply(a, b, c);
  }
}

/** A driver may also blame its assembler's refusal on a status that does not say so, such as CL_INVALID_BINARY. */
function isFailedBuild(error: unknown): boolean {
  if (!isOpenCLError(error)) return false;
  return error.kind === "BuildError" || (error.kind === "OpenCLError" && error.call === "clBuildProgram");
}

function launch(
  sizes: Sizes,
  { type, tile, lies, resultPiece }: Method,
  a: FloatArray,
  b: FloatArray,
  c: FloatArray,
): void {
  const [{ m, n }, { gpu, shape }] = [sizes, c];
  const serial = isSerial(gpu);
  const { groups: slices, run } = slicing(sizes, tile, gpu.info.maxComputeUnits);

  const writesC = slices === 1 && (n === 1 || c.strides.at(-1) === 1) && (!serial || c.type === type);
  using parts = writesC ? undefined : gpu.empty(type, [slices, c.length]);
  const firstSlice = parts?.at(0).reshape(shape) ?? c;
  // The kernels store along rows, whichever way C lies.
  const result = lieOf(firstSlice, -1, n % resultPiece === 0 ? resultPiece : 1);
  const asDotProducts = serial && lies[0].alongK && lies[1].alongK && (m <= DOT_LIMITS.m || n <= DOT_LIMITS.n);
  const capability = tile?.stages ? tensorCoresOf(gpu)?.capability : undefined;
  const variant: Variant = { type, lies: [...lies, result], tile, capability, asDotProducts };
  const arrays: WalkedArray[] = [
    { name: "a", array: a, role: "read", strides: a.strides },
    { name: "b", array: b, role: "read", strides: b.strides },
    { name: "c", array: firstSlice, role: "write", strides: firstSlice.strides },
  ];
  const { target, dispatch } = productProgram(
    gpu,
    variant,
    walk({ gpu, shape: shape.slice(0, -2), arrays, oneByOne: true }),
  );
  dispatch("matmul", slices * groupsFor(sizes, variant, target.group), {
    ...sizes,
    slice_k: run,
    a_per_row: a.strides.at(-2),
    a_per_k: a.strides.at(-1),
    b_per_k: b.strides.at(-2),
    b_per_column: b.strides.at(-1),
    c_per_row: firstSlice.strides.at(-2),
    c_per_slice: c.length,
  });
  if (parts) addSlices(parts, c);
}

function addSlices(parts: FloatArray, c: FloatArray): void {
  if (c.isContiguous) sumInto(c.reshape(c.length), parts);
  else {
    using total = c.gpu.empty(c.type, c.shape);
    addSlices(parts, total);
    total.copyTo(c);
  }
}
