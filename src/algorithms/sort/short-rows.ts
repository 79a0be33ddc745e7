// Sorts rows that fit in a work-group, in one launch.

import { type Planner, type Target, template } from "../../plan/index.ts";
import { sizeOf } from "../shared/scalars.ts";
import { type Destination, liesAcross, type Ordering, orderingCode, rowLength, type Source, walkRows } from "./rows.ts";
import source from "./short-rows.cl" with { type: "text" };

interface ShortRowsKernel extends Ordering {
  /** Fewer keys for each work-item finish one small row sooner, and waste less on padding very short ones. */
  readonly isLight: boolean;
  readonly inPieces?: boolean;
}

const LIGHT_ITEMS = 5;
/** The keys that a work-item of the serial target takes, in whole rows. */
const SERIAL_RUN = 8192;
/** Up to this many keys leave most of a GPU idle. */
const FEW_KEYS = 2 ** 16;

/** Keys for each work-item, as far as local memory goes. */
function itemsFor({ key, isLight }: ShortRowsKernel, { group, ptx }: Target): number {
  if (group === 1) return 4096;
  if (isLight) return LIGHT_ITEMS;
  return ptx || sizeOf(key) < 8 ? 17 : 11;
}

const shortRowsProgram = template((options: ShortRowsKernel, target) => {
  const { functions, defines } = orderingCode(options);
  return {
    functions,
    defines: { ...defines, ITEMS: itemsFor(options, target), IN_PIECES: options.inPieces === true },
    files: { "short-rows.cl": source },
  };
});

/** The longest row that is short. */
export function mostInGroup(ordering: Ordering, target: Target): number {
  return target.group * itemsFor({ ...ordering, isLight: false }, target);
}

/** Into how many pieces a GPU would best cut each of these rows, so that the pieces are short. */
export function piecesOf(keys: Source["keys"], ordering: Ordering, target: Target): number {
  const items = itemsFor({ ...ordering, isLight: keys.length <= FEW_KEYS }, target);
  return Math.ceil(rowLength(keys) / (target.group * items));
}

/**
 * `to` must be apart from `from`. Gives false, and does nothing, if the kernel's group is too small for a row. On a GPU
 * it can sort each of several `pieces` of a row by itself, for an equal share of the row of `to`.
 */
export function planShortRows(
  planner: Planner,
  from: Source,
  to: Destination,
  ordering: Ordering,
  pieces = 1,
): boolean {
  const [usual, { length }] = [planner.target, from.keys];
  const whole = rowLength(from.keys);
  const n = Math.ceil(whole / pieces);
  const isLight = usual.group > 1 && n <= (length <= FEW_KEYS ? usual.group : 2) * LIGHT_ITEMS;
  const options = { ...ordering, isLight, inPieces: pieces > 1 };
  const { target, launch } = shortRowsProgram(planner, options, walkRows(planner, from, to));
  const items = itemsFor(options, target);
  if (n > target.group * items || (pieces > 1 && target.group === 1)) return false;

  const rows = (length / whole) * pieces;
  const fitting = Math.floor(target.group === 1 ? SERIAL_RUN / n : target.group / Math.ceil(n / items));
  const rowsEach = pieces > 1 ? 1 : fitting;
  const written = (to.keys ?? to.values) as Source["keys"];
  launch("sort_rows", Math.ceil(rows / rowsEach), {
    n,
    kept: rowLength(written) / pieces,
    rows,
    rows_each: rowsEach,
    reads_across: Number(pieces === 1 && liesAcross(from.keys)),
    writes_across: Number(liesAcross(written)),
    makes_indices: Number(!from.values),
    drops_keys: Number(!to.keys),
    pieces,
    whole,
  });
  return true;
}
