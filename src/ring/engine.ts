import { failure, type OpenCLError } from "../errors.ts";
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
  /** Someone waits to take all the replies at once, so they may pile up past the capacity. */
  isDraining = false;
  processed = 0;
  /** A stray index in the handler, until a caller has been told of it. The ring goes on. */
  fault: OpenCLError | undefined;

  // Positions, each at most the one before it.
  /** The messages before it are in the mailbox. */
  #accepted: number;
  /** The kernel has been told of the messages before it. */
  #published: number;
  /** Every message before it is handled. Some after it may be too. */
  #handled: number;
  /** The replies before it have left the mailbox, so those slots are free. */
  #collected: number;

  readonly #plan: Plan;
  readonly #mailbox: Mailbox;
  readonly #slices: Slices;
  readonly #cycles = this.#run();
  #budget: Budget;
  /** When the host first saw the slice at work. */
  #begunAt: number | undefined;
  #hasProgressed = false;

  constructor(plan: Plan, mailbox: Mailbox, slices: Slices, budget: Budget) {
    this.replies = new Replies(plan.reply);
    this.#plan = plan;
    this.#mailbox = mailbox;
    this.#slices = slices;
    this.#budget = budget;
    this.#accepted = this.#published = this.#handled = this.#collected = mailbox.origin;
  }

  get isPersistent(): boolean {
    return this.#budget.idlePolls > 0;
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
    return this.#slices.isLaunched;
  }

  /** Whether steps would get anywhere. A kernel that only polls an empty queue needs none: it leaves by itself. */
  get hasWork(): boolean {
    const awaitsKernel = this.isActive ? this.#handled < this.#accepted : this.#slices.isLaunched;
    return awaitsKernel || this.#canCollect;
  }

  /** Takes whole messages, for which there must be room. */
  accept(bytes: Uint8Array): void {
    const count = bytes.length / this.#plan.message.byteSize;
    this.#mailbox.put(this.#accepted, bytes);
    this.#accepted += count;
    this.meter.accepted(count);
  }

  /** Tells a running kernel to leave. No step may follow. */
  halt(): void {
    if (this.#slices.isLaunched && this.isPersistent) this.#slices.stop();
  }

  /** Does what can be done now, and tells whether that was anything. After an error it must not be called again. */
  step(): boolean {
    this.#hasProgressed = false;
    this.#noteBusy();
    if (this.hasWork) this.#cycles.next();
    this.#noteBusy();
    return this.#hasProgressed;
  }

  get #canCollect(): boolean {
    return this.#collected < this.#handled && (this.isDraining || this.replies.length < this.#plan.capacity);
  }

  #noteBusy(): void {
    this.meter.setBusy(this.isActive && this.#handled < this.#accepted);
  }

  *#run(): Task {
    const mailbox = this.#mailbox;
    const slices = this.#slices;
    for (;;) {
      this.#publishAndLaunch();
      if (slices.isLaunched) {
        // If the slice has ended before the rows are asked for, they are final. An event-driven slice always has, since
        // the download is behind it in the same queue.
        const hasEnded = !this.isPersistent || slices.hasEnded();
        mailbox.requestRows();
        while (!mailbox.link.settled()) yield;
        this.#readProgress(hasEnded);
        if (hasEnded) this.#finishSlice();
        else this.#stopIfOverdue();
        // A fault's record must be clear before the next slice starts.
        while (hasEnded && !mailbox.link.settled()) yield;
      }
      if (this.#canCollect) {
        const end = this.#handled;
        if (this.#plan.maxReplies > 0) {
          mailbox.requestReplies(this.#collected, end);
          while (!mailbox.link.settled()) yield;
          this.#collect(end);
        }
        this.#collected = end;
        this.#hasProgressed = true;
      }
      this.#publishAndLaunch();
      yield;
    }
  }

  #publishAndLaunch(): void {
    if (!this.isActive) return;
    const { link } = this.#mailbox;
    if (this.#published < this.#accepted && link.settled()) {
      this.#mailbox.publish(this.#published, this.#accepted);
      this.#published = this.#accepted;
    }
    if (this.#handled < this.#published && !this.#slices.isLaunched) this.#slices.launch(this.#budget);
  }

  #readProgress(hasEnded: boolean): void {
    const { firstPending, handled } = this.#mailbox.progress(this.#handled);
    if (this.#mailbox.hasFault) {
      // The record is whole, and can be cleared, only once the kernel has left. Its message's replies wait until then.
      if (!hasEnded) {
        this.#slices.stop();
        return;
      }
      const fault = this.#mailbox.takeFault();
      this.fault ??= fault;
    }
    if (firstPending > this.#handled) this.meter.processed(firstPending - this.#handled);
    this.#hasProgressed ||= handled > this.processed;
    this.#handled = firstPending;
    this.processed = handled;
  }

  /** The host's clock ends a slice whose handlers have become slower than its budget assumes. */
  #stopIfOverdue(): void {
    const now = performance.now();
    if (this.#begunAt === undefined && this.#slices.hasBegun()) this.#begunAt = now;
    if (!this.isActive || now - (this.#begunAt ?? now) > this.#plan.sliceMs) this.#slices.stop();
  }

  #finishSlice(): void {
    const elapsed = this.#slices.finish();
    this.meter.sliceEnded(elapsed);
    this.#budget = nextBudget(this.#budget, this.#budget.tiles - this.#mailbox.least(ROW.tilesLeft), elapsed);
    this.#begunAt = undefined;
    this.#hasProgressed = true;
  }

  #collect(end: number): void {
    const { maxReplies } = this.#plan;
    const mailbox = this.#mailbox;
    let total = 0;
    /** Ends at the first message that emitted too many replies, if there is one. */
    let valid = this.#collected;
    for (; valid < end && mailbox.replyCount(valid) <= maxReplies; valid++) total += mailbox.replyCount(valid);
    if (total > 0) this.replies.add(mailbox.takeReplies(this.#collected, valid, total));
    if (valid === end) return;
    throw failure(
      "InvalidArgument",
      `The handler emitted ${mailbox.replyCount(valid)} replies for message ${valid - mailbox.origin} (counted from 0), ` +
        `but maxReplies is ${maxReplies}. Launch the ring with a larger maxReplies.`,
    );
  }
}
