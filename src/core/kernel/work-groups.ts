// Chooses the work-groups of a launch that gives no local size.
//
// OpenCL's groups must divide the grid, so for a prime length a driver makes a group of each work-item, which is over
// 100 times slower on a GPU. If the kernel cannot tell (grid-use.ts), the launch is split instead: one part has whole
// groups of a good size, and what is left over at the end of each axis goes in parts of its own, at an offset.

import { lengthOf } from "../../layout/index.ts";
import type { KernelState, Limits } from "./kernel.ts";

/** One enqueue of the driver's. `local` is empty for the driver's own choice. */
export interface Part {
  readonly offset: readonly number[];
  readonly global: readonly number[];
  readonly local: readonly number[];
}

/** What suits a kind of device. */
interface Strategy {
  /** The sizes that a group may have along an axis, largest first. */
  readonly sizes: readonly number[];
  /** Whether, along this axis, a group may also have a size that divides it, or the size of its leftovers. */
  takesAnySize(global: readonly number[], axis: number): boolean;
  /** A group grows along a later axis only once it is this wide along the first, where memory is contiguous. */
  leastWidth(global: readonly number[]): number;
  /** How many times as much its groups cost if every row is cut in two. */
  cutRowCost(global: readonly number[]): number;
  /** What one more enqueue costs, as a number of small groups that would take as long. */
  readonly enqueueCost: number;
  /** Groups are made smaller, down to `leastItems`, until each compute unit has this many. */
  readonly groupsPerUnit: number;
  readonly leastItems: number;
}

const GPU: Strategy = {
  sizes: [256, 128, 64, 32, 16, 8, 4, 2, 1],
  takesAnySize: () => true,
  leastWidth: (global) => Math.min(16, global[0] as number),
  cutRowCost: () => 1,
  enqueueCost: 4096,
  groupsPerUnit: 1,
  leastItems: 64,
};

/** In a large grid of short rows, the leftovers of all the rows add up, and gaps between rows defeat a CPU's prefetching. */
function hasManyRows(global: readonly number[]): boolean {
  return (global[0] as number) < 2 ** 16 && lengthOf(global) >= 2 ** 16;
}

/**
 * The sizes are few, because PoCL compiles a kernel anew for each, and leftovers run singly, spread over the cores.
 * Only a grid of many rows is worth a compile for its own width.
 */
const CPU: Strategy = {
  sizes: [1024, 32, 1],
  takesAnySize: (global, axis) => axis === 0 && hasManyRows(global),
  leastWidth: (global) => (hasManyRows(global) ? (global[0] as number) : 1),
  cutRowCost: (global) => (hasManyRows(global) ? 6 : 1),
  enqueueCost: 400,
  groupsPerUnit: 4,
  leastItems: 1,
};

/** A stack of 8 MiB has room for 256 work-items with nearly 32 KiB each. No query tells how much a kernel needs. */
const CPU_ON_STACK: Strategy = { ...CPU, sizes: [256, 16, 4, 1] };

/** A wider shape is preferred, unless it costs this many times as much as a narrower one. */
const TOLERANCE = 1.15;

/** The first axis that the group does not divide, or -1. */
export function unevenAxis(global: readonly number[], group: readonly number[]): number {
  for (let axis = 0; axis < group.length; axis++) if ((global[axis] as number) % (group[axis] as number)) return axis;
  return -1;
}

function strategyFor(kernel: KernelState, { device }: Limits): Strategy {
  if (device.facts.deviceType !== "cpu") return GPU;
  return kernel.context.quirks.keepsGroupOnStack ? CPU_ON_STACK : CPU;
}

/** The most work-items that a group of our choosing has. */
export function largestGroup(kernel: KernelState, limits: Limits): number {
  const most = strategyFor(kernel, limits) === CPU_ON_STACK ? (CPU_ON_STACK.sizes[0] as number) : 1024;
  return Math.min(most, limits.maxWorkGroupSize);
}

function largestDivisor(length: number, most: number): number {
  let divisor = Math.min(length, most);
  while (length % divisor !== 0) divisor--;
  return divisor;
}

/** What becomes of the work-items that whole groups leave over at the end of an axis. */
type Leftovers = "rounded up" | "split off" | "not allowed";

/** The shape that makes the fewest groups and enqueues. This runs for each new size, so it allocates little. */
function cheapestGroup(strategy: Strategy, limits: Limits, global: readonly number[], leftovers: Leftovers): number[] {
  const { sizes, enqueueCost, groupsPerUnit, leastItems } = strategy;
  const { maxComputeUnits, maxWorkItemSizes } = limits.device.facts;
  const leastWidth = strategy.leastWidth(global);
  const shape = global.slice();
  let best = shape;
  let leastCost = Infinity;

  /** Tries every size along `axis`, for a group that can still grow `room` times. */
  function search(axis: number, room: number, groups: number, enqueues: number): void {
    const length = global[axis];
    if (length === undefined) {
      const cost = groups + enqueueCost * (enqueues - 1);
      if (cost * TOLERANCE >= leastCost) return;
      best = shape.slice();
      leastCost = cost;
      return;
    }
    const takesAnySize = strategy.takesAnySize(global, axis);
    const triesDivisor = leftovers === "not allowed" || (leftovers === "split off" && takesAnySize);
    const most = Math.min(Math.floor(room), maxWorkItemSizes[axis] as number);
    for (let index = 0; index < sizes.length + Number(triesDivisor); index++) {
      const size = sizes[index] ?? largestDivisor(length, most);
      const rest = length % size;
      if (size > most || (rest > 0 && leftovers === "not allowed")) continue;
      const isSplit = rest > 0 && leftovers === "split off";
      const along = isSplit && !takesAnySize ? (length - rest) / size + rest : Math.ceil(length / size);
      const isNarrow = axis === 0 && size < leastWidth;
      shape[axis] = size;
      const isCut = isSplit && length > size;
      const weight = isCut && axis === 0 ? strategy.cutRowCost(global) : 1;
      search(axis + 1, isNarrow ? 1 : room / size, groups * along * weight, isCut ? 2 * enqueues : enqueues);
    }
  }

  const share = Math.max(leastItems, lengthOf(global) / (groupsPerUnit * maxComputeUnits));
  search(0, Math.min(share, sizes[0] as number, limits.maxWorkGroupSize), 1, 1);
  return best;
}

/** A good group for a grid that will be rounded up to whole groups. */
export function groupForRounding(kernel: KernelState, limits: Limits, global: readonly number[]): readonly number[] {
  return cheapestGroup(strategyFor(kernel, limits), limits, global, "rounded up");
}

/**
 * A group for exactly this grid, or none to leave it to the driver. It divides the grid unless `maySplit`, which is asked
 * only where it matters, since the first answer reads the source.
 */
export function groupForExactly(
  kernel: KernelState,
  limits: Limits,
  global: readonly number[],
  maySplit: () => boolean,
): readonly number[] {
  const strategy = strategyFor(kernel, limits);
  const items = lengthOf(global);
  // A GPU runs this few work-items all at once, however they are grouped.
  if (strategy === GPU && items <= 1024) return [];
  if (maySplit()) {
    const group = cheapestGroup(strategy, limits, global, "split off");
    // A GPU's driver may make larger groups than it promises us. If one of those divides a row, it saves the split.
    const isDriverBetter =
      strategy === GPU &&
      unevenAxis(global, group) >= 0 &&
      largestDivisor(global[0] as number, limits.device.facts.maxWorkGroupSize) > (GPU.sizes[0] as number);
    return isDriverBetter ? [] : group;
  }
  const couldOverflow = strategy === CPU_ON_STACK && items > largestGroup(kernel, limits);
  return couldOverflow ? cheapestGroup(strategy, limits, global, "not allowed") : [];
}

/** The parts that cover a grid exactly: whole groups of its local size, and what they leave over along each axis. */
export function split(kernel: KernelState, limits: Limits, whole: Part): Part[] {
  const strategy = strategyFor(kernel, limits);
  const parts: Part[] = [];
  // Each bit of `corner` chooses, for one axis, the leftovers in place of the whole groups.
  for (let corner = 0; corner < 2 ** whole.global.length; corner++) {
    const [offset, global, local]: [number[], number[], number[]] = [[], [], []];
    for (let axis = 0; axis < whole.global.length; axis++) {
      const [length, size] = [whole.global[axis] as number, whole.local[axis] as number];
      const rest = length % size;
      const isLeftover = (corner & (1 << axis)) !== 0;
      // NVIDIA takes an offset for a signed 32-bit integer, so on a very long axis the leftovers come first.
      const [groupsStart, leftoversStart] = length > 2 ** 30 ? [rest, 0] : [0, length - rest];
      offset.push((whole.offset[axis] ?? 0) + (isLeftover ? leftoversStart : groupsStart));
      global.push(isLeftover ? rest : length - rest);
      local.push(isLeftover ? (strategy.takesAnySize(whole.global, axis) ? rest : 1) : size);
    }
    if (lengthOf(global) > 0) parts.push({ offset, global, local });
  }
  return parts;
}
