import { failure, invalid } from "../errors.ts";
import { cl } from "../ffi/loader.ts";
import { bytesOf, nativeKernelBlock, words } from "../ffi/marshal.ts";
import { check } from "../ffi/status.ts";
import { type Address, NULL } from "../ffi/symbols.ts";
import { attempt, caught, DONE, ok, type Result } from "../result.ts";
import { type Buffer, BufferState } from "./buffer.ts";
import { hostView, integer, listOf } from "./check.ts";
import { Command, commandOptions, type Enqueued, type EnqueueOptions } from "./command.ts";
import type { Event } from "./event.ts";
import { grid, prepareGrid } from "./grid.ts";
import { Resource } from "./handle.ts";
import { type Kernel, type KernelState, liveKernel } from "./kernel.ts";
import { hostQueue, type Queue, type QueueState } from "./queue.ts";
import { Unretained } from "./usage.ts";

/** Options of `enqueueKernel`. */
export interface LaunchOptions<WithEvent extends boolean = boolean> extends EnqueueOptions<WithEvent> {
  /** What `get_global_id` starts from, on each axis. */
  readonly offset?: readonly number[];
}

const NO_SIZES: readonly number[] = [];

/** The driver does not know that a launch needs its shared memory and its samplers, so they are told. */
export function keepSharedMemory(kernel: KernelState, queue: QueueState): void {
  for (const memory of [...kernel.slots.map((slot) => slot.argument), ...kernel.indirect]) {
    if (memory.released)
      throw failure("InvalidArgument", `${kernel.name} reaches released shared memory. Call setIndirectSvm again.`);
    if (memory instanceof Resource && memory.native instanceof Unretained) memory.native.usedOn(queue);
  }
}

export function launch(
  queue: QueueState,
  kernel: KernelState,
  globalSize: readonly number[],
  localSize: readonly number[],
  options?: LaunchOptions,
): Event | undefined {
  const isPlain = options === undefined && queue.observer === undefined && queue.barrierGates.length === 0;
  const command = isPlain
    ? undefined
    : new Command(queue, options === undefined ? {} : commandOptions(options, "offset"));
  prepareGrid(kernel, queue.device, globalSize, localSize, options?.offset);
  if (kernel.needsKeeping) keepSharedMemory(kernel, queue);
  if (grid.isEmpty) return command?.skip();
  const { dimensions, offset, global, local } = grid;
  const name = "clEnqueueNDRangeKernel";
  if (command) return command.enqueue(kernel.name, name, kernel.address, dimensions, offset, global, local);
  check(
    cl.clEnqueueNDRangeKernel(queue.address, kernel.address, dimensions, offset, global, local, 0, NULL, NULL),
    name,
  );
  return undefined;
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
  try {
    const target = hostQueue(queue);
    const state = liveKernel("kernel", kernel);
    if (state.context !== target.context) throw target.context.foreign("kernel", kernel);
    const event = launch(target, state, globalSize, localSize, options);
    return (event === undefined ? DONE : ok(event)) as Result<Enqueued<WithEvent>>;
  } catch (thrown) {
    return caught(thrown);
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
  return attempt(() => {
    const target = hostQueue(queue);
    const { buffers = [], data = new Uint8Array(0) } = commandOptions(options, "buffers", "data");
    target.device.require(target.device.facts.executionCapabilities.includes("nativeKernel"), "native kernels");
    // No system maps code into its first pages.
    if (integer("functionPointer", functionPointer) < 2 ** 16)
      throw invalid("functionPointer", functionPointer, "the address of a C function");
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
