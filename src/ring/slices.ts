import { hasCompleted, hostQueue } from "../core/internal.ts";
import { failure, type OpenCLError } from "../errors.ts";
import {
  type Event,
  enqueueBarrier,
  enqueueKernel,
  enqueueMarker,
  eventProfile,
  type Kernel,
  type Queue,
  releaseEvent,
  setArgBuffer,
  setArgValue,
  unwrap,
  wait,
} from "../index.ts";
import { CONTROL, type Mailbox, ROW } from "./mailbox.ts";
import type { Plan } from "./options.ts";

/** What a slice may use up before it ends. `ring_serve` in ring.cl explains each. */
export interface Budget {
  readonly tiles: number;
  readonly polls: number;
  readonly idlePolls: number;
  readonly milliseconds: number;
}

const MAX_UINT = 2 ** 32 - 1;
const FIRST_STATE_PARAMETER = 6;

export function disposedUnderRing(what: string): OpenCLError {
  return failure("InvalidArgument", `${what} was disposed while its ring lived. Terminate the ring first.`);
}

/** Launches the kernel, one slice at a time. A slice is one launch, which keeps the device for about `sliceMs`. */
export class Slices implements Disposable {
  readonly #plan: Plan;
  readonly #kernel: Kernel;
  readonly #queue: Queue;
  readonly #mailbox: Mailbox;
  #number = 0;
  #event: Event | undefined;
  #stopping = false;

  constructor(plan: Plan, kernel: Kernel, queue: Queue, mailbox: Mailbox) {
    this.#plan = plan;
    this.#kernel = kernel;
    this.#queue = queue;
    this.#mailbox = mailbox;
    unwrap(mailbox.link.bind(kernel, 0));
    let index = FIRST_STATE_PARAMETER;
    for (const [, array] of plan.state) {
      unwrap(setArgBuffer(kernel, index++, array.buffer));
      unwrap(setArgValue(kernel, index++, array.byteOffset, "ulong"));
    }
    for (const { type, value } of plan.handler.constants) unwrap(setArgValue(kernel, index++, value, type));
  }

  /** A slice was launched, and `finish` has not been called for it. */
  get isLaunched(): boolean {
    return this.#event !== undefined;
  }

  launch({ tiles, polls, idlePolls, milliseconds }: Budget): void {
    const { gpu, grid, block, state } = this.#plan;
    const gone = gpu.queue.released ? "The device" : state.find(([, array]) => array.disposed)?.[0];
    if (gone) throw disposedUnderRing(gone);
    this.#number = (this.#number % MAX_UINT) + 1;
    this.#stopping = false;
    for (const [index, count] of [this.#number, tiles, polls, idlePolls].entries()) {
      unwrap(setArgValue(this.#kernel, 1 + index, Math.min(Math.ceil(count), MAX_UINT), "uint"));
    }
    unwrap(setArgValue(this.#kernel, 5, milliseconds * 1e6, "ulong"));

    // With state, a slice takes its turn among the device's other commands, so that none of them sees it half done.
    using earlier = state.length > 0 ? unwrap(enqueueMarker(gpu.queue, { event: true })) : undefined;
    const waitFor = earlier ? [earlier] : [];
    this.#event = unwrap(enqueueKernel(this.#queue, this.#kernel, [grid * block], [block], { waitFor, event: true }));
    if (earlier) unwrap(enqueueBarrier(gpu.queue, { waitFor: [this.#event] }));
    hostQueue(this.#queue).start();
  }

  /** Whether the rows show that every group of a persistent slice has begun. */
  hasBegun(): boolean {
    return this.#mailbox.least(ROW.started) === this.#number;
  }

  /** Asks a persistent slice to end after the burst that it is in. */
  stop(): void {
    if (!this.#stopping) this.#mailbox.signal(CONTROL.stop, this.#number);
    this.#stopping = true;
  }

  hasEnded(): boolean {
    return hasCompleted(this.#event as Event);
  }

  /** Lets go of a slice that has ended, and gives its milliseconds by the device's clock. Throws if it failed. */
  finish(): number {
    unwrap(wait([this.#event as Event]));
    const { start, end } = unwrap(eventProfile(this.#event as Event));
    this[Symbol.dispose]();
    return Number(end - start) / 1e6;
  }

  [Symbol.dispose](): void {
    if (this.#event) releaseEvent(this.#event);
    this.#event = undefined;
  }
}
