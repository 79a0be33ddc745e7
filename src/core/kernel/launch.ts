import { flag, hostView, integer, listOf } from "../../check.ts";
import { failure, invalid, type OpenCLError } from "../../errors.ts";
import { type Address, bytesOf, cl, NULL, nativeKernelBlock, STATUS, statusError, words } from "../../ffi/index.ts";
import { caught, DONE, ok, type Result } from "../../result.ts";
import { apiCall, refuseExtra } from "../api-call.ts";
import type { DeviceState } from "../device/device.ts";
import { type Buffer, BufferState } from "../memory/buffer.ts";
import { Resource } from "../object/handle.ts";
import { Command, commandOptions, type Enqueued, type EnqueueOptions } from "../queue/command.ts";
import { Unretained } from "../queue/deferred-release.ts";
import { hostQueue, type Queue, type QueueState, queueStateOf } from "../queue/queue.ts";
import type { Enqueue } from "../queue/raw-enqueue.ts";
import { type Slot, UNSET } from "./argument-slot.ts";
import { type Kernel, KernelState, kernelStateOf } from "./kernel.ts";
import { type DriverSizes, type NDRange, NO_SIZES, planRange, rangeOf } from "./nd-range.ts";

/** Options of `enqueueKernel`. */
export interface LaunchOptions<WithEvent extends boolean = boolean> extends EnqueueOptions<WithEvent> {
  /** What `get_global_id` starts from, on each axis. */
  readonly offset?: readonly number[];
  /** Rounds the global size up to whole work-groups. The kernel must then skip the work-items past its data. */
  readonly roundUp?: boolean;
}

/** The checked sizes of a call of the functional API. */
export function rangeFor(
  kernel: KernelState,
  device: DeviceState,
  global: readonly number[],
  local: readonly number[],
  options: Pick<LaunchOptions, "offset" | "roundUp"> | undefined,
): NDRange {
  const roundUp = options !== undefined && flag("roundUp", options.roundUp);
  const offset = options?.offset;
  // `rangeOf` would also take a number, which this API refuses.
  return offset === undefined && Array.isArray(global) && Array.isArray(local)
    ? rangeOf(kernel, device, global, local, roundUp)
    : planRange(kernel, device, { global, local, offset, roundUp });
}

function unusable({ label, resolved: argument }: Slot): OpenCLError {
  const problem =
    argument !== UNSET && argument instanceof Resource ? `is ${argument.handle}. Set it again` : "is not set. Set it";
  return failure("InvalidArgument", `${label} ${problem} before the launch.`);
}

function tooMuchLocalMemory(kernel: KernelState, { device, spareLocalBytes }: NDRange, bytes: number): OpenCLError {
  const limit = device.facts.localMemSize;
  const name = `The local memory of ${kernel.name}, in bytes,`;
  return invalid(name, limit - spareLocalBytes + bytes, `at most ${limit}, which the device has`);
}

/** The driver does not know that a launch needs its shared memory and its samplers, so they are told. */
function keepSharedMemory(kernel: KernelState, queue: QueueState): void {
  for (const memory of [...kernel.slots.map((slot) => slot.argument), ...kernel.indirect]) {
    if (memory.released) {
      throw failure("InvalidArgument", `${kernel.name} reaches released shared memory. Call setIndirectSvm again.`);
    }
    if (memory instanceof Resource && memory.native instanceof Unretained) memory.native.usedOn(queue);
  }
}

/** Comes before a kernel is launched or recorded: checks its arguments, and keeps those that the driver would not. */
export function prepareArguments(queue: QueueState, kernel: KernelState, range: NDRange): void {
  const { slots } = kernel;
  let localBytes = 0;
  for (let index = 0; index < slots.length; index++) {
    const slot = slots[index] as Slot;
    if (slot.argument.released) throw unusable(slot);
    localBytes += slot.localBytes;
  }
  if (localBytes > range.spareLocalBytes) throw tooMuchLocalMemory(kernel, range, localBytes);
  if (kernel.needsKeeping) keepSharedMemory(kernel, queue);
}

function refusal(kernel: KernelState, status: number): OpenCLError {
  const advice = `${kernel.name} may need more registers or local memory than a group can have. Use less, or a smaller local size.`;
  return statusError(status, "clEnqueueNDRangeKernel", status === STATUS.OUT_OF_RESOURCES ? advice : undefined);
}

function noteLaunch(queue: QueueState, kernel: KernelState): void {
  if (queue.context.wasGated) queue.context.strategy.afterLaunch(queue, kernel.address);
}

function enqueueAsCommand<WithEvent extends boolean>(
  queue: QueueState,
  kernel: KernelState,
  { parts }: NDRange,
  options: EnqueueOptions<WithEvent>,
): Enqueued<WithEvent> {
  const command = new Command(queue, options);
  if (parts.length === 0) return command.skip();
  if (command.gates.length > 0) command.uses([kernel, ...kernel.slots.map((slot) => slot.resolved)]);
  const enqueues = parts.map(
    ({ dimensions, offset, global, local }): Enqueue =>
      (target, ...events) => {
        const status = cl.clEnqueueNDRangeKernel(target, kernel.address, dimensions, offset, global, local, ...events);
        if (status !== 0) throw refusal(kernel, status);
      },
  );
  const event = command.enqueueParts(kernel.name, enqueues);
  noteLaunch(queue, kernel);
  return event;
}

function enqueuePart(queue: QueueState, kernel: KernelState, { dimensions, offset, global, local }: DriverSizes): void {
  const status = cl.clEnqueueNDRangeKernel(
    queue.address,
    kernel.address,
    dimensions,
    offset,
    global,
    local,
    0,
    NULL,
    NULL,
  );
  if (status !== 0) throw refusal(kernel, status);
  noteLaunch(queue, kernel);
}

/** A launch without options. It takes the fast path unless the queue is profiled, or waits for a user event. */
function enqueue(queue: QueueState, kernel: KernelState, range: NDRange): void {
  if (queue.observer !== undefined || queue.barrierGates.length > 0) enqueueAsCommand(queue, kernel, range, {});
  else if (range.onlyPart) enqueuePart(queue, kernel, range.onlyPart);
  else for (const part of range.parts) enqueuePart(queue, kernel, part);
}

/** `launchKernel` for a caller that has just set every argument, to a number or to a live buffer. */
export function launchAsSet(queue: QueueState, kernel: KernelState, range: NDRange): void {
  if (kernel.needsKeeping || range.spareLocalBytes < 0) prepareArguments(queue, kernel, range);
  enqueue(queue, kernel, range);
}

/** Launches a live kernel on a live host queue of its context. */
export function launchKernel<WithEvent extends boolean = false>(
  queue: QueueState,
  kernel: KernelState,
  range: NDRange,
  options?: EnqueueOptions<WithEvent>,
): Enqueued<WithEvent> {
  prepareArguments(queue, kernel, range);
  if (options !== undefined) return enqueueAsCommand(queue, kernel, range, options);
  enqueue(queue, kernel, range);
  return undefined as Enqueued<WithEvent>;
}

/**
 * Launches a kernel over 1 to 3 dimensions, with the arguments that it has now. Each local size must divide its global
 * size; with `[]`, a good one is chosen for any global size. A global size of 0 does nothing.
 */
export function enqueueKernel<WithEvent extends boolean = false>(
  queue: Queue,
  kernel: Kernel,
  globalSize: readonly number[],
  localSize: readonly number[] = NO_SIZES,
  options?: LaunchOptions<WithEvent>,
): Result<Enqueued<WithEvent>> {
  try {
    if (arguments.length > 5) refuseExtra(arguments, 5);
    let target = queueStateOf(queue);
    let state = kernelStateOf(kernel);
    // The general lookups are slower, so they are left to word the errors.
    if (target?.released !== false || target.onDevice || target.beforeUse) target = hostQueue(queue);
    if (state?.context !== target.context || state.released)
      state = target.context.member(KernelState, "kernel", kernel);
    if (options !== undefined) commandOptions(options, "offset", "roundUp");
    const event = launchKernel(target, state, rangeFor(state, target.device, globalSize, localSize, options), options);
    return (event === undefined ? DONE : ok(event)) as Result<Enqueued<WithEvent>>;
  } catch (thrown) {
    return caught(thrown, [queue, kernel, globalSize, localSize, options]);
  }
}

/** Options of `enqueueNativeKernel`. */
export interface NativeKernelOptions<WithEvent extends boolean = boolean> extends EnqueueOptions<WithEvent> {
  /** The function's block starts with a pointer to the memory of each. */
  readonly buffers?: readonly Buffer[];
  /** A copy of these bytes follows the pointers. */
  readonly data?: ArrayBufferView;
}

/** Runs the C function `void f(void* block)` as a command, on a thread of the driver's. The pointer is not checked. */
export function enqueueNativeKernel<WithEvent extends boolean = false>(
  queue: Queue,
  functionPointer: number,
  options: NativeKernelOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 3, () => {
    const target = hostQueue(queue);
    const { buffers = [], data = new Uint8Array(0) } = commandOptions(options, "buffers", "data");
    target.device.require(target.device.facts.executionCapabilities.includes("nativeKernel"), "native kernels");
    // No system maps code into its first pages.
    if (integer("functionPointer", functionPointer) < 2 ** 16) {
      throw invalid("functionPointer", functionPointer, "the address of a C function");
    }
    const addresses = listOf(
      "buffers",
      buffers,
      (buffer, name) => target.context.member(BufferState, name, buffer).address,
    );
    const { block, byteSize, locations } = nativeKernelBlock(addresses, bytesOf(hostView("data", data)));
    const args = [functionPointer as Address, block, byteSize, addresses.length, words(addresses), locations] as const;
    return new Command(target, options).enqueue("native kernel", "clEnqueueNativeKernel", ...args);
  });
}
