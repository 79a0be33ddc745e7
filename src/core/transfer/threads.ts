// When a transfer is worth several threads. A GPU copies at the speed of its bus only from pinned memory, and one core
// cannot move a typed array into that fast enough. The driver's own call uses one core.

import { invalid } from "../../errors.ts";
import { copyThreads } from "../../ffi/index.ts";
import type { DeviceState } from "../device/device.ts";

const VARIABLE = "BUN_OPENCL_TRANSFER_THREADS";
/** More than this are no faster: the bus is full. */
const ENOUGH_THREADS = 8;
const MOST_THREADS = 64;

/** The least bytes for which threads help. Tests lower these, to run every transfer on threads. */
export const LEAST_BYTES = {
  /** Preparing them takes the caller about 2 ms, once. */
  toPrepare: 2 ** 22,
  /** Against the driver's own call. */
  blocking: 2 ** 21,
  /** An asynchronous transfer is staged anyway. */
  awaited: 2 ** 19,
};

export type Manner = "blocking" | "awaited";

/** How many threads should copy a transfer, the caller's included. */
export function threadsFor({ facts }: DeviceState, byteSize: number, manner: Manner): number {
  if (byteSize < LEAST_BYTES[manner]) return 1;
  const sharesMemory = facts.deviceType === "cpu" || facts.hostUnifiedMemory;
  const threads = chosenThreads() ?? (sharesMemory ? 1 : defaultThreads());
  const state = copyThreads();
  if (state === "unavailable" || (state !== "ready" && byteSize < LEAST_BYTES.toPrepare)) return 1;
  return Math.max(threads, 1);
}

/** Two logical processors mostly share one core. */
function defaultThreads(): number {
  const processors = navigator.hardwareConcurrency;
  return Math.min(processors, ENOUGH_THREADS, Math.max(2, Math.floor(processors / 2)));
}

function chosenThreads(): number | undefined {
  const text = process.env[VARIABLE];
  if (!text) return undefined;
  if (/^\d+$/.test(text) && Number(text) <= MOST_THREADS) return Number(text);
  throw invalid(VARIABLE, text, `a number of threads up to ${MOST_THREADS}, or 0 to turn them off`);
}
