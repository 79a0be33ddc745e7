// Sets the common arguments in as few instructions as they can be checked in. The driver's own code evicts ours from
// the processor's caches at each launch, so the size of the code is what costs. For any other argument, and for any
// mistake, these functions give false; the setters in arguments.ts then do the work, or word the error.

import { cl } from "../../ffi/index.ts";
import type { ScalarName } from "../../layout/index.ts";
import type { BufferState } from "../memory/buffer.ts";
import { COPIED, type Slot } from "./argument-slot.ts";
import type { KernelState } from "./kernel.ts";

/** Room for the widest vector. The driver copies an argument at once. */
const bytes = new ArrayBuffer(128);
const ints = new Int32Array(bytes);
const floats = new Float32Array(bytes);
const doubles = new Float64Array(bytes);
const longs = new BigInt64Array(bytes);

/** Stores one component of a value, and tells whether its type holds it. */
function store(type: ScalarName, lane: number, value: unknown): boolean {
  if (typeof value !== "number") return typeof value === "bigint" && storeBigInt(type, lane, value);
  switch (type) {
    case "int":
      ints[lane] = value;
      return (value | 0) === value;
    case "uint":
      ints[lane] = value;
      return value >>> 0 === value;
    case "float":
      floats[lane] = value;
      return Number.isFinite(floats[lane]) || !Number.isFinite(value);
    case "double":
      doubles[lane] = value;
      return true;
    case "long":
    case "ulong":
      ints[2 * lane] = value;
      ints[2 * lane + 1] = Math.floor(value / 2 ** 32);
      return Number.isSafeInteger(value) && (value >= 0 || type === "long");
    default:
      return false;
  }
}

function storeBigInt(type: ScalarName, lane: number, value: bigint): boolean {
  longs[lane] = value;
  return type === "long" ? BigInt.asIntN(64, value) === value : type === "ulong" && BigInt.asUintN(64, value) === value;
}

function storeVector(type: ScalarName, width: number, value: unknown): boolean {
  if (!Array.isArray(value) || value.length !== width) return false;
  for (let lane = 0; lane < width; lane++) if (!store(type, lane, value[lane])) return false;
  return true;
}

/** Sets a scalar or a vector whose components have 32 or 64 bits. */
export function setValueFast(kernel: KernelState, slot: Slot, value: unknown): boolean {
  const number = typeof value === "number" ? value : NaN;
  // 0 and -0 are equal, and yet different arguments.
  if (number === slot.number && number !== 0 && !kernel.isShared) return true;
  const { numeric } = slot;
  if (numeric === undefined || slot.kind !== "value") return false;
  const { scalar, width, byteSize } = numeric;
  if (!(width === 1 ? store(scalar.name, 0, value) : storeVector(scalar.name, width, value))) return false;
  if (cl.clSetKernelArg(kernel.address, slot.index, byteSize, ints) !== 0) return false;
  slot.argument = COPIED;
  slot.number = number;
  return true;
}

/** Sets a `global` pointer to a buffer. */
export function setBufferFast(kernel: KernelState, slot: Slot, buffer: BufferState): boolean {
  if (buffer.released) return false;
  if (slot.argument === buffer && !kernel.isShared) return true;
  if (!slot.takesAnyBuffer || buffer.context !== kernel.context) return false;
  if (cl.clSetKernelArg(kernel.address, slot.index, 8, buffer.cell) !== 0) return false;
  slot.argument = buffer;
  return true;
}
