import { checkKeys, hostView } from "../../check.ts";
import { failure, type OpenCLError } from "../../errors.ts";
import {
  type Address,
  adviseFilling,
  bytesOf,
  CL,
  call,
  check,
  cl,
  copyThreads,
  create,
  offsetAddress,
  prepareCopyThreads,
  statusError,
} from "../../ffi/index.ts";
import { attempt, type Result } from "../../result.ts";
import { apiCallAsync } from "../api-call.ts";
import { type Buffer, BufferState } from "../memory/buffer.ts";
import { type MappingState, mappingUnder } from "../memory/mapping.ts";
import { type TransferOptions, transferOffset } from "../memory/range.ts";
import { Native } from "../object/native.ts";
import { until, watchRelease } from "../object/poll.ts";
import { ifWorkerExits, outlastingWorker } from "../object/worker-end.ts";
import { Command, eventOf } from "../queue/command.ts";
import { Gate, tryOpenAll } from "../queue/gate.ts";
import { hostQueue, type Queue } from "../queue/queue.ts";
import { abortSignal, hasEnded, type Pending, type WaitOptions, waitForStatus } from "../queue/wait.ts";
import { type Direction, StagingRing, TRANSFER_CALLS } from "./staging-ring.ts";
import { threadsFor } from "./threads.ts";

// A typed array can be collected, transferred or shrunk at any moment, or vanish with its Worker, so the driver never
// gets one to keep. The data passes in chunks through a ring of staging blocks. Every chunk is enqueued at once, which
// gives the transfer its place in the queue; a user event holds each back until its block is ready for it.
// Threads may help to copy a chunk, but only while JavaScript waits for them.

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
  /** Mapped memory is the driver's own, so it needs no staging. */
  readonly #mapping: MappingState | undefined;
  readonly #ring: StagingRing | undefined;
  /** How many chunks are under way at a time. */
  readonly #depth: number;
  readonly #chunks: Chunk[] = [];
  /** Only a transfer with latches holds later commands back. */
  #gate: Gate | undefined;
  /** Keeps the queue, the buffer and the mapping alive until the transfer has ended. */
  #lease: Native | undefined;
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
    if (!this.#mapping) {
      const threads = threadsFor(queue.device, view.byteLength, "awaited");
      // On a turn of its own, since it takes as long as enqueueing the chunks does.
      if (threads > 1 && copyThreads() === "unready") setTimeout(prepareCopyThreads, 1).unref();
      this.#ring = new StagingRing(queue, view.byteLength, threads, "awaited");
    }
    this.#depth = this.#ring?.depth ?? 1;
    this.#released = direction === "write" && this.#count > this.#depth ? 0 : this.#depth;
  }

  /** If the driver refuses a chunk, those before it still run to their end. */
  enqueue(byteOffset: number): void {
    const { queue } = this.#command;
    const enqueued = attempt(() => {
      for (let index = 0; index < this.#count; index++) this.#enqueueChunk(index, byteOffset);
      queue.start();
    });
    if (!enqueued.ok) this.error = enqueued.error;
    // The device is at work by now, so what follows does not delay a small transfer.
    if (this.#gate) queue.holdBehind([this.#gate]);
    // The memory of a command that waits for a user event must not be released early, even by the end of a Worker.
    const letGo = this.#gate || this.#command.gates.length > 0 ? outlastingWorker(this.#buffer.address) : () => {};
    this.#lease = new Native(this.#buffer.address, letGo, [queue.native, this.#buffer.native]);
    if (this.#mapping) this.#lease.keep(this.#mapping.native);
    else if (this.#direction === "read") adviseFilling(this.#host as Uint8Array);
  }

  get done(): boolean {
    return this.#ended === this.#chunks.length;
  }

  /** Whether `advance` would return at once. */
  get ready(): boolean {
    return this.done || this.#released < this.#depth || hasEnded(this.#chunks[this.#ended] as Chunk);
  }

  /** Waits for the oldest chunk unless a block is free, and hands that block to the next chunk. */
  advance(): void {
    if (this.done) return;
    let status = 0;
    if (this.#released >= this.#depth) {
      const index = this.#ended++;
      status = waitForStatus(this.#chunks[index] as Chunk);
      if (status !== 0) this.error ??= statusError(status, TRANSFER_CALLS[this.#direction]);
      else if (this.#direction === "read") this.#copy(index);
    }
    const next = this.#released++;
    const latch = this.#chunks[next]?.latch;
    if (latch === undefined) return;
    if (this.#direction === "write" && status === 0) this.#copy(next);
    cl.clSetUserEventStatus(latch, CL.COMPLETE);
  }

  /** Finishes in the background, without touching the caller's array again. */
  abandon(): void {
    const stillNeeded = this.#direction === "write" && this.#chunks.length > this.#depth && this.#hostIsWhole;
    this.#host = stillNeeded ? this.#host?.slice() : undefined;
    watchRelease(() => {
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
    this.#ring?.[Symbol.dispose]();
    this.#gate?.settle("open");
    this.#lease?.drop();
  }

  /** Of chunks. */
  get #count(): number {
    return this.#ring?.chunks ?? Math.min(this.#byteSize, 1);
  }

  get #hostIsWhole(): boolean {
    return this.#host?.length === this.#byteSize;
  }

  /** Finishes the transfer now, for a blocking call that has to wait for it. */
  #forceComplete(): void {
    if (!tryOpenAll(this.#command.gates)) return;
    while (!this.done) this.advance();
    this.#gate?.settle("open");
  }

  #copy(index: number): void {
    const ring = this.#ring;
    if (ring === undefined) return;
    if (this.#host && this.#hostIsWhole) {
      ring.copy(this.#direction, index, this.#host);
      return;
    }
    if (this.#direction === "write") ring.zero(index);
    const message = `The typed array was transferred or shrunk during the ${this.#direction}, which is incomplete. Leave it alone until the promise settles.`;
    this.error ??= failure("InvalidArgument", message);
  }

  #rangeOf(index: number, byteOffset: number): { start: number; byteSize: number; host: Address } {
    const ring = this.#ring;
    if (ring)
      return {
        start: byteOffset + index * ring.chunkBytes,
        byteSize: ring.lengthOf(index),
        host: ring.addressOf(index),
      };
    const host = offsetAddress((this.#mapping as MappingState).address, (this.#host as Uint8Array).byteOffset);
    return { start: byteOffset, byteSize: this.#byteSize, host };
  }

  #enqueueChunk(index: number, byteOffset: number): void {
    const { queue, gates } = this.#command;
    const { context } = queue;
    const { start, byteSize, host } = this.#rangeOf(index, byteOffset);
    if (this.#direction === "write" && index < this.#released) this.#copy(index);
    const latch = index < this.#released ? undefined : create("clCreateUserEvent", context.address);
    const name = TRANSFER_CALLS[this.#direction];
    let address: Address;
    try {
      address = this.#command.issue((target, count, waitList, event) => {
        const enqueue = this.#direction === "read" ? cl.clEnqueueReadBuffer : cl.clEnqueueWriteBuffer;
        check(enqueue(target, this.#buffer.address, CL.FALSE, start, byteSize, host, count, waitList, event), name);
      }, latch);
    } catch (thrown) {
      if (latch !== undefined) cl.clReleaseEvent(latch);
      throw thrown;
    }
    const chunk: Chunk = { address, context, queue, gates, latch };
    this.#chunks.push(chunk);
    if (latch !== undefined) this.#gate ??= new Gate(() => this.#forceComplete());
    this.#mapping?.inFlight.add(chunk);
    if (queue.observer === undefined) return;
    call("clRetainEvent", chunk.address);
    queue.observer(this.#direction, eventOf(chunk.address, queue, this.#gate ? [...gates, this.#gate] : gates));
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
  using _unfinished = ifWorkerExits(() => transfer.abandon());
  do {
    const waiting = until(() => signal?.aborted || transfer.ready);
    await waiting;
    if (signal?.aborted) transfer.abandon();
    abortSignal(signal);
    // A turn of the event loop may have changed things. Asking the driver again takes a small transfer too long.
    if (waiting === undefined || transfer.ready) transfer.advance();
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
