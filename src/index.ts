// The functional API. No function throws: each returns a Result.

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
} from "./core/arguments.ts";
export { type AsyncTransferOptions, readBufferAsync, writeBufferAsync } from "./core/async-transfer.ts";
export {
  type BinaryOptions,
  createProgramFromBinaries,
  getProgramBinaries,
  type ProgramBinary,
} from "./core/binary.ts";
export {
  type Buffer,
  bufferInfo,
  createBuffer,
  createBufferFrom,
  createSubBuffer,
  releaseBuffer,
} from "./core/buffer.ts";
export { buildProgram, buildProgramAsync, compileProgram, linkProgram } from "./core/build.ts";
export { onContextDestroyed, onEventStatus, onMemoryDestroyed } from "./core/callbacks.ts";
export type { Properties } from "./core/check.ts";
export { type Enqueued, type EnqueueOptions, enqueueBarrier, enqueueMarker } from "./core/command.ts";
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
} from "./core/context.ts";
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
} from "./core/device.ts";
export {
  createUserEvent,
  type Event,
  type EventInfo,
  type EventProfile,
  eventInfo,
  eventProfile,
  releaseEvent,
  setUserEventStatus,
} from "./core/event.ts";
export { type Handle, retainHandle } from "./core/handle.ts";
export {
  createImage,
  type Image,
  type ImageDescription,
  type ImageInfo,
  imageInfo,
  releaseImage,
} from "./core/image.ts";
export { getImageFormats, type ImageFormat, type ImageType } from "./core/image-format.ts";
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
} from "./core/image-transfer.ts";
export {
  cloneKernel,
  createKernel,
  createKernels,
  type Kernel,
  type KernelInfo,
  type KernelSubGroupInfo,
  type KernelWorkGroupInfo,
  kernelInfo,
  kernelParameters,
  kernelSubGroupInfo,
  kernelWorkGroupInfo,
  releaseKernel,
} from "./core/kernel.ts";
export { enqueueKernel, enqueueNativeKernel, type LaunchOptions, type NativeKernelOptions } from "./core/launch.ts";
export { type MapOptions, type Mapping, mapBuffer, unmap } from "./core/mapping.ts";
export {
  type Access,
  type Memory,
  type MemoryInfo,
  type MemoryOptions,
  type MigrateOptions,
  migrateMemory,
} from "./core/memory.ts";
export { liveHandleCount } from "./core/native.ts";
export type { KernelParameter, ParameterKind } from "./core/parameters.ts";
export { createPipe, type Pipe, type PipeInfo, pipeInfo, releasePipe } from "./core/pipe.ts";
export {
  getExtensionFunction,
  getPlatforms,
  type Platform,
  type PlatformInfo,
  platformInfo,
  unloadCompiler,
} from "./core/platform.ts";
export {
  createProgram,
  createProgramFromBuiltIns,
  type Program,
  type ProgramBuildInfo,
  type ProgramInfo,
  programBuildInfo,
  programInfo,
  releaseProgram,
} from "./core/program.ts";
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
} from "./core/queue.ts";
export type { CopyRange, RangeOptions, TransferOptions } from "./core/range.ts";
export { copyBufferRect, type RectLayout, type RectOptions, readBufferRect, writeBufferRect } from "./core/rect.ts";
export {
  createSampler,
  releaseSampler,
  type Sampler,
  type SamplerInfo,
  type SamplerOptions,
  samplerInfo,
} from "./core/sampler.ts";
export { type DeviceSelection, selectDevice, selectDevices } from "./core/select.ts";
export { createProgramFromIL, setSpecializationConstant } from "./core/spirv.ts";
export { copySvm, createSvm, fillSvm, mapSvm, migrateSvm, releaseSvm, type Svm, type SvmOptions } from "./core/svm.ts";
export {
  copyBuffer,
  fillBuffer,
  readBuffer,
  readBufferF32,
  readBufferI32,
  writeBuffer,
  writeBufferF32,
  writeBufferI32,
} from "./core/transfer.ts";
export { finishAsync, type WaitOptions, wait, waitAsync } from "./core/wait.ts";
export { type ErrorKind, isOpenCLError, type OpenCLError } from "./errors.ts";
export type { NumericName, ScalarName, TypedArray, VectorName } from "./layout/elements.ts";
export { err, ok, type Result, unwrap } from "./result.ts";
