import { type Address, addressesIn, bytesOf, CL, cl, loadWord } from "../../ffi/index.ts";
import type { Native } from "../object/native.ts";
import { watchRelease } from "../object/poll.ts";
import { outlastingWorker } from "../object/worker-end.ts";
import { polledStatus } from "../queue/event-status.ts";
import type { Gate } from "../queue/gate.ts";
import type { GatedCommand, QueueStrategy } from "../queue/strategy.ts";

// NVIDIA hands a command that waits for a user event to a thread of its own. That thread has segfaulted when things
// that the command used were released early. So the command's events, kernel and memory are kept until it has ended.

interface Retained {
  /** The command's own event, then those of its wait list. */
  readonly events: readonly Address[];
  readonly objects: readonly Native[];
  /** Each lets the end of a Worker free one memory object again. */
  readonly guards: readonly (() => void)[];
  readonly gates: readonly Gate[];
  readonly outOfOrder: boolean;
}

const commands = new Set<Retained>();

/** Those that have waited for a gate, and may not have ended. */
export const retainedCommands: ReadonlySet<Retained> = commands;

function sweep(): boolean {
  for (const command of commands) {
    if (polledStatus(command.events[0] as Address) > CL.COMPLETE) continue;
    commands.delete(command);
    for (const event of command.events) cl.clReleaseEvent(event);
    for (const letGo of command.guards) letGo();
    for (const object of command.objects) object.drop();
  }
  return commands.size === 0;
}

function retainUntilDone(event: Address, waitList: readonly Address[], { objects, queue, gates }: GatedCommand): void {
  watchRelease(sweep);
  const events = [event, ...waitList];
  for (const each of events) cl.clRetainEvent(each);
  const memory = objects.filter((object) => queue.context.memoryAt.get(object.address) === object);
  const guards = memory.map(({ address }) => outlastingWorker(address));
  commands.add({
    events,
    guards,
    objects: objects.map((object) => object.hold()),
    gates,
    outOfOrder: queue.outOfOrder,
  });
}

/** Wraps the C call itself, because only there is the final wait list known, with any latch in it. */
export function retainingUntilDone(enqueueGated: QueueStrategy["enqueueGated"]): QueueStrategy["enqueueGated"] {
  return (command) => {
    const run: GatedCommand["run"] = (queue, count, waitList, eventCell) => {
      command.run(queue, count, waitList, eventCell);
      const awaited = waitList ? addressesIn(bytesOf(waitList)) : [];
      retainUntilDone(loadWord(eventCell as Uint32Array) as Address, awaited, command);
    };
    return enqueueGated({ ...command, run });
  };
}
