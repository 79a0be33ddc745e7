import { type BufferState, collectForgotten, collectIfDue, hostQueue, resourceOf } from "../../core/internal.ts";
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
import { Block } from "./block.ts";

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

/** The advice for an array that would not fit even alone. */
const SMALLER = "Work in smaller pieces";

/** Eight sizes to each power of two. */
function blockSize(byteSize: number): number {
  if (byteSize <= SMALLEST_BLOCK) return SMALLEST_BLOCK;
  const step = byteSize < 2 ** 31 ? 1 << (28 - Math.clz32(byteSize)) : 2 ** (Math.floor(Math.log2(byteSize)) - 3);
  return Math.ceil(byteSize / step) * step;
}

/** A driver may also report a lack of memory under a status of its own choosing. */
const isShortage = ({ kind }: OpenCLError): boolean => kind === "OutOfMemory" || kind === "OpenCLError";

const pools = new Set<WeakRef<Pool>>();

function openPools(): Pool[] {
  for (const pool of pools) if (pool.deref() === undefined) pools.delete(pool);
  return Array.from(pools, (pool) => pool.deref() as Pool);
}

/** A block can be reused while commands on it are queued, because the next array's commands are ordered behind them. */
export class Pool implements MemoryPool {
  readonly #context: Context;
  readonly #queue: Queue;
  readonly #info: DeviceInfo;
  readonly #reuses: boolean;
  readonly #byteLimit: number;
  readonly #blocks = new Set<Block>();
  readonly #spare = new Map<number, Block[]>();
  readonly #counts = { usedBytes: 0, spareBytes: 0, peakUsedBytes: 0, hits: 0, misses: 0 };
  /** An idle queue, on which a new block is placed at once. */
  #placing: Queue | undefined;
  readonly #self = new WeakRef(this);

  constructor(context: Context, queue: Queue, info: DeviceInfo, reuses: boolean, byteLimit: number) {
    this.#context = context;
    this.#queue = queue;
    this.#info = info;
    this.#reuses = reuses;
    this.#byteLimit = byteLimit;
    pools.add(this.#self);
  }

  take(byteSize: number): Block {
    const counts = this.#counts;
    const block = this.#takeSpare(this.#sizeFor(byteSize)) ?? this.#find(byteSize);
    counts.usedBytes += block.size;
    counts.peakUsedBytes = Math.max(counts.peakUsedBytes, counts.usedBytes);
    return block;
  }

  /** Blocks are up to an eighth larger than what is asked for. */
  hasRoomFor(byteSize: number): boolean {
    return this.#counts.usedBytes + 1.125 * byteSize <= this.#byteLimit;
  }

  /** Refuses a size that no block can have. */
  checkSize(byteSize: number): void {
    const { maxMemAllocSize } = this.#info;
    if (byteSize > maxMemAllocSize) {
      throw this.#noRoom(byteSize, `the device allocates at most ${maxMemAllocSize} bytes at once`, SMALLER);
    }
  }

  give(block: Block): void {
    const { size } = block;
    this.#counts.usedBytes -= size;
    if (!this.#reuses) {
      this.#free(block);
      return;
    }
    this.#counts.spareBytes += size;
    const spare = this.#spare.get(size);
    if (spare) spare.push(block);
    else this.#spare.set(size, [block]);
  }

  /** Writes off a block whose buffer was released through the functional API. */
  remove(block: Block): void {
    if (!this.#blocks.delete(block)) return;
    const spare = this.#spare.get(block.size) ?? [];
    if (block.spare) spare.splice(spare.indexOf(block), 1);
    this.#counts[block.spare ? "spareBytes" : "usedBytes"] -= block.size;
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
    pools.delete(this.#self);
    this.trim();
    for (const block of this.#blocks) this.#free(block);
    this.#counts.usedBytes = 0;
    this.#placing?.[Symbol.dispose]();
  }

  /** If the driver has no room for what `create` makes, this frees all that nobody uses, and tries again. */
  withRoom<T>(create: () => Result<T>): Result<T> {
    this.#collectIfDue();
    const made = create();
    if (made.ok || !isShortage(made.error)) return made;
    collectForgotten();
    // Another opened device may be the same one underneath.
    for (const pool of openPools()) pool.trim();
    // The driver frees a released block only once the commands on it have ended.
    finish(this.#queue);
    return create();
  }

  /** A loop can forget memory faster than a CPU device ends the commands that still hold it. So it waits for them. */
  #collectIfDue(): void {
    if (collectIfDue(this.#info) > SPARE_ALLOWANCE && this.#info.deviceType === "cpu") finish(this.#queue);
  }

  #sizeFor(byteSize: number): number {
    const exact = Math.max(1, byteSize);
    const rounded = this.#reuses ? blockSize(byteSize) : exact;
    // Rounding must not be the reason why an array does not fit.
    return rounded > this.#info.maxMemAllocSize || this.#counts.usedBytes + rounded > this.#byteLimit ? exact : rounded;
  }

  #takeSpare(size: number): Block | undefined {
    const block = this.#spare.get(size)?.pop();
    if (block === undefined) return undefined;
    this.#counts.hits++;
    this.#counts.spareBytes -= size;
    return block;
  }

  /** A forgotten array's block, or else a new one. */
  #find(byteSize: number): Block {
    this.checkSize(byteSize);
    if (this.#counts.usedBytes + Math.max(1, byteSize) > this.#byteLimit) collectForgotten();
    else this.#collectIfDue();
    const size = this.#sizeFor(byteSize);
    return this.#takeSpare(size) ?? this.#allocate(size);
  }

  #free(block: Block): void {
    this.#blocks.delete(block);
    block.weak.release();
  }

  #allocate(size: number): Block {
    const { usedBytes, spareBytes, peakUsedBytes } = this.#counts;
    if (usedBytes + spareBytes + size > this.#byteLimit || spareBytes > Math.max(SPARE_ALLOWANCE, peakUsedBytes)) {
      this.trim();
    }
    if (usedBytes + size > this.#byteLimit) {
      throw this.#noRoom(
        size,
        `the pool's limit is ${this.#byteLimit} bytes`,
        size > this.#byteLimit ? SMALLER : undefined,
      );
    }
    const buffer = this.withRoom(() => this.#create(size));
    if (!buffer.ok && buffer.error.kind === "OutOfMemory") throw this.#noRoom(size, "the device is full");
    const block = new Block(this, resourceOf(unwrap(buffer)) as BufferState);
    this.#blocks.add(block);
    this.#counts.misses++;
    return block;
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

  #noRoom(size: number, reason: string, fix = "Dispose of arrays, or work in smaller pieces"): OpenCLError {
    const used = `${this.#counts.usedBytes} bytes are in use`;
    return failure("OutOfMemory", `No room for ${size} bytes on ${this.#info.name}: ${reason}, and ${used}. ${fix}.`);
  }
}
