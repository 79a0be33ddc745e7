import { type Address, CL, cl, create, STATUS } from "../../../ffi/index.ts";
import { watch } from "../../object/poll.ts";
import { type Gate, isUnsetUserEvent } from "../../queue/gate.ts";
import { addressesOf, type Dependency, eventFrom } from "../../queue/raw-enqueue.ts";
import { type GatedCommand, type QueueStrategy, STANDARD } from "../../queue/strategy.ts";

// The standard leaves it to each driver what happens after a user event fails. No two agree, and most can crash.
// The package promises that a command which depends on a failed user event never runs. To keep that promise, each such
// command waits for a latch: a user event of our own, which fails when the first of the command's user events fails,
// and completes when the last completes. The driver then sees a command fail once at most, and for a direct reason.

type EnqueueGated = QueueStrategy["enqueueGated"];

interface Latch {
  readonly address: Address;
  /** Without this it completes where it would fail. */
  readonly canFail: boolean;
  /** How many user events it still waits for. */
  unsetEvents: number;
}

const latches = new Map<Gate, Latch[]>();

/** Another library may set a user event through its raw handle, and only this thread can pass that on. */
function pollUserEvents(): boolean {
  for (const gate of latches.keys()) gate.tryOpen();
  return latches.size === 0;
}

/** A new latch for a command. Latches are set in the order of their making. */
export function latchFor({ queue, gates }: GatedCommand, canFail = true): Address {
  const userEvents = gates.filter(isUnsetUserEvent);
  const address = create("clCreateUserEvent", queue.context.address);
  const latch = { address, canFail, unsetEvents: userEvents.length };
  for (const gate of userEvents) (latches.get(gate) ?? latches.set(gate, []).get(gate))?.push(latch);
  watch(pollUserEvents);
  return address;
}

/** Passes the status of a user event that has been set on to its latches, and settles its gate. */
export function settleUserEvent(gate: Gate, status: number, strategy: QueueStrategy): void {
  const state = status === CL.COMPLETE ? "open" : "failed";
  for (const latch of latches.get(gate) ?? []) {
    if (latch.unsetEvents === 0) continue;
    latch.unsetEvents = state === "open" ? latch.unsetEvents - 1 : 0;
    if (latch.unsetEvents > 0) continue;
    const fails = state === "failed" && latch.canFail;
    cl.clSetUserEventStatus(latch.address, fails ? STATUS.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL.COMPLETE);
    cl.clReleaseEvent(latch.address);
  }
  latches.delete(gate);
  // The strategy must see the new state, and the queues that the gate still keeps alive.
  gate.state = state;
  strategy.afterUserEvent();
  gate.settle(state);
}

/** `first` are further events to wait for, ahead of the wait list. */
export function enqueueLatched(command: GatedCommand, first: readonly Address[] = []): Address {
  const { run, queue, gates, dependencies, waitsForAll } = command;
  if (waitsForAll) return eventFrom(run, queue.address, []);
  // A single user event serves as its own latch.
  const [only, second] = gates.filter(isUnsetUserEvent);
  const latch = second ? latchFor(command) : (only?.event as Address);
  return eventFrom(run, queue.address, [...first, ...addressesOf(dependencies), latch]);
}

/** Sends commands that wait for unset user events to `enqueue`, and all others to the driver as they are. */
export function survivingFailedEvents(enqueue: EnqueueGated): EnqueueGated {
  return (command) => {
    const { queue, gates } = command;
    if (!gates.some(isUnsetUserEvent)) return STANDARD.enqueueGated(command);
    // The latch stands for the unset user events, and an in-order queue waits for its own earlier commands anyway.
    const isImplied = (dependency: Dependency): boolean =>
      dependency.queue ? dependency.queue === queue && !queue.outOfOrder : dependency.gates.some(isUnsetUserEvent);
    const dependencies = [...new Set(command.dependencies)].filter((dependency) => !isImplied(dependency));
    return enqueue({ ...command, dependencies });
  };
}
