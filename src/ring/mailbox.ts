// The memory that host and kernel share. A message's position is its number in the order of sending.
//
//   controls  for each work-group, what the host tells it: the position after the last message, and the number of a
//             slice that must stop. Each group has a copy, so that they do not all poll one address over the bus
//   rows      for each work-group, what it reports: see ROW
//   fault     the first stray index of a checked handler, as codegen/faults.cl writes it
//   messages  the queue in: the message at position p has slot p % capacity
//   counts    for each slot, how many replies its message had
//   replies   the queue out: for each slot, room for maxReplies
//
// The host reuses a slot only once it has taken that slot's replies. So a handler never finds the queue out full.

import type { Site } from "../codegen/index.ts";
import { faultError } from "../compute/internal.ts";
import type { OpenCLError } from "../errors.ts";
import type { Link } from "./link.ts";
import type { Plan } from "./options.ts";

export const CONTROL = { head: 0, stop: 1 } as const;
/** The group's next position, the end of its tile, the slice that it last began, and what was left of that one's budget. */
export const ROW = { next: 0, tileEnd: 1, started: 2, tilesLeft: 3, pollsLeft: 4 } as const;
/** A cache line. */
export const ROW_WORDS = 16;

const WORD_BYTES = 4;
const ROW_BYTES = ROW_WORDS * WORD_BYTES;
const FAULT_LONGS = 3;
/** That of the largest type, double16. */
const ALIGNMENT = 128;
/** Below this many words, a loop copies faster than `set` of a new view. */
const SHORT_COPY = 32;

/** Where each part starts, in bytes. */
export function layoutOf({ grid, capacity, message, reply, maxReplies }: Plan) {
  const after = (start: number, byteSize: number): number => Math.ceil((start + byteSize) / ALIGNMENT) * ALIGNMENT;
  const rows = grid * ROW_BYTES;
  const fault = after(rows, grid * ROW_BYTES);
  const messages = after(fault, 8 * FAULT_LONGS);
  const counts = after(messages, capacity * message.byteSize);
  const replies = after(counts, capacity * WORD_BYTES);
  return { rows, fault, messages, counts, replies, byteSize: after(replies, capacity * maxReplies * reply.byteSize) };
}

/** The host's side. Its positions do not wrap; the kernel's are their low 32 bits. */
export class Mailbox {
  readonly link: Link;
  /** The position of the first message. */
  readonly origin: number;
  readonly #plan: Plan;
  readonly #layout: ReturnType<typeof layoutOf>;
  readonly #words: Uint32Array;
  readonly #fault: BigInt64Array;

  constructor(plan: Plan, link: Link, origin: number) {
    this.link = link;
    this.origin = origin;
    this.#plan = plan;
    this.#layout = layoutOf(plan);
    this.#words = new Uint32Array(link.bytes.buffer);
    this.#fault = new BigInt64Array(link.bytes.buffer, this.#layout.fault, FAULT_LONGS);
    link.bytes.fill(0, 0, this.#layout.messages);
    for (let group = 0; group < plan.grid; group++) {
      const row = (plan.grid + group) * ROW_WORDS;
      this.#words[group * ROW_WORDS + CONTROL.head] = origin;
      this.#words[row + ROW.next] = origin + group * plan.block;
      this.#words[row + ROW.tileEnd] = origin + (group + 1) * plan.block;
    }
    link.upload(0, this.#layout.messages);
  }

  /** Stores messages in the slots from `position` on. */
  put(position: number, bytes: Uint8Array): void {
    const { capacity, message } = this.#plan;
    const { messages } = this.#layout;
    const start = (position % capacity) * message.byteSize;
    const room = capacity * message.byteSize - start;
    this.link.bytes.set(bytes.length > room ? bytes.subarray(0, room) : bytes, messages + start);
    if (bytes.length > room) this.link.bytes.set(bytes.subarray(room), messages);
  }

  /**
   * Shows the kernel the messages that were put. The link must be settled: an earlier upload of the controls that is
   * still pending could announce these messages before they have arrived.
   */
  publish(from: number, to: number): void {
    this.#transfer("upload", this.#layout.messages, this.#plan.message.byteSize, from, to);
    this.signal(CONTROL.head, to);
  }

  signal(word: number, value: number): void {
    for (let group = 0; group < this.#plan.grid; group++) Atomics.store(this.#words, group * ROW_WORDS + word, value);
    this.link.upload(0, this.#layout.rows);
  }

  /** Once the link has settled, the rows are at least as new as this call. */
  requestRows(): void {
    this.link.download(this.#layout.rows, this.#plan.grid * ROW_BYTES);
    // After the rows, so that it has the fault of any message that they count as handled.
    if (this.#plan.handler.faultSites.length > 0) this.link.download(this.#layout.fault, this.#fault.byteLength);
  }

  get hasFault(): boolean {
    return Atomics.load(this.#words, this.#layout.fault / WORD_BYTES) !== 0;
  }

  /** Words the fault as an error, and clears it. The kernel must have ended. */
  takeFault(): OpenCLError {
    const [site, index, length] = this.#fault;
    this.#fault.fill(0n);
    this.link.upload(this.#layout.fault, this.#fault.byteLength);
    return faultError(this.#plan.handler.faultSites[Number(site) - 1] as Site, index, length);
  }

  row(group: number, word: number): number {
    return Atomics.load(this.#words, (this.#plan.grid + group) * ROW_WORDS + word);
  }

  /** The least value of a word in any row. */
  least(word: number): number {
    let least = Infinity;
    for (let group = 0; group < this.#plan.grid; group++) least = Math.min(least, this.row(group, word));
    return least;
  }

  /**
   * The position of the first message that is not handled, and how many are handled in all. `earlier` is a previous
   * answer, from which the kernel's 32-bit positions are widened.
   */
  progress(earlier: number): { firstPending: number; handled: number } {
    const { grid, block } = this.#plan;
    let firstPending = Infinity;
    let handled = 0;
    for (let group = 0; group < grid; group++) {
      const next = earlier + ((this.row(group, ROW.next) - earlier) | 0);
      const advance = next - this.origin - group * block;
      firstPending = Math.min(firstPending, next);
      handled += Math.floor(advance / (grid * block)) * block + (advance % block);
    }
    return { firstPending, handled };
  }

  requestReplies(from: number, to: number): void {
    const { maxReplies, reply } = this.#plan;
    this.#transfer("download", this.#layout.counts, WORD_BYTES, from, to);
    this.#transfer("download", this.#layout.replies, maxReplies * reply.byteSize, from, to);
  }

  /** How many replies the handler emitted for a message, which may be more than were stored. */
  replyCount(position: number): number {
    return this.#words[this.#layout.counts / WORD_BYTES + (position & (this.#plan.capacity - 1))] as number;
  }

  /** A copy of the `total` replies of some messages, back to back. */
  takeReplies(from: number, to: number, total: number): Uint8Array {
    const { capacity, maxReplies, reply } = this.#plan;
    const bytes = new Uint8Array(total * reply.byteSize);
    const inWords = reply.byteSize % WORD_BYTES === 0;
    const [source, target] = inWords ? [this.#words, new Uint32Array(bytes.buffer)] : [this.link.bytes, bytes];
    const first = this.#layout.replies / source.BYTES_PER_ELEMENT;
    const size = reply.byteSize / source.BYTES_PER_ELEMENT;
    const counts = this.#layout.counts / WORD_BYTES;
    let filled = 0;
    for (let left = to - from, slot = from % capacity; left > 0; slot %= capacity) {
      const start = first + slot * maxReplies * size;
      // Full slots leave no gap, so a run of them is one copy.
      let length = 0;
      let count: number;
      do {
        count = this.#words[counts + slot++] as number;
        length += count * size;
      } while (--left > 0 && count === maxReplies && slot < capacity);
      if (length >= SHORT_COPY) target.set(source.subarray(start, start + length), filled);
      else for (let index = 0; index < length; index++) target[filled + index] = source[start + index] as number;
      filled += length;
    }
    return bytes;
  }

  #transfer(direction: "upload" | "download", part: number, slotBytes: number, from: number, to: number): void {
    const slot = from % this.#plan.capacity;
    const beforeWrap = Math.min(to - from, this.#plan.capacity - slot);
    this.link[direction](part + slot * slotBytes, beforeWrap * slotBytes);
    if (beforeWrap < to - from) this.link[direction](part, (to - from - beforeWrap) * slotBytes);
  }
}
