import { type Address, copyBytes, copyThreads } from "../../ffi/index.ts";
import type { DeviceState } from "../device/device.ts";
import { LARGE_BLOCK_BYTES } from "../device/large-blocks.ts";
import { RING_BLOCKS, type StagingPool } from "../device/staging.ts";
import type { StagingBlock } from "../device/staging-memory.ts";
import type { QueueState } from "../queue/queue.ts";
import type { Manner } from "./threads.ts";

export const TRANSFER_CALLS = { read: "clEnqueueReadBuffer", write: "clEnqueueWriteBuffer" } as const;
export type Direction = keyof typeof TRANSFER_CALLS;

/**
 * The staging blocks of one transfer, which passes through them in chunks. They are used in turn, so that the host can
 * copy one chunk while the device moves another.
 */
export class StagingRing implements Disposable {
  readonly chunkBytes: number;
  readonly chunks: number;
  /** How many chunks are under way at a time. */
  readonly depth: number;
  readonly #pool: StagingPool;
  readonly #device: DeviceState;
  readonly #byteSize: number;
  readonly #threads: number;
  readonly #blocks: StagingBlock[];
  readonly #isLarge: boolean;

  constructor({ context, device }: QueueState, byteSize: number, threads: number, manner: Manner) {
    this.#pool = context.staging;
    this.#device = device;
    this.#byteSize = byteSize;
    this.#threads = threads;
    const { chunkBytes } = context.strategy;
    const wantsLarge = threads > 1 && byteSize >= 2 * LARGE_BLOCK_BYTES && chunkBytes < byteSize;
    if (wantsLarge) this.#pool.large.want(byteSize, device, context.native, manner === "blocking");
    // One thread alone would stall the event loop over a large block.
    const large =
      wantsLarge && (manner === "blocking" || copyThreads() === "ready") ? this.#pool.large.take() : undefined;
    this.#isLarge = large !== undefined;
    this.#blocks = large ?? [];
    this.depth = this.#blocks.length || RING_BLOCKS;
    this.chunkBytes = this.#blocks[0]?.bytes.length ?? Math.min(byteSize, chunkBytes);
    this.chunks = byteSize && Math.ceil(byteSize / this.chunkBytes);
  }

  lengthOf(chunk: number): number {
    return Math.min(this.chunkBytes, this.#byteSize - chunk * this.chunkBytes);
  }

  addressOf(chunk: number): Address {
    return this.#blockOf(chunk).address;
  }

  /** Copies a chunk from `host` into its block for a write, and the other way for a read. `host` is all of the data. */
  copy(direction: Direction, chunk: number, host: Uint8Array): void {
    const staged = this.#blockOf(chunk).bytes.subarray(0, this.lengthOf(chunk));
    const start = chunk * this.chunkBytes;
    const part = this.chunks === 1 ? host : host.subarray(start, start + staged.length);
    if (direction === "read") copyBytes(part, staged, this.#threads);
    else copyBytes(staged, part, this.#threads);
  }

  zero(chunk: number): void {
    this.#blockOf(chunk).bytes.fill(0);
  }

  /** Only once every chunk has ended. */
  [Symbol.dispose](): void {
    if (this.#isLarge) this.#pool.large.give();
    else for (const block of this.#blocks) this.#pool.give(block);
  }

  #blockOf(chunk: number): StagingBlock {
    const turn = chunk % this.depth;
    this.#blocks[turn] ??= this.#pool.take(this.chunkBytes, this.#device);
    return this.#blocks[turn];
  }
}
