import * as cl from "../../../src/index.ts";
import { device, info, platformName, queuesRecover } from "../../support/device.ts";

export { cl, device, info };

/** The API, with each Result unwrapped. */
export const must = Object.fromEntries(
  Object.entries(cl).map(([name, run]) => [
    name,
    (...args) => {
      const result = run(...args);
      return result instanceof Promise ? result.then(cl.unwrap) : cl.unwrap(result);
    },
  ]),
);

export const has = {
  images: info.imageSupport,
  svm: Boolean(info.svmCapabilities?.includes("coarse")),
  pipes: Boolean(info.pipeSupport),
  commandBuffers: info.extensions.includes("cl_khr_command_buffer"),
  /** PoCL 3.1 cannot put a replay behind a user event. */
  gatedReplays: !(platformName.startsWith("Portable") && info.driverVersion.startsWith("3.")),
  /** Intel runs the rest of a replay whose first command has failed. */
  cancelledReplays: platformName.startsWith("Portable") && !info.driverVersion.startsWith("3."),
  subDevices: Boolean(info.partitionProperties?.includes("equally")) && info.maxComputeUnits > 1,
  outOfOrder: info.queueOnHostProperties.includes("outOfOrder"),
  /** NVIDIA goes on failing a queue's new commands until it has drained. */
  promptRecovery: queuesRecover && !platformName.startsWith("NVIDIA"),
  /** NVIDIA refuses a rectangle in a buffer that is smaller than its rows with their padding. */
  tightRectangles: !platformName.startsWith("NVIDIA"),
  /** NVIDIA refuses a launch whose buffer argument was shared memory before. */
  argumentSwaps: !platformName.startsWith("NVIDIA"),
};

export const RGBA = { order: "rgba", type: "unsignedInt8" };

/** More chunks than an async transfer has staging blocks. */
export const LARGE = 7 * 2 ** 20;

/** "ok", or the kind of the error. */
export function kindOf(result) {
  return result.ok ? "ok" : result.error.kind;
}

export function built(context, source, target = device) {
  const program = must.createProgram(context, source);
  must.buildProgram(program, [target]);
  return program;
}

export function filled(context, byteSize, value = 0) {
  return must.createBufferFrom(context, new Uint8Array(byteSize).fill(value));
}

export function contents(queue, buffer) {
  const bytes = new Uint8Array(buffer.size);
  must.readBuffer(queue, buffer, bytes);
  return bytes;
}

export function isAll(bytes, value) {
  return bytes.length > 0 && Buffer.compare(bytes, new Uint8Array(bytes.length).fill(value)) === 0;
}

/** Collects garbage and runs timers until `done`, for a few seconds at most. */
export async function eventually(done) {
  for (let round = 0; round < 200 && !done(); round++) {
    Bun.gc(true);
    await Bun.sleep(10);
  }
  return done();
}

/** Seeded integers below a limit. */
export function seeded(seed) {
  let state = seed;
  return (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}

export function shuffled(items, below) {
  const rest = [...items];
  return items.map(() => rest.splice(below(rest.length), 1)[0]);
}
