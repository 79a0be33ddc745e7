import { ptr } from "bun:ffi";
import { libc } from "./libc.ts";
import type { Address } from "./symbols.ts";

const HUGE_PAGE_BYTES = 2 ** 21;
const MADV_HUGEPAGE = 14;

/** Asks Linux for huge pages under an array that is about to be filled. A new array gets those much sooner. */
export function adviseHugePages(view: ArrayBufferView): void {
  if (process.platform !== "linux" || view.byteLength < 2 * HUGE_PAGE_BYTES) return;
  const first = Math.ceil(ptr(view as Uint8Array) / HUGE_PAGE_BYTES) * HUGE_PAGE_BYTES;
  const end = Math.floor((ptr(view as Uint8Array) + view.byteLength) / HUGE_PAGE_BYTES) * HUGE_PAGE_BYTES;
  libc.madvise(first as Address, end - first, MADV_HUGEPAGE);
}
