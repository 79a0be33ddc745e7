// What the layers above need of compute besides ./index.ts. Users cannot import it.

export { ComputeDevice, checkDevice, runtimeOf } from "./device.ts";
export type { CallArguments } from "./execute/call.ts";
export { faultError } from "./faults.ts";
export {
  FUNCTION_KEYS,
  type FunctionOptions,
  isWide,
  largestGroupFor,
  requireElements,
  requireExtensions,
  settingsOf,
  stridedRankOf,
} from "./function-kernel/device-limits.ts";
export { asOwner, leaseOf, notAnArray, overlap, sameType, viewOf, withView } from "./memory/array.ts";
export { type Element, elementOf } from "./memory/element.ts";
export { flatten } from "./memory/nested-lists.ts";
export { prepare } from "./memory/scope.ts";
export { Snapshot } from "./memory/snapshot.ts";
export { moduleDefines } from "./program/defines.ts";
export {
  type Diagnostic,
  formatDiagnostics,
  formatEntry,
  parseDiagnostics,
  sourceLine,
} from "./program/diagnostics.ts";
export { defaultCacheDirectory } from "./program/disk-cache.ts";
export { inlineIncludes, readSource } from "./program/includes.ts";
export { prepareSource, type SourceOptions } from "./program/source.ts";
export { Runtime } from "./runtime.ts";
export { newArray, receive, submit } from "./submit.ts";
