import type { Address } from "../../ffi/index.ts";
import { attempt } from "../../result.ts";
import type { DeviceState } from "./device.ts";
import { LargeBlocks } from "./large-blocks.ts";
import { needsPinning, type StagingBlock, StagingMemory } from "./staging-memory.ts";

/** Copying one takes a fraction of a millisecond, which is the longest that the event loop waits. */
export const CHUNK_BYTES = 2 ** 21;
/** How many chunks of one transfer are under way at a time. */
export const RING_BLOCKS = 2;
const SMALLEST_BLOCK = 2 ** 12;
const MAX_SPARE_BYTES = 2 ** 24;

/** One context's staging blocks. They are slow to make, so they are reused. */
export class StagingPool {
  readonly large: LargeBlocks;
  readonly #memory: StagingMemory;
  readonly #spare: StagingBlock[] = [];
  #spareBytes = 0;

  constructor(context: Address) {
    this.#memory = new StagingMemory(context);
    this.large = new LargeBlocks(this.#memory);
  }

  /** Pins the blocks for one transfer now, while the context is made, so that the first transfer does not stall. */
  prepare(device: DeviceState): void {
    if (!needsPinning(device)) return;
    const blocks = Array.from({ length: RING_BLOCKS }, () => attempt(() => this.take(CHUNK_BYTES, device)));
    for (const block of blocks) if (block.ok) this.give(block.value);
  }

  take(byteSize: number, device: DeviceState): StagingBlock {
    const size = Math.max(SMALLEST_BLOCK, 2 ** Math.ceil(Math.log2(byteSize)));
    const pin = needsPinning(device);
    const index = this.#spare.findLastIndex((block) => block.bytes.length === size && (!pin || block.pinned));
    if (index < 0) return this.#memory.allocate(size, device);
    this.#spareBytes -= size;
    return this.#spare.splice(index, 1)[0] as StagingBlock;
  }

  give(block: StagingBlock): void {
    this.#spare.push(block);
    this.#spareBytes += block.bytes.length;
    this.#trim(MAX_SPARE_BYTES);
  }

  clear(): void {
    this.#trim(0);
    this.large.clear();
    this.#memory.close();
  }

  #trim(keepBytes: number): void {
    while (this.#spareBytes > keepBytes) {
      const block = this.#spare.shift() as StagingBlock;
      this.#spareBytes -= block.bytes.length;
      this.#memory.free(block);
    }
  }
}
