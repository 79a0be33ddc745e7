// Lays a pass out on a GPU's work-group: how many lines it takes, how many work-items share each, and where the points
// lie in local memory between stages.

import { powerOfTwoUpTo } from "../../../plan/index.ts";
import { parallelRadices } from "./radices.ts";

/** What a work-group has to work with. */
export interface Resources {
  readonly group: number;
  readonly localBytes: number;
  readonly pointBytes: number;
}

/** How a pass meets global memory. */
export interface Access {
  /** In the input or the output, neighbours in memory belong to different lines. */
  readonly isAcross: boolean;
  /** The lines that it writes have one point more than `size`, and so start anywhere in a cache line. */
  readonly isRagged: boolean;
}

export interface Stage {
  readonly radix: number;
  /** The product of the radices before it. */
  readonly span: number;
  /** Unused points in local memory after each `span * radix` that it writes. */
  readonly gap: number;
}

export interface Tile {
  readonly stages: readonly Stage[];
  readonly lines: number;
  /** Work-items for each line. */
  readonly items: number;
  /** Points from one line to the next in local memory. */
  readonly pitch: number;
}

/** The bytes that local memory serves at once if no two are in one bank, and also those of a cache line. */
const BANK_BYTES = 128;
/** The least that a GPU moves to or from memory. Writing a part of one is slow. */
export const SECTOR_BYTES = 32;
/** A work-item's points should fit in its registers. */
const POINTS_PER_ITEM = 16;
/** The rest of local memory is for the gaps. */
const SHARE_FOR_POINTS = 0.8;

/** The most points that a group should hold. */
export function capacityOf({ group, localBytes, pointBytes }: Resources): number {
  return Math.min(group * POINTS_PER_ITEM, powerOfTwoUpTo((SHARE_FOR_POINTS * localBytes) / pointBytes));
}

/** What to add to `value` for it to leave `remainder`. */
function paddingTo(remainder: number, value: number, modulus: number): number {
  return (((remainder - value) % modulus) + modulus) % modulus;
}

/** Work-items write runs of `span` points, `span * radix` apart. Each run should start at the bank after the last. */
function gapAfter(radix: number, span: number, banks: number): number {
  if (span === 1) return 1 - (radix % 2);
  const gap = span < banks ? paddingTo(span, span * radix, banks) : 0;
  return 8 * gap <= span * radix ? gap : 0;
}

export function tileFor(size: number, { isAcross, isRagged }: Access, resources: Resources): Tile {
  const { group, localBytes, pointBytes } = resources;
  const banks = BANK_BYTES / pointBytes;
  const leastItems = isAcross ? 1 : (isRagged ? BANK_BYTES : SECTOR_BYTES) / pointBytes;
  let span = 1;
  const stages = parallelRadices(size, leastItems).map((radix): Stage => {
    const stage = { radix, span, gap: span * radix < size ? gapAfter(radix, span, banks) : 0 };
    span *= radix;
    return stage;
  });
  const padded = Math.max(...stages.map(({ radix, span, gap }) => size + (size / span / radix) * gap));
  const butterflies = size / (stages[0] as Stage).radix;

  const withLines = (lines: number): Tile => {
    const most = Math.min(butterflies, Math.floor(group / lines));
    // The fewest work-items that need no more turns at any stage than the most would.
    const items = Math.max(...stages.map(({ radix }) => Math.ceil(size / radix / Math.ceil(size / radix / most))));
    // Lines that are touched together start in banks of their own.
    const together = isAcross ? Math.max(1, banks / lines) : items;
    const pitch = lines === 1 ? padded : padded + paddingTo(together, padded, isAcross ? 2 * together : banks);
    const fits = lines === 1 || lines * pitch * pointBytes < localBytes;
    return fits ? { stages, lines, items, pitch } : withLines(Math.floor(lines / 2));
  };
  const filling = Math.max(1, Math.floor(group / butterflies));
  if (!isAcross) return withLines(filling);
  return withLines(powerOfTwoUpTo(Math.min(Math.max(filling, banks), capacityOf(resources) / size)));
}
