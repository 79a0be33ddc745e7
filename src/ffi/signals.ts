import { libc } from "./libc.ts";
import { decodeWord } from "./marshal.ts";

/** More than `struct sigaction` takes on any system. The handler comes first, and the rest stays opaque. */
const ACTION_BYTES = 256;
/** CPU drivers need their own handler for it: an integer division by zero in a kernel must not trap. */
const SIGFPE = 8;
const LAST_STANDARD_SIGNAL = 31;
const SIG_IGN = 1;
/** Asks Linux for the address at which Bun's own code starts. Libraries lie much further off than this. */
const AT_ENTRY = 9;
const MAX_EXECUTABLE_BYTES = 2 ** 30;

function currentAction(signal: number): Uint8Array {
  const action = new Uint8Array(ACTION_BYTES);
  libc.sigaction(signal, null, action);
  return action;
}

/** Whether a handler is a library's. One in Bun's own code was set by another thread meanwhile, and must stay. */
function isForeign(handler: number): boolean {
  if (handler <= SIG_IGN) return false;
  return process.platform !== "linux" || Math.abs(handler - Number(libc.getauxval(AT_ENTRY))) > MAX_EXECUTABLE_BYTES;
}

/**
 * Puts back, on disposal, the signal handlers that a driver has replaced by then. The LLVM inside PoCL and Intel's
 * runtime takes 15 of them, after which a WebAssembly trap or `worker.terminate()` kills the process.
 */
export function savedSignalHandlers(): Disposable | undefined {
  if (process.platform === "win32") return undefined;
  const before = Array.from({ length: LAST_STANDARD_SIGNAL + 1 }, (_, signal) => currentAction(signal));
  const restore = (): void => {
    for (const [signal, action] of before.entries()) {
      const handler = decodeWord(currentAction(signal));
      if (handler !== decodeWord(action) && signal !== SIGFPE && isForeign(handler)) {
        libc.sigaction(signal, action, null);
      }
    }
  };
  return { [Symbol.dispose]: restore };
}

/** Runs a call that may load a driver or its compiler. */
export function keepingSignalHandlers<T>(work: () => T): T {
  using _handlers = savedSignalHandlers();
  return work();
}
