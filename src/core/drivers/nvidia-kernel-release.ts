import { type Address, cl } from "../../ffi/index.ts";
import { markerOn, releaseAfterWork, Unretained } from "../queue/deferred-release.ts";
import type { QueueState } from "../queue/queue.ts";
import type { QueueStrategy } from "../queue/strategy.ts";

// NVIDIA hands a command that waits for a user event to a thread of its own, and later commands too until that thread
// has caught up. It segfaults if a kernel is released while it deals with a launch, which it may still be doing when the
// launch's event has ended. So a queue takes a reference to each kernel that it launches. When the kernel or the queue
// is released, that reference stays until a marker has passed through the queue.

interface Launches {
  /** Weak, so that a forgotten queue is still collected. */
  readonly queue: WeakRef<QueueState>;
  readonly kernels: Set<Address>;
}

/** By the address of the queue. */
const launches = new Map<Address, Launches>();

function afterLaunch(queue: QueueState, kernel: Address): void {
  if (!launches.has(queue.address)) launches.set(queue.address, { queue: new WeakRef(queue), kernels: new Set() });
  const { kernels } = launches.get(queue.address) as Launches;
  if (kernels.has(kernel)) return;
  cl.clRetainKernel(kernel);
  kernels.add(kernel);
}

function releaseKernel(kernel: Address): void {
  for (const entry of launches.values()) {
    const queue = entry.queue.deref();
    // A queue that is on its way out keeps the reference until its own release.
    if (queue === undefined || queue.native.destroyed || !entry.kernels.delete(kernel)) continue;
    using reference = new Unretained(kernel, releaseAfterWork(cl.clReleaseKernel), queue.context.native);
    reference.usedOn(queue);
  }
  cl.clReleaseKernel(kernel);
}

function beforeQueueRelease(address: Address): void {
  const kernels = launches.get(address)?.kernels;
  launches.delete(address);
  if (!kernels?.size) return;
  const releaseAll = releaseAfterWork(() => {
    for (const kernel of kernels) cl.clReleaseKernel(kernel);
  });
  releaseAll(address, markerOn({ address }), undefined);
}

export const KERNELS_OUTLAST_LAUNCHES: Partial<QueueStrategy> = { afterLaunch, releaseKernel, beforeQueueRelease };
