// No finalizer runs when a Worker ends, and the driver's objects belong to the process. A Worker that ends by itself
// releases them all as it exits. One that is terminated runs no more JavaScript: only its memory objects are freed then,
// by Bun, as it destroys the Worker's heap.

import { type Address, cl, releasedWithHeap } from "../../ffi/index.ts";
import { finishReleases } from "./poll.ts";
import { releaseListed } from "./weak-resource.ts";

export const IN_WORKER: boolean = !Bun.isMainThread;
/** How long a Worker's exit waits for the releases that must follow queued commands. */
const EXIT_WAIT_MS = 250;

let isListening = false;
const cleanUps = new Set<() => void>();

function releaseEverything(): void {
  // A later listener may still use the device.
  if (process.listeners("exit").at(-1) !== releaseEverything) return;
  for (const cleanUp of cleanUps) cleanUp();
  releaseListed();
  finishReleases(EXIT_WAIT_MS);
}

function listenLast(): void {
  process.off("exit", releaseEverything).on("exit", releaseEverything);
}

/** Has this Worker release its objects when it exits. */
export function releaseAtWorkerExit(): void {
  if (isListening) return;
  isListening = true;
  listenLast();
  process.on("newListener", (event: string, listener: unknown) => {
    if (event === "exit" && listener !== releaseEverything) queueMicrotask(listenLast);
  });
}

/** For an async function, which an exit leaves unfinished: calls `cleanUp` if this Worker exits before the disposal. */
export function ifWorkerExits(cleanUp: () => void): Disposable | undefined {
  if (!IN_WORKER) return undefined;
  cleanUps.add(cleanUp);
  return { [Symbol.dispose]: () => void cleanUps.delete(cleanUp) };
}

/** Gives the function that releases a memory object. In a Worker, the Worker's end does so at the latest. */
export function endingWithWorker(memory: Address): (memory: Address) => unknown {
  return IN_WORKER ? releasedWithHeap(memory) : cl.clReleaseMemObject;
}

/** Keeps a memory object, even past this Worker's end, until the returned function is called. */
export function outlastingWorker(memory: Address): () => void {
  if (!IN_WORKER) return () => {};
  cl.clRetainMemObject(memory);
  return () => cl.clReleaseMemObject(memory);
}
