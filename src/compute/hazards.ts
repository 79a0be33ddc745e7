import { collectEvents, isFinished, resourceOf } from "../core/internal.ts";
import { type EnqueueOptions, type Event, type Queue, type Result, releaseEvent, unwrap } from "../index.ts";

// Two commands are a hazard when they touch the same memory and at least one of them writes it. The later one must
// then wait for the earlier, or the result would depend on which the device happens to run first.

/** The memory objects that a command touches. */
interface Footprint {
  readonly reads?: readonly object[];
  readonly writes?: readonly object[];
}

/** Makes commands take effect in the order of the calls. */
export interface HazardTracker {
  /** `enqueue` passes its options on to the command. */
  run(footprint: Footprint, enqueue: (options: EnqueueOptions) => Result<Event | undefined>): void;
  /** For a transfer that gives a promise, and no event. It must enqueue its commands before it returns. */
  start<T>(footprint: Footprint, enqueue: (options: Pick<EnqueueOptions, "waitFor">) => T): T;
  clear(): void;
}

/** An in-order queue runs one command at a time, so there is nothing to track. */
export const IN_ORDER: HazardTracker = {
  run: (_, enqueue) => void unwrap(enqueue({})),
  start: (_, enqueue) => enqueue({}),
  clear() {},
};

/** The commands that a later use of one memory object may have to wait for. */
interface Uses {
  /** The last write. A long transfer has an event for each chunk. */
  writes: Event[];
  /** The reads since then, oldest first. */
  reads: Event[];
}

/** The driver's object, which a forgotten array's block shares with the next. The handle would keep the array alive. */
const keyOf = (memory: object): object => resourceOf(memory)?.native ?? memory;

/** Past this many reads of one object, a new one waits for the oldest and stands in for it. Wait lists stay short. */
const MAX_READS = 64;
const FIRST_SWEEP = 256;

/**
 * On an out-of-order queue, a command waits only for the earlier ones that are a hazard to it. No marker or barrier is
 * used: PoCL links each of those to every pending command, so their cost grows with the square of the pending work.
 */
export class OutOfOrderHazards implements HazardTracker {
  readonly #queue: Queue;
  readonly #uses = new Map<object, Uses>();
  /** Every event that is not yet released. */
  #events: Event[] = [];
  #sweepAt = FIRST_SWEEP;

  constructor(queue: Queue) {
    this.#queue = queue;
  }

  run(footprint: Footprint, enqueue: (options: EnqueueOptions) => Result<Event | undefined>): void {
    this.#note(footprint, [unwrap(enqueue({ waitFor: this.#hazards(footprint), event: true })) as Event]);
  }

  start<T>(footprint: Footprint, enqueue: (options: Pick<EnqueueOptions, "waitFor">) => T): T {
    const [started, events] = collectEvents(this.#queue, () => enqueue({ waitFor: this.#hazards(footprint) }));
    // A transfer that was refused, or is empty, has no commands.
    if (events.length > 0) this.#note(footprint, events);
    return started;
  }

  clear(): void {
    for (const event of this.#events.splice(0)) releaseEvent(event);
    this.#uses.clear();
  }

  #hazards({ reads = [], writes = [] }: Footprint): Event[] {
    const waitFor = (memory: object, keptReads: number): Event[] => {
      const uses = this.#uses.get(keyOf(memory));
      return uses ? [...uses.writes, ...uses.reads.slice(0, Math.max(0, uses.reads.length - keptReads))] : [];
    };
    const beforeReads = reads.flatMap((memory) => waitFor(memory, MAX_READS));
    return [...new Set([...beforeReads, ...writes.flatMap((memory) => waitFor(memory, 0))])];
  }

  #note({ reads = [], writes = [] }: Footprint, events: Event[]): void {
    for (const memory of new Set(reads.map(keyOf))) {
      const uses = this.#uses.get(memory) ?? { writes: [], reads: [] };
      uses.reads = [...uses.reads.slice(-MAX_READS), ...events];
      this.#uses.set(memory, uses);
    }
    for (const memory of writes.map(keyOf)) this.#uses.set(memory, { writes: events, reads: [] });
    if (this.#events.push(...events) >= this.#sweepAt) this.#sweep();
  }

  /** Releases the events that have ended or that nothing refers to, and forgets memory that has no others. */
  #sweep(): void {
    const needed = new Set<Event>();
    for (const [memory, uses] of this.#uses) {
      uses.writes = uses.writes.filter((event) => !isFinished(event));
      uses.reads = uses.reads.filter((event) => !isFinished(event));
      if (uses.writes.length + uses.reads.length === 0) this.#uses.delete(memory);
      for (const event of [...uses.writes, ...uses.reads]) needed.add(event);
    }
    for (const event of this.#events) if (!needed.has(event)) releaseEvent(event);
    this.#events = [...needed];
    // Each sweep costs as much as the commands since the last one, so the total stays linear.
    this.#sweepAt = FIRST_SWEEP + 2 * needed.size;
  }
}
