import type { Address } from "../../ffi/index.ts";
import { CL, cl } from "../../ffi/index.ts";
import { attempt } from "../../result.ts";
import { Native } from "../object/native.ts";
import { soonOrLater } from "../object/poll.ts";
import { polledStatus } from "./event.ts";
import { closedGates } from "./gate.ts";
import type { QueueState } from "./queue.ts";
import { eventFrom, marker } from "./raw-enqueue.ts";

/** Destroys an object once `markers` have ended, and releases them. `queue` is one that used it, if any did. */
export type Destroy = (address: Address, markers: readonly Address[], queue: QueueState | undefined) => void;

export function markerOn({ address }: { readonly address: Address }): Address[] {
  const event = attempt(() => eventFrom(marker, address, []));
  cl.clFlush(address);
  return event.ok ? [event.value] : [];
}

/** An object that the driver would destroy under the commands that use it, so it goes behind their queues' work. */
export class Unretained extends Native {
  readonly #queues: Set<QueueState>;

  constructor(address: Address, destroy: Destroy, context: Native) {
    const queues = new Set<QueueState>();
    const afterWork = (): void => {
      // Behind a user event, a marker could fail before the work has ended, or hold up another queue.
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

/** For an object with no command of its own that destroys it. */
export function releaseAfterWork(release: (address: Address) => unknown): Destroy {
  return (address, markers) =>
    soonOrLater(() => {
      if (markers.some((event) => polledStatus(event) > CL.COMPLETE)) return false;
      for (const event of markers) cl.clReleaseEvent(event);
      release(address);
      return true;
    });
}
