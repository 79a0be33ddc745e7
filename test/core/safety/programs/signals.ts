import { runInNewContext } from "node:vm";
import { libc } from "../../../../src/ffi/libc.ts";

// Prints what became of Bun's signal handlers, and of the features that rest on them, after a driver has done its work.

function handlers() {
  return Array.from({ length: 32 }, (_, signal) => {
    const action = new BigUint64Array(32);
    libc.sigaction(signal, null, action);
    return action[0];
  });
}

async function useDriver() {
  const { must, device, built } = await import("../kit.ts");
  const context = must.createContext([device]);
  const source = (name) => `kernel void ${name}(global int* p) { p[0] = 1 / p[1]; }`;
  await must.buildProgramAsync(must.createProgram(context, source("first")), [device]);
  const kernel = must.createKernel(built(context, source("second")), "second");
  const queue = must.createQueue(context, device);
  must.setArgBuffer(kernel, 0, must.createBufferFrom(context, Int32Array.of(0, 1)));
  must.enqueueKernel(queue, kernel, [1]);
  must.finish(queue);
}

function spawn(url) {
  const worker = new Worker(url);
  return new Promise((resolve, reject) => Object.assign(worker, { onmessage: () => resolve(worker), onerror: reject }));
}

function thrownBy(work) {
  try {
    work();
  } catch (thrown) {
    return thrown.code ?? thrown.name;
  }
}

/** (module (memory 1) (func (export "f") (result i32) (i32.load (i32.const 65536)))) */
const READS_OUT_OF_BOUNDS = "0061736d010000000105016000017f030201000503010001070501016600000a0b010900418080042802000b";

if (Bun.isMainThread) {
  const heard = new Promise((resolve) => process.on("SIGUSR1", resolve));
  const { instance } = await WebAssembly.instantiate(Buffer.from(READS_OUT_OF_BOUNDS, "hex"));
  const before = handlers();
  if (process.argv[2] === "workers") await Promise.all([1, 2, 3].map(() => spawn(import.meta.url)));
  else await useDriver();
  const replaced = handlers().flatMap((handler, signal) => (handler === before[signal] || signal === 8 ? [] : signal));
  const spinner = await spawn(URL.createObjectURL(new Blob(["postMessage(0); for (;;);"])));
  const closed = new Promise((resolve) => spinner.addEventListener("close", resolve));
  spinner.terminate();
  await closed;
  process.kill(process.pid, "SIGUSR1");
  const trap = thrownBy(instance.exports.f);
  const timeout = thrownBy(() => runInNewContext("for (;;);", {}, { timeout: 20 }));
  const keepAlive = setTimeout(() => {}, 10_000);
  console.log(JSON.stringify({ replaced, trap, timeout, signal: await heard }));
  clearTimeout(keepAlive);
} else {
  await useDriver();
  postMessage(0);
}
