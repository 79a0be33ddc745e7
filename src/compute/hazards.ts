import {
  type EnqueueOptions,
  type Event,
  enqueueBarrier,
  enqueueMarker,
  type Queue,
  type Result,
  releaseEvent,
  unwrap,
} from "../index.ts";

/** The memory objects that a command touches. */
interface Footprint {
  readonly reads?: readonly object[];
  readonly writes?: readonly object[];
}

/** Makes commands take effect in the order of the calls. */
export interface HazardTracker {
  /** `enqueue` passes its options on to the command. */
  run(footprint: Footprint, enqueue: (options: EnqueueOptions) => Result<Event | undefined>): void;
  /** For a command that gives a promise, and no event. */
  start<T>(footprint: Footprint, enqueue: (options: Pick<EnqueueOptions, "waitFor">) => T): T;
  clear(): void;
}

/** The queue sees to it. */
export const IN_ORDER: HazardTracker = {
  run: (_, enqueue) => void unwrap(enqueue({})),
  start: (_, enqueue) => enqueue({}),
  clear() {},
};

/** After this many commands, one barrier stands in for all their events. */
const WINDOW = 256;

/** On an out-of-order queue, a command waits only for earlier ones that touch its memory, where either writes. */
export class OutOfOrderHazards implements HazardTracker {
  readonly #queue: Queue;
  readonly #uses = new Map<object, { writer: Event | undefined; readers: Event[] }>();
  readonly #events: Event[] = [];

  constructor(queue: Queue) {
    this.#queue = queue;
  }

  run(footprint: Footprint, enqueue: (options: EnqueueOptions) => Result<Event | undefined>): void {
    this.#note(footprint, unwrap(enqueue({ waitFor: this.#hazards(footprint), event: true })) as Event);
  }

  start<T>(footprint: Footprint, enqueue: (options: Pick<EnqueueOptions, "waitFor">) => T): T {
    const started = enqueue({ waitFor: this.#hazards(footprint) });
    this.#note(footprint, unwrap(enqueueMarker(this.#queue, { event: true })));
    return started;
  }

  clear(): void {
    for (const event of this.#events.splice(0)) releaseEvent(event);
    this.#uses.clear();
  }

  #hazards({ reads = [], writes = [] }: Footprint): Event[] {
    const writers = [...reads, ...writes].flatMap((memory) => this.#uses.get(memory)?.writer ?? []);
    return [...new Set([...writers, ...writes.flatMap((memory) => this.#uses.get(memory)?.readers ?? [])])];
  }

  #note({ reads = [], writes = [] }: Footprint, event: Event): void {
    for (const memory of reads) {
      const use = this.#uses.get(memory) ?? { writer: undefined, readers: [] };
      use.readers.push(event);
      this.#uses.set(memory, use);
    }
    for (const memory of writes) this.#uses.set(memory, { writer: event, readers: [] });
    if (this.#events.push(event) < WINDOW) return;
    unwrap(enqueueBarrier(this.#queue));
    this.clear();
  }
}
