// Chooses the work-groups of a launch that gives no local size.
//
// OpenCL's groups must divide the grid, so for a prime length a driver makes a group of each work-item, which is over
// 100 times slower on a GPU. If the kernel cannot tell (grid-use.ts), the launch is split instead: one part has whole
// groups of a good size, and what is left over at the end of each axis goes in parts of its own, at an offset.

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
  /** Other sizes are as good as these, if they divide the axis or are what is left of it. */
  readonly takesAnySize: boolean;
  /** What one more enqueue costs, as a number of small groups that would take as long. */
  readonly enqueueCost: number;
  /** Groups are made smaller, down to `leastItems`, until each compute unit has this many. */
  readonly groupsPerUnit: number;
  readonly leastItems: number;
}

const GPU: Strategy = {
  sizes: [256, 128, 64, 32, 16, 8, 4, 2, 1],
  takesAnySize: true,
  enqueueCost: 4096,
  groupsPerUnit: 1,
  leastItems: 64,
};

/** The sizes are few, because PoCL compiles a kernel anew for each. Leftovers run singly, spread over the cores. */
const CPU: Strategy = { sizes: [1024, 32, 1], takesAnySize: false, enqueueCost: 400, groupsPerUnit: 4, leastItems: 1 };

/** A stack of 8 MiB has room for 256 work-items with nearly 32 KiB each. No query tells how much a kernel needs. */
const CPU_ON_STACK: Strategy = { ...CPU, sizes: [256, 16, 1] };

/** A group grows along a later axis only once it is this wide along the first, where memory is contiguous. */
const LEAST_WIDTH = 16;
/** The widest shape wins among those that cost at most this many times the least. */
const TOLERANCE = 1.15;

export function product(sizes: readonly number[]): number {
  return sizes.reduce((total, size) => total * size, 1);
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

/** The shapes that are worth comparing for a grid, widest first. `withDivisors` adds sizes that divide an axis. */
function shapesFor(strategy: Strategy, limits: Limits, global: readonly number[], withDivisors: boolean): number[][] {
  const { maxComputeUnits, maxWorkItemSizes } = limits.device.facts;
  const share = Math.max(strategy.leastItems, product(global) / (strategy.groupsPerUnit * maxComputeUnits));
  const mostItems = Math.min(share, strategy.sizes[0] as number, limits.maxWorkGroupSize);
  let shapes: number[][] = [[]];
  for (const [axis, length] of global.entries()) {
    shapes = shapes.flatMap((shape) => {
      const isNarrow = axis > 0 && (shape[0] as number) < LEAST_WIDTH && (global[0] as number) >= LEAST_WIDTH;
      const room = isNarrow ? 1 : Math.min(Math.floor(mostItems / product(shape)), maxWorkItemSizes[axis] as number);
      const sizes = strategy.sizes.filter((size) => size <= room && size < 2 * length);
      if (withDivisors) sizes.push(largestDivisor(length, room));
      return sizes.map((size) => [...shape, size]);
    });
  }
  return shapes;
}

function cheapest(shapes: readonly number[][], costOf: (shape: readonly number[]) => number): readonly number[] {
  const costs = shapes.map(costOf);
  const bound = TOLERANCE * Math.min(...costs);
  return shapes[costs.findIndex((cost) => cost <= bound)] as number[];
}

/** A good group for a grid that will be rounded up to whole groups. */
export function groupForRounding(kernel: KernelState, limits: Limits, global: readonly number[]): readonly number[] {
  return cheapest(shapesFor(strategyFor(kernel, limits), limits, global, false), (shape) =>
    product(global.map((length, axis) => Math.ceil(length / (shape[axis] as number)))),
  );
}

/** The parts that cover a grid exactly: whole groups of this shape, and what they leave over along each axis. */
export function split(kernel: KernelState, limits: Limits, whole: Part): Part[] {
  const { takesAnySize } = strategyFor(kernel, limits);
  let parts: Part[] = [{ offset: [], global: [], local: [] }];
  for (const [axis, length] of whole.global.entries()) {
    const [start, size] = [whole.offset[axis] ?? 0, whole.local[axis] as number];
    const rest = length % size;
    const spans = [
      { start, length: length - rest, size },
      { start: start + length - rest, length: rest, size: takesAnySize ? rest : 1 },
    ].filter((span) => span.length > 0);
    parts = parts.flatMap(({ offset, global, local }) =>
      spans.map((span) => ({
        offset: [...offset, span.start],
        global: [...global, span.length],
        local: [...local, span.size],
      })),
    );
  }
  return parts;
}

/** The group for a launch of exactly this grid. It divides the grid unless the kernel can be split; empty leaves it to the driver. */
export function groupForExactly(kernel: KernelState, limits: Limits, global: readonly number[]): readonly number[] {
  const strategy = strategyFor(kernel, limits);
  const items = product(global);
  // A GPU runs this few work-items all at once, however they are grouped.
  if (strategy === GPU && items <= 1024) return [];
  const groupsAlong = (length: number, size: number): number =>
    strategy.takesAnySize ? Math.ceil(length / size) : Math.floor(length / size) + (length % size);
  const costOf = (shape: readonly number[]): number => {
    const groups = product(global.map((length, axis) => groupsAlong(length, shape[axis] as number)));
    const splitAxes = shape.filter((size, axis) => (global[axis] as number) > size && (global[axis] as number) % size);
    return groups + strategy.enqueueCost * (2 ** splitAxes.length - 1);
  };
  if (kernel.isSplittable) return cheapest(shapesFor(strategy, limits, global, strategy.takesAnySize), costOf);
  // The driver's choice stands, unless it could overflow the stack.
  if (strategy !== CPU_ON_STACK || items <= largestGroup(kernel, limits)) return [];
  const divides = (shape: number[]): boolean => shape.every((size, axis) => (global[axis] as number) % size === 0);
  return cheapest(shapesFor(strategy, limits, global, true).filter(divides), costOf);
}
