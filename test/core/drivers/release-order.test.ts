import { expect, test } from "bun:test";
import { standInDrivers } from "../../support/stand-in.ts";
import { has } from "../safety/kit.ts";

// Releases that crash or stall a driver only if they lose a race. These stand-ins fail on the order itself.
// Their clUnloadPlatformCompiler succeeds once the release has happened, which shows that nothing has leaked.

const driverWith = standInDrivers();

test.if(has.outOfOrder)("an out-of-order queue is released only when idle, as Intel needs", async () => {
  const run = driverWith({
    globals: "static long busy, released;",
    clEnqueueFillBuffer: "busy = a0;",
    clFinish: "if (a0 == busy) busy = 0;",
    clReleaseCommandQueue: 'if (a0 == busy) fault("busy queue"); released = 1;',
    clUnloadPlatformCompiler: "result = released ? 0 : -1;",
  });
  const work = async (cl) => {
    const device = cl.selectDevice().value;
    const context = cl.createContext([device]).value;
    const queue = cl.createQueue(context, device, { outOfOrder: true }).value;
    cl.fillBuffer(queue, cl.createBuffer(context, 4).value, Int32Array.of(1));
    cl.releaseQueue(queue);
    const isReleased = () => cl.unloadCompiler(cl.deviceInfo(device).value.platform).ok;
    for (let round = 0; round < 500 && !isReleased(); round++) await Bun.sleep(10);
    return isReleased();
  };
  expect(await run(work)).toBe(true);
});

test.if(has.subDevices)("a sub-device outlasts every reference to its context, as PoCL 7 needs", async () => {
  const run = driverWith({
    globals: "static int deviceReferences = 1, contextReferences = 1;",
    clRetainContext: "contextReferences++;",
    clReleaseContext: "contextReferences--;",
    clRetainDevice: "deviceReferences++;",
    clReleaseDevice: 'if (--deviceReferences == 0 && contextReferences > 0) fault("sub-device in use");',
    clUnloadPlatformCompiler: "result = deviceReferences == 0 ? 0 : -1;",
  });
  const work = async (cl, root) => {
    const whole = cl.selectDevice().value;
    const [part] = cl.createSubDevices(whole, { counts: [1] }).value;
    const context = cl.createContext([part]).value;
    // As a running command would.
    const held = cl.retainHandle(context).value;
    cl.releaseDevice(part);
    cl.releaseContext(context);
    (await import(`${root}/ffi/loader.ts`)).cl.clReleaseContext(held);
    const isReleased = () => cl.unloadCompiler(cl.deviceInfo(whole).value.platform).ok;
    for (let round = 0; round < 500 && !isReleased(); round++) await Bun.sleep(10);
    return isReleased();
  };
  expect(await run(work)).toBe(true);
});
