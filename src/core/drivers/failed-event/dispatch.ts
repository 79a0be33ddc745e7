import type { Address } from "../../../ffi/index.ts";
import { CL, cl, create, STATUS } from "../../../ffi/index.ts";
import { watch } from "../../object/poll.ts";
import { type Gate, isFallible } from "../../queue/gate.ts";
import type { QueueState } from "../../queue/queue.ts";
import { addressesOf, type Dependency, type Enqueue, eventFrom, marker } from "../../queue/raw-enqueue.ts";
import type { Quirks } from "../quirks.ts";
import { enqueueOnIntel } from "./intel.ts";
import { enqueueOnPocl, repairQueues } from "./pocl.ts";

// The standard leaves to each driver what follows a failed user event. No two agree, and most can crash on it. Here a
// command behind a failed user event never runs, on any driver: it waits for a latch of its own, a user event that
// fails with the first of those ahead of it or completes with the last. Only commands behind unset ones come here.

/** A command that stands behind unset user events. */
export interface Fallible {
  readonly queue: QueueState;
  readonly gates: readonly Gate[];
  readonly dependencies: readonly Dependency[];
  /** A marker or barrier of an out-of-order queue, whose wait list must stay empty to mean "everything". */
  readonly waitsForAll: boolean;
  readonly isBarrier: boolean;
  readonly run: Enqueue;
}

interface Latch {
  readonly address: Address;
  readonly passesFailure: boolean;
  closedGates: number;
}

const latches = new Map<Gate, Latch[]>();

/** Another library may set a user event through its raw handle, and only this thread can pass that on. */
function pollUserEvents(): boolean {
  for (const gate of latches.keys()) gate.hurry();
  return latches.size === 0;
}

/** A new latch for a command. Latches are set in the order of their making. */
export function latchFor({ queue, gates }: Fallible, passesFailure = true): Address {
  const userEvents = gates.filter(isFallible);
  const address = create("clCreateUserEvent", queue.context.address);
  const latch = { address, passesFailure, closedGates: userEvents.length };
  for (const gate of userEvents) (latches.get(gate) ?? latches.set(gate, []).get(gate))?.push(latch);
  watch(pollUserEvents);
  return address;
}

/** Follows up on a user event that has been set. */
export function settleUserEvent(gate: Gate, status: number): void {
  const state = status === CL.COMPLETE ? "open" : "failed";
  for (const latch of latches.get(gate) ?? []) {
    if (latch.closedGates === 0) continue;
    latch.closedGates = state === "open" ? latch.closedGates - 1 : 0;
    if (latch.closedGates > 0) continue;
    const fails = state === "failed" && latch.passesFailure;
    cl.clSetUserEventStatus(latch.address, fails ? STATUS.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL.COMPLETE);
    cl.clReleaseEvent(latch.address);
  }
  latches.delete(gate);
  // The queues that the gate keeps must last until they are repaired.
  gate.state = state;
  repairQueues();
  gate.settle(state);
}

function enqueueLatched(command: Fallible, first: readonly Address[] = []): Address {
  const { run, queue, gates, dependencies, waitsForAll } = command;
  if (waitsForAll) return eventFrom(run, queue.address, []);
  // One user event is a latch already.
  const [only, second] = gates.filter(isFallible);
  const latch = second ? latchFor(command) : (only?.event as Address);
  return eventFrom(run, queue.address, [...first, ...addressesOf(dependencies), latch]);
}

/** Oclgrind drops the commands before one that fails, unless the first thing that it waits for has run them. */
function enqueueOnOclgrind(command: Fallible): Address {
  const before = eventFrom(marker, command.queue.address, []);
  try {
    return enqueueLatched(command, [before]);
  } finally {
    cl.clReleaseEvent(before);
  }
}

function strategyFor(quirks: Quirks): (command: Fallible) => Address {
  if (quirks.endsFailedCommandsEarly) return enqueueOnPocl;
  if (quirks.crashesOnSecondFailure) return enqueueOnIntel;
  return quirks.dropsWorkBeforeFailure ? enqueueOnOclgrind : enqueueLatched;
}

/** Enqueues a command behind its latch, and gives its event. */
export function enqueueFallible(command: Fallible): Address {
  const { queue } = command;
  const isImplied = (dependency: Dependency): boolean =>
    dependency.queue ? dependency.queue === queue && !queue.outOfOrder : dependency.gates.some(isFallible);
  const dependencies = [...new Set(command.dependencies)].filter((dependency) => !isImplied(dependency));
  return strategyFor(queue.context.quirks)({ ...command, dependencies });
}
