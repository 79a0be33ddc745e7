// The kernels of a product, and what tells their programs apart.

import type { Defines, Files, Recipe } from "../../codegen/index.ts";
import { viewOf } from "../../compute/internal.ts";
import type { ScalarArray } from "../shared/array-checks.ts";
import { sizeOf } from "../shared/scalars.ts";
import { template } from "../shared/template.ts";
import plainSource from "./matmul.cl" with { type: "text" };
import serialSource from "./matmul-serial.cl" with { type: "text" };
import smallSource from "./matmul-small.cl" with { type: "text" };
import tensorSource from "./matmul-tensor.cl" with { type: "text" };
import { arrange, type Sizes, shrunk, type Tile, tilesOver } from "./matmul-tiles.ts";
import operands from "./operands.cl" with { type: "text" };
import strips from "./strips.cl" with { type: "text" };
import tensorCores from "./tensor-cores.cl" with { type: "text" };

/** How a matrix lies in memory, as far as that decides the code. See operands.cl. */
export interface Lie {
  readonly bytes: number;
  /** Its nearest neighbours in memory are neighbours in k. */
  readonly alongK: boolean;
  /** They have no gaps. */
  readonly dense: boolean;
  /** How many of them move as one, because they come in whole, aligned runs of that many. */
  readonly piece: number;
}

export interface Variant {
  /** Of the sums. */
  readonly type: "float" | "double";
  readonly lies: readonly [a: Lie, b: Lie, c: Lie];
  /** For a GPU. Without one, a work-item makes one element. */
  readonly tile: Tile | undefined;
  /** For tensor cores. */
  readonly capability: number | undefined;
  /** For a CPU. */
  readonly asDotProducts: boolean;
}

/** Six rows of 64 bytes are twelve of AVX2's sixteen registers. */
const SERIAL_TILE = { TILE_M: 192, TILE_N: 64, TILE_K: 256, ROWS: 6 };

/** `kAxis` is -1 or -2. `piece` is what the kernel would like to move as one. */
export function lieOf(matrix: ScalarArray, kAxis: number, piece: number): Lie {
  const { shape, strides, byteOffset, elementBytes: bytes } = viewOf(matrix);
  const spacing = (axis: number) =>
    shape.at(axis) === 1 ? Infinity : Math.abs(strides.at(axis) as number) || Infinity;
  const sideAxis = -3 - kAxis;
  const near = shape.length + (spacing(kAxis) <= spacing(sideAxis) ? kAxis : sideAxis);
  const dense = strides[near] === 1 || shape[near] === 1;
  const inPieces = shape.every((size, axis) =>
    axis === near ? size % piece === 0 : size === 1 || (strides[axis] as number) % piece === 0,
  );
  const aligned = dense && inPieces && byteOffset % (piece * bytes) === 0;
  return { bytes, alongK: near === shape.length + kAxis, dense, piece: aligned ? piece : 1 };
}

/** The serial kernels keep their sums in C, which a GPU that has fallen back to groups of one may hold as halves. */
const runsSerially = ({ type, lies }: Variant, group: number): boolean => group === 1 && lies[2].bytes === sizeOf(type);

export const productProgram = template((variant: Variant, { group }): Recipe & { group?: number } => {
  const { type, lies, tile, capability = 0, asDotProducts } = variant;
  const shared: Record<string, Defines[string]> = { T: type, SUM_BYTES: sizeOf(type), CAPABILITY: capability };
  lies.forEach(({ bytes, alongK, dense, piece }, at) => {
    const name = "ABC"[at];
    Object.assign(shared, {
      [`${name}_BYTES`]: bytes,
      [`${name}_ALONG_K`]: alongK,
      [`${name}_DENSE`]: dense,
      [`${name}_PIECE`]: piece,
    });
  });
  const recipe = (files: Files, defines: Defines = {}): Recipe => ({
    defines: { ...shared, ...defines },
    files: { "operands.cl": operands, ...files },
  });
  if (runsSerially(variant, group)) {
    const defines = { ...SERIAL_TILE, WIDTH: 64 / sizeOf(type), AS_DOT_PRODUCTS: asDotProducts };
    return recipe({ "matmul-serial.cl": serialSource }, defines);
  }
  if (tile === undefined) return recipe({ "matmul-small.cl": smallSource });
  const arranged = arrange(shrunk(tile, group));
  const kernel: Files = tile.stages
    ? { "tensor-cores.cl": tensorCores, "matmul-tensor.cl": tensorSource }
    : { "matmul.cl": plainSource };
  return { group: arranged.group, ...recipe({ "strips.cl": strips, ...kernel }, arranged.defines) };
});

/** The work-groups that make one slice of every product, in the kernel that was built for groups of `group`. */
export function groupsFor(sizes: Sizes, variant: Variant, group: number): number {
  const { m, n, batches } = sizes;
  if (runsSerially(variant, group)) {
    const { TILE_M, TILE_N } = SERIAL_TILE;
    if (variant.asDotProducts) return batches * Math.ceil(Math.max(m, n) / TILE_M);
    return tilesOver(sizes, { m: TILE_M, n: TILE_N });
  }
  return variant.tile ? tilesOver(sizes, shrunk(variant.tile, group)) : Math.ceil((batches * m * n) / group);
}
