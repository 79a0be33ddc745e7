import { cl, NULL, storeWord, wordCells } from "../../ffi/index.ts";
import { SCALARS } from "../../layout/index.ts";
import type { BufferState } from "../memory/buffer.ts";
import type { QueueState } from "../queue/queue.ts";
import { PLAIN, type Slot } from "./argument-slot.ts";
import type { KernelState } from "./kernel.ts";

// The usual launch, in as few instructions as it can be checked in: the driver's own code evicts ours from the caches
// each time, so size is what costs. For anything else, and for any mistake, these give false.
// The general path then does the work, or words the error.

const integerCell = wordCells(1);
const floatCell = new Float32Array(integerCell.buffer);
const FLOAT_OVERFLOW = SCALARS.float.overflow;

/** A `float`, a 32-bit integer, or a 64-bit one that is a size. */
export function quickNumber(kernel: KernelState, slot: Slot, value: unknown): boolean {
  if (typeof value !== "number") return false;
  // 0 and -0 are equal, and yet different arguments.
  if (value === slot.number && value !== 0 && !kernel.isShared) return true;
  const { usual } = slot;
  const isWide = usual === "long" || usual === "ulong";
  if (usual === "int" ? (value | 0) === value : usual === "uint" && value >>> 0 === value) integerCell[0] = value;
  else if (usual === "float" && Math.abs(value) < FLOAT_OVERFLOW) floatCell[0] = value;
  else if (isWide && value >= 0 && Number.isSafeInteger(value)) storeWord(integerCell, 0, value);
  else return false;
  if (cl.clSetKernelArg(kernel.address, slot.index, isWide ? 8 : 4, integerCell) !== 0) return false;
  slot.argument = PLAIN;
  slot.number = value;
  return true;
}

/** A live buffer of the kernel's context. */
export function quickBuffer(kernel: KernelState, slot: Slot, buffer: BufferState): boolean {
  if (slot.argument === buffer && !kernel.isShared) return true;
  if (slot.usual !== "buffer" || cl.clSetKernelArg(kernel.address, slot.index, 8, buffer.cell) !== 0) return false;
  slot.argument = buffer;
  return true;
}

const [globalCell, localCell] = [wordCells(1), wordCells(1)];

/** One dimension below 2^31, on an ordinary queue. `local` is undefined for the driver's choice. */
export function quickLaunch(queue: QueueState, kernel: KernelState, global: unknown, local: unknown): boolean {
  if (kernel.usualDevice !== queue.device || kernel.context !== queue.context) return false;
  if (queue.onDevice || queue.observer !== undefined || queue.barrierGates.length > 0) return false;
  if (typeof global !== "number" || (global | 0) !== global || global < 1) return false;
  if (kernel.requiredLocal !== 0 && local !== kernel.requiredLocal) return false;
  if (local !== undefined) {
    if (typeof local !== "number" || (local | 0) !== local || local < 1) return false;
    if (local > kernel.usualLocalLimit || global % local !== 0) return false;
    localCell[0] = local;
  }
  const { slots } = kernel;
  for (let index = 0; index < slots.length; index++) if ((slots[index] as Slot).argument.released) return false;
  globalCell[0] = global;
  const group = local === undefined ? NULL : localCell;
  return cl.clEnqueueNDRangeKernel(queue.address, kernel.address, 1, NULL, globalCell, group, 0, NULL, NULL) === 0;
}
