import type { Address } from "../../ffi/index.ts";
import { CL, cl, query } from "../../ffi/index.ts";
import { number } from "../object/info.ts";
import { soonOrLater } from "../object/poll.ts";
import type { Quirks } from "./quirks.ts";

interface Part {
  readonly address: Address;
  readonly start: number;
  readonly end: number;
  unused: boolean;
}

/** Whether it is too early to give a sub-buffer back. `newer` are those made after it that the driver still has. */
type MustWait = (part: Part, newer: readonly Part[]) => boolean;

/** NVIDIA segfaults when one goes before a newer one that overlaps it. */
const isOverlapped: MustWait = (part, newer) => newer.some(({ start, end }) => start < part.end && part.start < end);

/** PoCL 7 aborts when its own thread frees one, as a command ends, while this thread enqueues another on the parent. */
const isInUse: MustWait = ({ address }) => number(query("clGetMemObjectInfo", [address], CL.MEM_REFERENCE_COUNT)) > 1;

/** One buffer's sub-buffers, on a driver that cannot take them back at just any time. */
export class Parts {
  readonly #mustWait: MustWait;
  /** The newest comes first. */
  #parts: Part[] = [];

  private constructor(mustWait: MustWait) {
    this.#mustWait = mustWait;
  }

  /** Undefined for any other driver. */
  static ifNeeded(quirks: Quirks): Parts | undefined {
    if (quirks.freesNewestSubBufferFirst) return new Parts(isOverlapped);
    return quirks.freesSubBuffersUnlocked ? new Parts(isInUse) : undefined;
  }

  /** Notes a new sub-buffer, and gives the function that releases it. */
  add(address: Address, start: number, byteSize: number): () => void {
    const part = { address, start, end: start + byteSize, unused: false };
    this.#parts.unshift(part);
    return () => {
      part.unused = true;
      soonOrLater(this.#sweep);
    };
  }

  /** Releases those that may go, and tells whether none is left waiting. */
  readonly #sweep = (): boolean => {
    const kept: Part[] = [];
    for (const part of this.#parts) {
      if (!part.unused || this.#mustWait(part, kept)) kept.push(part);
      else cl.clReleaseMemObject(part.address);
    }
    this.#parts = kept;
    return !kept.some(({ unused }) => unused);
  };
}
