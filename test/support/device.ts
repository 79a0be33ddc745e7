import { createContext, createQueue, deviceInfo, platformInfo, selectDevice, unwrap } from "../../src/index.ts";
import { forceQuirks } from "./quirks.ts";

// TEST_QUIRKS forces quirks for a whole run, as in `TEST_QUIRKS='{"markersWaitForAll":false}' bun test test/core`.
if (process.env.TEST_QUIRKS) forceQuirks(JSON.parse(process.env.TEST_QUIRKS));

/** The device under test, as BUN_OPENCL_PLATFORM and BUN_OPENCL_DEVICE choose it. Having none fails the file. */
export const device = unwrap(selectDevice());
export const info = unwrap(deviceInfo(device));
export const platformName = unwrap(platformInfo(info.platform)).name;
export const isRusticl = platformName === "rusticl";
/** Rusticl keeps no log of a build that succeeds. */
export const logsWarnings = !isRusticl;
/** Rusticl fails every later command of a queue in which one has failed. */
export const queuesRecover = !isRusticl;
/** The OpenCL version of the device, such as 1.2. */
export const version = Number(/\d+\.\d+/.exec(info.version)[0]);

/** A context and a queue, for `using`. */
export function openQueue(options = {}) {
  const context = unwrap(createContext([device]));
  const queue = unwrap(createQueue(context, device, options));
  return {
    context,
    queue,
    [Symbol.dispose]() {
      queue[Symbol.dispose]();
      context[Symbol.dispose]();
    },
  };
}
