// The driver's C functions and constants, and all pointer arithmetic. Nothing else imports bun:ffi.

export { installAdvice } from "./advice.ts";
export {
  type Arguments,
  call,
  create,
  created,
  invoke,
  type Leading,
  listEntries,
  listObjects,
  type QueryName,
  query,
  type Subject,
  type SymbolName,
} from "./call.ts";
export { CallbackQueue } from "./callback-queue.ts";
export { CL } from "./constants.ts";
export { copyBytes, copyThreads, prepareCopyThreads } from "./copy-threads.ts";
export { releasedWithHeap, watchedMemory } from "./deallocators.ts";
export { startingDriver } from "./driver-start.ts";
export { allocate, libc } from "./libc.ts";
export type { Library } from "./library.ts";
export { cl, extensionAddress, extensionLibrary } from "./loader.ts";
export {
  addressesIn,
  bytesOf,
  cString,
  decodeString,
  decodeWord,
  decodeWords,
  imageDescriptor,
  loadWord,
  nativeKernelBlock,
  nativeMemory,
  offsetAddress,
  pointersTo,
  propertyList,
  word,
  wordCells,
  words,
} from "./marshal.ts";
export { adviseFilling } from "./page-advice.ts";
export { ProcessLock } from "./process-lock.ts";
export { keepingSignalHandlers } from "./signals.ts";
export { check, orNone, STATUS, statusError, statusName } from "./status.ts";
export { type Address, COMMAND_BUFFER_SYMBOLS, NULL } from "./symbols.ts";
export { invokeAndYield, invokeOnThread } from "./thread.ts";
