import { attempt } from "../../result.ts";
import { isAvailable } from "../device/device.ts";
import { live } from "../object/handle.ts";
import { watch } from "../object/poll.ts";
import { enqueueMarker } from "./command.ts";
import { EventState } from "./event.ts";
import type { QueueState } from "./queue.ts";
import { hasEnded } from "./wait.ts";

// For a group of devices, which must go on when one of them has hung or died.

/**
 * Gives up on a queue's commands. Nothing of its context goes back to the driver until they have ended, which may be
 * never: a release can wait for the device, and on PoCL-Remote it waits for the server's answer.
 * Gives a function that tells whether they have ended, and if so lets the releases through. A timer calls it too.
 */
export function abandonQueue(queue: QueueState): () => boolean {
  const resume = queue.context.native.postpone();
  const marker = enqueueMarker(queue.handle, { event: true });
  attempt(() => queue.start());
  let isOver = false;
  const hasCaughtUp = (): boolean => {
    if (isOver) return true;
    if (!isAvailable(queue.device)) return false;
    if (marker.ok) {
      if (!hasEnded(live(EventState, "marker", marker.value))) return false;
      marker.value[Symbol.dispose]();
    }
    isOver = true;
    resume();
    return true;
  };
  watch(() => hasCaughtUp() || !isAvailable(queue.device));
  return hasCaughtUp;
}
