import { hostView, integer, listOf } from "../../check.ts";
import { failure, invalid, type OpenCLError, show } from "../../errors.ts";
import { CL, call, check, cl, offsetAddress, STATUS, statusError, word, words } from "../../ffi/index.ts";
import {
  type NumericName,
  type NumericType,
  numericType,
  SCALARS,
  storeNumeric,
  type TypedArray,
} from "../../layout/index.ts";
import { DONE, type Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { leastOf } from "../device/device.ts";
import { type Buffer, BufferState, bufferStateOf } from "../memory/buffer.ts";
import { type Image, ImageState } from "../memory/image.ts";
import { type Pipe, PipeState } from "../memory/pipe.ts";
import { type Sampler, SamplerState } from "../memory/sampler.ts";
import { type Svm, SvmState } from "../memory/svm.ts";
import { live, type Resource } from "../object/handle.ts";
import type { ParameterKind } from "../program/parameters.ts";
import { type Queue, QueueState } from "../queue/queue.ts";
import { type Argument, COPIED, type Slot, UNSET } from "./argument-slot.ts";
import { setBufferFast, setNumberFast } from "./fast-path.ts";
import { type Kernel, KernelState, kernelStateOf } from "./kernel.ts";

const SETTERS: Readonly<Record<ParameterKind, string>> = {
  value: "setArgValue or setArgBytes",
  pointer: "setArgBuffer or setArgSvm",
  local: "setArgLocal",
  image: "setArgImage",
  pipe: "setArgPipe",
  memory: "setArgImage or setArgPipe",
  sampler: "setArgSampler",
  queue: "setArgQueue",
};

function mismatch(slot: Slot, given: string): OpenCLError {
  const { kind, numeric, parameter, label } = slot;
  let fix = SETTERS[kind];
  if (kind === "value" && numeric) {
    fix =
      numeric.width > 1
        ? `setArgValue, with no type or with "${numeric.name}"`
        : numeric.scalar.range
          ? "setArgInt"
          : "setArgFloat";
  } else if (kind === "value" && parameter.byteSize) {
    fix = "setArgBytes";
  }
  return failure("InvalidArgument", `${label} cannot take ${given}. Use ${fix}.`);
}

function slotAt(kernel: KernelState, index: number): Slot {
  const slot = typeof index === "number" ? kernel.slots[index] : undefined;
  if (slot === undefined) {
    const { length } = kernel.slots;
    throw invalid(
      "index",
      index,
      length > 0 ? `an integer from 0 to ${length - 1}, for ${kernel.name}` : `none: ${kernel.name} has no parameters`,
    );
  }
  if (slot.needsTypeLookup) kernel.resolveTypes();
  return slot;
}

function bind(
  kernel: KernelState,
  slot: Slot,
  byteSize: number,
  value: ArrayBufferView | null,
  argument: Argument,
): void {
  const status = cl.clSetKernelArg(kernel.address, slot.index, byteSize, value);
  slot.argument = status === 0 ? argument : UNSET;
  slot.number = NaN;
  if (status !== 0) throw statusError(status, "clSetKernelArg", `${slot.label} does not take these ${byteSize} bytes.`);
}

/** Room for the widest vector. The driver copies an argument at once. */
const scratch = new ArrayBuffer(128);
const scratchViews = new Map(Object.values(SCALARS).map((scalar) => [scalar, new scalar.array(scratch)]));

function bindNumeric(kernel: KernelState, slot: Slot, type: NumericType, value: unknown): void {
  const view = scratchViews.get(type.scalar) as TypedArray;
  storeNumeric(type, view, 0, slot.label, value);
  bind(kernel, slot, type.byteSize, view, COPIED);
}

/** The declared type; where the driver knows nothing about it, the type that the caller claims. */
function valueType(slot: Slot, claimed: NumericName): NumericType | undefined {
  if (slot.kind !== "value") return undefined;
  if (slot.parameter.eitherSign && claimed === `u${slot.parameter.type}`) return numericType("type", claimed);
  return slot.numeric ?? (slot.parameter.byteSize === undefined ? numericType("type", claimed) : undefined);
}

/** A number claims 32 bits, and a bigint 64. */
function integerName(value: number | bigint): NumericName {
  if (typeof value === "bigint") return value < 0n ? "long" : "ulong";
  return typeof value === "number" && value >= 2 ** 31 ? "uint" : "int";
}

/** The body of a setter that takes `arity` arguments, and was given `args`. */
function setArgument(
  args: IArguments,
  arity: number,
  kernel: Kernel,
  index: number,
  set: (state: KernelState, slot: Slot) => void,
): Result<void> {
  return apiCall(args, arity, () => {
    const state = live(KernelState, "kernel", kernel);
    set(state, slotAt(state, index));
  });
}

function fastSlot(kernel: KernelState | undefined, index: number): Slot | undefined {
  return kernel?.released === false && typeof index === "number" ? kernel.slots[index] : undefined;
}

// The three commonest setters are each two functions, since a closure in the first would be allocated on every call.

/** Sets a `global` or `constant` pointer. `null` is a null pointer. */
export function setArgBuffer(kernel: Kernel, index: number, buffer: Buffer | null): Result<void> {
  const state = kernelStateOf(kernel) as KernelState;
  const slot = arguments.length <= 3 ? fastSlot(state, index) : undefined;
  const memory = bufferStateOf(buffer);
  return slot && memory && setBufferFast(state, slot, memory, memory)
    ? DONE
    : setAnyBuffer(arguments, kernel, index, buffer);
}

function setAnyBuffer(args: IArguments, kernel: Kernel, index: number, buffer: Buffer | null): Result<void> {
  return setArgument(args, 3, kernel, index, (state, slot) => {
    if (slot.kind !== "pointer") throw mismatch(slot, "a buffer");
    const memory = buffer === null ? undefined : state.context.member(BufferState, slot.label, buffer);
    if (memory && slot.parameter.addressSpace === "constant") {
      const limit = leastOf(state.program.builtFor, "maxConstantBufferSize");
      if (memory.byteSize > limit) throw invalid(slot.label, buffer, `at most ${limit} bytes, or a global parameter`);
    }
    bind(state, slot, 8, word(memory?.address ?? 0), memory ?? COPIED);
  });
}

/** Sets an integer of any width, within the range of the declared type. Past 2^53, pass a bigint. */
export function setArgInt(kernel: Kernel, index: number, value: number | bigint): Result<void> {
  const state = kernelStateOf(kernel) as KernelState;
  const slot = arguments.length <= 3 ? fastSlot(state, index) : undefined;
  const isInteger = slot?.isInteger === true && typeof value === "number";
  return isInteger && setNumberFast(state, slot, value) ? DONE : setAnyInt(arguments, kernel, index, value);
}

function setAnyInt(args: IArguments, kernel: Kernel, index: number, value: number | bigint): Result<void> {
  return setArgument(args, 3, kernel, index, (state, slot) => {
    const type = valueType(slot, integerName(value));
    if (type?.width !== 1 || type.scalar.range === undefined) throw mismatch(slot, `the integer ${show(value)}`);
    bindNumeric(state, slot, type, value);
  });
}

/** Sets a `half`, a `float` or a `double`, whichever is declared. */
export function setArgFloat(kernel: Kernel, index: number, value: number): Result<void> {
  const state = kernelStateOf(kernel) as KernelState;
  const slot = arguments.length <= 3 ? fastSlot(state, index) : undefined;
  const isFloat = slot?.isInteger === false && typeof value === "number";
  return isFloat && setNumberFast(state, slot, value) ? DONE : setAnyFloat(arguments, kernel, index, value);
}

function setAnyFloat(args: IArguments, kernel: Kernel, index: number, value: number): Result<void> {
  return setArgument(args, 3, kernel, index, (state, slot) => {
    const type = valueType(slot, "float");
    if (type?.width !== 1 || type.scalar.range !== undefined) throw mismatch(slot, `the float ${show(value)}`);
    bindNumeric(state, slot, type, value);
  });
}

/** Sets any scalar or vector, converted to the declared type. `type` is needed only where the driver knows none. */
export function setArgValue(
  kernel: Kernel,
  index: number,
  value: number | bigint | ArrayLike<number | bigint>,
  type?: NumericName,
): Result<void> {
  return setArgument(arguments, 4, kernel, index, (state, slot) => {
    if (type !== undefined) numericType("type", type);
    const declared = valueType(slot, type as NumericName);
    if (declared === undefined || (type !== undefined && type !== declared.name)) {
      throw mismatch(slot, `the ${type ?? "value"} ${show(value)}`);
    }
    bindNumeric(state, slot, declared, value);
  });
}

export function argumentTooLarge(label: string, byteSize: number, limit: number, fix: string): OpenCLError {
  const problem = `${label} takes ${byteSize} bytes, and the device passes at most ${limit} by value`;
  return failure("InvalidArgument", `${problem}. ${fix}.`);
}

/** Sets a struct, or any other value, from its bytes. */
export function setArgBytes(kernel: Kernel, index: number, bytes: ArrayBufferView): Result<void> {
  return setArgument(arguments, 3, kernel, index, (state, slot) => {
    if (slot.kind !== "value") throw mismatch(slot, "bytes");
    const { byteLength } = hostView("bytes", bytes);
    const { byteSize = byteLength } = slot.parameter;
    if (byteLength !== byteSize) {
      throw invalid(slot.label, bytes, `${byteSize} bytes, not ${byteLength}; mind the padding`);
    }
    const limit = leastOf(state.program.builtFor, "maxParameterSize");
    if (byteLength > limit) {
      throw argumentTooLarge(slot.label, byteLength, limit, "Make it a global const pointer, and pass it in a buffer");
    }
    bind(state, slot, integer("bytes.byteLength", byteLength, 1), bytes, COPIED);
  });
}

/** Gives a `local` pointer this much memory in each work-group. */
export function setArgLocal(kernel: Kernel, index: number, byteSize: number): Result<void> {
  return setArgument(arguments, 3, kernel, index, (state, slot) => {
    if (slot.kind !== "local") throw mismatch(slot, "local memory");
    const limit = leastOf(state.program.builtFor, "localMemSize");
    bind(state, slot, integer(`The local byteSize of ${slot.label}`, byteSize, 1, limit), null, COPIED);
    slot.localBytes = byteSize;
  });
}

function bindObject(kernel: KernelState, slot: Slot, object: Resource, ...kinds: ParameterKind[]): void {
  // Without argument info, a driver may answer for an image or a sampler as it does for a value.
  const isUnknown = slot.kind === "value" && slot.parameter.typeName === undefined;
  if (!isUnknown && !kinds.includes(slot.kind)) throw mismatch(slot, String(object.handle));
  bind(kernel, slot, 8, word(object.address), object);
  kernel.needsKeeping = true;
}

/** Sets an image of the declared shape. */
export function setArgImage(kernel: Kernel, index: number, image: Image): Result<void> {
  return setArgument(arguments, 3, kernel, index, (state, slot) => {
    const memory = state.context.member(ImageState, slot.label, image);
    const { typeName = "", access } = slot.parameter;
    const shape = /^image\dd(_array|_buffer)?/.exec(typeName)?.[0].replace("_", "");
    if (shape && shape !== memory.type.toLowerCase()) throw invalid(slot.label, image, "an image of that shape");
    const forbidden = (access === "writeOnly" ? 0 : CL.MEM_WRITE_ONLY) | (access === "readOnly" ? 0 : CL.MEM_READ_ONLY);
    if (slot.kind === "image" && memory.bits & forbidden) {
      throw invalid(slot.label, image, `an image whose access allows "${access}"`);
    }
    bindObject(state, slot, memory, "image", "memory");
  });
}

/** Sets a `sampler_t`. */
export function setArgSampler(kernel: Kernel, index: number, sampler: Sampler): Result<void> {
  return setArgument(arguments, 3, kernel, index, (state, slot) =>
    bindObject(state, slot, state.context.member(SamplerState, slot.label, sampler), "sampler"),
  );
}

/** Sets a `pipe`. */
export function setArgPipe(kernel: Kernel, index: number, pipe: Pipe): Result<void> {
  return setArgument(arguments, 3, kernel, index, (state, slot) => {
    const memory = state.context.member(PipeState, slot.label, pipe);
    const { byteSize = memory.packetByteSize } = slot.parameter;
    if (slot.kind === "pipe" && byteSize !== memory.packetByteSize) {
      throw invalid(slot.label, pipe, `a pipe with packets of ${byteSize} bytes`);
    }
    bindObject(state, slot, memory, "pipe", "memory");
  });
}

/** Sets a `queue_t` to an on-device queue. */
export function setArgQueue(kernel: Kernel, index: number, queue: Queue): Result<void> {
  return setArgument(arguments, 3, kernel, index, (state, slot) => {
    const target = state.context.member(QueueState, slot.label, queue);
    if (!target.onDevice) throw invalid(slot.label, queue, "a queue created with { onDevice: true }");
    bindObject(state, slot, target, "queue");
  });
}

/** Sets a `global` or `constant` pointer to shared virtual memory. */
export function setArgSvm(kernel: Kernel, index: number, svm: Svm, byteOffset = 0): Result<void> {
  return setArgument(arguments, 4, kernel, index, (state, slot) => {
    if (slot.kind !== "pointer") throw mismatch(slot, "shared memory");
    const memory = state.context.member(SvmState, slot.label, svm);
    const alignment = slot.numeric?.byteSize ?? 1;
    if (integer("byteOffset", byteOffset, 0, memory.byteSize - 1) % alignment !== 0) {
      throw invalid("byteOffset", byteOffset, `a multiple of ${alignment}, for ${slot.label}`);
    }
    slot.argument = UNSET;
    call("clSetKernelArgSVMPointer", state.address, index, offsetAddress(memory.address, byteOffset));
    slot.argument = memory;
    state.needsKeeping = true;
  });
}

/** Names the shared memory that a kernel reaches only through pointers stored in other memory. `[]` names none. */
export function setIndirectSvm(kernel: Kernel, allocations: readonly Svm[]): Result<void> {
  return apiCall(arguments, 2, () => {
    const state = live(KernelState, "kernel", kernel);
    const indirect = listOf("allocations", allocations, (svm, name) => state.context.member(SvmState, name, svm));
    const list = words(indirect.map((svm) => svm.address));
    const status = cl.clSetKernelExecInfo(state.address, CL.KERNEL_EXEC_INFO_SVM_PTRS, 8 * indirect.length, list);
    // NVIDIA refuses an empty list, and would segfault on the old one once that memory is gone.
    if (list === null && status === STATUS.INVALID_VALUE) {
      throw failure(
        "Unsupported",
        "The driver cannot empty a kernel's list. Name other memory, or create a new kernel.",
      );
    }
    check(status, "clSetKernelExecInfo");
    state.indirect = indirect;
    state.needsKeeping = true;
  });
}
