// Bun calls a C function when it frees an ArrayBuffer's memory. That follows the memory through transfers, and also
// happens when a Worker is terminated. A finalizer does neither.

import { toArrayBuffer } from "bun:ffi";
import type { CallbackQueue } from "./callback-queue.ts";
import { bindSymbol } from "./library.ts";
import { loaderPath, trace } from "./loader.ts";
import { type Address, SYMBOLS } from "./symbols.ts";

/** Bun documents these last parameters, and its types leave them out. */
const withDeallocator = toArrayBuffer as unknown as (
  address: Address,
  byteOffset: 0,
  byteSize: number,
  ...deallocator: [call: Address] | [context: Address, call: Address]
) => ArrayBuffer;

/** `nativeMemory` that posts to `freed` once no ArrayBuffer, on any thread, points at it. */
export function watchedMemory(address: Address, byteSize: number, freed: CallbackQueue): ArrayBuffer {
  return withDeallocator(address, 0, byteSize, freed.address, freed.callback);
}

let releaseMemObject: { readonly ptr: Address } | undefined;

/** Hands a reference to a memory object to this thread's heap, and gives the function that releases it sooner. */
export function releasedWithHeap(memory: Address): () => void {
  const name = "clReleaseMemObject";
  releaseMemObject ??= bindSymbol(loaderPath(), name, SYMBOLS[name]) as unknown as { ptr: Address };
  // The deallocator is given the ArrayBuffer's address, which here is the handle. Its one byte is never read.
  const owner = withDeallocator(memory, 0, 1, releaseMemObject.ptr);
  return () => {
    owner.transfer(0);
    trace(name, SYMBOLS[name], [memory], 0);
  };
}
