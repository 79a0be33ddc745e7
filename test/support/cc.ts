import { afterAll } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";

/** A folder that is removed when the test file ends. */
export function scratchFolder() {
  const folder = mkdtempSync(`${tmpdir()}/bun-opencl-test-`);
  afterAll(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Runs the system's C compiler on a source, and gives what it prints. */
export function cc(source, ...flags) {
  const { success, stdout, stderr } = Bun.spawnSync(["cc", "-x", "c", "-", ...flags], { stdin: Buffer.from(source) });
  if (!success) throw new Error(`cc failed:\n${stderr}`);
  return stdout.toString();
}

/** Compiles a shared library, and gives its path. */
export function sharedLibrary(path, source) {
  cc(source, "-shared", "-fPIC", "-o", path, "-ldl");
  return path;
}
