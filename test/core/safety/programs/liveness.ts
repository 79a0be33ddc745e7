import { cl, device, filled, LARGE, must } from "../kit.ts";

// No top-level await, and no timer that counts: only the package can keep this process alive.

const context = must.createContext([device], { onError: () => {} });
const newQueue = () => must.createQueue(context, device);
const buffer = filled(context, LARGE);

const never = must.createUserEvent(context);
const stopped = new AbortController();
must.onEventStatus(never, "complete", () => {});
must.onMemoryDestroyed(buffer, () => {});
must.mapBuffer(newQueue(), filled(context, 64), "uchar");
must.enqueueMarker(newQueue(), { waitFor: [never] });
cl.waitAsync([never], { signal: stopped.signal });
cl.readBufferAsync(newQueue(), buffer, new Uint8Array(LARGE), { waitFor: [never], signal: stopped.signal });
stopped.abort();
globalThis.stillInUse = never;

const waits = {
  waitAsync: (_, gate) => cl.waitAsync([gate]),
  finishAsync: (queue) => cl.finishAsync(queue),
  readBufferAsync: (queue) => cl.readBufferAsync(queue, buffer, new Uint8Array(LARGE)),
};

async function waitInTurn() {
  for (const [name, wait] of Object.entries(waits)) {
    const [queue, gate] = [newQueue(), must.createUserEvent(context)];
    must.enqueueMarker(queue, { waitFor: [gate] });
    setTimeout(() => must.setUserEventStatus(gate, 0), 100).unref();
    console.log(name, (await wait(queue, gate)).ok);
  }
  const program = must.createProgram(context, "kernel void nothing(int n) {}");
  console.log("buildProgramAsync", (await cl.buildProgramAsync(program, [device])).ok);
}

waitInTurn();
