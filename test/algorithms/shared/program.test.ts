import { expect, test } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { program } from "../../../src/algorithms/shared/program.ts";
import { inChild } from "../../support/child.ts";
import { captureStandardError } from "../oclgrind.ts";
import { setUp } from "../support.ts";

const { gpu, simulated, open } = setUp();

test("a device keeps the 256 programs that it used last", () => {
  const gpu = open();
  const [built, disposed] = [[], []];
  gpu.compile = (source) => {
    const id = Number(/#define ID (\d+)/.exec(source)[1]);
    built.push(id);
    return { kernels: {}, dispose: () => disposed.push(id) };
  };
  const ids = Array.from({ length: 256 }, (_, id) => id);
  for (const ID of [...ids, 0, 256, 0, 1]) program(gpu, {}, { defines: [{ ID }] });
  expect(built).toEqual([...ids, 256, 1]);
  expect(disposed).toEqual([1, 2]);
});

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
test("an algorithm's build prints no warning, and hides none of a later build", async () => {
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
