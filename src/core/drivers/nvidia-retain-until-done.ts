import type { Address } from "../../ffi/index.ts";
import { CL, cl } from "../../ffi/index.ts";
import type { Native } from "../object/native.ts";
import { watch } from "../object/poll.ts";
import { polledStatus } from "../queue/event.ts";

// NVIDIA leaves a command behind a user event to a thread of its own, which has segfaulted when things that the
// command used were released early. So there, its events, its kernel and its memory are kept until it has ended.

interface HeldBack {
  /** The command's own comes first. */
  readonly events: readonly Address[];
  readonly objects: readonly Native[];
}

const commands = new Set<HeldBack>();

function sweep(): boolean {
  for (const command of commands) {
    if (polledStatus(command.events[0] as Address) > CL.COMPLETE) continue;
    commands.delete(command);
    for (const event of command.events) cl.clReleaseEvent(event);
    for (const object of command.objects) object.drop();
  }
  return commands.size === 0;
}

export function keepUntilEnded(event: Address, waitList: readonly Address[], objects: readonly Native[]): void {
  watch(sweep);
  const events = [event, ...waitList];
  for (const each of events) cl.clRetainEvent(each);
  commands.add({ events, objects: objects.map((object) => object.hold()) });
}
