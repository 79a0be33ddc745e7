import { closedGates } from "../queue/gate.ts";
import { type QueueStrategy, STANDARD } from "../queue/strategy.ts";
import { FILLS_WITH_EVENTS, MACH_TICKS } from "./apple.ts";
import { enqueueOnIntel } from "./failed-event/intel.ts";
import { enqueueLatched, survivingFailedEvents } from "./failed-event/latch.ts";
import { awaitFailedCommands } from "./failed-event/nvidia.ts";
import { enqueueOnOclgrind } from "./failed-event/oclgrind.ts";
import { enqueueOnPocl, repairQueues } from "./failed-event/pocl.ts";
import { KERNELS_OUTLAST_LAUNCHES } from "./nvidia-kernel-release.ts";
import { retainingUntilDone } from "./nvidia-retain-until-done.ts";
import { ON_CALLING_THREAD } from "./oclgrind-calling-thread.ts";
import type { Quirks } from "./quirks.ts";

/** What each quirk replaces in the standard way of running a queue. quirks.ts describes the faults. */
const WORKAROUNDS: { readonly [Name in keyof Quirks]?: Partial<QueueStrategy> } = {
  countsMachTicks: MACH_TICKS,
  crashesOnDeferredMigration: { canMigrate: (queue, gates) => gates.length === 0 && !queue.wasGated },
  crashesOnEarlyKernelRelease: KERNELS_OUTLAST_LAUNCHES,
  crashesOnSecondFailedEvent: { enqueueGated: survivingFailedEvents(enqueueOnIntel) },
  dropsWorkBeforeFailedEvent: { enqueueGated: survivingFailedEvents(enqueueOnOclgrind) },
  endsFailedCommandsEarly: { enqueueGated: survivingFailedEvents(enqueueOnPocl), afterUserEvent: repairQueues },
  fillsNeedEvent: FILLS_WITH_EVENTS,
  markersWaitForAll: { markerGates: (queue, gates) => closedGates(gates, queue.gates) },
  runsFailedCommands: { canGateCommandBuffers: false },
  runsOnCallingThread: ON_CALLING_THREAD,
};

/** How to run the queues of a context whose driver has these quirks. */
export function strategyFor(quirks: Quirks): QueueStrategy {
  const strategy = { ...STANDARD, enqueueGated: survivingFailedEvents(enqueueLatched) };
  for (const [name, workaround] of Object.entries(WORKAROUNDS)) {
    if (quirks[name as keyof Quirks]) Object.assign(strategy, workaround);
  }
  // These add to whatever was chosen above.
  const { enqueueGated, afterUserEvent } = strategy;
  if (quirks.needsObjectsUntilDone) strategy.enqueueGated = retainingUntilDone(enqueueGated);
  if (quirks.failsUnrelatedCommands) {
    strategy.afterUserEvent = () => {
      awaitFailedCommands();
      afterUserEvent();
    };
  }
  return strategy;
}
