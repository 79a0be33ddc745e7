// A build is written once, as a generator that yields each call that may block. One runner makes those calls on this
// thread, and the other on a Worker, so the blocking and the async functions cannot drift apart.

import { type Arguments, invoke, invokeAndYield, invokeOnThread, keepingSignalHandlers } from "../../ffi/index.ts";
import type { Quirks } from "../drivers/quirks.ts";

type BlockingName = "clBuildProgram" | "clEnqueueNDRangeKernel" | "clFinish" | "clGetProgramInfo" | "clReleaseProgram";
type BlockingCall = { [Name in BlockingName]: [Name, ...Arguments<Name>] }[BlockingName];

/** Yielding a call gives its status. A bare `yield` marks a place where the event loop may have a turn. */
export type Steps<T> = Generator<BlockingCall | undefined, T, number>;

const LONGEST_TURN_MS = 1;

function invokeHere([name, ...args]: BlockingCall): number {
  return keepingSignalHandlers(() => invoke(name, ...args));
}

function invokeAsync([name, ...args]: BlockingCall, { buildsOnOneThread }: Quirks): Promise<number> {
  return buildsOnOneThread ? invokeAndYield(name, ...args) : invokeOnThread(name, ...args);
}

export function runSteps<T>(steps: Steps<T>): T {
  let step = steps.next();
  while (!step.done) {
    let status = 0;
    try {
      if (step.value) status = invokeHere(step.value);
    } catch (error) {
      step = steps.throw(error);
      continue;
    }
    step = steps.next(status);
  }
  return step.value;
}

export async function runStepsAsync<T>(steps: Steps<T>, quirks: Quirks): Promise<T> {
  let turnStart = performance.now();
  let step = steps.next();
  while (!step.done) {
    let status = 0;
    try {
      if (step.value) {
        status = await invokeAsync(step.value, quirks);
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
