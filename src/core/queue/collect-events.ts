import { CL } from "../../ffi/index.ts";
import { live } from "../object/handle.ts";
import { type Event, EventState } from "./event.ts";
import { polledStatus } from "./event-status.ts";
import { hostQueue, type Queue } from "./queue.ts";

// For a layer above that orders commands itself, and so needs an event for each.

/** Runs `work`, and gives an event for each command that it enqueues before it returns. The caller releases them. */
export function collectEvents<T>(queue: Queue, work: () => T): [result: T, events: Event[]] {
  const state = hostQueue(queue);
  const { observer } = state;
  const events: Event[] = [];
  state.observer = (label, event) => {
    events.push(event);
    observer?.(label, live(EventState, "event", event).copy().handle);
  };
  try {
    return [work(), events];
  } finally {
    state.observer = observer;
  }
}

/** Whether the driver reports a command as ended. It neither blocks, nor starts or runs the command. */
export function isFinished(event: Event): boolean {
  return polledStatus(live(EventState, "event", event).address) <= CL.COMPLETE;
}
