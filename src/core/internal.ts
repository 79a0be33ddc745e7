// What the layers above need of core besides the functional API in ../index.ts. Users cannot import it.

export { DeviceState, isAvailable, quirksOf } from "./device/device.ts";
export { PlatformState } from "./device/platform.ts";
export { SELECTION_KEYS } from "./device/select.ts";
export { createHostBuffer, hasHostBuffers } from "./drivers/nvidia-host-buffer.ts";
export { deadServerFinder } from "./drivers/pocl-remote.ts";
export type { Quirks } from "./drivers/quirks.ts";
export { Slot } from "./kernel/argument-slot.ts";
export { setBufferFast, setValueFast } from "./kernel/fast-path.ts";
export { KernelState } from "./kernel/kernel.ts";
export { launchKernel } from "./kernel/launch.ts";
export { axes, type NDRange, NO_SIZES, planRange, type RangeRequest, rangeOf, tuningKey } from "./kernel/nd-range.ts";
export { largestGroup, product } from "./kernel/work-groups.ts";
export { BufferState, bufferStateOf } from "./memory/buffer.ts";
export { type ChannelScalar, pixelOf } from "./memory/image-format.ts";
export { MAX_PATTERN_BYTES } from "./memory/range.ts";
export { live, resourceOf } from "./object/handle.ts";
export { until } from "./object/poll.ts";
export { baseName, withType } from "./program/parameters.ts";
export { isSpirv } from "./program/spirv.ts";
export { warmUp } from "./program/warm-up.ts";
export { abandonQueue } from "./queue/abandon.ts";
export { collectEvents, isFinished } from "./queue/collect-events.ts";
export { Command } from "./queue/command.ts";
export { EventState } from "./queue/event.ts";
export { hostQueue, QueueState } from "./queue/queue.ts";
export { abortError, abortSignal, hasEnded, signalOf } from "./queue/wait.ts";
export { type Direction, TRANSFER_CALLS } from "./transfer/buffer.ts";
