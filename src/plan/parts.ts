/// <reference path="../cl.d.ts" />

// Windows resets a GPU on which one launch takes over 2 s. So there a long launch goes in parts, each with some of its
// groups. A pass over memory is never that long; a planner gives its `work` only where that can outgrow its arrays.

import type { Files } from "../codegen/index.ts";
import source from "./parts.cl" with { type: "text" };
import type { Launch } from "./schedule.ts";
import { share, type Target } from "./target.ts";

/** A part with fewer groups for each compute unit would leave much of the device idle. */
const LEAST_GROUPS = 4;

/** What must lead every template of a target. */
export function filesForParts({ mostWork }: Target): Files {
  return mostWork === undefined ? {} : { "parts.cl": source };
}

/** How many parts so many instructions need. */
export function partsFor({ mostWork = Infinity, info }: Target, work: number): number {
  return Math.max(1, Math.ceil(work / (mostWork * info.maxComputeUnits)));
}

export interface Sizes {
  readonly global: readonly number[];
  readonly local: readonly number[];
  readonly offset?: readonly number[];
}

/** The sizes of a launch, or of each of its parts. Only one along a single axis has parts. */
export function sizesOf(target: Target, { group, groups, work }: Launch): Sizes[] {
  if (typeof groups !== "number") {
    const local = groups.map((_, axis) => (axis === 0 ? group : 1));
    return [{ global: groups.with(0, (groups[0] as number) * group), local }];
  }
  const { groups: parts, run } = share(groups, LEAST_GROUPS * target.info.maxComputeUnits, partsFor(target, work));
  if (parts === 1) return [{ global: [groups * group], local: [group] }];
  return Array.from({ length: parts }, (_, part) => ({
    global: [Math.min(run, groups - part * run) * group, 1],
    local: [group, 1],
    offset: [part * run, groups],
  }));
}
