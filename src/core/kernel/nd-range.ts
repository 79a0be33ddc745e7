import { integer } from "../../check.ts";
import { failure, invalid, type OpenCLError } from "../../errors.ts";
import { type Address, NULL, storeWord, wordCells } from "../../ffi/index.ts";
import type { DeviceState } from "../device/device.ts";
import { Resource } from "../object/handle.ts";
import { type Slot, UNSET } from "./argument-slot.ts";
import type { KernelState, Limits } from "./kernel.ts";

// Everything that is checked before a kernel is launched or recorded. This runs for each launch, and allocates nothing.

/** No device could finish more, and drivers' own counters overflow. */
const MAX_WORK_ITEMS = 2 ** 40;
/** PoCL counts work-groups in 32 bits. */
const MAX_WORK_GROUPS = 2 ** 32 - 1;

const [globalCells, localCells, offsetCells] = [wordCells(3), wordCells(3), wordCells(3)];

/** The last checked launch, in the form that the driver takes. */
export const grid = {
  dimensions: 0,
  isEmpty: false,
  offset: NULL as Uint32Array | Address,
  global: globalCells,
  local: NULL as Uint32Array | Address,
};

function unusable({ label, argument }: Slot): OpenCLError {
  const problem =
    argument !== UNSET && argument instanceof Resource ? `is ${argument.handle}. Set it again` : "is not set. Set it";
  return failure("InvalidArgument", `${label} ${problem} before the launch.`);
}

function checkArguments(kernel: KernelState, limits: Limits): void {
  let localBytes = limits.localMemSize;
  for (let index = 0; index < kernel.slots.length; index++) {
    const slot = kernel.slots[index] as Slot;
    if (slot.argument.released) throw unusable(slot);
    localBytes += slot.localBytes;
  }
  const { localMemSize } = limits.device.facts;
  if (localBytes > localMemSize) {
    throw invalid(
      `The local memory of ${kernel.name}, in bytes,`,
      localBytes,
      `at most ${localMemSize}, which the device has`,
    );
  }
}

function sizeAt(name: string, sizes: readonly number[], axis: number, min: number, max: number): number {
  const size = sizes[axis] as number;
  return Number.isInteger(size) && size >= min && size <= max ? size : integer(`${name}[${axis}]`, size, min, max);
}

function checkLocal(
  kernel: KernelState,
  limits: Limits,
  globalSize: readonly number[],
  localSize: readonly number[],
): number {
  const required = limits.requiredWorkGroupSize;
  // The axes that the launch leaves out count too, which Intel and Oclgrind overlook.
  for (let axis = 0; required[0] !== 0 && axis < 3; axis++) {
    if ((localSize[axis] ?? 1) === required[axis]) continue;
    throw invalid("localSize", localSize, `[${required.join(", ")}], which ${kernel.name} requires`);
  }
  let items = 1;
  for (let axis = 0; axis < grid.dimensions; axis++) {
    const size = sizeAt("localSize", localSize, axis, 1, limits.device.facts.maxWorkItemSizes[axis] as number);
    const total = globalSize[axis] as number;
    if (total % size !== 0) {
      const fix = `round the global size up to ${Math.ceil(total / size) * size} and guard in the kernel, or give no local size`;
      throw invalid(`localSize[${axis}]`, size, `a divisor of globalSize[${axis}], ${total}: ${fix}`);
    }
    storeWord(localCells, axis, size);
    items *= size;
  }
  // NVIDIA gives 256 as every kernel's limit, runs larger work-groups, and refuses one that is really too large.
  const { maxWorkGroupSize: limit } = kernel.context.quirks.understatesWorkGroupSize ? limits.device.facts : limits;
  if (items > limit) throw invalid("localSize", localSize, `at most ${limit} work-items in all, for ${kernel.name}`);
  return items;
}

function sameLength(name: string, sizes: readonly number[]): void {
  if (!Array.isArray(sizes) || sizes.length !== grid.dimensions) {
    throw invalid(name, sizes, `an array of ${grid.dimensions}, as long as globalSize`);
  }
}

/** Checks a launch, and leaves its sizes in `grid`. */
export function prepareGrid(
  kernel: KernelState,
  device: DeviceState,
  globalSize: readonly number[],
  localSize: readonly number[],
  offset: readonly number[] | undefined,
): void {
  const limits = kernel.limitsOn(device);
  checkArguments(kernel, limits);
  if (!Array.isArray(globalSize) || globalSize.length < 1 || globalSize.length > 3) {
    throw invalid("globalSize", globalSize, "an array of 1 to 3 integers");
  }
  grid.dimensions = globalSize.length;
  if (offset !== undefined) sameLength("offset", offset);
  let items = 1;
  for (let axis = 0; axis < grid.dimensions; axis++) {
    const size = sizeAt("globalSize", globalSize, axis, 0, MAX_WORK_ITEMS);
    storeWord(globalCells, axis, size);
    if (offset !== undefined) {
      storeWord(offsetCells, axis, sizeAt("offset", offset, axis, 0, Number.MAX_SAFE_INTEGER - size));
    }
    items *= size;
  }
  if (items > MAX_WORK_ITEMS) {
    throw invalid("globalSize", globalSize, "at most 2^40 work-items in all; launch it in parts");
  }
  const isFree = Array.isArray(localSize) && localSize.length === 0;
  // OpenCL 1.2 refuses to fill in a size that the kernel itself requires.
  const local =
    isFree && limits.requiredWorkGroupSize[0] !== 0
      ? limits.requiredWorkGroupSize.slice(0, grid.dimensions)
      : localSize;
  grid.local = NULL;
  if (!isFree || local !== localSize) {
    sameLength("localSize", local);
    if (items / checkLocal(kernel, limits, globalSize, local) > MAX_WORK_GROUPS) {
      throw invalid("globalSize", globalSize, "fewer than 2^32 work-groups; use a larger local size");
    }
    grid.local = localCells;
  }
  grid.offset = offset === undefined ? NULL : offsetCells;
  grid.isEmpty = items === 0;
}
