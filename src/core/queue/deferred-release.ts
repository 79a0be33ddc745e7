import { type Address, CL, cl } from "../../ffi/index.ts";
import { attempt } from "../../result.ts";
import { Native } from "../object/native.ts";
import { tryThenWatch } from "../object/poll.ts";
import { polledStatus } from "./event-status.ts";
import { closedGates } from "./gate.ts";
import type { QueueState } from "./queue.ts";
import { eventFrom, marker } from "./raw-enqueue.ts";

// A driver keeps a buffer alive for the commands that use it, but not shared memory, nor on PoCL a sampler. Such an
// object is destroyed only after a marker has passed through each queue that used it.

/** Destroys an object once `markers` have ended, and releases them. `queue` is one that used it, if any did. */
export type Destroy = (address: Address, markers: readonly Address[], queue: QueueState | undefined) => void;

/** Enqueues and flushes a marker. Gives its event, or none if the driver refuses. */
export function markerOn({ address }: { readonly address: Address }): Address[] {
  const event = attempt(() => eventFrom(marker, address, []));
  cl.clFlush(address);
  return event.ok ? [event.value] : [];
}

/** An object that the driver does not retain for the commands that use it. */
export class Unretained extends Native {
  readonly #queues: Set<QueueState>;

  constructor(address: Address, destroy: Destroy, context: Native) {
    const queues = new Set<QueueState>();
    const afterWork = (): void => {
      // A marker that waits for a user event could fail before the work has ended, or hold up another queue.
      // So while there is such an event, a successor takes the object over, and tries again once the event is set.
      const gates = closedGates([...queues].flatMap((queue) => queue.gates));
      if (gates.length === 0) {
        destroy(address, [...queues].flatMap(markerOn), queues.values().next().value);
        return;
      }
      using later = new Unretained(address, destroy, context);
      for (const queue of queues) later.usedOn(queue);
      for (const gate of gates) gate.keep(later);
    };
    super(address, afterWork, [context]);
    this.#queues = queues;
  }

  /** Notes that a command on `queue` uses this object. */
  usedOn(queue: QueueState): void {
    this.#queues.add(queue);
    this.keep(queue.native);
  }
}

/** Polls the markers, and then calls `release`. It is for objects that no enqueued command can destroy. */
export function releaseAfterWork(release: (address: Address) => unknown): Destroy {
  return (address, markers) =>
    tryThenWatch(() => {
      if (markers.some((event) => polledStatus(event) > CL.COMPLETE)) return false;
      for (const event of markers) cl.clReleaseEvent(event);
      release(address);
      return true;
    });
}
