import { dlopen } from "bun:ffi";
import { afterEach, beforeEach, expect } from "bun:test";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const STDERR = 2;
const COMPILER_TALLY = /^\d+ (?:warning|error).* generated\.\n/gm;

/** Diverts what native code writes to standard error. The function that it returns ends that, and gives the text. */
export function captureStandardError() {
  const { dup, dup2 } = dlopen("libc.so.6", {
    dup: { args: ["i32"], returns: "i32" },
    dup2: { args: ["i32", "i32"], returns: "i32" },
  }).symbols;
  const folder = mkdtempSync(join(tmpdir(), "findings-"));
  const path = join(folder, "stderr");
  const original = dup(STDERR);
  const file = openSync(path, "w");
  dup2(file, STDERR);
  return () => {
    dup2(original, STDERR);
    closeSync(original);
    closeSync(file);
    const text = readFileSync(path, "utf8");
    rmSync(folder, { recursive: true });
    return text;
  };
}

/** Oclgrind prints a race or a stray access and carries on. This fails the test in which it does. */
export function failOnFindings() {
  let stop = () => "";
  beforeEach(() => {
    stop = captureStandardError();
  });
  afterEach(() => {
    expect(stop().replace(COMPILER_TALLY, "").slice(0, 4000)).toBe("");
  });
}
