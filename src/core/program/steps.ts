// A build is written once, as a generator that yields each call that may block. One runner makes those calls on this
// thread, and the other on a Worker, so the blocking and the async functions cannot drift apart.

import { type Arguments, invoke, invokeOnThread, keepingSignalHandlers } from "../../ffi/index.ts";

type BlockingName = "clBuildProgram" | "clEnqueueNDRangeKernel" | "clFinish" | "clGetProgramInfo" | "clReleaseProgram";
type BlockingCall = { [Name in BlockingName]: [Name, ...Arguments<Name>] }[BlockingName];

/** Yielding a call gives its status. A bare `yield` marks a place where the event loop may have a turn. */
export type Steps<T> = Generator<BlockingCall | undefined, T, number>;

const LONGEST_TURN_MS = 1;

export function runSteps<T>(steps: Steps<T>): T {
  let step = steps.next();
  while (!step.done) {
    let status = 0;
    try {
      if (step.value) {
        const [name, ...args] = step.value;
        status = keepingSignalHandlers(() => invoke(name, ...args));
      }
    } catch (error) {
      step = steps.throw(error);
      continue;
    }
    step = steps.next(status);
  }
  return step.value;
}

export async function runStepsAsync<T>(steps: Steps<T>): Promise<T> {
  let turnStart = performance.now();
  let step = steps.next();
  while (!step.done) {
    let status = 0;
    try {
      if (step.value) {
        const [name, ...args] = step.value;
        status = await invokeOnThread(name, ...args);
        turnStart = performance.now();
      } else if (performance.now() - turnStart > LONGEST_TURN_MS) {
        await new Promise(setImmediate);
        turnStart = performance.now();
      }
    } catch (error) {
      step = steps.throw(error);
      continue;
    }
    step = steps.next(status);
  }
  return step.value;
}
