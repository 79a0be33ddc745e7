import { ptr } from "bun:ffi";
import { libc } from "./libc.ts";
import type { Address } from "./symbols.ts";

const [PAGE_BYTES, HUGE_PAGE_BYTES] = [2 ** 12, 2 ** 21];
const [MADV_HUGEPAGE, MADV_POPULATE_WRITE] = [14, 23];
const LEAST_BYTES = 2 ** 17;

/**
 * Tells Linux that an array is about to be filled. A new one gets its memory much sooner in huge pages, or if it is too
 * small for those, in one call and not a page at a time.
 */
export function adviseFilling(view: ArrayBufferView): void {
  if (process.platform !== "linux" || view.byteLength < LEAST_BYTES) return;
  const isLarge = view.byteLength >= 2 * HUGE_PAGE_BYTES;
  const [start, unit] = [ptr(view as Uint8Array), isLarge ? HUGE_PAGE_BYTES : PAGE_BYTES];
  const [first, end] = [Math.ceil(start / unit) * unit, Math.floor((start + view.byteLength) / unit) * unit];
  libc.madvise(first as Address, end - first, isLarge ? MADV_HUGEPAGE : MADV_POPULATE_WRITE);
}
