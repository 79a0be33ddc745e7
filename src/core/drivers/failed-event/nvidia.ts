import { type Address, CL } from "../../../ffi/index.ts";
import { polledStatus } from "../../queue/event-status.ts";
import { anyFailed } from "../../queue/gate.ts";
import { retainedCommands } from "../nvidia-retain-until-done.ts";

// NVIDIA fails the commands behind a failed user event a moment later, on a thread of its own. In an out-of-order queue,
// a command that is enqueued within that moment can fail with them, and nothing need report it.

/** It takes microseconds, unless the thread is held up by another command. */
const PATIENCE_MS = 10;

export function awaitFailedCommands(): void {
  const deadline = performance.now() + PATIENCE_MS;
  for (const { events, gates, outOfOrder } of retainedCommands) {
    if (!outOfOrder || !anyFailed(gates)) continue;
    while (polledStatus(events[0] as Address) > CL.COMPLETE && performance.now() < deadline);
  }
}
