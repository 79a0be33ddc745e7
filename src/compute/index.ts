// An opened device, its arrays and its typed kernels. Failures are thrown, as the same errors that core returns.

import { lazy } from "../lazy.ts";

export {
  type Border,
  deviceFunction,
  type Elements,
  type Index,
  type Neighbours,
  type ReadonlyElements,
  type WorkItem,
} from "../codegen/index.ts";
export type { Sizes } from "../core/internal.ts";
export {
  type ElementType,
  type FieldType,
  type InputOf,
  type Struct,
  type StructFields,
  struct,
  type ValueOf,
} from "../layout/index.ts";
export { type ArrayOptions, type ComputeDevice, type OpenOptions, open } from "./device.ts";
export type {
  FunctionKernel,
  FunctionKernelOptions,
  KernelFunction,
  KernelParameters,
} from "./function-kernel/types.ts";
export type { DeviceGroup, GroupOptions } from "./group/group.ts";
export type { Chunk, RunOptions } from "./group/job.ts";
export type { PerDevice } from "./group/per-device.ts";
export type { Kernel } from "./kernel/kernel.ts";
export type { Launch } from "./kernel/launcher.ts";
export type { TuneOptions, Tuning } from "./kernel/tune.ts";
export type { KernelArguments, Kernels, LocalMemory } from "./kernel/types.ts";
export { type AxisOptions, DeviceArray } from "./memory/array.ts";
export type { ContentsOf, DataOf, ViewOf } from "./memory/element.ts";
export type { HostArray } from "./memory/host-array.ts";
export type { DeviceImage, ImageOptions } from "./memory/image.ts";
export type { Nested } from "./memory/nested-lists.ts";
export type { MemoryPool, PoolOptions, PoolStats } from "./memory/pool.ts";
export type { DiagonalOptions, SliceOptions, WindowsOptions } from "./memory/views.ts";
export type { Profile, ProfiledCommand, ProfileRow } from "./profile.ts";
export type { CacheOptions } from "./program/disk-cache.ts";
export type { CompiledProgram, CompileOptions, LoadOptions } from "./program/program.ts";
export type { DeviceOptions } from "./runtime.ts";

const groups = (): typeof import("./group/group.ts") => require("./group/group.ts");
/** Opens every device, on any platform, that fits the options and the environment. The best comes first. */
export const openGroup = /* @__PURE__ */ lazy(groups, "openGroup");
