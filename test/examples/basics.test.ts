import { expect, test } from "bun:test";
import { join } from "node:path";
import { deviceInfo, selectDevice, unwrap } from "bun-opencl";

const { name, deviceType } = unwrap(deviceInfo(unwrap(selectDevice())));

function run(example, env = {}) {
  const path = join(import.meta.dir, "../../examples", example);
  const { exitCode, stdout, stderr } = Bun.spawnSync([process.execPath, path], {
    env: { ...process.env, ...env },
  });
  // Oclgrind reports on stderr, and scripts/dev looks for that in the tests' output.
  if (exitCode === 0) process.stderr.write(stderr);
  return { exitCode, stdout: stdout.toString(), stderr: stderr.toString() };
}

const printed = (stdout) => ({ exitCode: 0, stdout, stderr: expect.any(String) });

test("devices lists the platforms, and marks the chosen device alone", () => {
  const { exitCode, stdout } = run("devices.ts");
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/^\S.* \(OpenCL \d\.\d.*\)$/m);
  const marked = stdout.split("\n").filter((line) => line.startsWith("  * "));
  expect(marked).toEqual([expect.stringContaining(`${name}: ${deviceType}, `)]);
});

test("devices explains a missing loader, with no stack trace", () => {
  const { exitCode, stderr } = run("devices.ts", { BUN_OPENCL_LIBRARY: "/no/such/loader" });
  expect(exitCode).toBe(1);
  expect(stderr).toContain("/no/such/loader");
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("square gets every value right, and names the device", () => {
  expect(run("square.ts")).toEqual(printed(`Device: ${name}\nComputed '1024/1024' correct values!\n`));
});
