import { describe, expect, test } from "bun:test";
import { DEVICE_INFO } from "../../../src/core/device/device-info.ts";
import { CL } from "../../../src/ffi/constants.ts";
import * as cl from "../../../src/index.ts";
import { expectError, workbench } from "../../support/core.ts";
import { device, info, isRusticl, version } from "../../support/device.ts";
import { constantGroups, macros } from "../../support/headers.ts";

const { unwrap } = cl;
const { context, queue, own, upload, kernelsOf } = workbench({ profiling: true });

const SOURCE = `
  kernel __attribute__((reqd_work_group_size(8, 1, 1))) void sum(global int* x) {
    local int part[8];
    part[get_local_id(0)] = x[get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_local_id(0)] = part[7 - get_local_id(0)];
  }`;
const kernel = kernelsOf(SOURCE);
const count = expect.any(Number);
const text = expect.stringMatching(/\w/);
/** Fields that are there from an OpenCL version on. */
const from = (since, fields) => (version >= since ? fields : {});

/** Compares all of an info. Handles must be the very ones, which `toEqual` cannot tell. */
function expectInfo(result, expected) {
  const plain = (value) => (Array.isArray(value) ? value.map(plain) : value?.kind ? `${value}` : value);
  const fields = (object) => Object.fromEntries(Object.entries(object).map(([name, value]) => [name, plain(value)]));
  expect(fields(unwrap(result))).toEqual(fields(expected));
}

describe("against the header", () => {
  const groups = constantGroups();

  // The objects know these themselves, and answer with the handle that the caller has, or under another name.
  const NOT_ASKED = [
    ["DEVICE_PLATFORM", "DEVICE_PARENT_DEVICE", "DEVICE_QUEUE_PROPERTIES"],
    ["QUEUE_CONTEXT", "QUEUE_DEVICE", "QUEUE_DEVICE_DEFAULT"],
    ["MEM_CONTEXT", "MEM_ASSOCIATED_MEMOBJECT", "IMAGE_BUFFER", "SAMPLER_CONTEXT"],
    ["PROGRAM_CONTEXT", "KERNEL_CONTEXT", "KERNEL_PROGRAM", "EVENT_CONTEXT", "EVENT_COMMAND_QUEUE"],
    // cl.h defines these for cl_khr_mipmap_image.
    ["SAMPLER_MIP_FILTER_MODE", "SAMPLER_LOD_MIN", "SAMPLER_LOD_MAX"],
  ].flat();

  test("every core query is asked", () => {
    const kinds = [...groups.keys()].filter((name) => name.endsWith("_info") && name !== "cl_kernel_exec_info");
    expect(kinds).toHaveLength(16);
    const missing = kinds.flatMap((kind) => groups.get(kind)).filter((name) => !(name in CL));
    expect(missing.sort()).toEqual(NOT_ASKED.sort());
  });

  test("each field of a device is named for its query, and gated by that query's version", () => {
    const introduced = [120, 200, 210, 220, 300].map((target) => [target / 100, macros(target)]);
    const renamed = { maxClockFreq: "maxClockFrequency", deviceType: "type" };
    for (const [field, [parameter, , since = 1]] of Object.entries(DEVICE_INFO)) {
      const names = groups.get("cl_device_info").filter((name) => CL[name] === parameter);
      expect(names.map((name) => name.replace(/^DEVICE|_/g, ""))).toEqual([(renamed[field] ?? field).toUpperCase()]);
      // 2.0 gave this query of 1.0 a new name.
      if (field === "queueOnHostProperties") continue;
      expect(Math.max(since, 1.2), field).toBe(introduced.find(([, defined]) => defined.has(names[0]))[0]);
    }
  });
});

describe("every query is answered, for", () => {
  test("a platform", () => {
    const { extensions } = unwrap(cl.platformInfo(info.platform));
    expectInfo(cl.platformInfo(info.platform), {
      name: text,
      vendor: text,
      version: expect.stringMatching(/^OpenCL \d\.\d/),
      profile: "FULL_PROFILE",
      extensions: expect.arrayContaining(["cl_khr_icd"]),
      ...from(2.1, { hostTimerResolution: count }),
      ...from(3, {
        numericVersion: expect.stringMatching(/^3\.\d\.\d+$/),
        extensionsWithVersion: expect.arrayContaining([
          { name: extensions[0], version: expect.stringMatching(/^\d+\.\d+\.\d+$/) },
        ]),
      }),
    });
  });

  test("a device", () => {
    const expected = Object.entries(DEVICE_INFO).filter(([, [, , since = 1]]) => since <= version);
    expect(Object.keys(info)).toEqual([...expected.map(([field]) => field), "platform", "parentDevice"]);
    expect(info).toMatchObject({
      available: true,
      endianLittle: true,
      addressBits: 64,
      maxWorkItemDimensions: 3,
      parentDevice: undefined,
    });
    expect(info.maxWorkItemSizes).toEqual([count, count, count]);
    expect(info.singleFpConfig).toEqual(expect.arrayContaining(["infNan", "roundToNearest"]));
    expect(info.doubleFpConfig.length > 0).toBe(info.extensions.includes("cl_khr_fp64"));
    expect(info.maxMemAllocSize).toBeWithin(2 ** 20, info.globalMemSize + 1);
    if (version >= 3) expect(info.openclCAllVersions).toContainEqual({ name: "OpenCL C", version: "1.2.0" });
  });

  test("a context and a queue", () => {
    const properties = [CL.CONTEXT_PLATFORM, info.platform.id, 0];
    expectInfo(cl.contextInfo(context), { devices: [device], numDevices: 1, properties, referenceCount: count });
    expectInfo(cl.queueInfo(queue), {
      context,
      device,
      properties: ["profiling"],
      referenceCount: count,
      ...from(3, { propertiesArray: [] }),
    });
  });

  const memory = {
    context,
    byteOffset: 0,
    mapCount: 0,
    referenceCount: 1,
    hostPointer: 0,
    ...from(2, { usesSvmPointer: false }),
    ...from(3, { properties: [] }),
  };

  test("a buffer", () => {
    const buffer = own(cl.createBuffer(context, 12, { access: "writeOnly", hostAccess: "readOnly" }));
    expectInfo(cl.bufferInfo(buffer), {
      ...memory,
      memoryType: "buffer",
      byteSize: 12,
      flags: ["writeOnly", "hostReadOnly"],
    });
  });

  test("an image and a sampler", () => {
    const format = { order: "rgba", type: "unormInt8" };
    const sizes = { width: 4, height: 3, depth: 2 };
    expectInfo(cl.imageInfo(own(cl.createImage(context, { format, ...sizes }, "readOnly"))), {
      ...memory,
      ...sizes,
      memoryType: "image3d",
      flags: ["readOnly"],
      byteSize: count,
      format,
      elementByteSize: 4,
      rowBytePitch: count,
      sliceBytePitch: count,
      layers: isRusticl ? 1 : 0,
      numMipLevels: 0,
      numSamples: 0,
    });
    const modes = { normalized: true, addressing: "repeat", filter: "linear" };
    expectInfo(cl.samplerInfo(own(cl.createSampler(context, modes))), {
      ...modes,
      context,
      referenceCount: 1,
      ...from(3, { properties: [] }),
    });
  });

  test("a program, before and after its build", () => {
    const program = own(cl.createProgram(context, SOURCE));
    const always = {
      context,
      devices: [device],
      numDevices: 1,
      referenceCount: 1,
      source: SOURCE,
      ...from(2.1, { il: new Uint8Array(0) }),
    };
    expectInfo(cl.programInfo(program), always);
    expect(unwrap(cl.programBuildInfo(program, device))).toMatchObject({ status: "none", log: "" });
    unwrap(cl.buildProgram(program, [device]));
    expectInfo(cl.programInfo(program), {
      ...always,
      referenceCount: count, // Rusticl's thread may still hold the program that it built
      binaryByteSizes: [count],
      numKernels: 1,
      kernelNames: ["sum"],
      ...from(2.2, { hasGlobalConstructors: false, hasGlobalDestructors: false }),
    });
    expectInfo(cl.programBuildInfo(program, device), {
      status: "success",
      options: expect.stringContaining("-cl-kernel-arg-info"),
      log: expect.any(String),
      binaryType: "executable",
      ...from(2, { globalVariableByteSize: 0 }),
    });
  });

  test("a kernel", () => {
    const sum = kernel("sum");
    const { program } = unwrap(cl.kernelInfo(sum));
    expectInfo(cl.kernelInfo(sum), {
      context,
      program,
      name: "sum",
      numArgs: 1,
      referenceCount: 1,
      attributes: expect.any(String),
    });
    expect(unwrap(cl.programInfo(program)).kernelNames).toEqual(["sum"]);
    expectInfo(cl.kernelWorkGroupInfo(sum, device), {
      maxWorkGroupSize: count,
      requiredWorkGroupSize: [8, 1, 1],
      preferredWorkGroupSizeMultiple: count,
      localMemSize: count,
      privateMemSize: count,
    });
    expect(unwrap(cl.kernelWorkGroupInfo(sum, device)).localMemSize).toBeGreaterThanOrEqual(32);
  });

  test("a kernel's sub-groups", () => {
    const result = cl.kernelSubGroupInfo(kernel("sum"), device, [8]);
    if (!info.maxNumSubGroups) return void expectError(result, "Unsupported", "sub-groups");
    expectInfo(result, {
      maxSubGroupSize: count,
      subGroupCount: count,
      localSizeForCount: [count],
      maxNumSubGroups: count,
      requiredNumSubGroups: count,
    });
    expect(result.value.subGroupCount).toBe(Math.ceil(8 / result.value.maxSubGroupSize));
  });

  test("an event", () => {
    const event = own(cl.fillBuffer(queue, upload(new Int32Array(1)), Int32Array.of(1), { event: true }));
    unwrap(cl.wait([event]));
    expectInfo(cl.eventInfo(event), {
      context,
      queue,
      commandType: "fillBuffer",
      status: "complete",
      referenceCount: count,
    });
    const time = expect.any(BigInt);
    expectInfo(cl.eventProfile(event), {
      queued: time,
      submit: time,
      start: time,
      end: time,
      ...from(2, { complete: time }),
    });
  });
});
