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

test("where no Worker may start, transfers and builds go on without one", async () => {
  const work = async (_, root) => {
    // Bun 1.5 throws this under --disallow-code-generation-from-strings=strict.
    globalThis.Worker = class {
      constructor() {
        throw new EvalError("Code generation from strings disallowed for this context");
      }
    };
    using gpu = (await import(`${root}/compute/index.ts`)).open({ cache: false });
    const { bump } = (await gpu.compileAsync("kernel void bump(global int* x) { x[0]++; }")).kernels;
    const x = gpu.empty("int", 2 ** 21);
    await x.writeAsync(new Int32Array(x.length).fill(3));
    await Bun.sleep(20);
    x.write((await x.read()).map((value) => 2 * value));
    bump({ x }, { global: 1 });
    const found = x.readSync();
    return [found[0], found.at(-1)];
  };
  const options = { env: { BUN_OPENCL_TRANSFER_THREADS: "3" }, input: `${import.meta.dir}/../../src` };
  expect((await inChild(work, options)).value).toEqual([7, 6]);
});
