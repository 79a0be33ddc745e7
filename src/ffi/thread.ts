import { failure } from "../errors.ts";
import { attempt } from "../result.ts";
import { type Arguments, invoke, type SymbolName } from "./call.ts";
import { loaderPath, trace } from "./loader.ts";
import { keepingSignalHandlers, savedSignalHandlers } from "./signals.ts";
import { SYMBOLS } from "./symbols.ts";

// Inline, because `bun build --compile` leaves out a Worker's file unless the user lists it.
const WORKER_SOURCE = `
  const { dlopen } = require("bun:ffi");
  self.onmessage = ({ data: { path, name, signature: [returns, ...args], values } }) =>
    postMessage(dlopen(path, { [name]: { returns, args } }).symbols[name](...values));
`;

let workerUrl: string | undefined;

/** Makes a blocking call on this thread. Timers fire before it settles, as they do for `invokeOnThread`. */
export async function invokeAndYield<Name extends SymbolName>(name: Name, ...values: Arguments<Name>): Promise<number> {
  const result = keepingSignalHandlers(() => invoke(name, ...values));
  await Bun.sleep(1);
  return result;
}

/**
 * Makes a blocking call on a thread of its own, and gives its result. Views are copied, so they are inputs only.
 * Where the process may not start a Worker, the call blocks this thread.
 */
export async function invokeOnThread<Name extends SymbolName>(name: Name, ...values: Arguments<Name>): Promise<number> {
  workerUrl ??= URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));
  const started = attempt(() => new Worker(workerUrl as string));
  if (!started.ok) return invokeAndYield(name, ...values);
  const worker = started.value;
  try {
    // On Arm, PoCL replaces the signal handlers in its first build. The program may set its own while it waits,
    // and only on Linux can those be told from the driver's.
    using _handlers = process.platform === "linux" ? savedSignalHandlers() : undefined;
    const status = await new Promise<number>((resolve, reject) => {
      worker.onmessage = (event) => resolve(event.data);
      worker.onerror = (event) => reject(failure("Unsupported", `No Worker could run ${name}: ${event.message}`));
      worker.postMessage({ path: loaderPath(), name, signature: SYMBOLS[name], values });
    });
    return trace(name, SYMBOLS[name], values, status);
  } finally {
    worker.terminate();
  }
}
