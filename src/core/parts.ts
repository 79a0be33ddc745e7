import { cl } from "../ffi/loader.ts";
import type { Address } from "../ffi/symbols.ts";

interface Part {
  readonly address: Address;
  readonly start: number;
  readonly end: number;
  unused: boolean;
}

/** One buffer's sub-buffers. NVIDIA segfaults when one goes before a later one that overlaps it, so it waits its turn. */
export class Parts {
  /** The newest comes first. */
  #parts: Part[] = [];

  /** Notes a new sub-buffer, and gives the function that releases it. */
  add(address: Address, start: number, byteSize: number): () => void {
    const part = { address, start, end: start + byteSize, unused: false };
    this.#parts.unshift(part);
    return () => {
      part.unused = true;
      this.#sweep();
    };
  }

  #sweep(): void {
    const kept: Part[] = [];
    for (const part of this.#parts) {
      if (!part.unused || kept.some(({ start, end }) => start < part.end && part.start < end)) kept.push(part);
      else cl.clReleaseMemObject(part.address);
    }
    this.#parts = kept;
  }
}
