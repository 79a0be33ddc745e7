// The functional API. No function throws: each returns a Result.

export type { Properties } from "./check.ts";
export { onContextDestroyed, onEventStatus, onMemoryDestroyed } from "./core/callbacks.ts";
export {
  type CommandBuffer,
  type CommandBufferInfo,
  commandBufferInfo,
  createCommandBuffer,
  enqueueCommandBuffer,
  recordCopy,
  recordFill,
  recordKernel,
  releaseCommandBuffer,
} from "./core/command-buffer.ts";
export {
  type Context,
  type ContextInfo,
  type ContextOptions,
  contextInfo,
  createContext,
  createContextFromType,
  releaseContext,
} from "./core/device/context.ts";
export {
  createSubDevices,
  type Device,
  type DeviceInfo,
  type DeviceType,
  deviceInfo,
  getDeviceAndHostTimer,
  getDevices,
  getHostTimer,
  type Partition,
  releaseDevice,
} from "./core/device/device.ts";
export {
  getExtensionFunction,
  getPlatforms,
  type Platform,
  type PlatformInfo,
  platformInfo,
  unloadCompiler,
} from "./core/device/platform.ts";
export { type DeviceSelection, selectDevice, selectDevices } from "./core/device/select.ts";
export {
  setArgBuffer,
  setArgBytes,
  setArgFloat,
  setArgImage,
  setArgInt,
  setArgLocal,
  setArgPipe,
  setArgQueue,
  setArgSampler,
  setArgSvm,
  setArgValue,
  setIndirectSvm,
} from "./core/kernel/arguments.ts";
export {
  cloneKernel,
  createKernel,
  createKernels,
  type Kernel,
  type KernelInfo,
  type KernelWorkGroupInfo,
  kernelInfo,
  kernelParameters,
  kernelWorkGroupInfo,
  releaseKernel,
} from "./core/kernel/kernel.ts";
export {
  enqueueKernel,
  enqueueNativeKernel,
  type LaunchOptions,
  type NativeKernelOptions,
} from "./core/kernel/launch.ts";
export { type KernelSubGroupInfo, kernelSubGroupInfo } from "./core/kernel/sub-group.ts";
export {
  type Buffer,
  bufferInfo,
  createBuffer,
  createBufferFrom,
  createSubBuffer,
  releaseBuffer,
} from "./core/memory/buffer.ts";
export {
  createImage,
  type Image,
  type ImageDescription,
  type ImageInfo,
  imageInfo,
  releaseImage,
} from "./core/memory/image.ts";
export { getImageFormats, type ImageFormat, type ImageType } from "./core/memory/image-format.ts";
export { type MapOptions, type Mapping, mapBuffer, unmap } from "./core/memory/mapping.ts";
export type { Access, Memory, MemoryInfo, MemoryOptions } from "./core/memory/memory.ts";
export { createPipe, type Pipe, type PipeInfo, pipeInfo, releasePipe } from "./core/memory/pipe.ts";
export type { CopyRange, RangeOptions, TransferOptions } from "./core/memory/range.ts";
export {
  createSampler,
  releaseSampler,
  type Sampler,
  type SamplerInfo,
  type SamplerOptions,
  samplerInfo,
} from "./core/memory/sampler.ts";
export { copySvm, createSvm, fillSvm, mapSvm, releaseSvm, type Svm, type SvmOptions } from "./core/memory/svm.ts";
export { type Handle, retainHandle } from "./core/object/handle.ts";
export { liveHandleCount } from "./core/object/native.ts";
export {
  type BinaryOptions,
  createProgramFromBinaries,
  getProgramBinaries,
  type ProgramBinary,
} from "./core/program/binary.ts";
export { buildProgram, buildProgramAsync, compileProgram, linkProgram } from "./core/program/build.ts";
export type { KernelParameter, ParameterKind } from "./core/program/parameters.ts";
export {
  createProgram,
  createProgramFromBuiltIns,
  type Program,
  type ProgramBuildInfo,
  type ProgramInfo,
  programBuildInfo,
  programInfo,
  releaseProgram,
} from "./core/program/program.ts";
export { createProgramFromIL, setSpecializationConstant } from "./core/program/spirv.ts";
export { type Enqueued, type EnqueueOptions, enqueueBarrier, enqueueMarker } from "./core/queue/command.ts";
export {
  createUserEvent,
  type Event,
  type EventInfo,
  type EventProfile,
  eventInfo,
  eventProfile,
  releaseEvent,
  setUserEventStatus,
} from "./core/queue/event.ts";
export {
  createQueue,
  finish,
  flush,
  type Queue,
  type QueueInfo,
  type QueueOptions,
  queueInfo,
  releaseQueue,
  setDefaultDeviceQueue,
} from "./core/queue/queue.ts";
export { finishAsync, type WaitOptions, wait, waitAsync } from "./core/queue/wait.ts";
export { type AsyncTransferOptions, readBufferAsync, writeBufferAsync } from "./core/transfer/async.ts";
export {
  copyBuffer,
  fillBuffer,
  readBuffer,
  readBufferF32,
  readBufferI32,
  writeBuffer,
  writeBufferF32,
  writeBufferI32,
} from "./core/transfer/buffer.ts";
export {
  copyBufferToImage,
  copyImage,
  copyImageToBuffer,
  fillImage,
  type ImageBufferOptions,
  type ImageMapping,
  type ImageRegion,
  mapImage,
  readImage,
  writeImage,
} from "./core/transfer/image.ts";
export { type MigrateOptions, migrateMemory, migrateSvm } from "./core/transfer/migrate.ts";
export {
  copyBufferRect,
  type RectLayout,
  type RectOptions,
  readBufferRect,
  writeBufferRect,
} from "./core/transfer/rect.ts";
export { type ErrorKind, isOpenCLError, type OpenCLError } from "./errors.ts";
export type { NumericName, ScalarName, TypedArray, VectorName } from "./layout/index.ts";
export { err, ok, type Result, unwrap } from "./result.ts";
