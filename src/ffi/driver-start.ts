import { ProcessLock } from "./process-lock.ts";
import { keepingSignalHandlers } from "./signals.ts";

const starting = new ProcessLock("status");

/**
 * Runs a call that may start a driver, on one thread at a time: PoCL segfaults, or finds no device, when two Workers
 * start it at once.
 */
export function startingDriver<T>(work: () => T): T {
  using _lock = starting.take("exclusive");
  return keepingSignalHandlers(work);
}
