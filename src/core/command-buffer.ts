import { checkKeys, flag } from "../check.ts";
import { failure } from "../errors.ts";
import {
  type Address,
  CL,
  COMMAND_BUFFER_SYMBOLS,
  check,
  created,
  extensionLibrary,
  type Library,
  propertyList,
  query,
  word,
} from "../ffi/index.ts";
import type { Result } from "../result.ts";
import { apiCall } from "./api-call.ts";
import type { DeviceState } from "./device/device.ts";
import { type Kernel, KernelState } from "./kernel/kernel.ts";
import { type LaunchOptions, prepareArguments, rangeFor } from "./kernel/launch.ts";
import { type Buffer, BufferState } from "./memory/buffer.ts";
import { COPY_KEYS, type CopyRange, copyRange, fillRange, type RangeOptions } from "./memory/range.ts";
import { Handle, live, Resource, release, resourceOf } from "./object/handle.ts";
import { number } from "./object/info.ts";
import { Native } from "./object/native.ts";
import { Command, commandOptions, type Enqueued, type EnqueueOptions } from "./queue/command.ts";
import { EventState } from "./queue/event.ts";
import { isUnsetUserEvent } from "./queue/gate.ts";
import { hostQueue, type Queue, type QueueState } from "./queue/queue.ts";

/** Commands that are recorded once and replayed in one call, in the order of recording. Needs `cl_khr_command_buffer`. */
export class CommandBuffer extends Handle<"CommandBuffer"> {}

type Extension = Library<typeof COMMAND_BUFFER_SYMBOLS>;
type SyncArguments = [count: number, waitList: Uint32Array | null, own: Uint32Array, mutable: null];

/** Whether the device's revision of the extension is older than `revision`. It changed while it was provisional. */
function predates(device: DeviceState, revision: string): boolean {
  const entry = device.facts.extensionsWithVersion?.find(({ name }) => name === "cl_khr_command_buffer");
  device.require(entry, "a known revision of cl_khr_command_buffer (OpenCL 3.0)");
  return Bun.semver.order(entry?.version as string, revision) < 0;
}

/** Before 0.9.5, copies and fills had no `properties`, their third parameter. */
function openExtension(device: DeviceState): Extension {
  const current = extensionLibrary(device.platform.address, COMMAND_BUFFER_SYMBOLS);
  if (!predates(device, "0.9.5")) return current;
  for (const name of ["clCommandCopyBufferKHR", "clCommandFillBufferKHR"] as const) {
    const [returns, ...parameters] = COMMAND_BUFFER_SYMBOLS[name];
    const older = extensionLibrary(device.platform.address, {
      [name]: [returns, ...parameters.toSpliced(2, 1)] as const,
    });
    Object.defineProperty(current, name, {
      value: (...args: unknown[]) => (older[name] as CallableFunction)(...args.toSpliced(2, 1)),
    });
  }
  return current;
}

const extensions = new WeakMap<DeviceState, Extension>();

class CommandBufferState extends Resource {
  static readonly expected = "a CommandBuffer from createCommandBuffer";
  readonly handle: CommandBuffer = new CommandBuffer("CommandBuffer", this);
  finalized = false;
  /** The event of the latest replay, which the next waits for. An in-order queue needs none. */
  lastReplay: EventState | undefined;
  #lastSyncPoint: Uint32Array | null = null;
  /** A pool would hand out the block of an array that seemed forgotten. */
  readonly #used = new Set<Resource>();

  constructor(
    address: Address,
    readonly queue: QueueState,
    readonly khr: Extension,
  ) {
    super(new Native(address, khr.clReleaseCommandBufferKHR, [queue.native]));
  }

  /** Records a command behind the last one, and keeps what it uses. */
  record(name: string, uses: readonly unknown[], run: (...sync: SyncArguments) => number): void {
    if (this.finalized) {
      throw failure("InvalidArgument", `commandBuffer is ${this.handle}, which is finalized. Record into a new one.`);
    }
    const syncPoint = new Uint32Array(1);
    check(run(this.#lastSyncPoint ? 1 : 0, this.#lastSyncPoint, syncPoint, null), name);
    this.#lastSyncPoint = syncPoint;
    for (const used of uses.filter((used) => used instanceof Resource)) {
      this.native.keep(used.native);
      this.#used.add(used);
    }
  }

  override release(): void {
    this.lastReplay?.release();
    this.#used.clear();
    super.release();
  }

  override retain(): void {
    check(this.khr.clRetainCommandBufferKHR(this.address), "clRetainCommandBufferKHR");
  }
}

/** An empty command buffer that replays on `queue`. */
export function createCommandBuffer(queue: Queue): Result<CommandBuffer> {
  return apiCall(arguments, 1, () => {
    const state = hostQueue(queue);
    const { device } = state;
    device.require(device.facts.extensions.includes("cl_khr_command_buffer"), "cl_khr_command_buffer");
    const khr = extensions.get(device) ?? openExtension(device);
    extensions.set(device, khr);
    // Early revisions refuse a replay while the last one is pending, unless this is asked for.
    const capabilities = number(query("clGetDeviceInfo", [device.address], CL.DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR));
    const simultaneous = capabilities & CL.COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR;
    const list = simultaneous
      ? propertyList([CL.COMMAND_BUFFER_FLAGS_KHR, CL.COMMAND_BUFFER_SIMULTANEOUS_USE_KHR])
      : null;
    const address = created("clCreateCommandBufferKHR", (status) =>
      khr.clCreateCommandBufferKHR(1, word(state.address), list, status),
    );
    return new CommandBufferState(address, state, khr).handle;
  });
}

/** Records a launch, with the arguments that the kernel has now. */
export function recordKernel(
  commandBuffer: CommandBuffer,
  kernel: Kernel,
  globalSize: readonly number[],
  localSize: readonly number[] = [],
  options: Pick<LaunchOptions, "offset" | "roundUp"> = {},
): Result<void> {
  return apiCall(arguments, 5, () => {
    const state = live(CommandBufferState, "commandBuffer", commandBuffer);
    const launched = state.queue.context.member(KernelState, "kernel", kernel);
    checkKeys("options", options, ["offset", "roundUp"]);
    const range = rangeFor(launched, state.queue.device, globalSize, localSize, options);
    prepareArguments(state.queue, launched, range);
    if (range.parts.length === 0) return;
    // PoCL 3.1 reads a kernel's arguments at each replay, so it is given a copy that nobody can change.
    using copy = predates(state.queue.device, "0.9.5") ? launched.clone().handle : undefined;
    const recorded = (resourceOf(copy) ?? launched) as KernelState;
    const uses = [recorded, ...launched.slots.map((slot) => slot.resolved), ...launched.indirect];
    for (const { dimensions, offset, global, local } of range.parts) {
      state.record("clCommandNDRangeKernelKHR", uses, (...sync) =>
        state.khr.clCommandNDRangeKernelKHR(
          state.address,
          null,
          null,
          recorded.address,
          dimensions,
          offset,
          global,
          local,
          ...sync,
        ),
      );
    }
  });
}

/** Records a `copyBuffer`. */
export function recordCopy(
  commandBuffer: CommandBuffer,
  source: Buffer,
  target: Buffer,
  options: CopyRange = {},
): Result<void> {
  return apiCall(arguments, 4, () => {
    const state = live(CommandBufferState, "commandBuffer", commandBuffer);
    const from = state.queue.context.member(BufferState, "source", source);
    const to = state.queue.context.member(BufferState, "target", target);
    const range = copyRange(from, to, checkKeys("options", options, COPY_KEYS));
    if (range[2] === 0) return;
    state.record("clCommandCopyBufferKHR", [from, to], (...sync) =>
      state.khr.clCommandCopyBufferKHR(state.address, null, null, from.address, to.address, ...range, ...sync),
    );
  });
}

/** Records a `fillBuffer`. */
export function recordFill(
  commandBuffer: CommandBuffer,
  buffer: Buffer,
  pattern: ArrayBufferView,
  options: RangeOptions = {},
): Result<void> {
  return apiCall(arguments, 4, () => {
    const state = live(CommandBufferState, "commandBuffer", commandBuffer);
    const memory = state.queue.context.member(BufferState, "buffer", buffer);
    const range = fillRange("buffer", memory, pattern, checkKeys("options", options, ["offset", "count"]));
    if (range[1] === 0) return;
    state.record("clCommandFillBufferKHR", [memory], (...sync) =>
      state.khr.clCommandFillBufferKHR(
        state.address,
        null,
        null,
        memory.address,
        pattern,
        pattern.byteLength,
        ...range,
        ...sync,
      ),
    );
  });
}

/** Replays the recorded commands, after any earlier replay. The first replay ends the recording. */
export function enqueueCommandBuffer<WithEvent extends boolean = false>(
  commandBuffer: CommandBuffer,
  options: EnqueueOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 2, () => {
    const state = live(CommandBufferState, "commandBuffer", commandBuffer);
    const { address, khr, queue, lastReplay } = state;
    const wantsEvent = flag("event", commandOptions(options).event);
    const command = new Command(queue, { ...options, event: wantsEvent || queue.outOfOrder });
    if (!state.finalized) check(khr.clFinalizeCommandBufferKHR(address), "clFinalizeCommandBufferKHR");
    state.finalized = true;
    // Replays that overlap are undefined, unless the driver has simultaneous use.
    if (lastReplay) command.after(lastReplay);
    queue.device.require(
      queue.context.strategy.canGateCommandBuffers || !command.gates.some(isUnsetUserEvent),
      "command buffers that wait behind an unset user event",
    );
    const event = command
      .uses([state])
      .submit("command buffer", (...events) =>
        check(khr.clEnqueueCommandBufferKHR(0, null, address, ...events), "clEnqueueCommandBufferKHR"),
      );
    if (queue.outOfOrder) {
      state.lastReplay = live(EventState, "event", event).copy();
      lastReplay?.release();
      if (!wantsEvent) event?.[Symbol.dispose]();
    }
    return (wantsEvent ? event : undefined) as Enqueued<WithEvent>;
  });
}

/** What `commandBufferInfo` gives. */
export interface CommandBufferInfo {
  readonly queue: Queue;
  /** It has been replayed, and takes no more commands. */
  readonly finalized: boolean;
}

/** A command buffer's queue and state. */
export function commandBufferInfo(commandBuffer: CommandBuffer): Result<CommandBufferInfo> {
  return apiCall(arguments, 1, () => {
    const { queue, finalized } = live(CommandBufferState, "commandBuffer", commandBuffer);
    return { queue: queue.handle, finalized };
  });
}

/** Releases a command buffer. Replays that were already enqueued still run. */
export function releaseCommandBuffer(commandBuffer: CommandBuffer): Result<void> {
  return release(CommandBufferState, "commandBuffer", commandBuffer, arguments);
}
