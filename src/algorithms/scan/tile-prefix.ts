// The host's side of tile-prefix.cl: how large a tile is, and the launches that give each its carry.

import type { Recipe } from "../../codegen/index.ts";
import type { Launch, Planner, Program, Target } from "../../plan/index.ts";
import { LOOK_BACK_FILES } from "../shared/look-back.ts";
import workGroup from "../shared/work-group.cl" with { type: "text" };
import scanTotals from "./scan-totals.cl" with { type: "text" };
import tilePrefix from "./tile-prefix.cl" with { type: "text" };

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

/** As in tile-prefix.cl: the bytes of a status, and more than the number of states. */
const [STATUS_BYTES, EPOCH_STEP] = [8, 4];
/** The statuses have room for this many tiles from the start, so that they seldom have to grow. */
const LEAST_TILES = 1024;

/** In a group, the elements for each work-item are an odd number below 32, as scan-rows.cl and filter.cl need. */
function itemsFor({ stagedBytes }: Tiling, { group, ptx }: Target): number {
  return group === 1 ? SERIAL_ITEMS : (ptx ? 128 : 64) / Math.max(4, stagedBytes) - 1;
}

/** One for each 32 bits of a T. Tiles that shared a 32-byte sector would cost NVIDIA a tenth of its speed. */
const statusesFor = ({ carryBytes }: Tiling): number => 4 * Math.ceil(carryBytes / 16);

const looksBack = ({ keepsInput }: Tiling, { maxSpins }: Target): boolean => keepsInput && maxSpins !== undefined;

/** The files follow the definition of T, and come before the kernel's own. */
export function tileRecipe(tiling: Tiling, target: Target): Recipe {
  const LOOK_BACK = looksBack(tiling, target);
  return {
    defines: {
      ITEMS: itemsFor(tiling, target),
      LOOK_BACK,
      MAX_SPINS: target.maxSpins ?? 0,
      STATUS: "ulong",
      TILE_STATUSES: statusesFor(tiling),
    },
    files: {
      "work-group.cl": workGroup,
      ...(LOOK_BACK && LOOK_BACK_FILES),
      "tile-prefix.cl": tilePrefix,
      "scan-totals.cl": scanTotals,
    },
  };
}

/** Runs a kernel on every tile, after whatever its carries need. `named` has the arguments of all the kernels. */
export function planTiles(
  planner: Planner,
  { target, launch }: Program,
  tiling: Tiling,
  kernel: string,
  named: { readonly count: number } & Launch["named"],
): void {
  const tiles = Math.ceil(named.count / (target.group * itemsFor(tiling, target)));
  if (looksBack(tiling, target)) {
    const byteSize = Math.max(tiles, LEAST_TILES) * statusesFor(tiling) * STATUS_BYTES;
    const { storage, epoch } = planner.state("tile statuses", byteSize, EPOCH_STEP);
    launch(kernel, tiles, { ...named, carries: storage, epoch });
    return;
  }
  // One tile needs none, but Rusticl crashes on a null pointer even where the load is skipped.
  const carries = planner.allocate("uchar", tiles * tiling.carryBytes).storage;
  const all = { ...named, carries, epoch: 0 };
  if (tiles > 1) {
    launch("total_tiles", tiles, all);
    launch("scan_totals", 1, { ...all, count: tiles });
  }
  launch(kernel, tiles, all);
}
