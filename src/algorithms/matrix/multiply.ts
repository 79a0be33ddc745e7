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

const productProgram = template(
  ({ type, lies, tile, asDotProducts }: Variant, { group }): Recipe & { group?: number } => {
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
    // The serial kernels keep their sums in C, which a GPU that has fallen back to groups of one may hold as halves.
    if (group === 1 && lies[2].bytes === sizeOf(type)) {
      return {
        defines: { ...defines, ...SERIAL_TILE, WIDTH: 64 / sizeOf(type), AS_DOT_PRODUCTS: asDotProducts },
        files: files(serialSource),
      };
    }
    if (tile === undefined) return { defines, files: files(smallSource) };
    const arranged = arrange(shrunk(tile, group));
    return { group: arranged.group, defines: { ...defines, ...arranged.defines }, files: files(tiledSource) };
  },
);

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

/** The operands have the same leading axes, and none is empty. */
export function multiply(...operands: [a: ScalarArray, b: ScalarArray, c: ScalarArray]): void {
  const [a, b, c] = asOneProduct(...operands);
  const { gpu, shape } = c;
  const [m, n, k] = [...shape.slice(-2), a.shape.at(-1)] as [number, number, number];
  const batches = c.length / (m * n);
  const type = [a, b, c].some((matrix) => matrix.type === "double") ? "double" : "float";
  const serial = isSerial(gpu);
  const isSmall = Math.max(m, n) <= SMALL_LIMITS.side && k <= SMALL_LIMITS.k;
  const tile = serial || isSmall ? undefined : chooseTile(gpu, m, n, batches, sizeOf(type));

  // Too few tiles would leave compute units idle, so several groups then share the k of each. The slices' results may
  // take a quarter of the room of the larger operand.
  const tiles = tile ? batches * Math.ceil(m / tile.m) * Math.ceil(n / tile.n) : Infinity;
  const forSpeed = tiles < gpu.info.maxComputeUnits ? Math.floor((4 * gpu.info.maxComputeUnits) / tiles) : 1;
  const forAccuracy = Math.ceil(k / Math.max(LONGEST_CHAIN, 4 * Math.min(m, n)));
  const { groups: slices, run } = share(k, SLICE_UNIT, Math.max(forSpeed, forAccuracy));
  const isDirect = slices === 1 && (n === 1 || c.strides.at(-1) === 1) && (!serial || c.type === type);
  using parts = isDirect ? undefined : gpu.empty(type, [slices * batches, m, n]);
  const first = parts?.slice(0, batches).reshape(shape) ?? c;

  const lies = [lieOf(a, -1), lieOf(b, -2), lieOf(first, -1)] as const;
  const asDotProducts = serial && lies[0].alongK && lies[1].alongK && (m <= DOT_LIMITS.m || n <= DOT_LIMITS.n);
  const arrays = Object.entries({ a, b, c: first }).map(
    ([name, array]): WalkedArray => ({ name, array, role: name === "c" ? "write" : "read", strides: array.strides }),
  );
  const stack = walk({ gpu, shape: shape.slice(0, -2), arrays, oneByOne: true });
  const { target, dispatch } = productProgram(gpu, { type, lies, tile, asDotProducts }, stack);

  const [[a_per_row, a_per_k], [b_per_k, b_per_column], [c_per_row]] = [a, b, first].map(({ strides }) =>
    strides.slice(-2),
  ) as [number[], number[], number[]];
  const strides = { a_per_row, a_per_k, b_per_column, b_per_k, c_per_row, c_per_slice: c.length };
  const cover = (height: number, width: number) => slices * batches * Math.ceil(m / height) * Math.ceil(n / width);
  let groups = Math.ceil(c.length / target.group);
  if (target.group === 1 && first.type === type) {
    const { TILE_M, TILE_N } = SERIAL_TILE;
    groups = asDotProducts ? (m < n ? cover(m, TILE_M) : cover(TILE_M, n)) : cover(TILE_M, TILE_N);
  } else if (tile) groups = cover(shrunk(tile, target.group).m, shrunk(tile, target.group).n);
  dispatch("matmul", groups, { m, n, k, slice_k: run, batches, ...strides });
  if (parts) addSlices(parts.reshape([slices, -1]), c);
}

function addSlices(parts: ScalarArray, c: ScalarArray): void {
  const [slices] = parts.shape;
  const sizes = c.shape.filter((size) => size > 1);
  // Halves would be added as halves where the device can, so their sum is made as floats first.
  if (c.type === parts.type && sizes.length < 8)
    sum(parts.reshape([slices as number, ...sizes]), { axis: 0, out: c.reshape(sizes) });
  else {
    using total = slices === 1 ? parts.slice() : sum(parts, { axis: 0 });
    map({ x: total.reshape(c.shape) }, "x", { out: c });
  }
}
