import { type Address, cl } from "../../../ffi/index.ts";
import { attempt } from "../../../result.ts";
import { watch } from "../../object/poll.ts";
import { polledStatus } from "../../queue/event-status.ts";
import { isUnsetUserEvent } from "../../queue/gate.ts";
import type { QueueState } from "../../queue/queue.ts";
import { addressesOf, type Enqueue, eventFrom, marker } from "../../queue/raw-enqueue.ts";
import type { GatedCommand } from "../../queue/strategy.ts";
import { latchFor } from "./latch.ts";

// PoCL ends a command as soon as one event in its wait list fails, while the others are pending. Three things follow:
// - The queue forgets the commands before the failed one, so later commands overtake them. We enqueue a marker that
//   waits for the last of those.
// - PoCL 3.1 frees the failed command's event, though the pending events will notify it. We keep it until they end.
// - PoCL runs the failed command, and crashes, if its last pending event ends at the same moment. We add a second
//   latch to the wait list, which is set after the first, and so is always the last to end.

interface Kept {
  readonly event: Address;
  /** Only for a command whose place in its queue matters. The event keeps the driver's queue alive. */
  readonly queue?: QueueState;
  failed?: true;
}

/** PoCL sets an event's status a moment before it notifies those that wait for it. */
const GRACE_MS = 50;

/** In the order of enqueueing. */
let kept: Kept[] = [];
/** Queues in which a command has failed. */
const broken = new Set<QueueState>();

function releaseAll(entries: readonly Kept[]): void {
  for (const { event } of entries) cl.clReleaseEvent(event);
}

function keep(queue: QueueState, run: Enqueue, waitList: readonly Address[]): Address {
  const event = eventFrom(run, queue.address, waitList);
  for (const awaited of waitList) {
    cl.clRetainEvent(awaited);
    kept.push({ event: awaited });
  }
  kept.push({ event, queue });
  return event;
}

function enqueueKept(command: GatedCommand): Address {
  const { queue, run, dependencies } = command;
  const secondLatch = (): Address => latchFor(command, false);
  const latched = (): Address[] => [...addressesOf(dependencies), latchFor(command), secondLatch()];
  if (!queue.outOfOrder) {
    // The commands before the first that can fail have no events, so a marker stands for them.
    if (!queue.barrierGates.some(isUnsetUserEvent)) keep(queue, marker, []);
    // A marker does the waiting, because an empty command buffer ignores its own wait list.
    keep(queue, marker, latched());
    // The command also waits for the queue's last barrier, which may end just as the marker fails.
    return keep(queue, run, [secondLatch()]);
  }
  if (!command.waitsForAll) return keep(queue, run, latched());
  // Latches need a wait list. A marker of PoCL waits for everything even when it has one.
  return keep(queue, run, [keep(queue, marker, latched()), secondLatch()]);
}

function sweep(): boolean {
  repairQueues();
  return kept.length === 0;
}

export function enqueueOnPocl(command: GatedCommand): Address {
  watch(sweep);
  const event = enqueueKept(command);
  cl.clRetainEvent(event);
  return event;
}

function repair(queue: QueueState): void {
  // Out of order there is no order to restore, but a marker that cannot fail tells when the other commands have ended.
  if (queue.outOfOrder && queue.gates.some(isUnsetUserEvent)) return;
  broken.delete(queue);
  const survivor = kept.findLast((entry) => entry.queue === queue && !entry.failed);
  if (queue.outOfOrder) keep(queue, marker, []);
  else if (survivor) keep(queue, marker, [survivor.event]);
}

/** Releases the kept events that have completed, and restores the order of queues in which a command has failed. */
export function repairQueues(): void {
  kept = kept.filter((entry) => {
    if (entry.failed) return true;
    const status = polledStatus(entry.event);
    if (status === 0) cl.clReleaseEvent(entry.event);
    if (status < 0) entry.failed = true;
    if (status < 0 && entry.queue) broken.add(entry.queue);
    return status !== 0;
  });
  for (const queue of broken) attempt(() => repair(queue));
  if (kept.length === 0 || broken.size > 0 || !kept.every(({ failed }) => failed)) return;
  setTimeout(releaseAll, GRACE_MS, kept).unref();
  kept = [];
}
