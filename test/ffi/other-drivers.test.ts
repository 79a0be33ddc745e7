import { expect, test } from "bun:test";
import { CL } from "../../src/ffi/constants.ts";
import { STATUS } from "../../src/ffi/status.ts";
import { expectError } from "../support/core.ts";
import { info, isRusticl, platformName } from "../support/device.ts";
import { answerText, standInDrivers } from "../support/stand-in.ts";

// Answers that the standard allows and that no driver here gives. The real driver does the rest.

const driverWith = standInDrivers();
const withDriver = (changes, work) => driverWith(changes)(work);

/** C that changes one answer of clGetDeviceInfo. */
const answer = (name, type, value) => `if ((int)a1 == ${CL[`DEVICE_${name}`]} && a3) *(${type}*)a3 = ${value};`;
const AS_GPU = answer("TYPE", "long", CL.DEVICE_TYPE_GPU);

test.if(platformName.startsWith("Portable"))("Intel's FPGA emulator is passed over, unless asked for", async () => {
  const onFirstDevice = driverWith({
    globals: "static long first;",
    clGetDeviceIDs: "if (a3) first = *(long*)a3;",
    clGetDeviceInfo: {
      before: answerText(CL.DEVICE_NAME, "Intel(R) FPGA Emulation Device", "a0 == first"),
      after: `if (a0 == first) ${answer("TYPE", "long", CL.DEVICE_TYPE_ACCELERATOR)}`,
    },
  });
  const types = (cl) =>
    [{}, { type: "accelerator" }].map((selection) =>
      cl.selectDevices(selection).value.map((device) => cl.deviceInfo(device).value.deviceType),
    );
  const env = { POCL_DEVICES: "pthread pthread", BUN_OPENCL_DEVICE: "", BUN_OPENCL_PLATFORM: "Portable" };
  expect(await onFirstDevice(types, { env })).toEqual([["cpu"], ["accelerator"]]);
});

test("a custom device is chosen when asked for, though it is not among all", async () => {
  const changes = {
    clGetDeviceIDs: `if (a1 != ${CL.DEVICE_TYPE_CUSTOM}) return ${STATUS.DEVICE_NOT_FOUND};
      result = ((long (*)(long, long, long, long, long))real("clGetDeviceIDs"))(a0, ${CL.DEVICE_TYPE_ALL}, a2, a3, a4);`,
    clGetDeviceInfo: answer("TYPE", "long", CL.DEVICE_TYPE_CUSTOM),
  };
  const [byOption, byVariable, unasked] = await withDriver(changes, (cl) =>
    [[{ type: "custom" }], [{}, "Custom"], [{}]].map(([selection, variable = ""]) => {
      process.env.BUN_OPENCL_DEVICE = variable;
      return cl.selectDevice(selection);
    }),
  );
  expect([byOption.ok, byVariable.ok]).toEqual([true, true]);
  expectError(unasked, "NoDevices");
});

test("algorithms keep within 1 KiB of local memory where that is all", async () => {
  const results = await withDriver({ clGetDeviceInfo: answer("LOCAL_MEM_SIZE", "long", 1024) }, async (_, root) => {
    const { histogram, transpose } = await import(`${root}/algorithms/index.ts`);
    const gpu = (await import(`${root}/compute/index.ts`)).open({ cache: false });
    const x = gpu.array(Int32Array.from({ length: 600 }, (_, index) => index));
    const turned = [2, 10, 20, 300].map((rows) => transpose(x.reshape([rows, -1])).readSync()[1]);
    return { turned, counts: [...new Set(histogram(x, { bins: 300, max: 600 }).readSync())] };
  });
  expect(results).toEqual({ turned: [300, 60, 30, 2], counts: [2] });
});

test("an image that kernels can only read is made for that", async () => {
  const changes = { clGetSupportedImageFormats: `if (a1 == ${CL.MEM_READ_WRITE} && a5) *(int*)a5 = 0;` };
  const made = await withDriver(changes, async (cl, root) => {
    const gpu = (await import(`${root}/compute/index.ts`)).open({ cache: false });
    const image = gpu.image({ width: 1, height: 1, data: Uint8Array.of(1, 2, 3, 4) });
    return { flags: cl.imageInfo(image.image).value.flags, pixels: [...image.readSync()] };
  });
  expect(made).toEqual({ flags: ["readOnly"], pixels: [1, 2, 3, 4] });
});

// Oclgrind always has argument info, and would not survive the probe that stands in for it.
test.if(platformName !== "Oclgrind")("an image is an argument where the driver tells it from no value", async () => {
  const changes = {
    clGetKernelArgInfo: `result = ${STATUS.KERNEL_ARG_INFO_NOT_AVAILABLE};`,
    // Rusticl crashes on an image with no value, so its own refusals must tell the package not to try that.
    clSetKernelArg: isRusticl ? "" : `if ((int)result) result = ${STATUS.INVALID_ARG_VALUE};`,
  };
  const value = await withDriver(changes, async (cl, root) => {
    const gpu = (await import(`${root}/compute/index.ts`)).open({ cache: false });
    const program = cl.createProgram(
      gpu.context,
      "kernel void k(image2d_t in, global int* out) { out[0] = get_image_width(in); }",
    ).value;
    cl.buildProgram(program, [gpu.device]);
    const [kernel, out] = [cl.createKernel(program, "k").value, gpu.zeros("int", 1)];
    cl.unwrap(cl.setArgImage(kernel, 0, gpu.image({ width: 5, height: 1 }).image));
    cl.unwrap(cl.setArgBuffer(kernel, 1, out.buffer));
    cl.unwrap(cl.enqueueKernel(gpu.queue, kernel, [1]));
    return [cl.kernelParameters(kernel).value[0].kind, out.readSync()[0]];
  });
  expect(value).toEqual([isRusticl ? "memory" : "value", 5]);
});

test.if(info.extensions.includes("cl_khr_command_buffer"))("command buffers need a known revision", async () => {
  const clGetDeviceInfo = `if ((int)a1 == ${CL.DEVICE_EXTENSIONS_WITH_VERSION}) result = ${STATUS.INVALID_VALUE};`;
  const result = await withDriver({ clGetDeviceInfo }, async (cl, root) =>
    cl.createCommandBuffer((await import(`${root}/compute/index.ts`)).open({ cache: false }).queue),
  );
  expectError(result, "Unsupported", "a known revision");
});

test.if(platformName.startsWith("Portable"))("an unknown GPU's ring uses a second queue only on request", async () => {
  const clGetDeviceInfo = AS_GPU + answer("SVM_CAPABILITIES", "long", 0);
  const transports = await withDriver({ clGetDeviceInfo }, async (_, root) => {
    const [{ open }, { launch }] = [await import(`${root}/compute/index.ts`), await import(`${root}/ring/index.ts`)];
    process.env.BUN_OPENCL_DEVICE = "";
    const [gpu, transports] = [open({ cache: false }), []];
    for (const mode of [undefined, "persistent"]) {
      const ring = await launch(gpu, { message: "int", handler: "", grid: 1, mode });
      transports.push(ring.status().transport);
      await ring.terminate();
    }
    return transports;
  });
  expect(transports).toEqual(["sameQueue", "secondQueue"]);
});
