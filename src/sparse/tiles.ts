/// <reference path="../cl.d.ts" />

// How the kernels share out a matrix. See tiles.cl.

import type { Recipe } from "../codegen/index.ts";
import type { DeviceArray } from "../compute/index.ts";
import { newArray, submit } from "../compute/internal.ts";
import { defineOperation, type Given, type Launch, type Operand, template } from "../plan/index.ts";
import path from "./path.cl" with { type: "text" };
import source from "./tiles.cl" with { type: "text" };

type Indices = DeviceArray<"uint">;

/** A matrix, as an operation reads it. */
export type CsrOperands = [tiles: Operand, offsets: Operand, columns: Operand, values: Operand<"float" | "double">];

/** The products of a tile fit in local memory, even as doubles. */
export const TILE = 2048;

/** Adds tiles.cl to a program. */
export function withTiles({ defines, files }: Recipe): Recipe {
  return { defines: { TILE, ...defines }, files: { "tiles.cl": source, ...files } };
}

/** The arguments for PATH_PARAMETERS. */
export function pathArguments(tiles: Operand, offsets: Operand, entries: number): Launch["named"] {
  return { rows: offsets.length - 1, entries, offsets: offsets.storage, tiles: tiles.storage };
}

const pathProgram = template(() => withTiles({ defines: {}, files: { "path.cl": path } }));

const TILES = defineOperation(
  "sparse tiles",
  ({ reads: [offsets], writes: [tiles] }: Given<[Operand], [Operand]>, { entries }: { entries: number }) => ({
    plan(planner) {
      const { target, launch } = pathProgram(planner, 0);
      const named = { ...pathArguments(tiles, offsets, entries), count: tiles.length, found: tiles.storage };
      launch("find_tiles", Math.ceil(tiles.length / target.group), named);
    },
  }),
);

/** The row in which each tile starts, and then the number of rows. */
export function tilesOf(offsets: Indices, entries: number): Indices {
  const tiles = newArray(offsets.gpu, "uint", [Math.ceil((offsets.length - 1 + entries) / TILE) + 1]);
  submit(offsets.gpu, TILES, { entries }, { reads: [offsets], writes: [tiles] });
  return tiles;
}

const ROWS = defineOperation(
  "sparse rows",
  ({ reads: [tiles, offsets], writes: [found] }: Given<CsrOperands, [Operand]>) => ({
    plan(planner) {
      if (found.length === 0) return;
      const named = { ...pathArguments(tiles, offsets, found.length), found: found.storage };
      pathProgram(planner, 0).launch("find_rows", tiles.length - 1, named);
    },
  }),
);

/** The row of each entry of a matrix, from its `arraysOf`. */
export function rowsOfEntries(arrays: readonly DeviceArray[]): Indices {
  const { gpu, shape } = arrays.at(-1) as DeviceArray;
  const rows = newArray(gpu, "uint", shape);
  submit(gpu, ROWS, {}, { reads: arrays, writes: [rows] });
  return rows;
}
