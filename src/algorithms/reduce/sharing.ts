// How the work of a reduction is shared among work-groups. reduce.cl says what the numbers mean.

import { powerOfTwoFrom, powerOfTwoUpTo, share, type Target, type Walked } from "../../plan/index.ts";

export interface Sharing {
  readonly width: number;
  readonly parts: number;
  readonly run: number;
  /** The groups for one part. */
  readonly blocks: number;
}

/** A work-item of a CPU keeps the totals of this many columns, or of more if it leaves the others enough to do. */
const NARROW = 1024;
/** The most columns, for totals that stay in the first-level cache. Memory is read fastest in long stretches. */
export const widestFor = (totalBytes: number): number =>
  Math.max(NARROW, powerOfTwoUpTo(2 ** 15 / Math.max(totalBytes, 8)));
/** The fewest rows in a part. */
const LEAST_ROWS = 256;
/** The elements that make a work-item of a CPU worth starting. */
export const SERIAL_WORK = 16384;
/** The groups for each compute unit that keep it busy. A CPU's are many, so that its chains of additions stay short. */
const GROUPS = { serial: 1024, parallel: 8 };
/** A total wider than this takes so many registers that half as many groups fit on a GPU. */
const NARROW_BYTES = 16;
/** On a GPU, the fewest steps for a work-item before a result is made in parts, and the most before others help. */
const [FEWEST_STEPS, MOST_STEPS] = [8, 16];
/** Neighbours across a group that fill whole lines of the cache. */
const COALESCED = 32;

const groupsFor = ({ info }: Target, totalBytes: number): number =>
  (GROUPS.parallel * info.maxComputeUnits) / (totalBytes > NARROW_BYTES ? 2 : 1);

/** `steps` are shared in runs of a multiple of `unit`, as far as it takes to have `wanted` groups. */
function sharedAs(width: number, blocks: number, steps: number, unit: number, wanted: number): Sharing {
  const { groups: parts, run } = share(steps, unit, Math.max(1, Math.floor(wanted / blocks)));
  return { width, blocks, parts, run };
}

export function shareRows({ rows, columns, pack }: Walked, target: Target, totalBytes: number): Sharing {
  const { group, info } = target;
  const packs = Math.floor(columns / pack);
  if (group === 1) {
    const width = Math.ceil(SERIAL_WORK / Math.max(columns, 1));
    return sharedAs(width, Math.ceil(rows / width), packs, SERIAL_WORK / pack, GROUPS.serial * info.maxComputeUnits);
  }
  const wanted = groupsFor(target, totalBytes);
  const toFillDevice = Math.min(packs, (wanted * group) / 4 / rows);
  const width = Math.min(group, powerOfTwoUpTo(Math.max(packs / MOST_STEPS, Math.min(packs / 2, 8), toFillDevice)));
  return sharedAs(width, Math.ceil((rows * width) / group), packs, width * FEWEST_STEPS, wanted);
}

export function shareColumns({ rows, columns, pack }: Walked, target: Target, totalBytes: number): Sharing {
  const { group, info } = target;
  if (group === 1) {
    const widest = widestFor(totalBytes);
    const keepsAllBusy = (columns / widest) * (rows / LEAST_ROWS) >= 2 * info.maxComputeUnits;
    const width = Math.min(columns, keepsAllBusy ? widest : NARROW);
    const leastRows = Math.max(LEAST_ROWS, Math.ceil(SERIAL_WORK / width));
    return sharedAs(width, Math.ceil(columns / width), rows, leastRows, GROUPS.serial * info.maxComputeUnits);
  }
  const packs = columns / pack;
  const width = widthFor(packs, rows, group);
  return sharedAs(width, Math.ceil(packs / width), rows, (group / width) * FEWEST_STEPS, groupsFor(target, totalBytes));
}

/** The width of a group that folds `depth` values for each of `across` results. Fewer wide values fill a line. */
export function widthFor(across: number, depth: number, group: number, valueBytes = 4): number {
  if (group === 1) return Math.ceil(SERIAL_WORK / depth);
  const coalesced = valueBytes > NARROW_BYTES ? powerOfTwoUpTo((4 * COALESCED) / valueBytes) : COALESCED;
  return Math.min(group, powerOfTwoFrom(across), Math.max(coalesced, group / powerOfTwoUpTo(depth / FEWEST_STEPS)));
}
