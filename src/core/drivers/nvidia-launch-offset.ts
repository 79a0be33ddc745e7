import { failure } from "../../errors.ts";
import type { DeviceState } from "../device/device.ts";

/** Refuses an offset that would wrap round. NVIDIA adds the group's own start in 64 bits, so only one group must fit. */
export function requireShortOffset({ facts }: DeviceState, offset: readonly number[], grid: readonly number[]): void {
  for (const [axis, start] of offset.entries()) {
    const most = 2 ** 31 - Math.min(grid[axis] as number, facts.maxWorkItemSizes[axis] as number);
    if (start <= most) continue;
    throw failure(
      "Unsupported",
      `offset[${axis}] is ${start}, but ${facts.name} gives wrong ids for one above ${most}. ` +
        "Pass the start to the kernel as a long argument, and add it to the id there.",
    );
  }
}
