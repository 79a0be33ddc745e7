import { attempt } from "../../result.ts";
import { closedGates, tryOpenAll } from "../queue/gate.ts";
import type { QueueState } from "../queue/queue.ts";
import { type QueueStrategy, STANDARD } from "../queue/strategy.ts";

// Oclgrind has no thread of its own: commands run inside the call that flushes or waits, and that call spins for as
// long as a user event is unset. So polling would see no progress, and a flush can hang.

function flush(queue: QueueState): void {
  if (closedGates(queue.gates).length === 0) STANDARD.flush(queue);
}

/** A wait runs only what its event depends on, and so passes the barriers of an out-of-order queue. A flush does not. */
function start(queue: QueueState): void {
  if (queue.outOfOrder) flush(queue);
}

export const ON_CALLING_THREAD: Partial<QueueStrategy> = {
  flush,
  start,
  // The wait itself will run the command.
  hasEnded: ({ gates }) => tryOpenAll(gates),
  wait(command) {
    // Its gates may have been closed when its queue was last started.
    attempt(() => command.queue && start(command.queue));
    return STANDARD.wait(command);
  },
  // Later chunks would wait for user events, and could not overlap with the host's copying anyway.
  chunkBytes: Infinity,
};
