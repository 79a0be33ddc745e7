import { checkKeys, flag, integer, type Properties, properties } from "../../check.ts";
import { invalid } from "../../errors.ts";
import { type Address, CL, call, check, cl, create, propertyList } from "../../ffi/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { type Context, ContextState } from "../device/context.ts";
import type { Device, DeviceState } from "../device/device.ts";
import { queueProperties } from "../device/device-info.ts";
import { releaseWhenIdle } from "../drivers/intel-idle-queue.ts";
import { forgetQueue, noteQueue } from "../drivers/pocl-binary.ts";
import { Handle, live, Resource, release } from "../object/handle.ts";
import { type Info, number, numbers, readInfo } from "../object/info.ts";
import { Native } from "../object/native.ts";
import type { Event } from "./event.ts";
import { closedGates, type Gate, NO_GATES, requireOpen } from "./gate.ts";

/** A queue of commands for one device. */
export class Queue extends Handle<"Queue"> {
  readonly #state: QueueState;

  static stateOf(value: unknown): QueueState | undefined {
    return typeof value === "object" && value !== null && #state in value ? value.#state : undefined;
  }

  constructor(state: QueueState) {
    super("Queue", state);
    this.#state = state;
  }
}

/** `resourceOf` for the fast path: it sees one class only, so it compiles to a few instructions. */
export const queueStateOf = Queue.stateOf;

/** Options of `createQueue`. */
export interface QueueOptions {
  /** Commands may run in any order that their wait lists allow. */
  readonly outOfOrder?: boolean;
  /** Events carry times, for `eventProfile`. */
  readonly profiling?: boolean;
  /** A queue for kernels to enqueue into, not for the host. `"default"` makes it their `get_default_queue()`. */
  readonly onDevice?: boolean | "default";
  /** The size of an on-device queue. */
  readonly byteSize?: number;
  /** Extensions' queue properties. They are unchecked. OpenCL 2.0. */
  readonly properties?: Properties;
}

const QUEUE_INFO = {
  properties: [CL.QUEUE_PROPERTIES, queueProperties],
  referenceCount: [CL.QUEUE_REFERENCE_COUNT, number],
  propertiesArray: [CL.QUEUE_PROPERTIES_ARRAY, numbers, 3],
} as const;

const DEVICE_QUEUE_INFO = { ...QUEUE_INFO, byteSize: [CL.QUEUE_SIZE, number, 2] } as const;

/** What `queueInfo` gives. */
export interface QueueInfo extends Info<typeof DEVICE_QUEUE_INFO> {
  readonly context: Context;
  readonly device: Device;
  /** The device's default on-device queue in this context. */
  readonly deviceDefault: Queue | undefined;
}

// Apart from the state, which its closure must not keep alive: see Native.
function nativeQueue(
  address: Address,
  { native, strategy }: ContextState,
  release: (queue: Address) => unknown,
): Native {
  const destroy = (): void => {
    strategy.beforeQueueRelease(address);
    forgetQueue(address);
    release(address);
  };
  return new Native(address, destroy, [native]);
}

export class QueueState extends Resource {
  static readonly expected = "a Queue from createQueue";
  readonly handle: Queue = new Queue(this);
  readonly outOfOrder: boolean;
  readonly onDevice: boolean;
  readonly profiling: boolean;
  /** The gates that at least one command in this queue waits for. */
  gates: readonly Gate[] = NO_GATES;
  /**
   * The gates that every later command will wait for. In order, those are all of `gates`. Out of order, a later command
   * depends only on the gates of barriers, and has the others in their `orderingOnly` form.
   */
  barrierGates: readonly Gate[] = NO_GATES;
  /** Whether any command in this queue has ever waited for a gate. */
  wasGated = false;
  /** Is given an event for every command, and releases it. */
  observer: ((label: string, event: Event) => void) | undefined;
  /** Is called before each use through `handle`, by an owner that holds commands back. The owner uses `aliasOf` it. */
  beforeUse: (() => void) | undefined;
  readonly context: ContextState;
  readonly device: DeviceState;

  constructor(address: Address, context: ContextState, device: DeviceState, bits: number) {
    const outOfOrder = (bits & CL.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) !== 0;
    const onDevice = (bits & CL.QUEUE_ON_DEVICE) !== 0;
    super(nativeQueue(address, context, outOfOrder && !onDevice ? releaseWhenIdle : cl.clReleaseCommandQueue));
    this.context = context;
    this.device = device;
    this.outOfOrder = outOfOrder;
    this.onDevice = onDevice;
    this.profiling = (bits & CL.QUEUE_PROFILING_ENABLE) !== 0;
    noteQueue(this);
  }

  /** The closed gates that the next command would wait for. */
  gatesAhead(): readonly Gate[] {
    if (this.barrierGates.length > 0) this.barrierGates = closedGates(this.barrierGates);
    return this.barrierGates;
  }

  /** Notes that a command was enqueued behind `gates`. */
  holdBehind(gates: readonly Gate[], isBarrier = false): void {
    this.wasGated = true;
    this.context.wasGated = true;
    for (const gate of gates) gate.keep(this.native);
    this.gates = closedGates(this.gates, gates);
    // An out-of-order queue need not let later commands pass. NVIDIA's does not, nor does PoCL's for a blocking one.
    const holding = isBarrier || !this.outOfOrder ? gates : closedGates(gates).map((gate) => gate.orderingOnly);
    this.barrierGates = closedGates(this.barrierGates, holding);
  }

  /** Gets the commands going, without blocking. */
  start(): void {
    this.context.strategy.start(this);
  }

  override describe(): string {
    return this.device.facts.name;
  }

  override retain(): void {
    call("clRetainCommandQueue", this.address);
  }
}

/** The argument `queue`, which must take commands from the host. */
export function hostQueue(value: unknown): QueueState {
  const queue = live(QueueState, "queue", value);
  if (queue.onDevice) throw invalid("queue", value, "a host queue; only kernels use an on-device queue");
  if (value === queue.handle) queue.beforeUse?.();
  return queue;
}

/** A second handle, which does not call `beforeUse`. */
export function aliasOf(queue: Queue): Queue {
  return new Queue(hostQueue(queue));
}

const defaultQueues = new WeakMap<ContextState, Map<DeviceState, QueueState>>();

function noteDefault(queue: QueueState): void {
  defaultQueues.set(queue.context, new Map(defaultQueues.get(queue.context)).set(queue.device, queue));
}

function queueBits(device: DeviceState, { outOfOrder, profiling, onDevice }: QueueOptions): number {
  let bits = flag("profiling", profiling) ? CL.QUEUE_PROFILING_ENABLE : 0;
  if (flag("outOfOrder", outOfOrder)) {
    device.require(device.facts.queueOnHostProperties.includes("outOfOrder"), "out-of-order queues");
    bits |= CL.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  }
  if (onDevice === "default" || flag("onDevice", onDevice)) {
    if (outOfOrder === false)
      throw invalid("outOfOrder", false, "true or none: an on-device queue is always out of order");
    // PoCL 3.1 reports on-device queues, and exits the process when asked for one.
    const { maxOnDeviceQueues, deviceEnqueueCapabilities = ["supported"] } = device.facts;
    device.require(
      maxOnDeviceQueues && deviceEnqueueCapabilities.includes("supported"),
      "device-side enqueue (OpenCL 2.0)",
    );
    bits |= CL.QUEUE_ON_DEVICE | CL.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  }
  return onDevice === "default" ? bits | CL.QUEUE_ON_DEVICE_DEFAULT : bits;
}

/** A queue for one of the context's devices. It runs its commands in order unless the options say otherwise. */
export function createQueue(context: Context, device: Device, options: QueueOptions = {}): Result<Queue> {
  return apiCall(arguments, 3, () => {
    const owner = live(ContextState, "context", context);
    const target = owner.device("device", device);
    const { onDevice, byteSize } = checkKeys("options", options, [
      "outOfOrder",
      "profiling",
      "onDevice",
      "byteSize",
      "properties",
    ]);
    const bits = queueBits(target, options);
    const list = [CL.QUEUE_PROPERTIES, bits, ...properties(options.properties)];
    if (byteSize !== undefined) {
      if (!onDevice) throw invalid("byteSize", byteSize, "none: only an on-device queue has a size");
      list.push(CL.QUEUE_SIZE, integer("byteSize", byteSize, 1, target.facts.queueOnDeviceMaxSize));
    }
    if (options.properties) target.requireVersion(2, "queue properties");
    // The older call is deprecated, but it is the one that every library has.
    const address =
      onDevice || options.properties
        ? create("clCreateCommandQueueWithProperties", owner.address, target.address, propertyList(list))
        : create("clCreateCommandQueue", owner.address, target.address, bits);
    const queue = new QueueState(address, owner, target, bits);
    if (onDevice === "default") noteDefault(queue);
    return queue.handle;
  });
}

/** Makes an on-device queue the one that kernels get from `get_default_queue()`. OpenCL 2.1. */
export function setDefaultDeviceQueue(queue: Queue): Result<void> {
  return apiCall(arguments, 1, () => {
    const state = live(QueueState, "queue", queue);
    const { context, device } = state;
    if (!state.onDevice) throw invalid("queue", queue, "a queue created with { onDevice: true }");
    device.requireVersion(2.1, "a replaceable default queue");
    device.require(
      device.facts.deviceEnqueueCapabilities?.includes("replaceableDefault") ?? true,
      "a replaceable default queue",
    );
    call("clSetDefaultDeviceCommandQueue", context.address, device.address, state.address);
    noteDefault(state);
  });
}

/** A queue's context, device and properties. The handles are the very ones that it was made from. */
export function queueInfo(queue: Queue): Result<QueueInfo> {
  return apiCall(arguments, 1, () => {
    const { address, context, device, onDevice } = live(QueueState, "queue", queue);
    const info = readInfo(
      "clGetCommandQueueInfo",
      [address],
      onDevice ? DEVICE_QUEUE_INFO : QUEUE_INFO,
      device.version,
    );
    const deviceDefault = defaultQueues.get(context)?.get(device)?.handle;
    return { ...info, context: context.handle, device: device.handle, deviceDefault };
  });
}

/** Sends the queued commands to the device, without waiting for them. */
export function flush(queue: Queue): Result<void> {
  return apiCall(arguments, 1, () => {
    const state = hostQueue(queue);
    state.context.strategy.flush(state);
  });
}

/** Blocks until every queued command has ended. `finishAsync` leaves the event loop running. */
export function finish(queue: Queue): Result<void> {
  return apiCall(arguments, 1, () => {
    const { address, gates } = hostQueue(queue);
    requireOpen(gates);
    check(cl.clFinish(address), "clFinish");
  });
}

/** Releases a queue. Its commands still run. */
export function releaseQueue(queue: Queue): Result<void> {
  return release(QueueState, "queue", queue, arguments);
}
