import { hostQueue } from "../../core/internal.ts";
import { failure, type OpenCLError } from "../../errors.ts";
import {
  type Buffer,
  type Context,
  createBuffer,
  createQueue,
  type DeviceInfo,
  finish,
  migrateMemory,
  type Queue,
  type Result,
  releaseBuffer,
  unwrap,
} from "../../index.ts";

/** Settings of a device's memory pool. */
export interface PoolOptions {
  /** The most that arrays and spare blocks may take together. Default: the device's memory. */
  readonly byteLimit?: number;
}

/** What a memory pool holds now, and how it has fared. */
export interface PoolStats {
  /** In blocks that arrays occupy. A block is at most an eighth larger than its array, and at least 256 bytes. */
  readonly usedBytes: number;
  /** In blocks that wait for the next array of their size. */
  readonly spareBytes: number;
  readonly peakUsedBytes: number;
  readonly byteLimit: number;
  /** Allocations that found a spare block. */
  readonly hits: number;
  /** Allocations that went to the driver. */
  readonly misses: number;
}

/** The blocks behind a device's arrays. */
export interface MemoryPool {
  stats(): PoolStats;
  /** Gives the spare blocks back to the driver. */
  trim(): void;
}

const SMALLEST_BLOCK = 256;
/** Spare blocks may always add up to this, and otherwise to as much as was ever in use. */
const SPARE_ALLOWANCE = 2 ** 26;

/** Eight sizes to each power of two. */
function blockSize(byteSize: number): number {
  if (byteSize <= SMALLEST_BLOCK) return SMALLEST_BLOCK;
  const step = 2 ** (Math.floor(Math.log2(byteSize)) - 3);
  return Math.ceil(byteSize / step) * step;
}

/** A block can be reused while commands on it are queued, because the next array's commands are ordered behind them. */
export class Pool implements MemoryPool {
  readonly #context: Context;
  readonly #queue: Queue;
  readonly #info: DeviceInfo;
  readonly #reuses: boolean;
  readonly #byteLimit: number;
  readonly #blocks = new Set<Buffer>();
  readonly #spare = new Map<number, Buffer[]>();
  readonly #counts = { usedBytes: 0, spareBytes: 0, peakUsedBytes: 0, hits: 0, misses: 0 };
  /** An idle queue, on which a new block is placed at once. */
  #placing: Queue | undefined;

  constructor(context: Context, queue: Queue, info: DeviceInfo, reuses: boolean, byteLimit: number) {
    this.#context = context;
    this.#queue = queue;
    this.#info = info;
    this.#reuses = reuses;
    this.#byteLimit = byteLimit;
  }

  take(byteSize: number): Buffer {
    const counts = this.#counts;
    const exact = Math.max(1, byteSize);
    const rounded = this.#reuses ? blockSize(byteSize) : exact;
    // Rounding must not be the reason why an array does not fit.
    const size = rounded > this.#info.maxMemAllocSize || counts.usedBytes + rounded > this.#byteLimit ? exact : rounded;
    let block = this.#spare.get(size)?.pop();
    if (block) {
      counts.hits++;
      counts.spareBytes -= size;
    } else {
      block = this.#allocate(size);
      counts.misses++;
    }
    counts.usedBytes += size;
    counts.peakUsedBytes = Math.max(counts.peakUsedBytes, counts.usedBytes);
    return block;
  }

  give(block: Buffer): void {
    if (!this.#blocks.has(block)) return;
    const { size } = block;
    this.#counts.usedBytes -= size;
    // The caller may have released the array's buffer through the functional API.
    if (!this.#reuses || block.released) {
      this.#free(block);
      return;
    }
    this.#counts.spareBytes += size;
    const spare = this.#spare.get(size);
    if (spare) spare.push(block);
    else this.#spare.set(size, [block]);
  }

  stats(): PoolStats {
    return { ...this.#counts, byteLimit: this.#byteLimit };
  }

  trim(): void {
    for (const block of [...this.#spare.values()].flat()) this.#free(block);
    this.#spare.clear();
    this.#counts.spareBytes = 0;
  }

  clear(): void {
    this.trim();
    for (const block of this.#blocks) this.#free(block);
    this.#counts.usedBytes = 0;
    this.#placing?.[Symbol.dispose]();
  }

  #free(block: Buffer): void {
    this.#blocks.delete(block);
    releaseBuffer(block);
  }

  #allocate(size: number): Buffer {
    const { usedBytes, spareBytes, peakUsedBytes } = this.#counts;
    if (size > this.#info.maxMemAllocSize) {
      throw this.#noRoom(size, `the device allocates at most ${this.#info.maxMemAllocSize} bytes at once`);
    }
    if (usedBytes + spareBytes + size > this.#byteLimit || spareBytes > Math.max(SPARE_ALLOWANCE, peakUsedBytes)) {
      this.trim();
    }
    if (usedBytes + size > this.#byteLimit) throw this.#noRoom(size, `the pool's limit is ${this.#byteLimit} bytes`);
    let block = this.#create(size);
    if (!block.ok) {
      this.trim();
      // The driver frees a released block only once the commands on it have ended.
      finish(this.#queue);
      block = this.#create(size);
    }
    if (!block.ok && block.error.kind === "OutOfMemory") throw this.#noRoom(size, "the device is full");
    this.#blocks.add(unwrap(block));
    return unwrap(block);
  }

  /** NVIDIA allocates on first use. Migrating makes it do so now, while running out can still be handled. */
  #create(size: number): Result<Buffer> {
    const block = createBuffer(this.#context, size);
    const { context, device } = hostQueue(this.#queue);
    if (!block.ok || !context.quirks.allocatesOnFirstUse) return block;
    this.#placing ??= unwrap(createQueue(this.#context, device.handle));
    const migrated = migrateMemory(this.#placing, [block.value], { discard: true });
    const placed = migrated.ok ? finish(this.#placing) : migrated;
    if (placed.ok) return block;
    releaseBuffer(block.value);
    // NVIDIA has been seen to refuse a queue for good after a migration on it ran out of memory.
    this.#placing[Symbol.dispose]();
    this.#placing = undefined;
    return placed;
  }

  #noRoom(size: number, reason: string): OpenCLError {
    const used = `${this.#counts.usedBytes} bytes are in use`;
    return failure(
      "OutOfMemory",
      `No room for ${size} bytes on ${this.#info.name}: ${reason}, and ${used}. Dispose of arrays, or work in smaller pieces.`,
    );
  }
}
