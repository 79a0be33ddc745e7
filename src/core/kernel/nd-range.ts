// Checks the sizes of a launch, and turns them into what the driver takes. A kernel remembers its last range, so that
// launches of one size are checked once.

import { integer } from "../../check.ts";
import { invalid, type OpenCLError } from "../../errors.ts";
import { type Address, NULL, words } from "../../ffi/index.ts";
import { lengthOf } from "../../layout/index.ts";
import type { DeviceState } from "../device/device.ts";
import { requireShortOffset } from "../drivers/nvidia-launch-offset.ts";
import type { KernelState, Limits } from "./kernel.ts";
import { groupForExactly, groupForRounding, type Part, split, unevenAxis } from "./work-groups.ts";

/** No device could finish more, and drivers' own counters overflow. */
const MAX_WORK_ITEMS = 2 ** 40;
const MAX_GLOBAL_SIZES = [MAX_WORK_ITEMS, MAX_WORK_ITEMS, MAX_WORK_ITEMS];
/** PoCL counts work-groups in 32 bits. */
const MAX_WORK_GROUPS = 2 ** 32 - 1;

/** A size on each of 1 to 3 axes. A number is one axis. */
export type Sizes = number | readonly number[];

export function axes(sizes: Sizes): readonly number[] {
  return typeof sizes === "number" ? [sizes] : sizes;
}

export const NO_SIZES: readonly number[] = [];

/** The sizes that a caller asked for. */
export interface RangeRequest {
  readonly global: readonly number[];
  /** Empty if none was given. */
  readonly local: readonly number[];
  readonly offset: readonly number[] | undefined;
  readonly roundUp: boolean;
}

/** The size arguments of one `clEnqueueNDRangeKernel`. */
export interface DriverSizes {
  readonly dimensions: number;
  readonly offset: Uint32Array | Address;
  readonly global: Uint32Array | Address;
  readonly local: Uint32Array | Address;
}

/** A checked launch of one kernel on one device. */
export interface NDRange {
  readonly device: DeviceState;
  /** As they were asked for, to compare with the next launch's. One axis is kept as a number, which compares fastest. */
  readonly global: Sizes;
  readonly local: Sizes;
  readonly roundUp: boolean;
  /** The group's size, where the kernel may count on one: it was given, required, tuned or rounded to. Else empty. */
  readonly group: readonly number[];
  /** One for most launches, several for one that is split, and none for a size of 0. */
  readonly parts: readonly DriverSizes[];
  /** The part, if there is just one. */
  readonly onlyPart: DriverSizes | undefined;
  /** The local memory that is left for the arguments, after the kernel's own. */
  readonly spareLocalBytes: number;
}

/** A checked copy, which the caller cannot change afterwards. */
function checkedSizes(name: string, sizes: readonly number[], min: number, limits: readonly number[]): number[] {
  const copy: number[] = [];
  for (let axis = 0; axis < Math.min(sizes.length, 3); axis++) {
    const [size, max] = [sizes[axis] as number, limits[axis] as number];
    copy.push(
      Number.isInteger(size) && size >= min && size <= max ? size : integer(`${name}[${axis}]`, size, min, max),
    );
  }
  return copy;
}

function sameLength(name: string, sizes: readonly number[], global: readonly number[]): readonly number[] {
  if (Array.isArray(sizes) && sizes.length === global.length) return sizes;
  throw invalid(name, sizes, `an array of ${global.length}, as long as globalSize`);
}

function checkedGlobal(sizes: readonly number[]): number[] {
  if (!Array.isArray(sizes) || sizes.length < 1 || sizes.length > 3) {
    throw invalid("globalSize", sizes, "an array of 1 to 3 integers");
  }
  const global = checkedSizes("globalSize", sizes, 0, MAX_GLOBAL_SIZES);
  if (lengthOf(global) <= MAX_WORK_ITEMS) return global;
  throw invalid("globalSize", sizes, "at most 2^40 work-items in all; launch it in parts");
}

function checkedGroup(kernel: KernelState, limits: Limits, sizes: readonly number[]): number[] {
  const required = limits.requiredWorkGroupSize;
  // The axes that the launch leaves out count too, which Intel and Oclgrind overlook.
  if (required[0] !== 0 && required.some((size, axis) => size !== (sizes[axis] ?? 1))) {
    throw invalid("localSize", sizes, `[${required.join(", ")}], which ${kernel.name} requires`);
  }
  const { facts } = limits.device;
  const group = checkedSizes("localSize", sizes, 1, facts.maxWorkItemSizes);
  // NVIDIA gives 256 as every kernel's limit, runs larger work-groups, and refuses one that is really too large.
  const { maxWorkGroupSize: limit } = kernel.context.quirks.understatesWorkGroupSize ? facts : limits;
  if (lengthOf(group) <= limit) return group;
  throw invalid("localSize", sizes, `at most ${limit} work-items in all, for ${kernel.name}`);
}

function checkedOffset(offset: readonly number[], global: readonly number[]): number[] {
  const limits = global.map((size) => Number.MAX_SAFE_INTEGER - size);
  return checkedSizes("offset", sameLength("offset", offset, global), 0, limits);
}

function roundedUp(global: readonly number[], group: readonly number[]): number[] {
  return group.map((size, axis) => Math.ceil((global[axis] as number) / size) * size);
}

/** A kernel that requires its size of group, or has local memory, cannot do without a local size. */
function noDivisor(kernel: KernelState, limits: Limits, { global, local: group }: Part, axis: number): OpenCLError {
  const needsGroup = limits.requiredWorkGroupSize[0] !== 0 || kernel.slots.some(({ kind }) => kind === "local");
  const fix = `${needsGroup ? "" : "give no local size, or "}pass roundUp: true and skip the extra work-items in the kernel`;
  return invalid(`localSize[${axis}]`, group[axis], `a divisor of globalSize[${axis}], ${global[axis]}: ${fix}`);
}

function driverSizes({ offset, global, local }: Part): DriverSizes {
  if (local.length > 0 && lengthOf(global) / lengthOf(local) > MAX_WORK_GROUPS) {
    throw invalid("globalSize", global, "fewer than 2^32 work-groups; use a larger local size");
  }
  return {
    dimensions: global.length,
    offset: words(offset) ?? NULL,
    global: words(global) ?? NULL,
    local: words(local) ?? NULL,
  };
}

/** Under this key, `tunedGroups` has the group for launches of this size. */
export function tuningKey({ global, roundUp }: Pick<RangeRequest, "global" | "roundUp">): string {
  return `${global} ${roundUp}`;
}

/** The group that the kernel may count on, checked; see `NDRange.group`. */
function promisedGroup(
  kernel: KernelState,
  limits: Limits,
  request: RangeRequest,
  global: readonly number[],
  preferred = kernel.tunedGroups?.get(tuningKey(request)) ?? NO_SIZES,
): readonly number[] {
  const checked = (sizes: readonly number[]): number[] =>
    checkedGroup(kernel, limits, sameLength("localSize", sizes, global));
  if (!isSame(NO_SIZES, request.local)) return checked(request.local);
  if (!isSame(NO_SIZES, preferred)) return checked(preferred);
  // OpenCL 1.2 refuses to fill in a size that the kernel itself requires.
  if (limits.requiredWorkGroupSize[0] !== 0) return checked(limits.requiredWorkGroupSize.slice(0, global.length));
  if (!request.roundUp) return NO_SIZES;
  const nonEmpty = global.map((size) => size || 1);
  return groupForRounding(kernel, limits, nonEmpty);
}

/** Checks a launch's sizes. Without a local size, its group is `preferred`, the tuned one, or one that suits the device. */
export function planRange(
  kernel: KernelState,
  device: DeviceState,
  request: RangeRequest,
  preferred?: readonly number[],
): NDRange {
  const limits = kernel.limitsOn(device);
  const { roundUp } = request;
  const global = checkedGlobal(request.global);
  const group = promisedGroup(kernel, limits, request, global, preferred);
  const local = request.local.length > 0 ? group : NO_SIZES;
  const grid = roundUp ? roundedUp(global, group) : global;
  const offset = request.offset === undefined ? undefined : checkedOffset(request.offset, grid);
  if (offset && kernel.context.quirks.cutsOffsetsShort) requireShortOffset(device, offset, grid);
  const isEmpty = lengthOf(grid) === 0;
  // A part's offset must stay below 2^31: see `split`.
  const maySplit = (): boolean =>
    local.length === 0 && !offset?.some((start) => start >= 2 ** 30) && kernel.isSplittable;
  const whole: Part = {
    offset: offset ?? NO_SIZES,
    global: grid,
    local: group.length > 0 || isEmpty ? group : groupForExactly(kernel, limits, grid, maySplit),
  };
  const uneven = unevenAxis(grid, whole.local);
  if (uneven >= 0 && !maySplit()) throw noDivisor(kernel, limits, whole, uneven);
  const parts = uneven >= 0 ? split(kernel, limits, whole).map(driverSizes) : isEmpty ? [] : [driverSizes(whole)];
  if (!isEmpty) kernel.program.launched.add(kernel.name);
  // NVIDIA runs a kernel whose own arrays take all that it reports, or more, and itself refuses one that cannot run.
  const ownLocalBytes = kernel.context.quirks.understatesLocalMemory ? 0 : limits.localMemSize;
  const spareLocalBytes = device.facts.localMemSize - ownLocalBytes;
  const onlyPart = parts.length === 1 ? parts[0] : undefined;
  return { device, global: compact(global), local: compact(local), roundUp, onlyPart, spareLocalBytes, group, parts };
}

function compact(sizes: readonly number[]): Sizes {
  return sizes.length === 1 ? (sizes[0] as number) : sizes;
}

function isSame(known: Sizes, given: Sizes): boolean {
  if (known === given) return true;
  if (!Array.isArray(given)) return false;
  if (typeof known === "number") return given.length === 1 && given[0] === known;
  if (given.length !== known.length) return false;
  for (let axis = 0; axis < known.length; axis++) if (known[axis] !== given[axis]) return false;
  return true;
}

/** `planRange` for a launch without an offset. If the sizes are those of the last one, nothing is checked or allocated. */
export function rangeOf(
  kernel: KernelState,
  device: DeviceState,
  global: Sizes,
  local: Sizes,
  roundUp: boolean,
): NDRange {
  const last = kernel.lastRange;
  if (last?.device === device && last.roundUp === roundUp && isSame(last.global, global) && isSame(last.local, local)) {
    return last;
  }
  kernel.lastRange = planRange(kernel, device, {
    global: axes(global),
    local: axes(local),
    offset: undefined,
    roundUp,
  });
  return kernel.lastRange;
}
