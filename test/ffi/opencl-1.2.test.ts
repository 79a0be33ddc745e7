import { beforeAll, expect, test } from "bun:test";
import { SYMBOLS } from "../../src/ffi/symbols.ts";
import { scratchFolder } from "../support/cc.ts";
import { inChild } from "../support/child.ts";
import { expectError } from "../support/core.ts";
import { info, platformName } from "../support/device.ts";
import { prototypes } from "../support/headers.ts";
import { standIn } from "../support/stand-in.ts";

// macOS exports OpenCL 1.2 alone. So does this library, which passes those calls on to the real loader.

const folder = scratchFolder();
const declared = prototypes(120);

let outcome = { answers: {}, newer: {} };
let called = new Set();
let library = "";

beforeAll(async () => {
  library = standIn(`${folder}/opencl-1.2.so`, declared);
  const env = { BUN_OPENCL_LIBRARY: library, BUN_OPENCL_DEBUG: "1" };
  const input = `${import.meta.dir}/../fixtures/tour.ts`;
  const { value, stderr } = await inChild(async (_, path) => (await import(path)).tour(), { env, input });
  outcome = value;
  called = new Set(Array.from(stderr.matchAll(/^\[opencl\] (\w+)\(/gm), ([, name]) => name));
});

test("the work of OpenCL 1.2 gives the right answers", () => {
  expect(outcome.answers).toEqual({
    built: [2, 4, 6, 8],
    binary: [4, 8, 12, 16],
    linked: [8, 16, 24, 32],
    moved: [8, 16, 24, 32],
  });
});

test("that work reaches every entry point of 1.2 that the device has a use for", () => {
  const lacking = [
    info.partitionProperties.length === 0 && ["clCreateSubDevices", "clReleaseDevice"],
    !info.builtInKernels.includes("pocl.add.i8") && "clCreateProgramWithBuiltInKernels",
    // It needs C, which the launch tests compile.
    "clEnqueueNativeKernel",
  ].flat();
  const wanted = Object.keys(SYMBOLS).filter((name) => declared.has(name) && !lacking.includes(name));
  expect(wanted.length).toBeGreaterThan(70);
  expect(wanted.filter((name) => !called.has(name))).toEqual([]);
});

test("everything newer is Unsupported, and says what it needs", () => {
  expect(Object.keys(outcome.newer)).toHaveLength(13);
  for (const [name, result] of Object.entries(outcome.newer)) {
    // On NVIDIA that callback is ours, and needs no call.
    if (name === "contextDestructor" && platformName === "NVIDIA CUDA") expect(result.ok).toBe(true);
    else expectError(result, "Unsupported", /needs .*(OpenCL|timer)/);
  }
});

test("a ring does without the shared memory that the driver offers and the library lacks", async () => {
  const work = async (_, root) => {
    const [{ open }, { launch }] = [await import(`${root}/compute/index.ts`), await import(`${root}/ring/index.ts`)];
    const ring = await launch(open({ cache: false }), { message: "int", reply: "int", handler: "emit(message + 1);" });
    await ring.send(41);
    await ring.terminate();
    return { reply: await ring.receive(), transport: ring.status().transport };
  };
  const { value } = await inChild(work, {
    env: { BUN_OPENCL_LIBRARY: library },
    input: `${import.meta.dir}/../../src`,
  });
  expect(value).toEqual({ reply: 42, transport: expect.not.stringMatching("svm") });
});
