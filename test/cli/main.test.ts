import { afterAll, expect, test } from "bun:test";
import { accessSync, constants } from "node:fs";
import { join } from "node:path";
import { bin, version } from "../../package.json";
import { info, platformName } from "../support/device.ts";
import { makeProject } from "../support/project.ts";

const project = makeProject();
afterAll(() => project[Symbol.dispose]());

test("the entry is executable, and knows its version", () => {
  accessSync(join(import.meta.dir, "../..", bin["bun-opencl"]), constants.X_OK);
  expect(project.command(["--version"])).toMatchObject({ code: 0, stdout: `${version}\n` });
});

test("help needs no OpenCL", () => {
  const environment = { BUN_OPENCL_LIBRARY: "/absent.so" };
  const { code, stdout } = project.command(["--help"], environment);
  expect(code).toBe(0);
  for (const name of ["info", "doctor", "check", "types", "debug"]) {
    expect(stdout).toContain(`\n  ${name} `);
    expect(project.command([name, "-h"], environment)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("--json"),
    });
  }
});

test.each([
  [[], "No command"],
  [["constructor"], 'no command "constructor"; there are "info", "doctor"'],
  [["info", "--jsno"], "--jsno"],
  [["info", "a.cl"], "a.cl"],
  [["doctor", "--only", "sum"], "--only goes with --full"],
  [["doctor", "--full", "--only", "smu"], 'no check "smu"; there are "transfers"'],
  [["debug"], "needs a script"],
  [["debug", "absent.ts"], "is not a file"],
  [["debug", "--jsno", "a.ts"], "--jsno"],
  [["check"], "at least one .cl file"],
  [["check", "--check", "a.cl"], "--check"],
  [["check", "-D", "1x", "a.cl"], "NAME or NAME=VALUE"],
  [["types", "-I", "absent", "a.cl"], "is not a folder"],
])("%j is a wrong command line", (args, message) => {
  expect(project.command(args)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test("info marks the selected device", () => {
  const { code, stdout } = project.command(["info"]);
  expect(code).toBe(0);
  expect(stdout).toContain(`: ${platformName} (`);
  expect(stdout).toContain(`: ${info.name} (selected)\n`);
  const { ok, platforms } = JSON.parse(project.command(["info", "--json"]).stdout);
  const selected = platforms.flatMap(({ devices }) => devices).filter((device) => device.selected);
  expect([ok, selected]).toMatchObject([true, [{ name: info.name, extensions: info.extensions }]]);
});

test("info lists the devices even if the environment selects none", () => {
  const { code, stdout } = project.command(["info"], { BUN_OPENCL_DEVICE: "abacus" });
  expect(code).toBe(1);
  expect(stdout).toContain(`: ${info.name}\n`);
  expect(stdout).toContain('No device matches BUN_OPENCL_DEVICE = "abacus"');
});

test("without OpenCL, a command fails and points to the doctor", () => {
  const environment = { BUN_OPENCL_LIBRARY: "/absent.so" };
  expect(project.command(["info"], environment)).toEqual({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("bun-opencl doctor"),
  });
  const { code, stdout } = project.command(["check", "--json", "a.cl"], environment);
  expect([code, JSON.parse(stdout)]).toMatchObject([1, { ok: false, error: { kind: "NoPlatforms" } }]);
});
