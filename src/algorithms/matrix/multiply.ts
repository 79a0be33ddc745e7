// Chooses and launches the kernel for a product whose operands have been checked.

import type { Recipe } from "../../codegen/index.ts";
import { viewOf } from "../../compute/internal.ts";
import { lengthOf, mergeAxes } from "../../layout/index.ts";
import { map } from "../map/map.ts";
import { sum } from "../reduce/sum.ts";
import type { ScalarArray } from "../shared/array-checks.ts";
import { sizeOf } from "../shared/scalars.ts";
import { isSerial, share } from "../shared/target.ts";
import { template } from "../shared/template.ts";
import { type WalkedArray, walk } from "../shared/walk.ts";
import tiledSource from "./matmul.cl" with { type: "text" };
import serialSource from "./matmul-serial.cl" with { type: "text" };
import smallSource from "./matmul-small.cl" with { type: "text" };
import { arrange, chooseTile, shrunk, type Tile } from "./matmul-tiles.ts";
import operands from "./operands.cl" with { type: "text" };

/** How a matrix lies in memory, as far as that decides the code. See operands.cl. */
interface Lie {
  readonly bytes: number;
  /** Its nearest neighbours in memory are neighbours in k. */
  readonly alongK: boolean;
  /** They have no gaps. */
  readonly dense: boolean;
  /** They come in whole, aligned fours. */
  readonly aligned: boolean;
}

interface Variant {
  readonly type: "float" | "double";
  readonly lies: readonly [a: Lie, b: Lie, c: Lie];
  /** For a GPU. Without one, a work-item makes one element. */
  readonly tile: Tile | undefined;
  /** For a CPU. */
  readonly asDotProducts: boolean;
}

/** Six rows of 64 bytes are twelve of AVX2's sixteen registers. */
const SERIAL_TILE = { TILE_M: 192, TILE_N: 64, TILE_K: 256, ROWS: 6 };
/** Up to either of these, dot products beat packing on PoCL. */
const DOT_LIMITS = { m: 8, n: 4 };
/** Up to these, a tile would be mostly empty. */
const SMALL_LIMITS = { side: 16, k: 64 };
/** A slice of k is a multiple of this, which every tile's depth divides. */
const SLICE_UNIT = 128;
/** A running sum of more products than this starts to lose the later ones, so a longer k is added in slices. */
const LONGEST_CHAIN = 4096;

/** The serial kernels keep their sums in C, which a GPU that has fallen back to groups of one may hold as halves. */
const runsSerially = ({ type, lies }: Variant, group: number): boolean => group === 1 && lies[2].bytes === sizeOf(type);

const productProgram = template((variant: Variant, { group }): Recipe & { group?: number } => {
  const { type, lies, tile, asDotProducts } = variant;
  const defines: Record<string, string | number | boolean> = { T: type };
  lies.forEach(({ bytes, alongK, dense, aligned }, at) => {
    const name = "ABC"[at];
    Object.assign(defines, {
      [`${name}_BYTES`]: bytes,
      [`${name}_ALONG_K`]: alongK,
      [`${name}_DENSE`]: dense,
      [`${name}_ALIGNED`]: aligned,
    });
  });
  const files = (source: string) => ({ "operands.cl": operands, "matmul.cl": source });
  if (runsSerially(variant, group)) {
    return {
      defines: { ...defines, ...SERIAL_TILE, WIDTH: 64 / sizeOf(type), AS_DOT_PRODUCTS: asDotProducts },
      files: files(serialSource),
    };
  }
  if (tile === undefined) return { defines, files: files(smallSource) };
  const arranged = arrange(shrunk(tile, group));
  return { group: arranged.group, defines: { ...defines, ...arranged.defines }, files: files(tiledSource) };
});

/** `kAxis` is -1 or -2. On a CPU, alignment does not matter. */
function lieOf(matrix: ScalarArray, kAxis: number): Lie {
  const { shape, strides, byteOffset, elementBytes: bytes } = viewOf(matrix);
  const spacing = (axis: number) =>
    shape.at(axis) === 1 ? Infinity : Math.abs(strides.at(axis) as number) || Infinity;
  const sideAxis = -3 - kAxis;
  const near = shape.length + (spacing(kAxis) <= spacing(sideAxis) ? kAxis : sideAxis);
  const dense = strides[near] === 1 || shape[near] === 1;
  const inFours = shape.every((size, axis) =>
    axis === near ? size % 4 === 0 : size === 1 || (strides[axis] as number) % 4 === 0,
  );
  const aligned = dense && inFours && byteOffset % (4 * bytes) === 0 && !isSerial(matrix.gpu);
  return { bytes, alongK: near === shape.length + kAxis, dense, aligned };
}

/** A stack of matrices times one matrix is one taller product, if the rows of the stack are evenly spaced. */
function asOneProduct(a: ScalarArray, b: ScalarArray, c: ScalarArray): [ScalarArray, ScalarArray, ScalarArray] {
  const rows = c.shape.slice(0, -1);
  const isShared = rows.slice(0, -1).every((size, axis) => size === 1 || viewOf(b).strides[axis] === 0);
  const areEven = mergeAxes(rows, [a.strides, c.strides], [...rows.keys()]).sizes.length <= 1;
  if (rows.length === 1 || !isShared || !areEven || lengthOf(rows) >= 2 ** 31) return [a, b, c];
  const tall = (stack: ScalarArray) => stack.reshape([lengthOf(rows), -1]);
  return [tall(a), rows.slice(1).reduce((stack) => stack.at(0), b), tall(c)];
}

interface Sizes {
  readonly m: number;
  readonly n: number;
  readonly k: number;
  readonly batches: number;
}

/** How many slices k is added in, and how long each is. */
function slicing(
  { m, n, k, batches }: Sizes,
  tile: Tile | undefined,
  computeUnits: number,
): { groups: number; run: number } {
  // Too few tiles would leave compute units idle, so several groups then share the k of each.
  const tiles = tile ? batches * Math.ceil(m / tile.m) * Math.ceil(n / tile.n) : Infinity;
  const forSpeed = tiles < computeUnits ? Math.floor((4 * computeUnits) / tiles) : 1;
  // Slices are longer for a large result, so that theirs take at most a quarter of the room of an operand.
  const forAccuracy = Math.ceil(k / Math.max(LONGEST_CHAIN, 4 * Math.min(m, n)));
  return share(k, SLICE_UNIT, Math.max(forSpeed, forAccuracy));
}

/** The work-groups that make one slice of every product, in the kernel that the template chose. */
function groupsFor({ m, n, batches }: Sizes, variant: Variant, group: number): number {
  const covering = (height: number, width: number) => batches * Math.ceil(m / height) * Math.ceil(n / width);
  if (runsSerially(variant, group)) {
    const { TILE_M, TILE_N } = SERIAL_TILE;
    return variant.asDotProducts ? batches * Math.ceil(Math.max(m, n) / TILE_M) : covering(TILE_M, TILE_N);
  }
  const tile = variant.tile && shrunk(variant.tile, group);
  return tile ? covering(tile.m, tile.n) : Math.ceil((batches * m * n) / group);
}

/** The operands have the same leading axes, and none is empty. */
export function multiply(...given: [a: ScalarArray, b: ScalarArray, c: ScalarArray]): void {
  const [a, b, c] = asOneProduct(...given);
  const { gpu, shape } = c;
  const [m, n, k] = [...shape.slice(-2), a.shape.at(-1)] as [number, number, number];
  const sizes = { m, n, k, batches: c.length / (m * n) };
  const type = [a, b, c].some((matrix) => matrix.type === "double") ? "double" : "float";
  const serial = isSerial(gpu);
  const isSmall = Math.max(m, n) <= SMALL_LIMITS.side && k <= SMALL_LIMITS.k;
  const tile = serial || isSmall ? undefined : chooseTile(gpu, m, n, sizes.batches, sizeOf(type));
  const { groups: slices, run } = slicing(sizes, tile, gpu.info.maxComputeUnits);

  const writesC = slices === 1 && (n === 1 || c.strides.at(-1) === 1) && (!serial || c.type === type);
  using parts = writesC ? undefined : gpu.empty(type, [slices, c.length]);
  const firstSlice = parts?.at(0).reshape(shape) ?? c;
  const lies = [lieOf(a, -1), lieOf(b, -2), lieOf(firstSlice, -1)] as const;
  const asDotProducts = serial && lies[0].alongK && lies[1].alongK && (m <= DOT_LIMITS.m || n <= DOT_LIMITS.n);
  const variant: Variant = { type, lies, tile, asDotProducts };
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

function addSlices(parts: ScalarArray, c: ScalarArray): void {
  if (c.type === parts.type && c.isContiguous) sum(parts, { axis: 0, out: c.reshape(c.length) });
  else {
    // A sum into halves would be made in halves, where the device can calculate in them.
    using total = sum(parts, { axis: 0 });
    map({ x: total.reshape(c.shape) }, "x", { out: c });
  }
}
