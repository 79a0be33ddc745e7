import { call, invoke, type Leading, type SymbolName } from "../ffi/call.ts";
import { loadWord, wordCells, words } from "../ffi/marshal.ts";
import { check, STATUS, statusError } from "../ffi/status.ts";
import type { Address } from "../ffi/symbols.ts";
import { attempt, type Result } from "../result.ts";
import { flag, known, listOf } from "./check.ts";
import { type Event, EventState, nativeEvent } from "./event.ts";
import { anyFailed, closedGates, type Gate, passGates } from "./gate.ts";
import { hostQueue, type Queue, type QueueState } from "./queue.ts";

/** Options of every command that is enqueued. */
export interface EnqueueOptions<WithEvent extends boolean = boolean> {
  /** The command starts once these have completed. */
  readonly waitFor?: readonly Event[];
  /** The Result's value is an Event for the command, which you release. */
  readonly event?: WithEvent;
}

/** The value of an enqueue: an Event only if one was asked for. */
export type Enqueued<WithEvent extends boolean> = WithEvent extends true ? Event : undefined;

/** Checks a command's options, of which `keys` are its own. */
export function commandOptions<T extends EnqueueOptions>(options: T, ...keys: (keyof T & string)[]): T {
  return known("options", options, [...keys, "waitFor", "event"]);
}

/** The three arguments that end every command. */
export type EventArguments = [count: number, waitList: Uint32Array | null, event: Uint32Array | null];

const eventCell = wordCells(1);

/** One command on its way into a queue: its wait list, its event, and the gates ahead of it. */
export class Command<WithEvent extends boolean> {
  readonly waitList: Address[] = [];
  gates: readonly Gate[];
  readonly #wantsEvent: boolean;

  constructor(
    readonly queue: QueueState,
    options: EnqueueOptions<WithEvent>,
  ) {
    this.#wantsEvent = flag("event", options.event);
    this.gates = closedGates(queue.barrierGates);
    if (options.waitFor !== undefined) listOf("waitFor", options.waitFor, (event, name) => this.#waitFor(event, name));
  }

  #waitFor(value: Event, name: string): void {
    const event = this.queue.context.member(EventState, name, value);
    // PoCL would leave the command waiting for ever.
    if (anyFailed(event.gates))
      throw statusError(STATUS.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, `Waiting for ${name}`);
    // A command that another queue waits for need not start until its own queue is flushed.
    if (event.queue !== this.queue) event.queue?.start();
    this.waitList.push(event.address);
    this.gates = closedGates(this.gates, event.gates);
  }

  /** Declares that the call blocks until the command has run. */
  blocking(): this {
    passGates(this.gates);
    return this;
  }

  /** Enqueues through `run`, which throws if the driver refuses. `label` names the command in a profile. */
  submit(label: string, run: (...events: EventArguments) => void): Enqueued<WithEvent> {
    const { queue, gates, waitList } = this;
    const { observer } = queue;
    const makesEvent = this.#wantsEvent || observer !== undefined;
    run(waitList.length, words(waitList), makesEvent ? eventCell : null);
    if (gates.length > 0) queue.holdBehind(gates, label === "barrier");
    if (!makesEvent) return undefined as Enqueued<WithEvent>;
    const address = loadWord(eventCell) as Address;
    if (this.#wantsEvent && observer) call("clRetainEvent", address);
    observer?.(label, eventOf(address, queue, gates));
    return (this.#wantsEvent ? eventOf(address, queue, gates) : undefined) as Enqueued<WithEvent>;
  }

  /** Enqueues through a C function that takes the queue first. */
  enqueue<Name extends SymbolName>(label: string, name: Name, ...args: AfterQueue<Name>): Enqueued<WithEvent> {
    return this.submit(label, (...events) => check(invoke(name, this.queue.address, ...args, ...events), name));
  }

  /** Waits for everything before it, unless it has a wait list. */
  synchronize(label: "marker" | "barrier" = "marker"): Enqueued<WithEvent> {
    if (this.waitList.length === 0) this.gates = closedGates(this.queue.gates);
    return this.enqueue(label, label === "marker" ? "clEnqueueMarkerWithWaitList" : "clEnqueueBarrierWithWaitList");
  }

  /** For a command with nothing to do, which drivers disagree about. */
  skip(): Enqueued<WithEvent> {
    return this.#wantsEvent || this.waitList.length > 0 ? this.synchronize() : (undefined as Enqueued<WithEvent>);
  }
}

type AfterQueue<Name extends SymbolName> = Leading<Name> extends [unknown, ...infer Rest] ? Rest : never;

export function eventOf(address: Address, queue: QueueState, gates: readonly Gate[]): Event {
  return new EventState(nativeEvent(address, queue), queue.context, queue, gates).handle;
}

/** A command that ends when its wait list has; without one, when every earlier command has. */
export function enqueueMarker<WithEvent extends boolean = false>(
  queue: Queue,
  options: EnqueueOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return attempt(() => new Command(hostQueue(queue), commandOptions(options)).synchronize("marker"));
}

/** A marker that also holds back every later command. */
export function enqueueBarrier<WithEvent extends boolean = false>(
  queue: Queue,
  options: EnqueueOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return attempt(() => new Command(hostQueue(queue), commandOptions(options)).synchronize("barrier"));
}
