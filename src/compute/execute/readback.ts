// Brings the host one value that a kernel has calculated, such as a sum.

import { abortError, abortSignal, until } from "../../core/internal.ts";
import { failure } from "../../errors.ts";
import {
  type Buffer,
  type Context,
  createQueue,
  err,
  finishAsync,
  flush,
  mapBuffer,
  ok,
  readBufferAsync,
  unwrap,
} from "../../index.ts";
import type { ElementType, TypedArray } from "../../layout/index.ts";
import { remember } from "../../memo.ts";
import { type Element, elementOf } from "../memory/element.ts";
import type { Runtime } from "../runtime.ts";
import type { Call } from "./call.ts";

/** The layout of a slot, as in deliver.cl. */
const SLOT_WORDS = 32;
const SLOT_BYTES = SLOT_WORDS * Uint32Array.BYTES_PER_ELEMENT;
const ARRIVED = 16;
const SLOTS = 256;

/** A result that takes this long may never come, so the driver is asked whether its kernel failed. */
const SUSPICION_MS = 10;

/** Makes a buffer whose mapping shows what a kernel stores. */
export type HostBufferMaker = (context: Context, byteSize: number) => Buffer;

/**
 * Host memory that kernels store results in, and that the host watches. Reading a result and waiting for the read
 * takes NVIDIA 15 µs more, which is a fifth of the sum of 2^26 floats.
 */
class Inbox implements Disposable {
  readonly buffer: Buffer;
  readonly freeSlots = Array.from({ length: SLOTS }, (_, slot) => slot);
  /** Nobody waits for these any more, but their kernels have yet to write them. */
  readonly abandonedSlots = new Set<number>();
  #words: Uint32Array;
  readonly #handles: DisposableStack;

  constructor(runtime: Runtime, create: HostBufferMaker) {
    const { context, device } = runtime;
    using handles = new DisposableStack();
    // Mapping blocks, so it takes a queue with nothing in it.
    const queue = handles.use(unwrap(createQueue(context, device)));
    this.buffer = handles.use(create(context, SLOTS * SLOT_BYTES));
    this.#words = handles.use(unwrap(mapBuffer(queue, this.buffer, "uint"))).view.fill(0);
    this.#handles = handles.move();
    runtime.own(ok(this));
    forgotten.register(runtime, this);
  }

  get released(): boolean {
    return this.#handles.disposed;
  }

  /** A free slot, if there is one. */
  reserve(): number | undefined {
    for (const slot of this.abandonedSlots) if (this.has(slot) && this.abandonedSlots.delete(slot)) this.free(slot);
    return this.freeSlots.pop();
  }

  has(slot: number): boolean {
    return Atomics.load(this.#words, slot * SLOT_WORDS + ARRIVED) !== 0;
  }

  /** Gives a slot's value, and frees it. */
  take(slot: number, { storage, byteSize }: Element): TypedArray {
    const { buffer, byteOffset } = this.#words;
    const value = new storage.array(buffer, byteOffset + slot * SLOT_BYTES, byteSize / storage.byteSize).slice();
    this.free(slot);
    return value;
  }

  free(slot: number): void {
    this.#words[slot * SLOT_WORDS + ARRIVED] = 0;
    this.freeSlots.push(slot);
  }

  /** A device finishes its work before it closes, so the copy holds every result that is still awaited. */
  [Symbol.dispose](): void {
    this.#words = this.#words.slice();
    this.#handles.dispose();
  }
}

const inboxes = new WeakMap<Runtime, Inbox>();
/** A mapping has no finalizer of its own, and would keep the context for good. */
const forgotten = new FinalizationRegistry<Inbox>((inbox) => inbox[Symbol.dispose]());

/** Where one value is delivered. After the kernel's launch comes `fetch`, and otherwise `free`. */
interface Slot {
  readonly buffer: Buffer;
  readonly index: number;
  fetch(element: Element, signal: AbortSignal | undefined): Promise<TypedArray>;
  free(): void;
}

function inboxSlot(runtime: Runtime): Slot | undefined {
  const { hostBuffer } = runtime;
  const inbox = hostBuffer && remember(inboxes, runtime, () => new Inbox(runtime, hostBuffer));
  const index = inbox?.reserve();
  if (inbox === undefined || index === undefined) return undefined;
  return {
    buffer: inbox.buffer,
    index,
    fetch: (element, signal) => arrival(runtime, inbox, index, element, signal),
    free: () => inbox.free(index),
  };
}

function deviceSlot(runtime: Runtime): Slot {
  const block = runtime.pool.take(SLOT_BYTES);
  const state = block.lend();
  const [buffer, free] = [state.handle, () => block.return(state)];
  const fetch: Slot["fetch"] = async ({ storage, byteSize }, signal) => {
    const value = new storage.array(byteSize / storage.byteSize);
    const read = runtime.hazards.start({ reads: [buffer] }, ({ waitFor }) =>
      readBufferAsync(runtime.queue, buffer, value, { waitFor, signal }),
    );
    free();
    runtime.settle(await read);
    return value;
  };
  return { buffer, index: 0, fetch, free };
}

/**
 * Has `submit` make a call whose kernel ends with deliver(), and gives the components of the value, or a struct's bytes.
 * It is a read like any other: `signal` ends it, and it throws for the faults that the value came from.
 */
export async function receiveValue(
  runtime: Runtime,
  type: ElementType,
  submit: (slots: Buffer, slot: number) => Call,
  signal?: AbortSignal,
): Promise<TypedArray> {
  const limit = abortSignal(runtime.waitOptions({ signal }).signal);
  const slot = inboxSlot(runtime) ?? deviceSlot(runtime);
  let call: Call;
  try {
    call = submit(slot.buffer, slot.index);
  } catch (error) {
    slot.free();
    throw error;
  }
  const fetch = (): Promise<TypedArray> => {
    if (!call.hasFailed) return runtime.faults.guard(call.taint, () => slot.fetch(elementOf(type), limit));
    slot.free();
    throw runtime.faults.report(call.taint);
  };
  const batch = call.scope?.batch;
  batch?.flush([]);
  return await (batch ? batch.after([], fetch) : fetch());
}

async function arrival(
  runtime: Runtime,
  inbox: Inbox,
  slot: number,
  element: Element,
  signal?: AbortSignal,
): Promise<TypedArray> {
  unwrap(flush(runtime.queue));
  // Waiting starts with a spin, which must not hold up a caller who has more to enqueue.
  await undefined;
  let trouble: unknown;
  const waiting = until(() => inbox.has(slot) || trouble !== undefined || signal?.aborted === true);
  if (waiting !== undefined) {
    const timer = setTimeout(async () => {
      const finished = await finishAsync(runtime.queue, { signal });
      const unseen = `${runtime.info.name} ended a kernel whose result never reached the host.`;
      trouble = finished.ok ? failure("Unsupported", unseen) : finished.error;
    }, SUSPICION_MS);
    await waiting;
    clearTimeout(timer);
  }
  if (inbox.has(slot)) return inbox.take(slot, element);
  inbox.abandonedSlots.add(slot);
  if (signal?.aborted) runtime.settle(err(abortError(signal)));
  throw trouble;
}
