import { checkKeys, listOf } from "../../check.ts";
import { failure, invalid, type OpenCLError } from "../../errors.ts";
import { check, STATUS } from "../../ffi/index.ts";
import { type Result, unwrap } from "../../result.ts";
import { apiCall, apiCallAsync } from "../api-call.ts";
import type { ContextState } from "../device/context.ts";
import { live } from "../object/handle.ts";
import { until } from "../object/poll.ts";
import { ifWorkerExits } from "../object/worker-end.ts";
import { Command } from "./command.ts";
import { type Event, EventState, nativeEvent } from "./event.ts";
import { anyFailed, isUnsetUserEvent, NO_GATES, requireOpen, tryOpenAll } from "./gate.ts";
import { hostQueue, type Queue } from "./queue.ts";
import { type Dependency, eventFrom, marker } from "./raw-enqueue.ts";

// Waits for events and queues. An asynchronous wait polls until the command has ended, then asks the driver for its
// status with a blocking call, which by then returns at once.

/** Options of every function that returns a promise. */
export interface WaitOptions {
  /** Stops the waiting, with an `Aborted` error. Work that the device was given still runs. */
  readonly signal?: AbortSignal;
}

/** What it takes to wait for a command. */
export interface Pending extends Dependency {
  readonly context: ContextState;
}

/** Whether `waitForStatus` would return without waiting on anything else. */
export function hasEnded(command: Pending): boolean {
  const { context, gates } = command;
  if (gates.length > 0) {
    if (anyFailed(gates)) return true;
    if (!tryOpenAll(gates.filter(isUnsetUserEvent))) return false;
  }
  return context.strategy.hasEnded(command);
}

/** Blocks until the command has ended, and gives its status. */
export function waitForStatus(command: Pending): number {
  const { context, gates } = command;
  if (gates.length > 0 && anyFailed(gates)) return STATUS.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  return context.strategy.wait(command);
}

export function abortError(signal: AbortSignal): OpenCLError {
  return failure("Aborted", "The wait was aborted. Work that the device was given still runs.", {
    cause: signal.reason,
  });
}

/** The `signal` option, which must not have fired yet. */
export function abortSignal(signal: AbortSignal | undefined): AbortSignal | undefined {
  if (signal !== undefined && !(signal instanceof AbortSignal)) throw invalid("signal", signal, "an AbortSignal");
  if (signal?.aborted) throw abortError(signal);
  return signal;
}

/** The signal in the options of a wait. */
export function signalOf(options: WaitOptions | undefined): AbortSignal | undefined {
  return options === undefined ? undefined : abortSignal(checkKeys("options", options, ["signal"]).signal);
}

function hasFailed({ gates }: Pending): boolean {
  return anyFailed(gates);
}

async function settle(commands: readonly Pending[], signal: AbortSignal | undefined): Promise<void> {
  // Even a wait for nothing takes its turn, or a loop of them would starve the timers.
  if (commands.length === 0) await until(() => true);
  const gated = commands.length > 1 ? commands.filter(({ gates }) => gates.length > 0) : undefined;
  for (const command of commands) {
    await until(() => signal?.aborted || hasEnded(command) || gated?.some(hasFailed) === true);
    abortSignal(signal);
    check(waitForStatus(gated?.find(hasFailed) ?? command), "clWaitForEvents");
  }
}

function started(events: readonly Event[]): EventState[] {
  const states = listOf("events", events, (event, name) => live(EventState, name, event));
  for (const { queue } of states) queue?.start();
  return states;
}

/** Blocks until the events have completed. A failed one is an error. */
export function wait(events: readonly Event[]): Result<void> {
  return apiCall(arguments, 1, () => {
    for (const event of started(events)) {
      if (!anyFailed(event.gates)) requireOpen(event.gates);
      check(waitForStatus(event), "clWaitForEvents");
    }
  });
}

/** Whether an event has completed, without blocking or flushing its queue. Throws if it has failed. */
export function hasCompleted(event: Event): boolean {
  if (!hasEnded(live(EventState, "event", event))) return false;
  unwrap(wait([event]));
  return true;
}

/** Resolves once the events have completed, or one has failed. It never rejects, and keeps the process alive. */
export function waitAsync(events: readonly Event[], options: WaitOptions = {}): Promise<Result<void>> {
  return apiCallAsync(arguments, 2, async () => {
    const signal = signalOf(options);
    const states = started(events);
    // The caller may release them meanwhile.
    for (const { native } of states) native.hold();
    const letGo = (): void => {
      for (const { native } of states) native.drop();
    };
    using _unfinished = ifWorkerExits(letGo);
    try {
      await settle(states, signal);
    } finally {
      letGo();
    }
  });
}

/** Resolves once every command that is in the queue now has ended. It never rejects, and keeps the process alive. */
export function finishAsync(queue: Queue, options: WaitOptions = {}): Promise<Result<void>> {
  return apiCallAsync(arguments, 2, async () => {
    const signal = signalOf(options);
    const state = hostQueue(queue);
    // Most queues have no gates, and then the marker needs no Command, which keeps a launch-and-await loop fast.
    const command = state.gates.length > 0 ? new Command(state, {}).afterAll() : undefined;
    const address = command?.issue(marker) ?? eventFrom(marker, state.address, []);
    using event = nativeEvent(address, state);
    using _unfinished = ifWorkerExits(() => event.drop());
    state.start();
    await settle([{ address, context: state.context, queue: state, gates: command?.gates ?? NO_GATES }], signal);
  });
}
