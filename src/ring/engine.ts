import { failure } from "../errors.ts";
import { nextBudget } from "./budget.ts";
import { type Mailbox, ROW } from "./mailbox.ts";
import { Meter } from "./meter.ts";
import type { Plan } from "./options.ts";
import { Replies } from "./replies.ts";
import type { Budget, Slices } from "./slices.ts";
import type { Task } from "./task.ts";

/** Moves messages through the mailbox and keeps a kernel at them, a step at a time. It never waits. */
export class Engine {
  readonly replies: Replies;
  readonly meter = new Meter();
  isActive = true;
  /** Replies then pile up without limit, because they will all be taken at once. */
  isDraining = false;
  processed = 0;

  // Positions, each at most the one before it.
  #accepted: number;
  #published: number;
  /** Every message before it is handled. Some after it may be too. */
  #frontier: number;
  /** The replies before it have left the mailbox, so those slots are free. */
  #collected: number;

  readonly #plan: Plan;
  readonly #mailbox: Mailbox;
  readonly #slices: Slices;
  readonly #cycles = this.#run();
  #budget: Budget;
  /** When the host first saw the slice at work. */
  #begunAt: number | undefined;
  #hasMoved = false;

  constructor(plan: Plan, mailbox: Mailbox, slices: Slices, budget: Budget) {
    this.replies = new Replies(plan.reply);
    this.#plan = plan;
    this.#mailbox = mailbox;
    this.#slices = slices;
    this.#budget = budget;
    this.#accepted = this.#published = this.#frontier = this.#collected = mailbox.origin;
  }

  get isPersistent(): boolean {
    return this.#budget.linger > 0;
  }

  get sent(): number {
    return this.#accepted - this.#mailbox.origin;
  }

  /** Messages that are handled, with their replies ready to receive. */
  get completed(): number {
    return this.#collected - this.#mailbox.origin;
  }

  /** Free slots. */
  get room(): number {
    return this.#plan.capacity - (this.#accepted - this.#collected);
  }

  get isOnDevice(): boolean {
    return this.#slices.isOut;
  }

  /** Whether steps would get anywhere. A kernel that only lingers needs none: it leaves by itself. */
  get hasWork(): boolean {
    const awaitsKernel = this.isActive ? this.#frontier < this.#accepted : this.#slices.isOut;
    return awaitsKernel || this.#canCollect;
  }

  /** Takes whole messages, for which there must be room. */
  accept(bytes: Uint8Array): void {
    const count = bytes.length / this.#plan.message.byteSize;
    this.#mailbox.put(this.#accepted, bytes);
    this.#accepted += count;
    this.meter.accepted(count);
  }

  /** Does what can be done now, and tells whether that was anything. After an error it must not be called again. */
  step(): boolean {
    this.#hasMoved = false;
    this.#noteBusy();
    if (this.hasWork) this.#cycles.next();
    this.#noteBusy();
    return this.#hasMoved;
  }

  get #canCollect(): boolean {
    return this.#collected < this.#frontier && (this.isDraining || this.replies.length < this.#plan.capacity);
  }

  #noteBusy(): void {
    this.meter.setBusy(this.isActive && this.#frontier < this.#accepted);
  }

  *#run(): Task {
    const mailbox = this.#mailbox;
    const slices = this.#slices;
    for (;;) {
      this.#feed();
      if (slices.isOut) {
        // Asked first, so that the rows are final if it has. Those of an event-driven slice come behind it in its queue.
        const hasEnded = !this.isPersistent || slices.hasEnded();
        mailbox.requestRows();
        while (!mailbox.link.settled()) yield;
        this.#readProgress();
        if (hasEnded) this.#retire();
        else this.#oversee();
      }
      if (this.#canCollect) {
        const end = this.#frontier;
        if (this.#plan.maxReplies > 0) {
          mailbox.requestReplies(this.#collected, end);
          while (!mailbox.link.settled()) yield;
          this.#collect(end);
        }
        this.#collected = end;
        this.#hasMoved = true;
      }
      this.#feed();
      yield;
    }
  }

  #feed(): void {
    if (!this.isActive) return;
    const { link } = this.#mailbox;
    if (this.#published < this.#accepted && link.settled()) {
      this.#mailbox.publish(this.#published, this.#accepted);
      this.#published = this.#accepted;
    }
    if (this.#frontier < this.#published && !this.#slices.isOut) this.#slices.launch(this.#budget);
  }

  #readProgress(): void {
    const { frontier, handled } = this.#mailbox.progress(this.#frontier);
    if (frontier > this.#frontier) this.meter.processed(frontier - this.#frontier);
    this.#hasMoved ||= handled > this.processed;
    this.#frontier = frontier;
    this.processed = handled;
  }

  /** The host's clock ends a slice whose handlers have become slower than its budget assumes. */
  #oversee(): void {
    const now = performance.now();
    if (this.#begunAt === undefined && this.#slices.hasBegun()) this.#begunAt = now;
    if (!this.isActive || now - (this.#begunAt ?? now) > this.#plan.sliceMs) this.#slices.stop();
  }

  #retire(): void {
    const elapsed = this.#slices.retire();
    this.meter.sliceEnded(elapsed);
    this.#budget = nextBudget(this.#budget, this.#budget.tiles - this.#mailbox.least(ROW.tilesLeft), elapsed);
    this.#begunAt = undefined;
    this.#hasMoved = true;
  }

  #collect(end: number): void {
    const { maxReplies } = this.#plan;
    const mailbox = this.#mailbox;
    let total = 0;
    let sound = this.#collected;
    for (; sound < end && mailbox.replyCount(sound) <= maxReplies; sound++) total += mailbox.replyCount(sound);
    if (total > 0) this.replies.add(mailbox.takeReplies(this.#collected, sound, total));
    if (sound === end) return;
    throw failure(
      "InvalidArgument",
      `The handler emitted ${mailbox.replyCount(sound)} replies for message ${sound - mailbox.origin} (counted from 0), ` +
        `but maxReplies is ${maxReplies}. Launch the ring with a larger maxReplies.`,
    );
  }
}
