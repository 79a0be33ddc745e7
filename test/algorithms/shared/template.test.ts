import { expect, test } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CL } from "../../../src/ffi/constants.ts";
import { inChild } from "../../support/child.ts";
import { logsWarnings } from "../../support/device.ts";
import { standInDrivers } from "../../support/stand-in.ts";
import { captureStandardError } from "../oclgrind.ts";
import { setUp } from "../support.ts";

const { gpu, simulated } = setUp();

test("the kernels' sources travel in a compiled executable", () => {
  const folder = mkdtempSync(join(tmpdir(), "algorithms-"));
  try {
    const executable = join(folder, "sum");
    const entry = join(import.meta.dir, "../compiled.ts");
    expect(
      Bun.spawnSync([process.execPath, "build", "--compile", entry, "--outfile", executable], { cwd: folder }).exitCode,
    ).toBe(0);
    expect(Bun.spawnSync([executable], { cwd: folder, env: process.env }).stdout.toString()).toBe("6\n");
  } finally {
    rmSync(folder, { recursive: true });
  }
});

test.if(simulated)("these tests would notice a race or a stray access", () => {
  const { faulty } = gpu.compile("kernel void faulty(global int* x) { x[0] = get_global_id(0); x[1] = 0; }").kernels;
  using x = gpu.empty("int", 1);
  const stop = captureStandardError();
  faulty({ x }, { global: 2, local: 2 });
  gpu.finishSync();
  const findings = stop();
  expect(findings).toContain("data race");
  expect(findings).toContain("Invalid write");
});

// In a process of its own, because NVIDIA keeps another test's -Werror as it would keep -w.
test.if(logsWarnings)("an algorithm's build prints no warning, and hides none of a later build", async () => {
  const work = async (_, root) => {
    const [{ open }, { map }] = [await import(`${root}/compute/index.ts`), await import(`${root}/algorithms/index.ts`)];
    const gpu = open({ cache: false });
    // A driver's cache keeps no log, so both sources are new each time.
    await map({ x: gpu.zeros("int", 1) }, `(x == x) + (x << 40) + 0 * ${Date.now()}`).read();
    console.error("the caller's build");
    return gpu.compile(`#warning mind_the_gap\nkernel void k${Date.now()}(global int* x) { x[0] = 1; }`).log;
  };
  const { value, stderr } = await inChild(work, { input: join(import.meta.dir, "../../../src") });
  expect(stderr).not.toMatch(/generated.*the caller's build/s);
  expect(value).toContain("mind_the_gap");
});

const driverWith = standInDrivers();

test.each([
  [64, 64],
  [16, 1],
])("where kernels can have groups of %i at most, algorithms run in groups of %i", async (most, expected) => {
  const run = driverWith({
    clGetKernelWorkGroupInfo: `if ((int)a2 == ${CL.KERNEL_WORK_GROUP_SIZE} && a4) *(long*)a4 = ${most};`,
    clEnqueueNDRangeKernel: { before: `if (*(long*)a5 != ${expected}) fault("another group size");` },
  });
  const total = await run(async (_, root) => {
    const [{ open }, { map, sum }] = [
      await import(`${root}/compute/index.ts`),
      await import(`${root}/algorithms/index.ts`),
    ];
    const { TARGETS, setTarget } = await import(`${root}/../test/algorithms/targets.ts`);
    const gpu = open({ cache: false });
    setTarget(gpu, TARGETS.portable);
    return sum(map({ x: gpu.zeros("int", 9001) }, "x + i"));
  });
  expect(total).toBe((9000 * 9001) / 2);
});
