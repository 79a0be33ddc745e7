import type { Defines } from "../../codegen/index.ts";
import type { ComputeDevice } from "../../compute/index.ts";
import { targetOf } from "../shared/target.ts";

/** The part of C that a work-group makes, and that each of its work-items makes. See matmul.cl. */
export interface Tile {
  readonly m: number;
  readonly n: number;
  readonly k: number;
  readonly rows: number;
  readonly columns: number;
}

const TILES = {
  /** Needs over 200 registers for each work-item, which NVIDIA has. */
  roomy: { m: 128, n: 128, k: 8, rows: 16, columns: 8 },
  large: { m: 128, n: 128, k: 16, rows: 8, columns: 8 },
  /** Few work-items that each do much, which NVIDIA can run many groups of. */
  dense: { m: 64, n: 64, k: 16, rows: 8, columns: 8 },
  small: { m: 64, n: 64, k: 16, rows: 4, columns: 4 },
  /** For a C with few columns, from the narrowest. These are turned on their side for few rows. */
  thin: [
    { m: 128, n: 8, k: 32, rows: 4, columns: 4 },
    { m: 128, n: 16, k: 32, rows: 4, columns: 4 },
    { m: 128, n: 32, k: 16, rows: 8, columns: 4 },
    { m: 128, n: 64, k: 16, rows: 8, columns: 8 },
  ],
};

/** The tile that wastes least of `batches` results of m by n, and that the device has room for. */
export function chooseTile(gpu: ComputeDevice, m: number, n: number, batches: number, byteSize: number): Tile {
  const { info } = gpu;
  const [large, small] = targetOf(gpu).ptx && byteSize === 4 ? [TILES.roomy, TILES.dense] : [TILES.large, TILES.small];
  const thin = TILES.thin.find((tile) => Math.min(m, n) <= tile.n);
  const fillsDevice = batches * m * n >= large.m * large.n * info.maxComputeUnits;
  let tile: Tile = thin ?? (fillsDevice ? large : small);
  if (thin && m < n) tile = { m: thin.n, n: thin.m, k: thin.k, rows: thin.columns, columns: thin.rows };
  // Two panels each of A and of B, with their padding.
  while (2 * tile.k * (tile.m + tile.n + 8) * byteSize >= info.localMemSize) tile = { ...tile, k: tile.k / 2 };
  return tile;
}

const groupOf = ({ m, n, rows, columns }: Tile): number => (m / rows) * (n / columns);

/** The tile, with its longer side halved until it needs no more than `group` work-items. */
export function shrunk(tile: Tile, group: number): Tile {
  if (groupOf(tile) <= group) return tile;
  const isTall = tile.m / tile.rows >= tile.n / tile.columns;
  return shrunk(isTall ? { ...tile, m: tile.m / 2 } : { ...tile, n: tile.n / 2 }, group);
}

/** Lays a work-group over a tile. */
export function arrange({ m, n, k, rows, columns }: Tile): { group: number; defines: Defines } {
  const [down, across] = [m / rows, n / columns];
  const band = Math.min(across, Math.max(8, 32 / down));
  return {
    group: down * across,
    defines: { TILE_M: m, TILE_N: n, TILE_K: k, ROWS: rows, COLUMNS: columns, BAND: band },
  };
}
