// The host's side of tile-prefix.cl: how large a tile is, and the launches that give each its carry.

import type { ComputeDevice } from "../../compute/index.ts";
import type { Target } from "../shared/target.ts";
import type { Program } from "../shared/template.ts";
import words from "../shared/words.cl" with { type: "text" };
import workGroup from "../shared/work-group.cl" with { type: "text" };
import { postsFor } from "./posts.ts";
import scanTotals from "./scan-totals.cl" with { type: "text" };
import tilePrefix from "./tile-prefix.cl" with { type: "text" };

/** These follow the definition of T, and come before the kernel's own file. */
export const TILE_FILES = {
  "words.cl": words,
  "work-group.cl": workGroup,
  "tile-prefix.cl": tilePrefix,
  "scan-totals.cl": scanTotals,
};

/** What decides a kernel's tiles, apart from the target. */
export interface Tiling {
  /** The local memory that an element takes. */
  readonly stagedBytes: number;
  /** At least the size of a T. */
  readonly carryBytes: number;
  /** A group that has waited too long reads another's input, which must then still be there. */
  readonly keepsInput: boolean;
}

const SERIAL_ITEMS = 8192;

/** In a group, the elements for each work-item are an odd number below 32, as scan-rows.cl and filter.cl need. */
export function tileDefines({ stagedBytes, keepsInput }: Tiling, { group, ptx, maxSpins }: Target) {
  return {
    ITEMS: group === 1 ? SERIAL_ITEMS : (ptx ? 128 : 64) / Math.max(4, stagedBytes) - 1,
    LOOK_BACK: maxSpins !== undefined && keepsInput,
    MAX_SPINS: maxSpins ?? 0,
  };
}

/** Runs a kernel on every tile, after whatever its carries need. `named` has the arguments of all the kernels. */
export function dispatchTiles(
  gpu: ComputeDevice,
  { target, dispatch }: Program,
  tiling: Tiling,
  kernel: string,
  named: { readonly count: number } & Readonly<Record<string, unknown>>,
): void {
  const { ITEMS, LOOK_BACK } = tileDefines(tiling, target);
  const tiles = Math.ceil(named.count / (target.group * ITEMS));
  if (LOOK_BACK) {
    dispatch(kernel, tiles, { ...named, ...postsFor(gpu, tiles) });
    return;
  }
  using carries = gpu.empty("uchar", tiles * tiling.carryBytes);
  const all = { ...named, carries: carries.buffer, epoch: 0 };
  if (tiles > 1) {
    dispatch("total_tiles", tiles, all);
    dispatch("scan_totals", 1, { ...all, count: tiles });
  }
  dispatch(kernel, tiles, all);
}
