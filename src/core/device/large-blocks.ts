import { copyThreads } from "../../ffi/index.ts";
import { attempt } from "../../result.ts";
import type { Native } from "../object/native.ts";
import { watch } from "../object/poll.ts";
import type { DeviceState } from "./device.ts";
import type { StagingBlock, StagingMemory } from "./staging-memory.ts";

/** A read through blocks of 2 MiB takes an H100 half as long again. */
export const LARGE_BLOCK_BYTES = 2 ** 23;
const COUNT = 3;
/** Pinning them takes 12 ms, which a program that moves less than this would not win back. */
const WORTHWHILE_BYTES = 2 ** 26;

/** One context's staging blocks for large transfers. They serve one at a time, and last as long as the context. */
export class LargeBlocks {
  readonly #memory: StagingMemory;
  readonly #blocks: StagingBlock[] = [];
  #wantedBytes = 0;
  #isTaken = false;

  constructor(memory: StagingMemory) {
    this.#memory = memory;
  }

  /** Notes a transfer that could use them. Once there has been enough of those, they are pinned. */
  want(byteSize: number, device: DeviceState, context: Native, mayBlock: boolean): void {
    if (this.#wantedBytes >= WORTHWHILE_BYTES) return;
    this.#wantedBytes += byteSize;
    if (this.#wantedBytes < WORTHWHILE_BYTES) return;
    // If the driver cannot pin them all, transfers go on through the small blocks.
    if (mayBlock) attempt(() => this.#pin(device));
    else {
      // One Worker at a time, or their starts would add up to a stall.
      watch(() => {
        if (copyThreads() === "unready") return false;
        if (!context.destroyed) this.#pinOnThread(device, context).catch(() => {});
        return true;
      });
    }
  }

  /** All of them, or undefined if they are not pinned or are in use. */
  take(): StagingBlock[] | undefined {
    if (this.#isTaken || this.#blocks.length < COUNT) return undefined;
    this.#isTaken = true;
    return this.#blocks;
  }

  give(): void {
    this.#isTaken = false;
  }

  clear(): void {
    for (const block of this.#blocks.splice(0)) this.#memory.free(block);
  }

  #pin(device: DeviceState): void {
    while (this.#blocks.length < COUNT) this.#blocks.push(this.#memory.allocate(LARGE_BLOCK_BYTES, device));
  }

  /** One by one, since pinning can hold up the process's other threads. */
  async #pinOnThread(device: DeviceState, context: Native): Promise<void> {
    using _inUse = context.hold();
    while (this.#blocks.length < COUNT) {
      this.#blocks.push(await this.#memory.allocateOnThread(LARGE_BLOCK_BYTES, device));
    }
  }
}
