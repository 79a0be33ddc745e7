import { type Address, CL, check, cl, type SymbolName } from "../../ffi/index.ts";
import type { DeviceState } from "../device/device.ts";
import { CHUNK_BYTES } from "../device/staging.ts";
import type { Native } from "../object/native.ts";
import { finalStatus, polledStatus } from "./event-status.ts";
import type { Gate } from "./gate.ts";
import type { QueueState } from "./queue.ts";
import { addressesOf, type Dependency, type Enqueue, eventFrom } from "./raw-enqueue.ts";

/** A command that waits for closed gates. */
export interface GatedCommand {
  readonly queue: QueueState;
  readonly gates: readonly Gate[];
  /** Its wait list. */
  readonly dependencies: readonly Dependency[];
  /** The kernel and the memory that it uses. */
  readonly objects: readonly Native[];
  /** A marker or barrier of an out-of-order queue, whose wait list must stay empty to mean "everything". */
  readonly waitsForAll: boolean;
  readonly isBarrier: boolean;
  readonly run: Enqueue;
}

/**
 * The steps of running a queue on which drivers differ. Each context has one strategy: `STANDARD`, with the parts
 * that its driver gets wrong replaced by drivers/strategy.ts.
 */
export interface QueueStrategy {
  /** What the user's `flush` does. */
  flush(queue: QueueState): void;
  /** Gets a queue's commands going without blocking, so that polling will see them end. */
  start(queue: QueueState): void;
  /** Whether `wait` would return without waiting for the device. The command waits for no unset user event. */
  hasEnded(command: Dependency): boolean;
  /** Blocks until the command has ended, and gives its status. */
  wait(command: Dependency): number;
  /** Enqueues a command that waits for closed gates, and gives its event. */
  enqueueGated(command: GatedCommand): Address;
  /** Is called when a user event has been set, before the objects that it kept are released. */
  afterUserEvent(): void;
  /** Is called for each launch, once any command of the context has waited for a gate. */
  afterLaunch(queue: QueueState, kernel: Address): void;
  /** Gives a kernel back to the driver. Its launches may not have ended. */
  releaseKernel(kernel: Address): void;
  /** Is called just before a queue goes back to the driver. No command in it waits for a closed gate any more. */
  beforeQueueRelease(queue: Address): void;
  /** The gates that a marker with a wait list waits for, given those of that list. */
  markerGates(queue: QueueState, gates: readonly Gate[]): readonly Gate[];
  /** Whether a migration is safe to enqueue. It is only a hint, so it can be left out. */
  canMigrate(queue: QueueState, gates: readonly Gate[]): boolean;
  /** Turns a time from a device's profiling clock into nanoseconds. */
  nanoseconds(time: bigint, device: DeviceState): bigint;
  /** Whether a command buffer may wait for an unset user event. */
  readonly canGateCommandBuffers: boolean;
  /** Calls that must ask for an event, even if nobody wants it. */
  readonly callsNeedingEvent: readonly SymbolName[];
  /** The most that one command of an asynchronous transfer moves. */
  readonly chunkBytes: number;
}

const flush = ({ address }: QueueState): void => check(cl.clFlush(address), "clFlush");

/** Plain OpenCL. */
export const STANDARD: QueueStrategy = {
  flush,
  start: flush,
  hasEnded: ({ address }) => polledStatus(address) <= CL.COMPLETE,
  wait: ({ address }) => finalStatus(address),
  enqueueGated: ({ run, queue, dependencies }) => eventFrom(run, queue.address, addressesOf(dependencies)),
  afterUserEvent() {},
  afterLaunch() {},
  releaseKernel: (kernel) => cl.clReleaseKernel(kernel),
  beforeQueueRelease() {},
  markerGates: (_, gates) => gates,
  canMigrate: () => true,
  nanoseconds: (time) => time,
  canGateCommandBuffers: true,
  callsNeedingEvent: [],
  chunkBytes: CHUNK_BYTES,
};
