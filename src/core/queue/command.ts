import { checkKeys, flag, listOf } from "../../check.ts";
import {
  type Address,
  call,
  check,
  cl,
  invoke,
  type Leading,
  STATUS,
  type SymbolName,
  statusError,
  words,
} from "../../ffi/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { Resource } from "../object/handle.ts";
import type { Native } from "../object/native.ts";
import { type Event, EventState, nativeEvent } from "./event.ts";
import { anyFailed, closedGates, type Gate, NO_GATES, requireOpen } from "./gate.ts";
import { hostQueue, type Queue, type QueueState } from "./queue.ts";
import {
  addressesOf,
  barrier,
  type Dependency,
  type Enqueue,
  type EventArguments,
  eventFrom,
  marker,
} from "./raw-enqueue.ts";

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
  return checkKeys("options", options, [...keys, "waitFor", "event"]);
}

/** One command on its way into a queue: its wait list, its event, and the gates that it waits for. */
export class Command<WithEvent extends boolean> {
  readonly queue: QueueState;
  gates: readonly Gate[];
  readonly #waitList: Dependency[] = [];
  readonly #wantsEvent: boolean;
  #waitsForAll = false;
  #objects: Native[] | undefined;
  #firstPart: Native | undefined;

  constructor(queue: QueueState, options: EnqueueOptions<WithEvent>) {
    this.queue = queue;
    this.#wantsEvent = flag("event", options.event);
    this.gates = queue.gatesAhead();
    if (options.waitFor !== undefined) listOf("waitFor", options.waitFor, (event, name) => this.#waitFor(event, name));
  }

  #waitFor(value: Event, name: string): void {
    const event = this.queue.context.member(EventState, name, value);
    // PoCL would leave the command waiting for ever.
    if (anyFailed(event.gates)) {
      throw statusError(STATUS.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, `Waiting for ${name}`);
    }
    // A command that another queue waits for need not start until its own queue is flushed.
    if (event.queue !== this.queue) event.queue?.start();
    this.after(event);
  }

  /** Adds to the wait list, unless the dependency has failed and so will never run. */
  after(dependency: Dependency): void {
    if (anyFailed(dependency.gates)) return;
    this.#waitList.push(dependency);
    this.gates = closedGates(this.gates, dependency.gates);
  }

  /** Declares that the call blocks until the command has run. */
  blocking(): this {
    requireOpen(this.gates);
    if (anyFailed(this.gates)) throw statusError(STATUS.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "Waiting");
    return this;
  }

  /** Enqueues, and gives the raw event. A transfer calls this for each chunk, with that chunk's user event as `extra`. */
  issue(run: Enqueue, extra?: Address): Address {
    const { queue, gates } = this;
    const dependencies =
      extra === undefined ? this.#waitList : [...this.#waitList, { address: extra, queue: undefined, gates: NO_GATES }];
    if (gates.length === 0) return eventFrom(run, queue.address, addressesOf(dependencies));
    const isBarrier = run === barrier;
    const objects = this.#objects ?? [];
    const waitsForAll = this.#waitsForAll;
    const event = queue.context.strategy.enqueueGated({
      queue,
      gates,
      dependencies,
      objects,
      waitsForAll,
      isBarrier,
      run,
    });
    queue.holdBehind(gates, isBarrier);
    // The standard leaves it undefined to release what a command uses while that waits for a user event.
    for (const gate of gates) for (const object of objects) gate.keep(object);
    return event;
  }

  /** Names what the command uses: resources, or memory by its address. `enqueue` names its own arguments. */
  uses(objects: readonly unknown[]): this {
    if (this.gates.length === 0) return this;
    const { memoryAt } = this.queue.context;
    const natives = objects.flatMap((object) =>
      object instanceof Resource ? object.native : (memoryAt.get(object) ?? []),
    );
    this.#objects = [...(this.#objects ?? []), ...natives];
    return this;
  }

  /** Whether anything needs the command's event: the caller, a profiler, or the workarounds for gates. */
  get #isTracked(): boolean {
    return this.#wantsEvent || this.queue.observer !== undefined || this.gates.length > 0;
  }

  #runUntracked(run: Enqueue): Enqueued<WithEvent> {
    run(this.queue.address, this.#waitList.length, words(addressesOf(this.#waitList)), null);
    return undefined as Enqueued<WithEvent>;
  }

  #submit(label: string, run: Enqueue, needsEvent = false): Enqueued<WithEvent> {
    const { queue, gates } = this;
    const { observer } = queue;
    if (!needsEvent && !this.#isTracked) return this.#runUntracked(run);
    const address = this.issue(run);
    if (this.#wantsEvent && observer) call("clRetainEvent", address);
    if (observer) observer(label, eventOf(address, queue, gates, this.#firstPart));
    else if (!this.#wantsEvent) cl.clReleaseEvent(address);
    return (this.#wantsEvent ? eventOf(address, queue, gates, this.#firstPart) : undefined) as Enqueued<WithEvent>;
  }

  /** Enqueues through `run`, which throws if the driver refuses. `label` names the command in a profile. */
  submit(label: string, run: (...events: EventArguments) => void): Enqueued<WithEvent> {
    return this.#submit(label, (_, ...events) => run(...events));
  }

  /** Enqueues through a C function that takes the queue first. */
  enqueue<Name extends SymbolName>(label: string, name: Name, ...args: AfterQueue<Name>): Enqueued<WithEvent> {
    this.uses(args);
    const run: Enqueue = (queue, ...events) => check(invoke(name, queue, ...args, ...events), name);
    return this.#submit(label, run, this.queue.context.strategy.callsNeedingEvent.includes(name));
  }

  /** Enqueues one or more driver commands that count as one: they have one event, and one entry in a profile. */
  enqueueParts(label: string, parts: readonly Enqueue[]): Enqueued<WithEvent> {
    const { queue } = this;
    using events = new DisposableStack();
    for (const part of parts.slice(0, -1)) {
      if (!this.#isTracked) {
        this.#runUntracked(part);
        continue;
      }
      const event = events.use(nativeEvent(this.issue(part), queue));
      this.#firstPart ??= event;
      // The last part's event stands for them all, so it must end last.
      if (queue.outOfOrder) this.after({ address: event.address, queue, gates: this.gates });
    }
    return this.#submit(label, parts.at(-1) as Enqueue);
  }

  /** Enqueues a marker or a barrier. It waits for its wait list, or without one for every earlier command. */
  synchronize(label: "marker" | "barrier" = "marker"): Enqueued<WithEvent> {
    const { queue } = this;
    if (this.#waitList.length === 0) this.afterAll();
    else if (label === "marker") this.gates = queue.context.strategy.markerGates(queue, this.gates);
    return this.#submit(label, label === "marker" ? marker : barrier);
  }

  /** Declares that it is a marker or a barrier without a wait list. */
  afterAll(): this {
    const { queue } = this;
    this.#waitsForAll = queue.outOfOrder;
    queue.gates = closedGates(queue.gates);
    this.gates = queue.gates;
    return this;
  }

  /** For a command of size zero, which some drivers refuse. A marker gives its event, and honours its wait list. */
  skip(): Enqueued<WithEvent> {
    return this.#wantsEvent || this.#waitList.length > 0 ? this.synchronize() : (undefined as Enqueued<WithEvent>);
  }
}

type AfterQueue<Name extends SymbolName> = Leading<Name> extends [unknown, ...infer Rest] ? Rest : never;

export function eventOf(address: Address, queue: QueueState, gates: readonly Gate[], firstPart?: Native): Event {
  const native = nativeEvent(address, queue);
  if (firstPart) native.keep(firstPart);
  return new EventState(native, queue.context, queue, gates, firstPart?.address).handle;
}

/** A command that ends when its wait list has; without one, when every earlier command has. */
export function enqueueMarker<WithEvent extends boolean = false>(
  queue: Queue,
  options: EnqueueOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 2, () => new Command(hostQueue(queue), commandOptions(options)).synchronize("marker"));
}

/** A marker that also holds back every later command. */
export function enqueueBarrier<WithEvent extends boolean = false>(
  queue: Queue,
  options: EnqueueOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 2, () => new Command(hostQueue(queue), commandOptions(options)).synchronize("barrier"));
}
