import { readdirSync, readFileSync } from "node:fs";
import { copyThreads } from "../../../src/ffi/index.ts";
import { device, eventually, filled, isAll, must } from "../safety/kit.ts";

// Workers read on threads without end, and are terminated. Their arrays are then freed, and others take their place.

const nameOf = (thread) => {
  try {
    return readFileSync(`/proc/self/task/${thread}/comm`, "utf8");
  } catch {
    return "";
  }
};
const copiers = () => readdirSync("/proc/self/task").filter((thread) => nameOf(thread) === "opencl-copy\n").length;

const context = must.createContext([device]);

if (Bun.isMainThread) {
  let [hadThreads, intact] = [false, true];
  // The first is terminated while its threads are still being prepared.
  for (const awaited of ["unready", "ready", "ready"]) {
    const worker = new Worker(import.meta.url);
    const closed = new Promise((resolve) => worker.addEventListener("close", resolve));
    await new Promise((resolve) => {
      worker.onmessage = ({ data }) => (awaited === "unready" || data === awaited) && resolve();
    });
    hadThreads ||= awaited === "ready" && (await eventually(() => copiers() > 0));
    worker.terminate();
    await closed;
    Bun.gc(true);
    const bystander = new Uint8Array(2 ** 23);
    await Bun.sleep(20);
    intact &&= isAll(bystander, 0);
  }
  await eventually(() => copiers() === 0);
  console.log(JSON.stringify({ hadThreads, intact, left: copiers() }));
} else {
  const queue = must.createQueue(context, device);
  const buffer = filled(context, 2 ** 23, 7);
  const into = new Uint8Array(buffer.size);
  for (;;) {
    must.readBuffer(queue, buffer, into);
    postMessage(copyThreads());
    await must.readBufferAsync(queue, buffer, into);
  }
}
