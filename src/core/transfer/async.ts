import { checkKeys, hostView } from "../../check.ts";
import { failure, type OpenCLError } from "../../errors.ts";
import type { Address } from "../../ffi/index.ts";
import { bytesOf, CL, call, cl, create, offsetAddress, statusError } from "../../ffi/index.ts";
import { attempt, type Result } from "../../result.ts";
import { apiCallAsync } from "../api-call.ts";
import { RING_BLOCKS, type StagingBlock } from "../device/staging.ts";
import { type Buffer, BufferState } from "../memory/buffer.ts";
import { type MappingState, mappingUnder } from "../memory/mapping.ts";
import { type TransferOptions, transferOffset } from "../memory/range.ts";
import { Native } from "../object/native.ts";
import { until, watch } from "../object/poll.ts";
import { Command, eventOf } from "../queue/command.ts";
import { Gate, tryOpenAll } from "../queue/gate.ts";
import { hostQueue, type Queue } from "../queue/queue.ts";
import { abortSignal, hasEnded, type Pending, type WaitOptions, waitForStatus } from "../queue/wait.ts";
import { type Direction, TRANSFER_CALLS } from "./buffer.ts";

// A typed array can be collected, transferred or shrunk at any moment, or vanish with its Worker, so the driver never
// gets one to keep. The data passes in chunks through a ring of staging blocks. Every chunk is enqueued at once, which
// gives the transfer its place in the queue; a user event holds each back until its block is ready for it.

/** Options of `readBufferAsync` and `writeBufferAsync`. */
export interface AsyncTransferOptions extends Omit<TransferOptions, "event">, WaitOptions {}

interface Chunk extends Pending {
  /** The user event that holds it back. */
  readonly latch: Address | undefined;
}

class Transfer {
  error: OpenCLError | undefined;
  readonly #direction: Direction;
  readonly #command: Command<boolean>;
  readonly #buffer: BufferState;
  readonly #byteSize: number;
  readonly #chunkBytes: number;
  /** Mapped memory is the driver's own, so it needs no staging. */
  readonly #mapping: MappingState | undefined;
  readonly #blocks: StagingBlock[] = [];
  readonly #chunks: Chunk[] = [];
  readonly #gate = new Gate(() => this.#forceComplete());
  /** Keeps the queue, the buffer and the mapping alive until the transfer has ended. */
  readonly #lease: Native;
  #host: Uint8Array | undefined;
  /** How many chunks have ended. */
  #ended = 0;
  /**
   * How many chunks have been let through; the rest wait for their latches. A long write starts with none, so that
   * the call returns before it copies anything.
   */
  #released: number;

  constructor(direction: Direction, command: Command<boolean>, buffer: BufferState, view: ArrayBufferView) {
    const { queue } = command;
    const mapping = mappingUnder(view);
    this.#direction = direction;
    this.#command = command;
    this.#buffer = buffer;
    this.#host = bytesOf(view);
    this.#byteSize = view.byteLength;
    this.#mapping = mapping?.owner.context === queue.context ? mapping : undefined;
    this.#chunkBytes = this.#mapping ? view.byteLength : Math.min(view.byteLength, queue.context.strategy.chunkBytes);
    this.#released = direction === "write" && view.byteLength > RING_BLOCKS * this.#chunkBytes ? 0 : RING_BLOCKS;
    this.#lease = new Native(buffer.address, () => {}, [queue.native, buffer.native]);
    if (this.#mapping) this.#lease.keep(this.#mapping.native);
  }

  /** If the driver refuses a chunk, those before it still run to their end. */
  enqueue(byteOffset: number): void {
    const { queue } = this.#command;
    const enqueued = attempt(() => {
      for (let index = 0; index * this.#chunkBytes < this.#byteSize; index++) this.#enqueueChunk(index, byteOffset);
      queue.start();
    });
    if (!enqueued.ok) this.error = enqueued.error;
    if (this.#chunks.at(-1)?.latch !== undefined) queue.holdBehind([this.#gate]);
  }

  get done(): boolean {
    return this.#ended === this.#chunks.length;
  }

  /** Whether `advance` would return at once. */
  get ready(): boolean {
    return this.done || this.#released < RING_BLOCKS || hasEnded(this.#chunks[this.#ended] as Chunk);
  }

  /** Waits for the oldest chunk unless a block is free, and hands that block to the next chunk. */
  advance(): void {
    if (this.done) return;
    let status = 0;
    if (this.#released >= RING_BLOCKS) {
      const index = this.#ended++;
      status = waitForStatus(this.#chunks[index] as Chunk);
      if (status !== 0) this.error ??= statusError(status, TRANSFER_CALLS[this.#direction]);
      else if (this.#direction === "read" && !this.#mapping) this.#copy(index);
    }
    const next = this.#released++;
    const latch = this.#chunks[next]?.latch;
    if (latch === undefined) return;
    if (this.#direction === "write" && status === 0) this.#copy(next);
    cl.clSetUserEventStatus(latch, CL.COMPLETE);
  }

  /** Finishes in the background, without touching the caller's array again. */
  abandon(): void {
    const stillNeeded = this.#direction === "write" && this.#chunks.length > RING_BLOCKS && this.#hostIsWhole;
    this.#host = stillNeeded ? this.#host?.slice() : undefined;
    watch(() => {
      while (!this.done && this.ready) this.advance();
      if (this.done) this.free();
      return this.done;
    });
  }

  free(): void {
    for (const chunk of this.#chunks) {
      this.#mapping?.inFlight.delete(chunk);
      cl.clReleaseEvent(chunk.address);
      if (chunk.latch !== undefined) cl.clReleaseEvent(chunk.latch);
    }
    for (const block of this.#blocks) this.#buffer.context.staging.give(block);
    this.#gate.settle("open");
    this.#lease.drop();
  }

  get #hostIsWhole(): boolean {
    return this.#host?.length === this.#byteSize;
  }

  /** Finishes the transfer now, for a blocking call that has to wait for it. */
  #forceComplete(): void {
    if (!tryOpenAll(this.#command.gates)) return;
    while (!this.done) this.advance();
    this.#gate.settle("open");
  }

  #lengthOf(index: number): number {
    return Math.min(this.#chunkBytes, this.#byteSize - index * this.#chunkBytes);
  }

  #copy(index: number): void {
    const staged = (this.#blocks[index % RING_BLOCKS] as StagingBlock).bytes.subarray(0, this.#lengthOf(index));
    const start = index * this.#chunkBytes;
    if (this.#host && this.#hostIsWhole) {
      if (this.#direction === "read") this.#host.set(staged, start);
      else staged.set(this.#host.subarray(start, start + staged.length));
      return;
    }
    if (this.#direction === "write") staged.fill(0);
    const message = `The typed array was transferred or shrunk during the ${this.#direction}, which is incomplete. Leave it alone until the promise settles.`;
    this.error ??= failure("InvalidArgument", message);
  }

  #hostAddress(index: number): Address {
    if (this.#mapping) return offsetAddress(this.#mapping.address, (this.#host as Uint8Array).byteOffset);
    if (index < RING_BLOCKS) {
      this.#blocks.push(this.#buffer.context.staging.take(this.#lengthOf(0), this.#command.queue.device));
      if (this.#direction === "write" && index < this.#released) this.#copy(index);
    }
    return (this.#blocks[index % RING_BLOCKS] as StagingBlock).address;
  }

  #enqueueChunk(index: number, byteOffset: number): void {
    const { queue, gates } = this.#command;
    const { context } = queue;
    const host = this.#hostAddress(index);
    const latch = index < this.#released ? undefined : create("clCreateUserEvent", context.address);
    const range = [byteOffset + index * this.#chunkBytes, this.#lengthOf(index)] as const;
    const name = TRANSFER_CALLS[this.#direction];
    let address: Address;
    try {
      address = this.#command.issue(
        (target, ...events) => call(name, target, this.#buffer.address, CL.FALSE, ...range, host, ...events),
        latch,
      );
    } catch (thrown) {
      if (latch !== undefined) cl.clReleaseEvent(latch);
      throw thrown;
    }
    const chunk: Chunk = { address, context, queue, gates, latch };
    this.#chunks.push(chunk);
    this.#mapping?.inFlight.add(chunk);
    if (queue.observer === undefined) return;
    call("clRetainEvent", chunk.address);
    queue.observer(
      this.#direction,
      eventOf(chunk.address, queue, latch === undefined ? gates : [...gates, this.#gate]),
    );
  }
}

async function transferAsync(
  direction: Direction,
  queue: Queue,
  buffer: Buffer,
  view: ArrayBufferView,
  options: AsyncTransferOptions,
): Promise<void> {
  const state = hostQueue(queue);
  const memory = state.context.member(BufferState, "buffer", buffer);
  const signal = abortSignal(checkKeys("options", options, ["offset", "waitFor", "signal"]).signal);
  const command = new Command(state, options);
  const byteOffset = transferOffset(
    "buffer",
    memory,
    hostView(direction === "read" ? "into" : "data", view),
    options.offset,
  );
  const transfer = new Transfer(direction, command, memory, view);
  transfer.enqueue(byteOffset);
  do {
    await until(() => signal?.aborted || transfer.ready);
    if (signal?.aborted) transfer.abandon();
    abortSignal(signal);
    if (transfer.ready) transfer.advance();
  } while (!transfer.done);
  transfer.free();
  if (transfer.error) throw transfer.error;
}

/** Enqueues a read, and resolves once `into` is filled. The event loop keeps running; a mapped view needs no copy. */
export function readBufferAsync(
  queue: Queue,
  buffer: Buffer,
  into: ArrayBufferView,
  options: AsyncTransferOptions = {},
): Promise<Result<void>> {
  return apiCallAsync(arguments, 4, () => transferAsync("read", queue, buffer, into, options));
}

/**
 * Enqueues a write, and resolves once it is done. The event loop keeps running. `data` is read until the promise
 * settles, so leave it unchanged until then: a change would reach the buffer in part, and only for a large array.
 */
export function writeBufferAsync(
  queue: Queue,
  buffer: Buffer,
  data: ArrayBufferView,
  options: AsyncTransferOptions = {},
): Promise<Result<void>> {
  return apiCallAsync(arguments, 4, () => transferAsync("write", queue, buffer, data, options));
}
