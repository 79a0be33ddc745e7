import { describe, expect, test } from "bun:test";
import * as cl from "../../../src/index.ts";
import { scratchFolder, sharedLibrary } from "../../support/cc.ts";
import { inChild } from "../../support/child.ts";
import { expectError, expectInvalid } from "../../support/core.ts";
import { device, info, platformName } from "../../support/device.ts";
import { makeProject } from "../../support/project.ts";

const { unwrap } = cl;
const folder = scratchFolder();

/** For each [selection, variables], the names of the devices, best first, or the Result of a failure. */
function choose(cl, cases) {
  return cases.map(([selection, { platform = "", device = "" } = {}]) => {
    Object.assign(process.env, { BUN_OPENCL_PLATFORM: platform, BUN_OPENCL_DEVICE: device });
    const result = cl.selectDevices(selection);
    return result.ok ? result.value.map((chosen) => cl.unwrap(cl.deviceInfo(chosen)).name).join() : result;
  });
}

describe("on the real driver", () => {
  test("the device is found by its platform, type, vendor and name, in any letter case", () => {
    const selection = {
      platform: platformName.toUpperCase(),
      type: info.deviceType,
      vendor: info.vendor.toLowerCase(),
    };
    expect(unwrap(cl.selectDevices({ ...selection, name: info.name.slice(1) }))).toContain(device);
  });

  test("the variables choose it, or list the choices", async () => {
    const input = [
      [{}, { platform: platformName, device: info.name }],
      [{}, { device: "no such device" }],
    ];
    const [found, missing] = (await inChild(choose, { input })).value;
    expect(found).toContain(info.name);
    expectError(missing, "NoDevices", 'BUN_OPENCL_DEVICE = "no such device"', platformName, info.name);
  });

  test("a bad selection is refused", () => {
    expectInvalid(cl.selectDevice({ kind: "gpu" }), '"kind"', '"type"');
    expectInvalid(cl.selectDevice({ type: "fpga" }), 'type is "fpga"', '"gpu"');
    expectInvalid(cl.selectDevice({ index: -1 }), "index is -1");
    expectInvalid(cl.selectDevice({ bound: "io" }), 'bound is "io"');
    expectInvalid(cl.selectDevice("gpu"), 'selection is "gpu"', "an object");
  });
});

describe("among several platforms", async () => {
  const source = await Bun.file(`${import.meta.dir}/../../fixtures/platforms.c`).text();
  const env = { BUN_OPENCL_LIBRARY: sharedLibrary(`${folder}/platforms.so`, source) };
  const chosen = async (input) => (await inChild(choose, { env, input })).value;
  const expectChoices = async (cases) =>
    expect(await chosen(cases.map(([, ...input]) => input))).toEqual(cases.map(([names]) => names));

  test("a discrete GPU comes first, then an integrated one, then a CPU", () =>
    expectChoices([
      ["Quick,Roomy,Integrated,Big CPU", {}],
      ["Roomy,Quick,Integrated,Big CPU", { bound: "memory" }],
      ["Big CPU,Roomy,Quick,Integrated", { bound: "memory", dataBytes: 1000 }],
    ]));

  test("each option narrows the choice", () =>
    expectChoices([
      ["Big CPU", { platform: 0 }],
      ["Quick,Roomy,Integrated", { platform: "graphics" }],
      ["Big CPU", { type: "cpu" }],
      ["Integrated,Big CPU", { vendor: "ACME" }],
      ["Roomy", { type: "gpu", index: 1 }],
      ["Roomy,Big CPU", { fp64: true }],
      ["Integrated", { extensions: ["cl_khr_fp16"] }],
      ["Roomy,Integrated,Big CPU", { memoryBytes: 2 ** 34 }],
      ["Big CPU", { dataBytes: 2 ** 36 }],
    ]));

  test("the variables take an index, part of a name or a type, and give way to options", () =>
    expectChoices([
      ["Big CPU", {}, { platform: "0" }],
      ["Big CPU", {}, { platform: " hOsT " }],
      ["Integrated", {}, { platform: "1", device: "0" }],
      ["Quick", {}, { device: "3" }],
      ["Roomy", {}, { device: "ROOM" }],
      ["Quick,Roomy,Integrated", {}, { device: "GPU" }],
      ["Big CPU", { type: "cpu" }, { device: "gpu" }],
      ["Big CPU", { platform: 0 }, { platform: "graphics" }],
    ]));

  test("what matches nothing is named, with every choice", async () => {
    const results = await chosen([
      [{}, { platform: "5" }],
      [{}, { platform: "host", device: "gpu" }],
      [{ platform: "empty" }],
    ]);
    for (const [index, wanted] of [
      'BUN_OPENCL_PLATFORM = "5"',
      'BUN_OPENCL_DEVICE = "gpu"',
      'platform = "empty"',
    ].entries()) {
      expectError(results[index], "NoDevices", wanted, "platform 1: Graphics Platform", "Big CPU (cpu", "Quick (gpu");
    }
  });

  test("a driver that cannot list its devices is passed over, and its error shown", async () => {
    const [broken] = await chosen([[{ platform: "broken" }]]);
    expectError(broken, "NoDevices", /platform 4: Broken\n +clGetDeviceIDs failed with CL_OUT_OF_RESOURCES/);
    using project = makeProject();
    const { stdout } = project.command(["info"], { ...env, BUN_OPENCL_PLATFORM: "", BUN_OPENCL_DEVICE: "" });
    expect(stdout).toMatch(/Quick \(selected\).*Platform 4: Broken \(OpenCL 1.2\)\n +clGetDeviceIDs failed/s);
  });

  test("a driver older than OpenCL 1.2 is described, and is neither chosen nor used", async () => {
    const work = (cl) => {
      const platform = cl.getPlatforms().value[3];
      const [device] = cl.getDevices(platform).value;
      return [
        cl.deviceInfo(device).value.name,
        cl.selectDevice({ platform: "old", type: "gpu" }),
        cl.createContext([device]),
        cl.createContextFromType(platform),
        cl.retainHandle(device),
        cl.unloadCompiler(platform),
        cl.getExtensionFunction(platform, "clAnything"),
      ];
    };
    const [name, selected, ...refused] = (await inChild(work, { env })).value;
    expect(name).toBe("Antique");
    expectError(selected, "NoDevices", "OpenCL 1.2 or later", "Antique (gpu, Relic, OpenCL 1.1");
    for (const result of refused) expectError(result, "Unsupported", "needs OpenCL 1.2");
  });

  test("a platform without devices, and a context over two platforms, are errors", async () => {
    const work = (cl) => [cl.getDevices(cl.getPlatforms().value[2]), cl.createContext(cl.selectDevices().value)];
    const { value } = await inChild(work, { env: { ...env, BUN_OPENCL_PLATFORM: "", BUN_OPENCL_DEVICE: "" } });
    expectError(value[0], "NoDevices", "Empty has no device", "Check its driver");
    expectInvalid(value[1], "devices of one platform");
  });
});
