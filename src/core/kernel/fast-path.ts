// Sets the common arguments with as little code as can check them. At each launch the driver's own code evicts ours from
// the processor's caches, so a launch costs more for all the code and objects that it touches. For any other argument,
// and for any mistake, these functions give false; the setters in arguments.ts then do the work, or word the error.

import { cl, word } from "../../ffi/index.ts";
import { SCALARS, type ScalarName, toScalar } from "../../layout/index.ts";
import type { BufferState } from "../memory/buffer.ts";
import { type Argument, COPIED, type Slot } from "./argument-slot.ts";
import type { KernelState } from "./kernel.ts";

/** Room for the widest vector. The driver copies an argument at once. */
const bytes = new ArrayBuffer(128);
const ints = new Int32Array(bytes);
const floats = new Float32Array(bytes);
const doubles = new Float64Array(bytes);
const longs = new BigInt64Array(bytes);
const FLOAT_OVERFLOW = SCALARS.float.overflow;

/** Stores one component of a value, and tells whether its type holds it. A `switch` on strings would be slower. */
function storeNumber(type: ScalarName | undefined, lane: number, value: number): boolean {
  if (type === "int" || type === "uint") {
    ints[lane] = value;
    return type === "int" ? (value | 0) === value : value >>> 0 === value;
  }
  if (type === "float") {
    floats[lane] = value;
    return Math.abs(value) < FLOAT_OVERFLOW || !Number.isFinite(value);
  }
  if (type === "long" || type === "ulong") {
    ints[2 * lane] = value;
    ints[2 * lane + 1] = Math.floor(value / 2 ** 32);
    return Number.isSafeInteger(value) && (value >= 0 || type === "long");
  }
  doubles[lane] = value;
  return type === "double";
}

function store(type: ScalarName | undefined, lane: number, value: unknown): boolean {
  if (typeof value === "number") return storeNumber(type, lane, value);
  if (typeof value !== "bigint") return false;
  longs[lane] = value;
  return type === "long" ? BigInt.asIntN(64, value) === value : type === "ulong" && BigInt.asUintN(64, value) === value;
}

function storeVector({ kind, numeric }: Slot, value: readonly unknown[]): boolean {
  if (kind !== "value" || numeric?.width !== value.length || numeric.width === 1) return false;
  for (let lane = 0; lane < numeric.width; lane++) if (!store(numeric.scalar.name, lane, value[lane])) return false;
  return true;
}

/** Hands the driver what was stored. `number` is the value, if it is one. */
function setStored(kernel: KernelState, slot: Slot, number: number): boolean {
  if (cl.clSetKernelArg(kernel.address, slot.index, slot.byteSize, ints) !== 0) return false;
  slot.argument = COPIED;
  slot.number = number;
  return true;
}

/** Stores an integer of 8 or 16 bits. Every system that Bun runs on keeps the low bytes of an int first. */
function storeNarrow({ scalar, byteSize, isInteger }: Slot, value: number): boolean {
  if (scalar === undefined || !isInteger || byteSize > 2) return false;
  ints[0] = value;
  return toScalar(SCALARS[scalar], value) !== undefined;
}

/** Sets a scalar of any type but `half`. */
export function setNumberFast(kernel: KernelState, slot: Slot, value: number): boolean {
  // 0 and -0 are equal, and yet different arguments.
  if (value === slot.number && Object.is(value, slot.number) && !kernel.isShared) return true;
  return (storeNumber(slot.scalar, 0, value) || storeNarrow(slot, value)) && setStored(kernel, slot, value);
}

function setNull(kernel: KernelState, slot: Slot): boolean {
  if (slot.kind !== "pointer") return false;
  // The only copied argument that a pointer can have is null.
  if (slot.argument === COPIED && !kernel.isShared) return true;
  if (cl.clSetKernelArg(kernel.address, slot.index, 8, word(0)) !== 0) return false;
  slot.argument = COPIED;
  return true;
}

/** Sets a null pointer, a 64-bit integer from a bigint, or a vector of 32- or 64-bit components from a plain array. */
export function setValueFast(kernel: KernelState, slot: Slot, value: unknown): boolean {
  if (value === null) return setNull(kernel, slot);
  const isStored = Array.isArray(value) ? storeVector(slot, value) : store(slot.scalar, 0, value);
  return isStored && setStored(kernel, slot, NaN);
}

/** Sets a `global` pointer to a buffer. The slot then holds `argument`, which is the buffer or its `weak`. */
export function setBufferFast(kernel: KernelState, slot: Slot, buffer: BufferState, argument: Argument): boolean {
  if (buffer.released) return false;
  if (slot.argument === argument && !kernel.isShared) return true;
  if (!slot.takesAnyBuffer || buffer.context !== kernel.context) return false;
  if (cl.clSetKernelArg(kernel.address, slot.index, 8, buffer.cell) !== 0) return false;
  slot.argument = argument;
  return true;
}
