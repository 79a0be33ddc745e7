// The host's side of table.cl.

import { ATOMICS_SOURCE } from "../../codegen/index.ts";
import type { ScalarName } from "../../layout/index.ts";
import { type Device, isSerial, localBytesOf, type Target } from "../../plan/index.ts";
import { isFloat, sizeOf } from "../shared/scalars.ts";
import globalCell from "./global-cell.cl" with { type: "text" };
import source from "./table.cl" with { type: "text" };

export const TABLE_FILES = { "atomics.cl": ATOMICS_SOURCE, "table.cl": source };
export const GLOBAL_CELL_FILES = { "global-cell.cl": globalCell };

/** Values that a work-item loads together, before it absorbs them. */
export const ITEMS = 4;
/** About as many as a GPU runs at once, since each has a table to clear and to empty. */
export const GROUPS_PER_UNIT = 6;

/** A CPU's local memory is ordinary memory, so its table can be as large as stays in the cache. */
const CPU_TABLE_BYTES = 256 * 1024;
/** For a kernel's other variables, and what drivers keep for themselves. */
const SPARE_BYTES = 256;
/** A key's copies lie side by side, so the slots are a multiple of the most that it can have. */
const MOST_COPIES = 32;

/** Atomics of 64 bits are an extension. */
export function hasAtomicsFor({ info }: Device, ...types: ScalarName[]): boolean {
  return types.every((type) => sizeOf(type) < 8) || info.extensions.includes("cl_khr_int64_base_atomics");
}

/** For keys of `keyBytes`, and values that a kernel holds as `type`. */
export function tableDefines(target: Target, keyBytes: number, type: ScalarName, isSum: boolean) {
  const [KEY, CELL] = [keyBytes, sizeOf(type)].map((size) => (size === 8 ? "ulong" : "uint")) as [Word, Word];
  const bytes =
    (isSerial(target) ? Math.min(target.info.localMemSize, CPU_TABLE_BYTES) : localBytesOf(target)) - SPARE_BYTES;
  return {
    KEY,
    CELL,
    T: type,
    VALUE_BYTES: sizeOf(type),
    SLOTS: MOST_COPIES * Math.floor(bytes / (sizeOf(KEY) + sizeOf(CELL)) / MOST_COPIES),
    ADDS_INTEGERS: isSum && !isFloat(type),
    ADDS_FLOATS: isSum && isFloat(type),
  };
}

type Word = "uint" | "ulong";
