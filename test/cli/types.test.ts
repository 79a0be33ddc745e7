import { expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { makeProject } from "../support/project.ts";

const KERNELS = {
  "my kernels/types.h": "#pragma once\ntypedef REAL real;\ntypedef struct { int a, b; } Pair;\n",
  "my kernels/scale.cl": [
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it must stay text in the module
    "\uFEFF// Größe: `${process.exit(7)}` \\n \\u",
    '#include "types.h"',
    "#define SCALE(name) \\",
    "\tkernel void name(real a, global real* x) { x[get_global_id(0)] *= a + '\\0'; }",
    "SCALE(scale)",
    "kernel void other(global const Pair* p, Pair q, local uint* t, read_only image2d_t i, sampler_t s) {}",
  ].join("\r\n"),
};
const FILE = "my kernels/scale.cl";
const TYPES = ["types", "-DREAL=float"];

const MAIN = `import { open } from "bun-opencl/compute";
import source from "./${FILE}.ts";

using gpu = open({ cache: false });
const { kernels } = gpu.compile(source);
const x = gpu.array(new Float32Array([1, 2]));
kernels.scale({ a: 3, x }, { global: 2 });
console.log(x.readSync().join());

export function mistakes() {
  // @ts-expect-error: real is float
  kernels.scale({ a: 3, x: gpu.zeros("int", 1) }, { global: 1 });
  // @ts-expect-error: no such kernel
  kernels.scael;
}`;

test("the module is typed, and runs in an executable without the .cl files", () => {
  using project = makeProject({ ...KERNELS, "main.ts": MAIN });
  expect(project.command([...TYPES, FILE])).toMatchObject({
    code: 0,
    stdout: `${FILE}: 2 kernels, wrote scale.cl.ts\n`,
  });
  expect(readFileSync(join(project.folder, `${FILE}.ts`), "utf8")).toContain(
    "kernel void other(global Pair* p, Pair q, local uint* t, image2d_t i, sampler_t s);\nkernel void scale(float a, global float* x);",
  );
  expect(project.typeCheck("typescript", ["main.ts"])).toBe("");
  expect(project.spawn([process.execPath, "build", "--compile", "main.ts", "--outfile", "app"]).code).toBe(0);
  rmSync(join(project.folder, "my kernels"), { recursive: true });
  expect(project.spawn(["./app"])).toMatchObject({ code: 0, stdout: "3,6\n" });
});

test("--check notices a changed header, and not how the file was named", () => {
  using project = makeProject(KERNELS);
  project.command([...TYPES, FILE]);
  const same = project.command([...TYPES, "--check", "--json", join(project.folder, FILE)]);
  expect(JSON.parse(same.stdout)).toMatchObject({ ok: true, files: [{ written: false, complete: true }] });
  const before = readFileSync(join(project.folder, `${FILE}.ts`), "utf8");
  project.write("my kernels/types.h", "typedef int real, Pair;");
  expect(project.command([...TYPES, "--check", FILE])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("out of date"),
  });
  expect(readFileSync(join(project.folder, `${FILE}.ts`), "utf8")).toBe(before);
});

test("nothing is written for a file that does not compile, or over a file of the user's", () => {
  using project = makeProject({
    "bad.cl": "kernel void f(real x) {}",
    "mine.cl": "kernel void f() {}",
    "mine.cl.ts": "mine",
  });
  const { code, stdout } = project.command(["types", "bad.cl", "mine.cl"]);
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/^bad\.cl:1:15: error: .*mine\.cl\.ts was not written by this/s),
  ]);
  expect(existsSync(join(project.folder, "bad.cl.ts"))).toBe(false);
  expect(readFileSync(join(project.folder, "mine.cl.ts"), "utf8")).toBe("mine");
});

test("a kernel keeps a built-in's name, and a caller's macro replaces the module's", () => {
  using project = makeProject({
    "a.cl": "kernel void step(global int* x) { *x = N; }",
    "main.ts": `import { open } from "bun-opencl/compute";
      import source from "./a.cl.ts";
      using gpu = open({ cache: false });
      const x = gpu.zeros("int", 1);
      gpu.compile(source, { defines: { N: 2 } }).kernels.step({ x }, { global: 1 });
      console.log(x.readSync().join());`,
  });
  project.command(["types", "-DN=1", "a.cl"]);
  expect(readFileSync(join(project.folder, "a.cl.ts"), "utf8")).toContain("\nkernel void step(global int* x);\n");
  expect(project.spawn([process.execPath, "main.ts"])).toMatchObject({ code: 0, stdout: "2\n" });
});

test("an include that remains is pointed out", () => {
  using project = makeProject({ "a.cl": '#ifdef HOST\n#include "host.h"\n#endif\nkernel void f() {}' });
  expect(project.command(["types", "a.cl"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("remains in it"),
  });
});
