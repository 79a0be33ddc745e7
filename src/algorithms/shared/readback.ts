import type { ComputeDevice } from "../../compute/index.ts";
import { runtimeOf } from "../../compute/internal.ts";
import { abortError, abortSignal, until } from "../../core/internal.ts";
import { failure } from "../../errors.ts";
import { type Buffer, createQueue, err, finishAsync, flush, mapBuffer, ok, unwrap } from "../../index.ts";
import { type NumericName, numericType, type TypedArray } from "../../layout/index.ts";
import { remember } from "../../memo.ts";
import { type Target, targetOf } from "./target.ts";

/** The layout of a slot, as in readback.cl. */
const SLOT_WORDS = 8;
const ARRIVED = 4;
const SLOTS = 256;

/** A result that takes this long may never come, so the driver is asked whether its kernel failed. */
const SUSPICION_MS = 10;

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

  constructor(gpu: ComputeDevice, create: NonNullable<Target["hostBuffer"]>) {
    using handles = new DisposableStack();
    // Mapping blocks, so it takes a queue with nothing in it.
    const queue = handles.use(unwrap(createQueue(gpu.context, gpu.device)));
    this.buffer = handles.use(create(gpu.context, SLOTS * SLOT_WORDS * Uint32Array.BYTES_PER_ELEMENT));
    this.#words = handles.use(unwrap(mapBuffer(queue, this.buffer, "uint"))).view.fill(0);
    this.#handles = handles.move();
    runtimeOf(gpu).own(ok(this));
    forgotten.register(gpu, this);
  }

  get released(): boolean {
    return this.#handles.disposed;
  }

  /** The slot to use next, if there is one. */
  nextSlot(): number | undefined {
    for (const slot of this.abandonedSlots) if (this.has(slot) && this.abandonedSlots.delete(slot)) this.take(slot);
    return this.freeSlots.at(-1);
  }

  has(slot: number): boolean {
    return Atomics.load(this.#words, slot * SLOT_WORDS + ARRIVED) !== 0;
  }

  /** Gives a slot's words, and frees it. */
  take(slot: number): Uint32Array {
    const start = slot * SLOT_WORDS;
    const words = this.#words.slice(start, start + ARRIVED);
    this.#words[start + ARRIVED] = 0;
    this.freeSlots.push(slot);
    return words;
  }

  /** A device finishes its work before it closes, so the copy holds every result that is still awaited. */
  [Symbol.dispose](): void {
    this.#words = this.#words.slice();
    this.#handles.dispose();
  }
}

const inboxes = new WeakMap<ComputeDevice, Inbox>();
/** A mapping has no finalizer of its own, and would keep the context for good. */
const forgotten = new FinalizationRegistry<Inbox>((inbox) => inbox[Symbol.dispose]());

/**
 * Has `enqueue` launch a kernel that calls deliver(), and gives the components of the value. It is a wait like any
 * other: `signal` ends it, and it throws for a stray index of an earlier launch.
 */
export function receive(
  gpu: ComputeDevice,
  type: NumericName,
  enqueue: (slots: Buffer, slot: number) => void,
  signal?: AbortSignal,
): Promise<TypedArray> {
  const runtime = runtimeOf(gpu);
  const limit = abortSignal(runtime.waitOptions({ signal }).signal);
  const { hostBuffer } = targetOf(gpu);
  const inbox = hostBuffer && remember(inboxes, gpu, () => new Inbox(gpu, hostBuffer));
  const { scalar, lanes } = numericType("type", type);
  const decode = (words: Uint32Array) => new scalar.array(words.buffer, 0, lanes);
  const slot = inbox?.nextSlot();
  if (inbox === undefined || slot === undefined) {
    using slots = gpu.empty("uint", SLOT_WORDS);
    enqueue(slots.buffer, 0);
    return slots.read({ signal }).then(decode);
  }
  enqueue(inbox.buffer, slot);
  inbox.freeSlots.pop();
  unwrap(flush(gpu.queue));
  return runtime.faults.after(() => arrival(gpu, inbox, slot, limit)).then(decode);
}

async function arrival(gpu: ComputeDevice, inbox: Inbox, slot: number, signal?: AbortSignal): Promise<Uint32Array> {
  // Waiting starts with a spin, which must not hold up a caller who has more to enqueue.
  await undefined;
  const runtime = runtimeOf(gpu);
  let trouble: unknown;
  const waiting = until(() => inbox.has(slot) || trouble !== undefined || signal?.aborted === true);
  if (waiting !== undefined) {
    const timer = setTimeout(async () => {
      const finished = await finishAsync(gpu.queue, { signal });
      const unseen = `${gpu.info.name} ended a kernel whose result never reached the host.`;
      trouble = finished.ok ? failure("Unsupported", unseen) : finished.error;
    }, SUSPICION_MS);
    await waiting;
    clearTimeout(timer);
  }
  if (inbox.has(slot)) return inbox.take(slot);
  inbox.abandonedSlots.add(slot);
  if (signal?.aborted) runtime.settle(err(abortError(signal)));
  throw trouble;
}
