import { type Address, cl } from "../../../ffi/index.ts";
import { eventFrom, marker } from "../../queue/raw-enqueue.ts";
import type { GatedCommand } from "../../queue/strategy.ts";
import { enqueueLatched } from "./latch.ts";

/** Oclgrind drops the commands before one that fails. So the command first waits for a marker, which runs them. */
export function enqueueOnOclgrind(command: GatedCommand): Address {
  const earlierWork = eventFrom(marker, command.queue.address, []);
  try {
    return enqueueLatched(command, [earlierWork]);
  } finally {
    cl.clReleaseEvent(earlierWork);
  }
}
