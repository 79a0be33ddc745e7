import type { Address } from "../../../ffi/index.ts";
import { cl } from "../../../ffi/index.ts";
import { attempt } from "../../../result.ts";
import { watch } from "../../object/poll.ts";
import { polledStatus } from "../../queue/event.ts";
import { isFallible } from "../../queue/gate.ts";
import type { QueueState } from "../../queue/queue.ts";
import { addressesOf, type Enqueue, eventFrom, marker } from "../../queue/raw-enqueue.ts";
import { type Fallible, latchFor } from "./dispatch.ts";

// PoCL ends a failed command at once, without regard to what else it waits for. That does three kinds of harm:
// - Its queue forgets the commands before it, so the next one overtakes them. A marker puts the order back.
// - PoCL 3.1 frees its event, which the others then notify. It is kept until they have ended.
// - PoCL 3.1 also runs it, and aborts, if the last of the others ends at that moment. A second latch is always last.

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

function enqueueKept(command: Fallible): Address {
  const { queue, run, dependencies } = command;
  const latched = (): Address[] => [...addressesOf(dependencies), latchFor(command), latchFor(command, false)];
  if (!queue.outOfOrder) {
    // The commands before the first fallible one have no events, so this stands for them.
    if (!queue.barrierGates.some(isFallible)) keep(queue, marker, []);
    // A marker does the waiting, because an empty command buffer ignores its own wait list.
    keep(queue, marker, latched());
    return keep(queue, run, []);
  }
  if (!command.waitsForAll) return keep(queue, run, latched());
  // Latches need a wait list. A marker of PoCL 3.1 waits for everything even when it has one.
  return keep(queue, run, queue.context.quirks.runsFailedCommands ? [keep(queue, marker, latched())] : []);
}

function sweep(): boolean {
  repairQueues();
  return kept.length === 0;
}

export function enqueueOnPocl(command: Fallible): Address {
  watch(sweep);
  const event = enqueueKept(command);
  cl.clRetainEvent(event);
  return event;
}

function repair(queue: QueueState): void {
  // Out of order there is no order to restore, but a marker that cannot fail tells when the other commands have ended.
  if (queue.outOfOrder && queue.gates.some(isFallible)) return;
  broken.delete(queue);
  const survivor = kept.findLast((entry) => entry.queue === queue && !entry.failed);
  if (queue.outOfOrder) keep(queue, marker, []);
  else if (survivor) keep(queue, marker, [survivor.event]);
}

/** Comes after a user event was set, and now and then until nothing is kept. */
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
