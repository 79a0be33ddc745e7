import { integer } from "../../check.ts";
import { failure, invalid } from "../../errors.ts";
import { type Address, CL, call, cl, create, STATUS, statusError } from "../../ffi/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { type Context, ContextState } from "../device/context.ts";
import { settleUserEvent } from "../drivers/failed-event/latch.ts";
import { Handle, live, Resource, release } from "../object/handle.ts";
import { type Info, nameOf, nanoseconds, number, oneOf, readInfo } from "../object/info.ts";
import { Native } from "../object/native.ts";
import { polledStatus } from "./event-status.ts";
import { anyFailed, Gate } from "./gate.ts";
import type { Queue, QueueState } from "./queue.ts";
import type { QueueStrategy } from "./strategy.ts";

/** The progress of one command, or a signal that the host gives. */
export class Event extends Handle<"Event"> {}

export const EVENT_STATUSES = {
  queued: CL.QUEUED,
  submitted: CL.SUBMITTED,
  running: CL.RUNNING,
  complete: CL.COMPLETE,
} as const;

const COMMAND_TYPES = {
  kernel: CL.COMMAND_NDRANGE_KERNEL,
  task: CL.COMMAND_TASK,
  nativeKernel: CL.COMMAND_NATIVE_KERNEL,
  readBuffer: CL.COMMAND_READ_BUFFER,
  writeBuffer: CL.COMMAND_WRITE_BUFFER,
  copyBuffer: CL.COMMAND_COPY_BUFFER,
  fillBuffer: CL.COMMAND_FILL_BUFFER,
  mapBuffer: CL.COMMAND_MAP_BUFFER,
  readBufferRect: CL.COMMAND_READ_BUFFER_RECT,
  writeBufferRect: CL.COMMAND_WRITE_BUFFER_RECT,
  copyBufferRect: CL.COMMAND_COPY_BUFFER_RECT,
  readImage: CL.COMMAND_READ_IMAGE,
  writeImage: CL.COMMAND_WRITE_IMAGE,
  copyImage: CL.COMMAND_COPY_IMAGE,
  fillImage: CL.COMMAND_FILL_IMAGE,
  mapImage: CL.COMMAND_MAP_IMAGE,
  copyImageToBuffer: CL.COMMAND_COPY_IMAGE_TO_BUFFER,
  copyBufferToImage: CL.COMMAND_COPY_BUFFER_TO_IMAGE,
  unmap: CL.COMMAND_UNMAP_MEM_OBJECT,
  migrate: CL.COMMAND_MIGRATE_MEM_OBJECTS,
  marker: CL.COMMAND_MARKER,
  barrier: CL.COMMAND_BARRIER,
  user: CL.COMMAND_USER,
  copySvm: CL.COMMAND_SVM_MEMCPY,
  fillSvm: CL.COMMAND_SVM_MEMFILL,
  mapSvm: CL.COMMAND_SVM_MAP,
  unmapSvm: CL.COMMAND_SVM_UNMAP,
  migrateSvm: CL.COMMAND_SVM_MIGRATE_MEM,
  commandBuffer: CL.COMMAND_COMMAND_BUFFER_KHR,
} as const;

const EVENT_INFO = {
  commandType: [CL.EVENT_COMMAND_TYPE, oneOf(COMMAND_TYPES)],
  referenceCount: [CL.EVENT_REFERENCE_COUNT, number],
} as const;

/** What `eventInfo` gives. */
export interface EventInfo extends Info<typeof EVENT_INFO> {
  readonly status: keyof typeof EVENT_STATUSES | "failed";
  readonly context: Context;
  /** A user event has none. */
  readonly queue: Queue | undefined;
}

const START_TIMES = {
  queued: [CL.PROFILING_COMMAND_QUEUED, nanoseconds],
  submit: [CL.PROFILING_COMMAND_SUBMIT, nanoseconds],
  start: [CL.PROFILING_COMMAND_START, nanoseconds],
} as const;

const END_TIMES = {
  end: [CL.PROFILING_COMMAND_END, nanoseconds],
  complete: [CL.PROFILING_COMMAND_COMPLETE, nanoseconds, 2],
} as const;

/** A command's times, in nanoseconds on the device's clock. */
export interface EventProfile extends Info<typeof START_TIMES>, Info<typeof END_TIMES> {}

export class EventState extends Resource {
  static readonly expected = "an Event, from createUserEvent or from an enqueue with { event: true }";
  readonly handle: Event = new Event("Event", this);
  readonly context: ContextState;
  /** A user event has none. */
  readonly queue: QueueState | undefined;
  /** The gates that the command waited for when it was enqueued. A user event has one: itself. */
  readonly gates: readonly Gate[];
  /** Where a command was enqueued in parts, `address` is the last part's event, and this is the first's. */
  readonly firstPart: Address | undefined;

  constructor(
    native: Native,
    context: ContextState,
    queue: QueueState | undefined,
    gates: readonly Gate[],
    firstPart?: Address,
  ) {
    super(native);
    this.context = context;
    this.queue = queue;
    this.gates = gates;
    this.firstPart = firstPart;
  }

  /** A second handle to the event of a command, to be released on its own. */
  copy(): EventState {
    return new EventState(this.native.hold(), this.context, this.queue, this.gates, this.firstPart);
  }

  override retain(): void {
    call("clRetainEvent", this.address);
  }

  override release(): void {
    if (this.queue === undefined) failIfUnset(this.address, this.gates[0] as Gate, this.context.strategy);
    super.release();
  }
}

export function nativeEvent(address: Address, queue: QueueState): Native {
  return new Native(address, cl.clReleaseEvent, [queue.native]);
}

/** Nobody can set the event any more, so what waits for it fails rather than hangs. */
function failIfUnset(event: Address, gate: Gate, strategy: QueueStrategy): void {
  if (gate.state !== "closed") return;
  cl.clSetUserEventStatus(event, STATUS.INVALID_EVENT);
  settleUserEvent(gate, STATUS.INVALID_EVENT, strategy);
}

// Apart from the state, which its closure must not keep alive: see Native.
function nativeUserEvent(address: Address, context: Native, strategy: QueueStrategy): [Native, Gate] {
  const gate: Gate = new Gate(() => {
    // Another native library may have set it through the raw handle.
    const status = polledStatus(address);
    if (status <= CL.COMPLETE) settleUserEvent(gate, status, strategy);
  }, address);
  const destroy = (): void => {
    failIfUnset(address, gate, strategy);
    cl.clReleaseEvent(address);
  };
  return [new Native(address, destroy, [context]), gate];
}

/** An event that the host completes, to hold commands back until then. Releasing it unset fails those commands. */
export function createUserEvent(context: Context): Result<Event> {
  return apiCall(arguments, 1, () => {
    const owner = live(ContextState, "context", context);
    const [native, gate] = nativeUserEvent(create("clCreateUserEvent", owner.address), owner.native, owner.strategy);
    return new EventState(native, owner, undefined, [gate]).handle;
  });
}

/** Completes a user event with 0, or fails it, and the commands that wait for it, with a negative code. */
export function setUserEventStatus(event: Event, status: number): Result<void> {
  return apiCall(arguments, 2, () => {
    const { address, context, queue, gates } = live(EventState, "event", event);
    if (queue !== undefined) throw invalid("event", event, "an event from createUserEvent");
    integer("status", status, -(2 ** 31), 0);
    const gate = gates[0] as Gate;
    if (gate.state !== "closed") {
      throw failure("InvalidArgument", `event is ${event}, which is already set. Create a new one.`);
    }
    call("clSetUserEventStatus", address, status);
    settleUserEvent(gate, status, context.strategy);
  });
}

/** An event's status, command and queue. */
export function eventInfo(event: Event): Result<EventInfo> {
  return apiCall(arguments, 1, () => {
    const { address, context, queue, gates, firstPart } = live(EventState, "event", event);
    const hasBegun = firstPart !== undefined && polledStatus(firstPart) <= CL.RUNNING;
    const code = Math.min(polledStatus(address), hasBegun ? CL.RUNNING : CL.QUEUED);
    const status = (anyFailed(gates) ? undefined : nameOf(EVENT_STATUSES, code)) ?? "failed";
    const info = readInfo("clGetEventInfo", [address], EVENT_INFO, context.version);
    return { ...info, status, context: context.handle, queue: queue?.handle };
  });
}

/** The times of a completed command, from a queue with `profiling`. */
export function eventProfile(event: Event): Result<EventProfile> {
  return apiCall(arguments, 1, () => {
    const { address, context, queue, firstPart = address } = live(EventState, "event", event);
    if (queue === undefined) {
      const advice = "A user event has no times. Ask for those of a command that waits for it.";
      throw statusError(STATUS.PROFILING_INFO_NOT_AVAILABLE, "clGetEventProfilingInfo", advice);
    }
    const times = {
      ...readInfo("clGetEventProfilingInfo", [firstPart], START_TIMES, context.version),
      ...readInfo("clGetEventProfilingInfo", [address], END_TIMES, context.version),
    };
    const converted = Object.entries(times).map(([name, time]) => [
      name,
      context.strategy.nanoseconds(time, queue.device),
    ]);
    return Object.fromEntries(converted) as EventProfile;
  });
}

/** Releases an event. Its command still runs. */
export function releaseEvent(event: Event): Result<void> {
  return release(EventState, "event", event, arguments);
}
