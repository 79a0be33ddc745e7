import { afterAll, expect, test } from "bun:test";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sharedLibrary } from "../support/cc.ts";
import { info, platformName } from "../support/device.ts";
import { makeProject } from "../support/project.ts";

const project = makeProject({ "a file": "" });
afterAll(() => project[Symbol.dispose]());

function doctor(environment) {
  const { code, stdout } = project.command(["doctor", "--json"], environment);
  const { ok, findings } = JSON.parse(stdout);
  expect(code).toBe(ok ? 0 : 1);
  const lines = findings.map(({ status, subject, message, fix = "" }) => `${status} ${subject}: ${message} ${fix}`);
  return { ok, text: lines.join("\n") };
}

/** An environment in which the loader sees only these .icd files. */
function vendors(files) {
  const folder = mkdtempSync(join(project.folder, "vendors"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return { OCL_ICD_VENDORS: `${folder}/`, OCL_ICD_FILENAMES: undefined };
}

const library = (name, source) => sharedLibrary(join(project.folder, name), source);

test("a working machine passes, with warnings for variables that do no good", () => {
  const { code, stdout } = project.command(["doctor"], {
    BUN_OPENCL_DEVISE: "gpu",
    BUN_OPENCL_CACHE_DIR: "a file/cache",
  });
  expect(stdout).toContain(`${info.name} (selected) compiled and ran a kernel`);
  expect(stdout).toMatch(/warning +BUN_OPENCL_DEVISE: .*\n +Fix: .*"BUN_OPENCL_DEVICE"/);
  expect(stdout).toMatch(/warning +BUN_OPENCL_CACHE_DIR: .* cannot be written/);
  expect([code, stdout.split("\n").at(-2)]).toEqual([0, "OpenCL works here."]);
});

test("no loader", () => {
  const { ok, text } = doctor({ BUN_OPENCL_LIBRARY: "/absent/libOpenCL.so" });
  expect(ok).toBe(false);
  expect(text).toMatch(/^error Loader: .*Correct or unset BUN_OPENCL_LIBRARY/m);
});

test("a variable that matches no device", () => {
  const { code, stdout } = project.command(["doctor"], {
    BUN_OPENCL_DEVICE: "abacus",
    BUN_OPENCL_PLATFORM: platformName,
  });
  expect(code).toBe(1);
  expect(stdout).toMatch(/error +Selection: No device matches BUN_OPENCL_DEVICE = "abacus"/);
  expect(stdout).toContain("Fix: Correct or unset BUN_OPENCL_DEVICE.\n\nOpenCL is installed, but a setting");
});

test("no .icd file, though a driver is installed", () => {
  library("libamdocl64.so", "int unused;");
  const { ok, text } = doctor({
    ...vendors({}),
    LD_LIBRARY_PATH: `${project.folder}:${process.env.LD_LIBRARY_PATH ?? ""}`,
  });
  expect(ok).toBe(false);
  expect(text).toMatch(/no \.icd file here.*Correct or unset OCL_ICD_VENDORS/);
  expect(text).toContain("echo libamdocl64.so > /etc/OpenCL/vendors/amd.icd");
  expect(text).toMatch(/^error Platforms: .*found no driver/m);
});

test("each broken .icd file gets its own cause", () => {
  const files = {
    "gone.icd": "libgone.so.1\n",
    "text.icd": `${import.meta.path}\n`,
    "windows.icd": "libgone.so.1\r\n",
    "idle.icd": library("idle.so", "int unused;"),
  };
  const { ok, text } = doctor(vendors(files));
  expect(ok).toBe(false);
  expect(text).toMatch(/gone\.icd: It names libgone\.so\.1, which does not load.*No such file/);
  expect(text).toMatch(/text\.icd: .*invalid ELF header/);
  expect(text).toMatch(/windows\.icd: .*Unix ending/);
  expect(text).toMatch(/idle\.icd: .*loads, but offers no OpenCL platform/);
});

test.each([
  ["crashes", "*(volatile int*)0 = 0;", "crashed the process (SIG"],
  ["exits", "exit(0);", "ended the process with code 0 while listing the devices"],
])("a driver that %s is named", (name, statement, message) => {
  const source = `#include <stdlib.h>\nvoid* clGetExtensionFunctionAddress(const char* name) { ${statement} return 0; }`;
  const { ok, text } = doctor(vendors({ "bad.icd": library(`${name}.so`, source) }));
  expect(ok).toBe(false);
  expect(text).toContain(`${name}.so: The driver ${message}`);
  expect(text).toContain(`error Platforms: The driver ${message}`);
});

const onPocl = test.if(platformName === "Portable Computing Language");

onPocl("a driver without devices", () => {
  const { ok, text } = doctor({ POCL_DEVICES: "none", BUN_OPENCL_PLATFORM: "Portable" });
  expect(ok).toBe(false);
  expect(text).toMatch(/has no devices.*POCL_DEVICES/);
});

onPocl.each([
  ["home", { HOME: "/dev/null", POCL_CACHE_DIR: undefined }, "/dev/null/.cache/pocl"],
  ["POCL_CACHE_DIR that exists", { POCL_CACHE_DIR: "/proc/self" }, "/proc/self"],
])("an unwritable %s is blamed, and the advice works", (_, variables, folder) => {
  const environment = { ...variables, XDG_CACHE_HOME: undefined, BUN_OPENCL_PLATFORM: "Portable" };
  const { code, stdout } = project.command(["doctor"], environment);
  expect(code).toBe(1);
  expect(stdout).toContain(`PoCL cannot write its cache, ${folder}. Set POCL_CACHE_DIR`);
  expect(stdout).not.toMatch(/install |does not work/i);
  expect(doctor({ ...environment, POCL_CACHE_DIR: join(project.folder, "pocl") }).ok).toBe(true);
});

onPocl("a device that cannot compile", () => {
  const { ok, text } = doctor({ POCL_EXTRA_BUILD_FLAGS: "-Dkernel=broken" });
  expect(ok).toBe(false);
  expect(text).toMatch(/^error Platform \d+, device \d+: .*did not compile/m);
});
