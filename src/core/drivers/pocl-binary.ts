// PoCL counts the running launches of a kernel's machine code, in one list for the process. Making a binary adds an entry
// that a launch of the same group size mistakes for its own when it ends, and an assertion fails. So a binary is made
// only while no launch runs. A thread knows its own queues, and tells the others through a lock that it has some.

import { type Address, CL, cl, ProcessLock, query } from "../../ffi/index.ts";
import { number } from "../object/info.ts";
import { finishReleases } from "../object/poll.ts";
import { markerOn, releaseAfterWork } from "../queue/deferred-release.ts";
import { closedGates } from "../queue/gate.ts";
import type { QueueState } from "../queue/queue.ts";
import { isRemote } from "./pocl-remote.ts";

/** Weak, so that a forgotten queue is still collected. */
const queues = new Map<Address, WeakRef<QueueState>>();
let pendingMarkers = 0;
/** Shared by the threads that may have launches. */
const launching = new ProcessLock("limits");

export function noteQueue(queue: QueueState): void {
  if (!queue.context.quirks.abortsOnBinaryWhileRunning || isRemote(queue.device)) return;
  if (queues.size === 0) launching.take("shared");
  queues.set(queue.address, new WeakRef(queue));
}

function unlockIfIdle(): void {
  if (queues.size + pendingMarkers === 0) launching[Symbol.dispose]();
}

function mark(address: Address): void {
  pendingMarkers++;
  const passed = (): void => {
    pendingMarkers--;
    unlockIfIdle();
  };
  releaseAfterWork(passed)(address, markerOn({ address }), undefined);
}

/** Comes before a queue's release, which its commands outlast. Each of them holds a reference to it. */
export function forgetQueue(address: Address): void {
  if (!queues.delete(address)) return;
  if (number(query("clGetCommandQueueInfo", [address], CL.QUEUE_REFERENCE_COUNT)) > 1) mark(address);
  else unlockIfIdle();
}

function canFinish(queue: QueueState | undefined): queue is QueueState {
  return queue !== undefined && closedGates(queue.gates).length === 0;
}

/** Comes before a binary that the caller asked for: waits for this thread's launches, if `source` is at risk. */
export function finishBeforeBinary(source: string | undefined): void {
  if (source?.includes("reqd_work_group_size") === false) return;
  for (const [address, queue] of queues) if (canFinish(queue.deref())) cl.clFinish(address);
}

/** For a thread that is exiting: makes binaries with `work`, if its launches end in time and no other thread may have any. */
export function ifNothingRuns(timeoutMs: number, work: () => void): void {
  if (!queues.values().every((queue) => canFinish(queue.deref()))) return;
  for (const address of queues.keys()) mark(address);
  if (pendingMarkers > 0) finishReleases(timeoutMs);
  if (pendingMarkers > 0) return;
  using lock = launching;
  if (lock.tryTake("exclusive")) work();
}
