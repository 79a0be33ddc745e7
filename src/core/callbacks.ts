import { callable, choice } from "../check.ts";
import { type Address, CallbackQueue, call, STATUS, statusError } from "../ffi/index.ts";
import { err, ok, type Result } from "../result.ts";
import { apiCall } from "./api-call.ts";
import { type Context, ContextState } from "./device/context.ts";
import { callAfterOwnRelease } from "./drivers/nvidia-context-callback.ts";
import { type Memory, MemoryState } from "./memory/memory.ts";
import { live } from "./object/handle.ts";
import { watch } from "./object/poll.ts";
import { EVENT_STATUSES, type Event, EventState } from "./queue/event.ts";
import { anyFailed, type Gate, isUnsetUserEvent } from "./queue/gate.ts";

// The driver's own callbacks. They arrive from the event loop within about 10 ms, and do not keep the process alive.

/** Calls `deliver` once, when the driver has called back or `givenUp` says that it may never. */
function once(
  kind: "destroyed" | "reached",
  register: (callback: Address, userData: Address) => void,
  deliver: (errorStatus: number) => void,
  givenUp?: () => boolean,
): void {
  const callbacks = new CallbackQueue(kind);
  try {
    register(callbacks.callback, callbacks.address);
  } catch (thrown) {
    callbacks.free();
    throw thrown;
  }
  listen(callbacks, deliver, givenUp);
}

// A function of its own, so that the timer does not keep the watched object from its finalizer.
function listen(callbacks: CallbackQueue, deliver: (errorStatus: number) => void, givenUp?: () => boolean): void {
  watch(() => {
    const { posted, errorStatus } = callbacks;
    if (posted > 0) callbacks.free();
    else if (!givenUp?.()) return false;
    queueMicrotask(() => deliver(errorStatus));
    return true;
  });
}

// A function of its own, so that the closures do not keep the event from its finalizer.
function listenFor(
  event: Address,
  status: number,
  gates: readonly Gate[],
  callback: (reached: Result<void>) => void,
): void {
  // After a failed user event PoCL 3 never calls back, and PoCL 7 calls back with success.
  const failed = (): boolean => {
    for (const gate of gates.filter(isUnsetUserEvent)) gate.tryOpen();
    return anyFailed(gates);
  };
  const deliver = (errorStatus: number): void => {
    const code = failed() ? STATUS.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : errorStatus;
    callback(code < 0 ? err(statusError(code, "The event")) : ok(undefined));
  };
  once("reached", (...receiver) => call("clSetEventCallback", event, status, ...receiver), deliver, failed);
}

/** Calls back when an event reaches a status, or fails. To wait for one, `waitAsync` is much quicker. */
export function onEventStatus(
  event: Event,
  status: "submitted" | "running" | "complete",
  callback: (reached: Result<void>) => void,
): Result<void> {
  return apiCall(arguments, 3, () => {
    const { address, gates, queue } = live(EventState, "event", event);
    const { queued: _, ...statuses } = EVENT_STATUSES;
    const code = choice("status", status, statuses);
    callable("callback", callback);
    listenFor(address, code, gates, callback);
    queue?.start();
  });
}

// A function of its own, so that the closure does not keep the watched object from its finalizer.
function withoutArguments(callback: () => void): () => void {
  return () => callback();
}

/** Calls back once the driver has destroyed a buffer, an image or a pipe. */
export function onMemoryDestroyed(memory: Memory, callback: () => void): Result<void> {
  return apiCall(arguments, 2, () => {
    const { address } = live(MemoryState, "memory", memory);
    callable("callback", callback);
    once(
      "destroyed",
      (...receiver) => call("clSetMemObjectDestructorCallback", address, ...receiver),
      withoutArguments(callback),
    );
  });
}

/** Calls back once the driver has destroyed a context. OpenCL 3.0. */
export function onContextDestroyed(context: Context, callback: () => void): Result<void> {
  return apiCall(arguments, 2, () => {
    const state = live(ContextState, "context", context);
    state.requireVersion(3, "a context's destructor callback");
    callable("callback", callback);
    const register = (...receiver: [Address, Address]): void =>
      call("clSetContextDestructorCallback", state.address, ...receiver);
    if (state.quirks.hangsAfterContextCallback) callAfterOwnRelease(state.native, callback);
    else once("destroyed", register, withoutArguments(callback));
  });
}
