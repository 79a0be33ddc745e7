import { libc } from "./libc.ts";

/** More than `struct sigaction` takes on any system. Its contents stay opaque. */
const ACTION_BYTES = 256;
/** CPU drivers need their own handler for it: an integer division by zero in a kernel must not trap. */
const SIGFPE = 8;
const LAST_STANDARD_SIGNAL = 31;

function currentAction(signal: number): Uint8Array {
  const action = new Uint8Array(ACTION_BYTES);
  libc.sigaction(signal, null, action);
  return action;
}

/**
 * Runs a call that may load a driver, and puts back the signal handlers that it replaced. The LLVM inside PoCL and
 * Intel's runtime takes 15 of them, after which a WebAssembly trap or `worker.terminate()` kills the process.
 */
export function keepingSignalHandlers<T>(work: () => T): T {
  if (process.platform === "win32") return work();
  const before = Array.from({ length: LAST_STANDARD_SIGNAL + 1 }, (_, signal) => currentAction(signal));
  try {
    return work();
  } finally {
    for (const [signal, action] of before.entries()) {
      const handlerChanged = !Bun.deepEquals(action.subarray(0, 8), currentAction(signal).subarray(0, 8));
      if (handlerChanged && signal !== SIGFPE) libc.sigaction(signal, action, null);
    }
  }
}
