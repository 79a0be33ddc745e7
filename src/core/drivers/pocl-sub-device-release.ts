import { type Address, CL, cl, query } from "../../ffi/index.ts";
import { number } from "../object/info.ts";
import { tryThenWatch } from "../object/poll.ts";

/**
 * Releases a context, and keeps its sub-devices until their commands have ended: PoCL 7 would free one that is still
 * at work. Each command holds a reference to the context, so its count tells when they have. Every driver gets this.
 */
export function releaseContextBeforeDevices(context: Address, subDevices: readonly Address[]): void {
  for (const device of subDevices) cl.clRetainDevice(device);
  tryThenWatch(() => {
    if (number(query("clGetContextInfo", [context], CL.CONTEXT_REFERENCE_COUNT)) > 1) return false;
    cl.clReleaseContext(context);
    for (const device of subDevices) cl.clReleaseDevice(device);
    return true;
  });
}
