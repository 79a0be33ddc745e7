import { CFunction } from "bun:ffi";
import { describe, expect, test } from "bun:test";
import { cl as native } from "../../../src/ffi/loader.ts";
import * as cl from "../../../src/index.ts";
import { countDevices, SOURCE } from "../../fixtures/devices.ts";
import { inChild } from "../../support/child.ts";
import { expectError, expectInvalid, workbench } from "../../support/core.ts";
import { device, info, platformName, version } from "../../support/device.ts";

const { unwrap } = cl;
const { context, own, upload } = workbench();

describe("sub-devices", () => {
  const canSplit = info.partitionProperties.includes("equally") && info.maxComputeUnits > 1;

  test("a scheme that the device lacks is Unsupported", () => {
    const partitions = { equally: 1, counts: [1], affinity: "next" };
    const lacking = Object.entries(partitions).filter(([scheme]) => !info.partitionProperties.includes(scheme));
    for (const [scheme, value] of lacking)
      expectError(cl.createSubDevices(device, { [scheme]: value }), "Unsupported", scheme);
    expectInvalid(cl.createSubDevices(device, {}), "one of equally, counts or affinity");
  });

  test.if(canSplit).each([
    ["equally", { equally: info.maxComputeUnits >> 1 }, info.maxComputeUnits >> 1],
    ["counts", { counts: [1, 1] }, 1],
  ])("by %s run kernels, from source and from binaries", (partitionType, partition, maxComputeUnits) => {
    const parts = unwrap(cl.createSubDevices(device, partition)).map((part) => own(cl.ok(part)));
    for (const part of parts) {
      expect(unwrap(cl.deviceInfo(part))).toMatchObject({ maxComputeUnits, partitionType });
      expect(unwrap(cl.deviceInfo(part)).parentDevice).toBe(device);
    }
    const both = own(cl.createContext(parts));
    const program = own(cl.createProgram(both, SOURCE));
    expect(countDevices(both, parts, program)).toBe(parts.length);
    const loaded = own(cl.createProgramFromBinaries(both, unwrap(cl.getProgramBinaries(program))));
    expect(countDevices(both, parts, loaded)).toBe(parts.length);
    expectInvalid(cl.createQueue(context, parts[0]), "one of the context's devices");
    unwrap(cl.releaseDevice(parts[0]));
    expectInvalid(cl.deviceInfo(parts[0]), "released");
  });

  test.if(canSplit)("cannot have more units than the device", () => {
    expectInvalid(cl.createSubDevices(device, { equally: 0 }), "equally is 0");
    expectInvalid(cl.createSubDevices(device, { counts: [info.maxComputeUnits, 1] }), "The sum of counts");
  });

  test("releasing a root device does nothing", () => {
    unwrap(cl.releaseDevice(device));
    expect(device.released).toBe(false);
  });
});

const onPocl = test.if(platformName === "Portable Computing Language");

onPocl("a context of two devices builds for both, or for one", async () => {
  const [env, input] = [{ POCL_DEVICES: "pthread pthread" }, `${import.meta.dir}/../../fixtures/devices.ts`];
  const { value } = await inChild(async (_, path) => (await import(path)).onTwoDevices(), { env, input });
  expect(value.counts).toEqual([2, 1, 2, 1]);
  expectInvalid(value.onFirst, "was not built for", "buildProgram");
});

describe("contexts", () => {
  test("from a type have the platform's devices of that type", () => {
    const made = own(cl.createContextFromType(info.platform, info.deviceType));
    expect(unwrap(cl.contextInfo(made)).devices).toContain(device);
    expect(countDevices(made, [device], own(cl.createProgram(made, SOURCE)))).toBe(1);
    expectError(cl.createContextFromType(info.platform, "custom"), "NoDevices", '"custom"');
  });

  // NVIDIA refuses this property.
  test.if(platformName !== "NVIDIA CUDA")("take properties, by name and by number", () => {
    const result = cl.createContext([device], { interopUserSync: true });
    const [PLATFORM, USER_SYNC] = [0x1084, 0x1085];
    expect(unwrap(cl.contextInfo(own(result))).properties).toEqual([PLATFORM, info.platform.id, USER_SYNC, 1, 0]);
    const raw = own(cl.createContext([device], { properties: [[USER_SYNC, 1n]] }));
    expect(unwrap(cl.contextInfo(raw)).properties).toEqual([PLATFORM, info.platform.id, USER_SYNC, 1, 0]);
  });

  test.if(platformName === "Oclgrind")("report the driver's errors to onError", async () => {
    const { promise, resolve } = Promise.withResolvers();
    const reporting = own(cl.createContext([device], { onError: resolve }));
    expect(native.clCreateBuffer(reporting.handle, 1, 0, null, null)).toBeNull();
    expect(await promise).toContain("clCreateBuffer");
  });

  test("call back when the driver destroys them, as buffers do", async () => {
    const [doomed, buffer, events] = [own(cl.createContext([device])), upload(new Int32Array(1)), []];
    const destroyed = (register, handle) =>
      new Promise((resolve) => unwrap(register(handle, () => resolve(events.push(handle.kind)))));
    const waits = [destroyed(cl.onMemoryDestroyed, buffer)];
    if (version >= 3) waits.push(destroyed(cl.onContextDestroyed, doomed));
    else
      expectError(
        cl.onContextDestroyed(doomed, () => {}),
        "Unsupported",
        "OpenCL 3.0",
      );
    await Bun.sleep(30);
    expect(events).toEqual([]);
    unwrap(cl.releaseBuffer(buffer));
    unwrap(cl.releaseContext(doomed));
    await Promise.all(waits);
    expect(events.sort()).toEqual(["Buffer", "Context"].slice(0, waits.length));
  });
});

test("queue properties need OpenCL 2.0", () => {
  const result = cl.createQueue(context, device, { profiling: true, properties: [] });
  if (version < 2) expectError(result, "Unsupported", "OpenCL 2.0");
  else expect(unwrap(cl.queueInfo(own(result))).properties).toEqual(["profiling"]);
  expectInvalid(cl.createQueue(context, device, { byteSize: 64 }), "only an on-device queue");
});

test("timers advance, where the platform has them", async () => {
  if (!unwrap(cl.platformInfo(info.platform)).hostTimerResolution) {
    for (const read of [cl.getHostTimer, cl.getDeviceAndHostTimer]) expectError(read(device), "Unsupported", "timer");
    return;
  }
  const before = unwrap(cl.getDeviceAndHostTimer(device));
  await Bun.sleep(5);
  expect(unwrap(cl.getHostTimer(device)) - before.host).toBeGreaterThan(1_000_000n);
  expect(unwrap(cl.getDeviceAndHostTimer(device)).device).toBeGreaterThan(before.device);
});

describe("extension functions", () => {
  test("an unknown one is Unsupported", () => {
    expectError(cl.getExtensionFunction(info.platform, "clNoSuchFunctionEXT"), "Unsupported", "clNoSuchFunctionEXT");
  });

  test.if(info.extensions.includes("cl_khr_command_buffer"))("an address can be called", () => {
    const address = unwrap(cl.getExtensionFunction(info.platform, "clReleaseCommandBufferKHR"));
    const commands = own(cl.createCommandBuffer(own(cl.createQueue(context, device))));
    expect(CFunction({ ptr: address, args: ["ptr"], returns: "i32" })(unwrap(cl.retainHandle(commands)))).toBe(0);
  });
});
