// The functional API. No function throws: each returns a Result.

import { lazy } from "./lazy.ts";

export type { AsyncTransferOptions } from "./core/async-transfer.ts";
export type { BinaryOptions, ProgramBinary } from "./core/binary.ts";
export type { Buffer } from "./core/buffer.ts";
export type { Properties } from "./core/check.ts";
export type { Enqueued, EnqueueOptions } from "./core/command.ts";
export type { CommandBuffer, CommandBufferInfo } from "./core/command-buffer.ts";
export type { Context, ContextInfo, ContextOptions } from "./core/context.ts";
export type { Device, DeviceInfo, DeviceType, Partition } from "./core/device.ts";
export type { Event, EventInfo, EventProfile } from "./core/event.ts";
export type { Handle } from "./core/handle.ts";
export type { Image, ImageDescription, ImageInfo } from "./core/image.ts";
export type { ImageFormat, ImageType } from "./core/image-format.ts";
export type { ImageBufferOptions, ImageMapping, ImageRegion } from "./core/image-transfer.ts";
export type { Kernel, KernelInfo, KernelWorkGroupInfo } from "./core/kernel.ts";
export type { LaunchOptions, NativeKernelOptions } from "./core/launch.ts";
export type { MapOptions, Mapping } from "./core/mapping.ts";
export type { Access, Memory, MemoryInfo, MemoryOptions } from "./core/memory.ts";
export type { MigrateOptions } from "./core/migrate.ts";
export type { KernelParameter, ParameterKind } from "./core/parameters.ts";
export type { Pipe, PipeInfo } from "./core/pipe.ts";
export type { Platform, PlatformInfo } from "./core/platform.ts";
export type { Program, ProgramBuildInfo, ProgramInfo } from "./core/program.ts";
export type { Queue, QueueInfo, QueueOptions } from "./core/queue.ts";
export type { CopyRange, RangeOptions, TransferOptions } from "./core/range.ts";
export type { RectLayout, RectOptions } from "./core/rect.ts";
export type { Sampler, SamplerInfo, SamplerOptions } from "./core/sampler.ts";
export type { DeviceSelection } from "./core/select.ts";
export type { KernelSubGroupInfo } from "./core/sub-group.ts";
export type { Svm, SvmOptions } from "./core/svm.ts";
export type { WaitOptions } from "./core/wait.ts";
export { type ErrorKind, isOpenCLError, type OpenCLError } from "./errors.ts";
export type { NumericName, ScalarName, TypedArray, VectorName } from "./layout/elements.ts";
export { err, ok, type Result, unwrap } from "./result.ts";

export const {
  setArgBytes,
  setArgImage,
  setArgLocal,
  setArgPipe,
  setArgQueue,
  setArgSampler,
  setArgSvm,
  setArgValue,
  setIndirectSvm,
}: typeof import("./core/arguments.ts") = lazy(() => require("./core/arguments.ts"));
export const { readBufferAsync, writeBufferAsync }: typeof import("./core/async-transfer.ts") = lazy(() =>
  require("./core/async-transfer.ts"),
);
export const { createProgramFromBinaries, getProgramBinaries }: typeof import("./core/binary.ts") = lazy(() =>
  require("./core/binary.ts"),
);
export const {
  bufferInfo,
  createBuffer,
  createBufferFrom,
  createSubBuffer,
  releaseBuffer,
}: typeof import("./core/buffer.ts") = lazy(() => {
  // Loaded now, or parsing it would stall the event loop in the first transfer.
  require("./core/async-transfer.ts");
  return require("./core/buffer.ts");
});
export const { buildProgram, buildProgramAsync, compileProgram, linkProgram }: typeof import("./core/build.ts") = lazy(
  () => require("./core/build.ts"),
);
export const { onContextDestroyed, onEventStatus, onMemoryDestroyed }: typeof import("./core/callbacks.ts") = lazy(() =>
  require("./core/callbacks.ts"),
);
export const { enqueueBarrier, enqueueMarker }: typeof import("./core/command.ts") = lazy(() =>
  require("./core/command.ts"),
);
export const {
  commandBufferInfo,
  createCommandBuffer,
  enqueueCommandBuffer,
  recordCopy,
  recordFill,
  recordKernel,
  releaseCommandBuffer,
}: typeof import("./core/command-buffer.ts") = lazy(() => require("./core/command-buffer.ts"));
export const { contextInfo, createContext, createContextFromType, releaseContext }: typeof import("./core/context.ts") =
  lazy(() => require("./core/context.ts"));
export const {
  createSubDevices,
  deviceInfo,
  getDeviceAndHostTimer,
  getDevices,
  getHostTimer,
  releaseDevice,
}: typeof import("./core/device.ts") = lazy(() => require("./core/device.ts"));
export const {
  createUserEvent,
  eventInfo,
  eventProfile,
  releaseEvent,
  setUserEventStatus,
}: typeof import("./core/event.ts") = lazy(() => require("./core/event.ts"));
export const { retainHandle }: typeof import("./core/handle.ts") = lazy(() => require("./core/handle.ts"));
export const { createImage, imageInfo, releaseImage }: typeof import("./core/image.ts") = lazy(() =>
  require("./core/image.ts"),
);
export const { getImageFormats }: typeof import("./core/image-format.ts") = lazy(() =>
  require("./core/image-format.ts"),
);
export const {
  copyBufferToImage,
  copyImage,
  copyImageToBuffer,
  fillImage,
  mapImage,
  readImage,
  writeImage,
}: typeof import("./core/image-transfer.ts") = lazy(() => require("./core/image-transfer.ts"));
export const {
  cloneKernel,
  createKernel,
  createKernels,
  kernelInfo,
  kernelParameters,
  kernelWorkGroupInfo,
  releaseKernel,
}: typeof import("./core/kernel.ts") = lazy(() => require("./core/kernel.ts"));
export const { enqueueNativeKernel }: typeof import("./core/launch.ts") = lazy(() => require("./core/launch.ts"));
export const { mapBuffer, unmap }: typeof import("./core/mapping.ts") = lazy(() => require("./core/mapping.ts"));
export const { migrateMemory, migrateSvm }: typeof import("./core/migrate.ts") = lazy(() =>
  require("./core/migrate.ts"),
);
export const { liveHandleCount }: typeof import("./core/native.ts") = lazy(() => require("./core/native.ts"));
export const { createPipe, pipeInfo, releasePipe }: typeof import("./core/pipe.ts") = lazy(() =>
  require("./core/pipe.ts"),
);
export const { getExtensionFunction, getPlatforms, platformInfo, unloadCompiler }: typeof import("./core/platform.ts") =
  lazy(() => require("./core/platform.ts"));
export const {
  createProgram,
  createProgramFromBuiltIns,
  programBuildInfo,
  programInfo,
  releaseProgram,
}: typeof import("./core/program.ts") = lazy(() => require("./core/program.ts"));
export const {
  createQueue,
  finish,
  flush,
  queueInfo,
  releaseQueue,
  setDefaultDeviceQueue,
}: typeof import("./core/queue.ts") = lazy(() => require("./core/queue.ts"));
export const { copyBufferRect, readBufferRect, writeBufferRect }: typeof import("./core/rect.ts") = lazy(() =>
  require("./core/rect.ts"),
);
export const { createSampler, releaseSampler, samplerInfo }: typeof import("./core/sampler.ts") = lazy(() =>
  require("./core/sampler.ts"),
);
export const { selectDevice, selectDevices }: typeof import("./core/select.ts") = lazy(() =>
  require("./core/select.ts"),
);
export const { createProgramFromIL, setSpecializationConstant }: typeof import("./core/spirv.ts") = lazy(() =>
  require("./core/spirv.ts"),
);
export const { kernelSubGroupInfo }: typeof import("./core/sub-group.ts") = lazy(() => require("./core/sub-group.ts"));
export const { copySvm, createSvm, fillSvm, mapSvm, releaseSvm }: typeof import("./core/svm.ts") = lazy(() =>
  require("./core/svm.ts"),
);
export const {
  copyBuffer,
  fillBuffer,
  readBuffer,
  readBufferF32,
  readBufferI32,
  writeBuffer,
  writeBufferF32,
  writeBufferI32,
}: typeof import("./core/transfer.ts") = lazy(() => require("./core/transfer.ts"));
export const { finishAsync, wait, waitAsync }: typeof import("./core/wait.ts") = lazy(() => require("./core/wait.ts"));

// A launch is too short for the detour through a stand-in, so on their first call these four give way to the real ones.
export let { setArgBuffer, setArgFloat, setArgInt }: typeof import("./core/arguments.ts") = lazy(() => {
  const module = require("./core/arguments.ts");
  ({ setArgBuffer, setArgFloat, setArgInt } = module);
  return module;
});
export let { enqueueKernel }: typeof import("./core/launch.ts") = lazy(() => {
  const module = require("./core/launch.ts");
  ({ enqueueKernel } = module);
  return module;
});
