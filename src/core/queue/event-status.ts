import { type Address, CL, cl, word } from "../../ffi/index.ts";

const statusCell = new Int32Array(1);

/** CL_COMPLETE or negative once the command has ended. Intel reports a failed command as complete. */
export function polledStatus(event: Address): number {
  const queried = cl.clGetEventInfo(event, CL.EVENT_COMMAND_EXECUTION_STATUS, 4, statusCell, null);
  return queried === 0 ? (statusCell[0] as number) : queried;
}

/** Blocks until the command has ended. After a failed user event, only this status is right on every driver. */
export function finalStatus(event: Address): number {
  return cl.clWaitForEvents(1, word(event));
}
