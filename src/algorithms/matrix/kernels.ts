// The kernels of a product: their programs, and their work-groups.

import type { Defines, Files, Recipe } from "../../codegen/index.ts";
import { template } from "../../plan/index.ts";
import { sizeOf } from "../shared/scalars.ts";
import plainSource from "./matmul.cl" with { type: "text" };
import serialSource from "./matmul-serial.cl" with { type: "text" };
import smallSource from "./matmul-small.cl" with { type: "text" };
import tensorSource from "./matmul-tensor.cl" with { type: "text" };
import { arrange, type Sizes, shrunk, tilesOver } from "./matmul-tiles.ts";
import type { MatrixLayout, Method } from "./method.ts";
import operands from "./operands.cl" with { type: "text" };
import strips from "./strips.cl" with { type: "text" };
import tensorCores from "./tensor-cores.cl" with { type: "text" };

/** Six rows of 64 bytes are twelve of AVX2's sixteen registers. */
export const SERIAL_TILE = { TILE_M: 192, TILE_N: 64, TILE_K: 256, ROWS: 6 };
const SERIAL_ROW_BYTES = 64;

/** How many neighbours in a row of C a work-item has at a time. */
export function neighboursOf({ kernel, type, tile }: Method, { n }: Sizes): number {
  if (kernel === "panels") return SERIAL_ROW_BYTES / sizeOf(type);
  // Tensor cores give a lane two neighbours, or four if they multiply halves.
  const pieces = !tile ? [] : !tile.stages ? [4] : type === "float" ? [4, 2] : [2];
  return pieces.find((piece) => n % piece === 0) ?? 1;
}

const layoutDefines = (name: string, { bytes, alongK, dense, piece }: MatrixLayout): Defines => ({
  [`${name}_BYTES`]: bytes,
  [`${name}_ALONG_K`]: alongK,
  [`${name}_DENSE`]: dense,
  [`${name}_PIECE`]: piece,
});

export const productProgram = template(
  (
    { type, word, layouts, kernel, tile, epilogueLoads }: Method & { epilogueLoads: boolean },
    { group, capability },
  ) => {
    const recipe = (files: Files, defines?: Defines): Recipe => ({
      defines: {
        T: type,
        WORD: word,
        ...layoutDefines("A", layouts[0]),
        ...layoutDefines("B", layouts[1]),
        ...defines,
      },
      files: { "operands.cl": operands, ...files },
    });
    if (kernel === "elements") return recipe({ "matmul-small.cl": smallSource });
    if (tile === undefined) {
      const defines = { ...SERIAL_TILE, WIDTH: SERIAL_ROW_BYTES / sizeOf(type), AS_DOT_PRODUCTS: kernel === "dots" };
      return recipe({ "matmul-serial.cl": serialSource }, defines);
    }
    const arranged = arrange(shrunk(tile, group));
    const files: Files = tile.stages
      ? { "tensor-cores.cl": tensorCores, "matmul-tensor.cl": tensorSource }
      : { "matmul.cl": plainSource };
    const defines = { SUM_BYTES: sizeOf(type), CAPABILITY: capability, EPILOGUE_LOADS: epilogueLoads };
    return {
      group: arranged.group,
      ...recipe({ "strips.cl": strips, ...files }, { ...defines, ...arranged.defines }),
    };
  },
);

/** The work-groups that make one slice of every product, in the kernel that was built for groups of `group`. */
export function groupsFor(sizes: Sizes, { kernel, tile }: Method, group: number): number {
  const { m, n, batches } = sizes;
  const { TILE_M, TILE_N } = SERIAL_TILE;
  if (tile) return tilesOver(sizes, shrunk(tile, group));
  if (kernel === "panels") return tilesOver(sizes, { m: TILE_M, n: TILE_N });
  return kernel === "dots" ? batches * Math.ceil(Math.max(m, n) / TILE_M) : Math.ceil((batches * m * n) / group);
}
