import { afterAll, expect } from "bun:test";
import { launchWith } from "../../src/ring/launch.ts";
import { info, platformName } from "../support/device.ts";
import { openForTests } from "../support/gpu.ts";

export const isOclgrind = platformName === "Oclgrind";

/** A device for one test file, whose arrays have their exact size. */
export function deviceForFile(options = {}) {
  const gpu = openForTests({ pool: false, ...options });
  afterAll(() => gpu.dispose());
  return gpu;
}

/** The transports that must work here. It is stated and not probed, so that a broken handshake fails the tests. */
export const TRANSPORTS = Object.entries({
  svm: info.svmCapabilities?.includes("atomics"),
  hostMemory: info.extensions.includes("cl_nv_create_buffer"),
  secondQueue: /Portable Computing Language|NVIDIA/.test(platformName) && info.maxComputeUnits > 1,
  sameQueue: true,
}).flatMap(([name, works]) => (works ? [name] : []));

export function launchOver(transport, gpu, options, origin = 0) {
  const mode = transport === "sameQueue" ? "eventDriven" : "persistent";
  return launchWith(gpu, { ...options, mode }, { transport, origin });
}

export const range = (length, first = 0) => Uint32Array.from({ length }, (_, index) => first + index);

/** Whether a promise is still unsettled after the ring has had time to do all that it can. */
export async function isStuck(promise) {
  return (await Promise.race([promise.then(() => false), Bun.sleep(60).then(() => true)])) === true;
}

export async function eventually(condition) {
  while (!condition()) await Bun.sleep(2);
}

export async function expectRefusal(promise, message, kind = "InvalidArgument") {
  const [{ reason }] = await Promise.allSettled([promise]);
  expect(reason?.message).toMatch(message);
  expect(reason.kind).toBe(kind);
}
