import { describe, expect, test } from "bun:test";
import { existsSync, mkdirSync } from "node:fs";
import { installAdvice } from "../../src/ffi/advice.ts";
import { loaderCandidates } from "../../src/ffi/loader.ts";
import { scratchFolder, sharedLibrary } from "../support/cc.ts";
import { inChild } from "../support/child.ts";
import { expectError } from "../support/core.ts";

const folder = scratchFolder();
const onLinux = test.if(process.platform === "linux");
const entryPoints = (cl) => [cl.getPlatforms(), cl.selectDevice()];

describe("where the loader is looked for", () => {
  test("macOS has it in a framework", () => {
    expect(loaderCandidates("darwin", {})).toEqual(["/System/Library/Frameworks/OpenCL.framework/OpenCL"]);
  });

  test("Windows has it in System32, and is never searched by name", () => {
    expect(loaderCandidates("win32", {})).toEqual(["C:\\Windows\\System32\\OpenCL.dll"]);
    expect(loaderCandidates("win32", { SystemRoot: "D:\\Win" })).toEqual(["D:\\Win\\System32\\OpenCL.dll"]);
  });

  test("Linux asks the dynamic linker first, and then tries the usual folders", () => {
    const candidates = loaderCandidates("linux", {});
    expect(candidates.slice(0, 2)).toEqual(["libOpenCL.so.1", "libOpenCL.so"]);
    expect(candidates).toContain("/usr/lib/aarch64-linux-gnu/libOpenCL.so.1");
  });

  test.each(["linux", "darwin", "win32"])("BUN_OPENCL_LIBRARY is the only candidate on %s", (system) => {
    expect(loaderCandidates(system, { BUN_OPENCL_LIBRARY: "/my/loader" })).toEqual(["/my/loader"]);
    expect(loaderCandidates(system, { BUN_OPENCL_LIBRARY: "" })).toEqual(loaderCandidates(system, {}));
  });

  onLinux("a library in the working directory is not loaded", async () => {
    const cwd = `${folder}/cwd`;
    mkdirSync(cwd);
    const source = `#include <stdio.h>\n__attribute__((constructor)) static void mark(void) { fopen("${cwd}/loaded", "w"); }`;
    sharedLibrary(`${cwd}/libOpenCL.so.1`, source);
    const { value } = await inChild((cl) => cl.getPlatforms().ok, { cwd });
    expect([value, existsSync(`${cwd}/loaded`)]).toEqual([true, false]);
  });
});

describe("without OpenCL", () => {
  test.each([
    ["linux", /apt install ocl-icd-libopencl1/, /apt install pocl-opencl-icd/],
    ["darwin", /OpenCL\.framework/, /brew install pocl/],
    ["win32", /OpenCL\.dll/, /Intel CPU Runtime/],
  ])("the advice on %s names what to install there", (system, loader, driver) => {
    expect(installAdvice(system)).toEqual({
      loader: expect.stringMatching(loader),
      driver: expect.stringMatching(driver),
    });
  });

  test("no loader is NoPlatforms, with the path that failed", async () => {
    const { value } = await inChild(entryPoints, { env: { BUN_OPENCL_LIBRARY: `${folder}/absent.so` } });
    for (const result of value) {
      expectError(result, "NoPlatforms", "loader library could not be opened", "absent.so", "unset BUN_OPENCL_LIBRARY");
      expect(result.error.message).toEndWith(installAdvice(process.platform).loader);
    }
  });

  test("a library that is no loader is NoPlatforms", async () => {
    const env = { BUN_OPENCL_LIBRARY: sharedLibrary(`${folder}/other.so`, "int other;") };
    expectError((await inChild(entryPoints, { env })).value[0], "NoPlatforms", "clGetPlatformIDs");
  });

  onLinux("no driver is NoPlatforms, with another message", async () => {
    mkdirSync(`${folder}/vendors`);
    const env = { OCL_ICD_VENDORS: `${folder}/vendors`, OCL_ICD_FILENAMES: undefined };
    for (const result of (await inChild(entryPoints, { env })).value) {
      expectError(result, "NoPlatforms", "loader is installed, but it found no driver");
      expect(result.error.message).toEndWith(installAdvice("linux").driver);
    }
  });
});

onLinux("importing loads no OpenCL library; the first call does", async () => {
  const { value } = await inChild(async (cl) => {
    const isLoaded = async () => (await Bun.file("/proc/self/maps").text()).includes("libOpenCL");
    return [await isLoaded(), cl.getPlatforms().ok, await isLoaded()];
  });
  expect(value).toEqual([false, true, true]);
});

describe("BUN_OPENCL_DEBUG", () => {
  const work = async (cl) => {
    const device = cl.unwrap(cl.selectDevice());
    const context = cl.unwrap(cl.createContext([device]));
    cl.releaseBuffer(cl.unwrap(cl.createBuffer(context, 1234)));
    await cl.buildProgramAsync(cl.unwrap(cl.createProgram(context, "not a program")), [device]);
  };

  test("1 logs each C call, its arguments and its status", async () => {
    const { stderr } = await inChild(work, { env: { BUN_OPENCL_DEBUG: "1" } });
    const [, buffer] = /^\[opencl\] clCreateBuffer\(0x\w+, 1, 1234, null, <4 bytes>\) -> (0x\w+) CL_SUCCESS$/m.exec(
      stderr,
    );
    expect(stderr).toContain(`[opencl] clReleaseMemObject(${buffer}) -> CL_SUCCESS`);
    expect(stderr).toMatch(/^\[opencl\] clBuildProgram\(.*\) -> CL_BUILD_PROGRAM_FAILURE$/m);
  });

  test("anything else logs nothing", async () => {
    expect((await inChild(work, { env: { BUN_OPENCL_DEBUG: "0" } })).stderr).not.toContain("[opencl]");
  });
});
