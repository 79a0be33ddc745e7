import { hostView, integer } from "../../check.ts";
import { invalid } from "../../errors.ts";
import { type Address, bytesOf, call, create } from "../../ffi/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { type Context, ContextState } from "../device/context.ts";
import { live } from "../object/handle.ts";
import { idleProgram, type Program, ProgramState } from "./program.ts";

const MAGIC = 0x07230203;
const HEADER_WORDS = 5;
const [OP_ENTRY_POINT, OP_FUNCTION, OP_FUNCTION_END] = [15, 54, 56];

export function isSpirv(bytes: Uint8Array): boolean {
  return bytes.length >= 4 && new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true) === MAGIC;
}

/** Drivers abort on a module that was cut short. The format has no checksum, so only its outline can be checked. */
function isWhole(bytes: Uint8Array): boolean {
  if (!isSpirv(bytes) || bytes.length % 4 !== 0) return false;
  const words = new Uint32Array(bytes.slice().buffer);
  const undefinedEntries = new Set<number | undefined>();
  let [at, opcode] = [HEADER_WORDS, 0];
  for (let length = 1; at < words.length && length > 0; at += length) {
    [length, opcode] = [(words[at] as number) >>> 16, (words[at] as number) & 0xffff];
    if (opcode === OP_ENTRY_POINT) undefinedEntries.add(words[at + 2]);
    if (opcode === OP_FUNCTION) undefinedEntries.delete(words[at + 2]);
  }
  return at === words.length && opcode === OP_FUNCTION_END && undefinedEntries.size === 0;
}

/** A program of SPIR-V, ready for `buildProgram`. OpenCL 2.1. */
export function createProgramFromIL(context: Context, il: ArrayBufferView): Result<Program> {
  return apiCall(arguments, 2, () => {
    const owner = live(ContextState, "context", context);
    const bytes = bytesOf(hostView("il", il));
    owner.require(({ facts }) => facts.ilVersion?.some((name) => name.startsWith("SPIR-V")), "SPIR-V (OpenCL 2.1)");
    if (!isWhole(bytes)) throw invalid("il", il, "a whole SPIR-V module");
    const module = Uint8Array.from(bytes);
    const createAgain = (): Address => create("clCreateProgramWithIL", owner.address, module, module.length);
    return Object.assign(new ProgramState(createAgain(), owner, "il", owner.devices), { createAgain }).handle;
  });
}

/** Sets a SPIR-V specialization constant for the next build, to one element such as `Int32Array.of(7)`. OpenCL 2.2. */
export function setSpecializationConstant(
  program: Program,
  id: number,
  value: ArrayBufferView | boolean,
): Result<void> {
  return apiCall(arguments, 3, () => {
    const state = idleProgram(program);
    const { address, origin, context } = state;
    if (origin !== "il") throw invalid("program", program, "one from createProgramFromIL");
    context.requireVersion(2.2, "specialization constants");
    const given = typeof value === "boolean" ? Uint8Array.of(Number(value)) : hostView("value", value);
    const byteSize = integer("value.byteLength", given.byteLength, 1, 8);
    const bytes = Uint8Array.from(bytesOf(given));
    integer("id", id, 0, 2 ** 32 - 1);
    const set = (target: Address): void => call("clSetProgramSpecializationConstant", target, id, byteSize, bytes);
    set(address);
    state.constants.set(id, set);
  });
}
