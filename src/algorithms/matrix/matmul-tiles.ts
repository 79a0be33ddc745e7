// Which part of a product each work-group of a GPU makes, and with which kernel.

import type { Defines } from "../../codegen/index.ts";
import type { ScalarName } from "../../layout/index.ts";
import { powerOfTwoFrom, type Target } from "../../plan/index.ts";
import { type FloatName, sizeOf } from "../shared/scalars.ts";
import { tensorCoresOf } from "./tensor-cores.ts";

/** A work-group makes `m` by `n` of C, from panels that are `k` deep. */
export interface Tile {
  readonly m: number;
  readonly n: number;
  readonly k: number;
  /** What each work-item makes, or with tensor cores each warp. */
  readonly rows: number;
  readonly columns: number;
  /** With tensor cores, how many pairs of panels local memory holds. */
  readonly stages?: number;
  /** Its speed on a full device, against the first of its list, as measured on an H100. A thin one has none. */
  readonly speed?: number;
}

/** `batches` products of m by k and k by n. */
export interface Sizes {
  readonly m: number;
  readonly n: number;
  readonly k: number;
  readonly batches: number;
}

const TILES = {
  portable: [
    { m: 128, n: 128, k: 16, rows: 8, columns: 8, speed: 1 },
    { m: 64, n: 64, k: 16, rows: 4, columns: 4, speed: 0.7 },
  ],
  /** For sums of 32 bits. These need up to 230 registers for each work-item. */
  nvidiaWords: [
    { m: 128, n: 128, k: 8, rows: 16, columns: 8, speed: 1 },
    { m: 128, n: 64, k: 16, rows: 8, columns: 8, speed: 0.89 },
    { m: 64, n: 64, k: 16, rows: 8, columns: 4, speed: 0.8 },
    { m: 64, n: 32, k: 16, rows: 8, columns: 4, speed: 0.7 },
  ],
  /** For a C with few columns, from the narrowest. */
  thin: [
    { m: 128, n: 8, k: 32, rows: 4, columns: 4 },
    { m: 128, n: 16, k: 32, rows: 4, columns: 4 },
    { m: 128, n: 32, k: 16, rows: 8, columns: 4 },
  ],
} satisfies Record<string, Tile[]>;

/** By the type of A and B. A line of a panel has at least 64 bytes. Each list has some within 48 KiB. */
const TENSOR_TILES: Record<FloatName, Tile[]> = {
  half: [
    { m: 128, n: 256, k: 64, rows: 64, columns: 64, stages: 3, speed: 1 },
    { m: 128, n: 128, k: 64, rows: 64, columns: 64, stages: 3, speed: 0.93 },
    { m: 64, n: 128, k: 64, rows: 32, columns: 32, stages: 3, speed: 0.7 },
    { m: 64, n: 64, k: 64, rows: 32, columns: 32, stages: 3, speed: 0.65 },
    { m: 128, n: 128, k: 32, rows: 64, columns: 64, stages: 2, speed: 0.7 },
    { m: 64, n: 64, k: 64, rows: 32, columns: 32, stages: 2, speed: 0.5 },
    { m: 64, n: 64, k: 32, rows: 32, columns: 32, stages: 2, speed: 0.45 },
  ],
  float: [
    { m: 64, n: 64, k: 16, rows: 32, columns: 32, stages: 3, speed: 1 },
    { m: 64, n: 32, k: 32, rows: 32, columns: 16, stages: 3, speed: 0.95 },
    { m: 32, n: 32, k: 32, rows: 16, columns: 16, stages: 3, speed: 0.6 },
  ],
  double: [
    { m: 64, n: 64, k: 16, rows: 32, columns: 32, stages: 3, speed: 1 },
    { m: 64, n: 32, k: 16, rows: 32, columns: 16, stages: 3, speed: 0.73 },
    { m: 32, n: 32, k: 32, rows: 16, columns: 16, stages: 3, speed: 0.6 },
  ],
};

/** As `TILES.thin`, for tensor cores. */
const THIN_TENSOR_TILES: Record<FloatName, Tile[]> = {
  half: [
    { m: 64, n: 16, k: 64, rows: 16, columns: 16, stages: 4 },
    { m: 32, n: 32, k: 64, rows: 16, columns: 16, stages: 3 },
  ],
  float: [
    { m: 64, n: 16, k: 32, rows: 16, columns: 16, stages: 4 },
    { m: 32, n: 32, k: 32, rows: 16, columns: 16, stages: 3 },
  ],
  double: [
    { m: 64, n: 16, k: 16, rows: 16, columns: 16, stages: 4 },
    { m: 32, n: 32, k: 32, rows: 16, columns: 16, stages: 3 },
  ],
};

/** Moving single halves takes many registers, which leaves room for this many sums in each warp. */
const MOST_SUMS_BESIDE_SINGLE_HALVES = 32 * 32;
/**
 * A thin product mostly waits for memory, which the stages of the tensor kernel hide. A short k leaves those empty, so
 * for a C of more than LARGE_C elements, tensor cores need this much of either k or its shorter side.
 */
const LEAST_FOR_TENSOR_CORES = { half: { k: 64, side: 9 }, float: { k: 192, side: 33 }, double: { k: 96, side: 9 } };
const LARGE_C = 2 ** 17;
/** A line of 64 bytes of halves. */
const SHALLOWEST_PANEL = 32;
/** A slice of k at least this long costs little more than its share of the whole. */
const WORTHWHILE_SLICE = 1024;

export const tilesOver = ({ m, n, batches }: Sizes, tile: Pick<Tile, "m" | "n">): number =>
  batches * Math.ceil(m / tile.m) * Math.ceil(n / tile.n);

/** The tile with which the busiest compute unit finishes first. */
function quickest(tiles: readonly Tile[], sizes: Sizes, computeUnits: number): Tile {
  const timeWith = (tile: Tile): number => {
    const count = tilesOver(sizes, tile);
    const slices = Math.max(1, Math.floor(Math.min(computeUnits / count, sizes.k / WORTHWHILE_SLICE)));
    const depth = Math.ceil(sizes.k / tile.k) * tile.k;
    return (Math.ceil(count / computeUnits) * tile.m * tile.n * (tile.stages ? depth : 1)) / slices / (tile.speed ?? 1);
  };
  return tiles.reduce((best, tile) => (timeWith(tile) < timeWith(best) ? tile : best));
}

/**
 * For operands that are both of `type`. `inPieces` tells whether both move 16 bytes at a time. It is undefined where
 * tensor cores would not be quicker. Its panels take less than `localBytes`.
 */
export function chooseTensorTile(
  target: Target,
  sizes: Sizes,
  type: FloatName,
  inPieces: boolean,
  localBytes: number,
): Tile | undefined {
  const cores = tensorCoresOf(target);
  if (cores === undefined) return undefined;
  const { m, n, k, batches } = sizes;
  const [side, least] = [Math.min(m, n), LEAST_FOR_TENSOR_CORES[type]];
  const thin = THIN_TENSOR_TILES[type].find((tile) => side <= tile.n);
  // Slow doubles cannot afford to stand in for floats, or to multiply the empty part of a thin tile.
  if (!cores.hasFastDoubles && (type === "float" || (type === "double" && thin))) return undefined;
  if (m * n * batches > LARGE_C && k < least.k && side < least.side) return undefined;
  const fits = (tile: Tile): boolean =>
    panelBytes(tile, type) < Math.min(localBytes, cores.localBytes) &&
    (inPieces || type !== "half" || tile.rows * tile.columns <= MOST_SUMS_BESIDE_SINGLE_HALVES);
  const deepest = Math.max(powerOfTwoFrom(k), SHALLOWEST_PANEL);
  const listed = thin ? [laidAlong(sizes, { ...thin, k: Math.min(thin.k, deepest) })] : TENSOR_TILES[type];
  const tiles = listed.filter(fits);
  return tiles.length > 0 ? quickest(tiles, sizes, target.info.maxComputeUnits) : undefined;
}

/** The local memory that a tile of the tensor cores takes. */
export function panelBytes({ m, n, k, stages = 0 }: Tile, type: ScalarName): number {
  return stages * k * (m + n) * sizeOf(type);
}

/** A thin tile, which is turned on its side for a C with few rows. */
function laidAlong({ m, n }: Sizes, tile: Tile): Tile {
  return m < n ? { ...tile, m: tile.n, n: tile.m, rows: tile.columns, columns: tile.rows } : tile;
}

function thinTile(sizes: Sizes): Tile | undefined {
  const { m, n } = sizes;
  let tile: Tile | undefined = TILES.thin.find((thin) => Math.min(m, n) <= thin.n);
  if (tile === undefined) return undefined;
  while (tile.m >= 2 * Math.max(m, n) && groupOf(tile) > WARP) tile = { ...tile, m: tile.m / 2 };
  return laidAlong(sizes, tile);
}

/** For sums of `type`, without tensor cores. */
export function choosePlainTile({ info, ptx }: Target, sizes: Sizes, type: ScalarName): Tile {
  const { maxComputeUnits, localMemSize } = info;
  const tiles = ptx && sizeOf(type) === 4 ? TILES.nvidiaWords : TILES.portable;
  let tile = thinTile(sizes) ?? quickest(tiles, sizes, maxComputeUnits);
  // Two panels each of A and of B, with their padding.
  while (2 * tile.k * (tile.m + tile.n + 8) * sizeOf(type) >= localMemSize) tile = { ...tile, k: tile.k / 2 };
  return tile;
}

const WARP = 32;

const groupOf = ({ m, n, rows, columns, stages }: Tile): number => (m / rows) * (n / columns) * (stages ? WARP : 1);

/** The tile, with its longer side halved until it needs no more than `group` work-items. */
export function shrunk(tile: Tile, group: number): Tile {
  if (groupOf(tile) <= group) return tile;
  const isTall = tile.m / tile.rows >= tile.n / tile.columns;
  return shrunk(isTall ? { ...tile, m: tile.m / 2 } : { ...tile, n: tile.n / 2 }, group);
}

/** Lays a work-group over a tile. */
export function arrange(tile: Tile): { group: number; defines: Defines } {
  const { m, n, k, rows, columns, stages = 0 } = tile;
  const patch = Math.min(n / columns, Math.max(8, WARP / (m / rows)));
  return {
    group: groupOf(tile),
    defines: {
      TILE_M: m,
      TILE_N: n,
      TILE_K: k,
      ROWS: rows,
      COLUMNS: columns,
      PATCH: patch,
      STAGES: stages,
    },
  };
}
