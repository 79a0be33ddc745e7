import { expect, test } from "bun:test";
import { scratchFolder, sharedLibrary } from "../support/cc.ts";
import { inChild } from "../support/child.ts";

// PoCL on Arm takes signals in its first build. No driver for x64 does, so this one stands in.
const TAKES_A_SIGNAL = `#include <signal.h>
  static void handler(int signal) {}
  int clGetPlatformIDs(void) { return 0; }
  int clFinish(void* queue) { signal(SIGUSR2, handler); return 7; }`;

const folder = scratchFolder();

test.if(process.platform === "linux")("a call on a thread leaves the signal handlers to Bun", async () => {
  const work = async (_, path) => {
    const heard = [];
    process.on("SIGUSR2", (name) => heard.push(name));
    const called = (await import(path)).invokeOnThread("clFinish", null);
    process.on("SIGHUP", (name) => heard.push(name));
    const status = await called;
    for (const name of ["SIGUSR2", "SIGHUP"]) process.kill(process.pid, name);
    for (let tries = 0; tries < 500 && heard.length < 2; tries++) await Bun.sleep(10);
    return { status, heard: heard.sort() };
  };
  const env = { BUN_OPENCL_LIBRARY: sharedLibrary(`${folder}/signals.so`, TAKES_A_SIGNAL) };
  const { value } = await inChild(work, { env, input: `${import.meta.dir}/../../src/ffi/thread.ts` });
  expect(value).toEqual({ status: 7, heard: ["SIGHUP", "SIGUSR2"] });
});
