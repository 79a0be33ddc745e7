// What the layers above need of core besides the functional API in ../index.ts. Users cannot import it.

export { DeviceState, isAvailable, quirksOf } from "./device/device.ts";
export { SELECTION_KEYS } from "./device/select.ts";
export { computeCapability } from "./drivers/nvidia-capability.ts";
export { createHostBuffer, hasHostBuffers } from "./drivers/nvidia-host-buffer.ts";
export { ifNothingRuns } from "./drivers/pocl-binary.ts";
export { deadServerFinder } from "./drivers/pocl-remote.ts";
export type { Quirks } from "./drivers/quirks.ts";
export { Slot } from "./kernel/argument-slot.ts";
export { argumentTooLarge } from "./kernel/arguments.ts";
export { setBufferFast, setNumberFast, setValueFast } from "./kernel/fast-path.ts";
export { KernelState } from "./kernel/kernel.ts";
export { launchAsSet, launchKernel } from "./kernel/launch.ts";
export {
  axes,
  type NDRange,
  NO_SIZES,
  planRange,
  type RangeRequest,
  rangeOf,
  type Sizes,
  tuningKey,
} from "./kernel/nd-range.ts";
export { largestGroup } from "./kernel/work-groups.ts";
export { BufferState, bufferStateOf } from "./memory/buffer.ts";
export { type ChannelScalar, pixelOf } from "./memory/image-format.ts";
export { mapUntilForgotten } from "./memory/mapping.ts";
export { MAX_PATTERN_BYTES } from "./memory/range.ts";
export { live, resourceOf } from "./object/handle.ts";
export { until } from "./object/poll.ts";
export { collectForgotten, collectIfDue, type Heir, type WeakResource } from "./object/weak-resource.ts";
export { binarySteps } from "./program/binary.ts";
export { buildSteps } from "./program/build.ts";
export { baseName, withType } from "./program/parameters.ts";
export { builtProgram } from "./program/program.ts";
export { isSpirv } from "./program/spirv.ts";
export { runSteps, runStepsAsync, type Steps } from "./program/steps.ts";
export { typeSteps } from "./program/type-probe.ts";
export { abandonQueue } from "./queue/abandon.ts";
export { collectEvents, isFinished } from "./queue/collect-events.ts";
export { aliasOf, hostQueue, QueueState } from "./queue/queue.ts";
export { abortError, abortSignal, hasCompleted, signalOf } from "./queue/wait.ts";
export { enqueueMappedTransfer } from "./transfer/mapped.ts";
export type { Direction } from "./transfer/staging-ring.ts";
