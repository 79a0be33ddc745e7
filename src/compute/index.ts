// An opened device, its arrays and its typed kernels. Failures are thrown, as the same errors that core returns.

export {
  type ElementType,
  type FieldType,
  type InputOf,
  type Struct,
  type StructFields,
  struct,
  type ValueOf,
} from "../layout/struct.ts";
export { DeviceArray } from "./array.ts";
export type { CacheOptions } from "./cache.ts";
export { type ComputeDevice, type OpenOptions, open } from "./device.ts";
export type { ContentsOf, DataOf, ViewOf } from "./element.ts";
export { type DeviceGroup, type GroupOptions, openGroup } from "./group.ts";
export type { Chunk, RunOptions } from "./group-job.ts";
export type { HostArray } from "./host-array.ts";
export type { DeviceImage, ImageOptions } from "./image.ts";
export type { Kernel } from "./kernel.ts";
export type { KernelArguments, Kernels, LocalMemory } from "./kernel-types.ts";
export type { Launch, Sizes } from "./launcher.ts";
export type { PerDevice } from "./per-device.ts";
export type { MemoryPool, PoolOptions, PoolStats } from "./pool.ts";
export type { Profile, ProfiledCommand, ProfileRow } from "./profile.ts";
export type { CompiledProgram, CompileOptions, LoadOptions } from "./program.ts";
export type { DeviceOptions } from "./runtime.ts";
export type { TuneOptions, Tuning } from "./tune.ts";
