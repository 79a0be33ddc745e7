import { type Address, CL, cl, query } from "../../ffi/index.ts";
import { number } from "../object/info.ts";
import { tryThenWatch } from "../object/poll.ts";
import type { Quirks } from "./quirks.ts";

// Two drivers crash if a sub-buffer is released at the wrong moment. There, the release is put off until it is safe.

interface SubBuffer {
  readonly address: Address;
  readonly start: number;
  readonly end: number;
  /** Its owner has released it. */
  unused: boolean;
}

/** Whether it is too early to give a sub-buffer back. `newer` are those made after it that the driver still has. */
type MustWait = (part: SubBuffer, newer: readonly SubBuffer[]) => boolean;

/** NVIDIA segfaults when one is released before a newer one that overlaps it. */
const isOverlapped: MustWait = (part, newer) => newer.some(({ start, end }) => start < part.end && part.start < end);

/** PoCL 7 aborts when its own thread frees one, as a command ends, while this thread enqueues another on the parent. */
const isInUse: MustWait = ({ address }) => number(query("clGetMemObjectInfo", [address], CL.MEM_REFERENCE_COUNT)) > 1;

/** Releases the sub-buffers of one buffer, each as soon as that is safe. */
export class SubBufferReleaser {
  readonly #reasonsToWait: readonly MustWait[];
  /** The newest comes first. */
  #parts: SubBuffer[] = [];

  private constructor(reasonsToWait: readonly MustWait[]) {
    this.#reasonsToWait = reasonsToWait;
  }

  /** Undefined for a driver that needs none. */
  static ifNeeded(quirks: Quirks): SubBufferReleaser | undefined {
    const reasons = [quirks.freesNewestSubBufferFirst && isOverlapped, quirks.freesSubBuffersUnlocked && isInUse];
    const applying = reasons.filter((reason) => reason !== false);
    return applying.length > 0 ? new SubBufferReleaser(applying) : undefined;
  }

  /** Notes a new sub-buffer, and gives the function that releases it. */
  add(address: Address, start: number, byteSize: number): () => void {
    const part = { address, start, end: start + byteSize, unused: false };
    this.#parts.unshift(part);
    return () => {
      part.unused = true;
      tryThenWatch(this.#sweep);
    };
  }

  /** Releases those that may go, and tells whether none is left waiting. */
  readonly #sweep = (): boolean => {
    const kept: SubBuffer[] = [];
    for (const part of this.#parts) {
      if (!part.unused || this.#reasonsToWait.some((mustWait) => mustWait(part, kept))) kept.push(part);
      else cl.clReleaseMemObject(part.address);
    }
    this.#parts = kept;
    return !kept.some(({ unused }) => unused);
  };
}
