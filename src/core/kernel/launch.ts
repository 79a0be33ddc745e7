import { hostView, integer, listOf } from "../../check.ts";
import { failure, invalid } from "../../errors.ts";
import { type Address, bytesOf, check, cl, NULL, nativeKernelBlock, words } from "../../ffi/index.ts";
import { attempt, caught, DONE, ok, type Result } from "../../result.ts";
import { type Buffer, BufferState } from "../memory/buffer.ts";
import { Resource } from "../object/handle.ts";
import { Command, commandOptions, type Enqueued, type EnqueueOptions } from "../queue/command.ts";
import { Unretained } from "../queue/deferred-release.ts";
import { hostQueue, type Queue, type QueueState, queueStateOf } from "../queue/queue.ts";
import { quickLaunch } from "./fast-path.ts";
import { type Kernel, KernelState, kernelStateOf } from "./kernel.ts";
import { grid, prepareGrid } from "./nd-range.ts";

/** Options of `enqueueKernel`. */
export interface LaunchOptions<WithEvent extends boolean = boolean> extends EnqueueOptions<WithEvent> {
  /** What `get_global_id` starts from, on each axis. */
  readonly offset?: readonly number[];
}

const NO_SIZES: readonly number[] = [];

/** The driver does not know that a launch needs its shared memory and its samplers, so they are told. */
export function keepSharedMemory(kernel: KernelState, queue: QueueState): void {
  for (const memory of [...kernel.slots.map((slot) => slot.argument), ...kernel.indirect]) {
    if (memory.released) {
      throw failure("InvalidArgument", `${kernel.name} reaches released shared memory. Call setIndirectSvm again.`);
    }
    if (memory instanceof Resource && memory.native instanceof Unretained) memory.native.usedOn(queue);
  }
}

function launch<WithEvent extends boolean>(
  queue: Queue,
  kernel: Kernel,
  globalSize: readonly number[],
  localSize: readonly number[],
  options: LaunchOptions<WithEvent> | undefined,
): Result<Enqueued<WithEvent>> {
  try {
    const target = hostQueue(queue);
    const state = target.context.member(KernelState, "kernel", kernel);
    const isPlain = options === undefined && target.observer === undefined && target.barrierGates.length === 0;
    const command = isPlain
      ? undefined
      : new Command(target, options === undefined ? {} : commandOptions(options, "offset"));
    prepareGrid(state, target.device, globalSize, localSize, options?.offset);
    if (state.needsKeeping) keepSharedMemory(state, target);
    if (grid.isEmpty) return ok(command?.skip() as Enqueued<WithEvent>);
    const { dimensions, offset, global, local } = grid;
    const name = "clEnqueueNDRangeKernel";
    if (command?.gates.length) command.uses([state, ...state.slots.map((slot) => slot.argument)]);
    if (command) return ok(command.enqueue(state.name, name, state.address, dimensions, offset, global, local));
    check(
      cl.clEnqueueNDRangeKernel(target.address, state.address, dimensions, offset, global, local, 0, NULL, NULL),
      name,
    );
    return DONE as Result<Enqueued<WithEvent>>;
  } catch (thrown) {
    return caught(thrown);
  }
}

/**
 * Launches a kernel over 1 to 3 dimensions, with the arguments that it has now. Each local size must divide its global
 * size; `[]` lets the driver choose. A global size of 0 does nothing.
 */
export function enqueueKernel<WithEvent extends boolean = false>(
  queue: Queue,
  kernel: Kernel,
  globalSize: readonly number[],
  localSize: readonly number[] = NO_SIZES,
  options?: LaunchOptions<WithEvent>,
): Result<Enqueued<WithEvent>> {
  const target = queueStateOf(queue);
  const state = kernelStateOf(kernel);
  const isUsual =
    options === undefined &&
    target?.released === false &&
    state?.released === false &&
    Array.isArray(globalSize) &&
    globalSize.length === 1 &&
    Array.isArray(localSize) &&
    localSize.length < 2;
  if (isUsual && quickLaunch(target, state, globalSize[0], localSize.length === 0 ? undefined : (localSize[0] ?? 0))) {
    return DONE as Result<Enqueued<WithEvent>>;
  }
  return launch(queue, kernel, globalSize, localSize, options);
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
  return attempt(() => {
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
