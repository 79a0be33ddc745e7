import { built, cl, device, filled, LARGE, must } from "../kit.ts";

/** Starts one of everything that can be pending, and gives the raw handles with which to bring it to an end. */
export function leaveWorkPending() {
  const context = must.createContext([device], { onError: () => {} });
  const [queue, gated] = [must.createQueue(context, device), must.createQueue(context, device)];
  const source = (name) => `kernel void ${name}(global uchar* p) { p[get_global_id(0)] = 1; }`;
  const kernel = must.createKernel(built(context, source("mark")), "mark");
  const [buffer, gate] = [filled(context, LARGE, 7), must.createUserEvent(context)];
  const watched = filled(context, 64);
  must.onMemoryDestroyed(watched, () => {});
  must.onEventStatus(gate, "complete", () => {});
  cl.readBufferAsync(gated, buffer, new Uint8Array(2 ** 16), { waitFor: [gate] });
  cl.waitAsync([gate]);
  must.mapBuffer(queue, filled(context, 64), "uchar");
  must.setArgBuffer(kernel, 0, filled(context, 64));
  must.enqueueKernel(queue, kernel, [64]);
  cl.readBufferAsync(queue, buffer, new Uint8Array(LARGE));
  cl.writeBufferAsync(queue, buffer, new Uint8Array(LARGE));
  cl.finishAsync(queue);
  cl.buildProgramAsync(must.createProgram(context, source("later")), [device]);
  globalThis.stillInUse = [watched, gate, gated];
  return { gate: must.retainHandle(gate), watched: must.retainHandle(watched) };
}
