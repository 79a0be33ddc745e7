// What reaches the compiler: includes that only the preprocessor can follow, and macros from several places.

import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import { openForTests } from "../../support/gpu.ts";
import { makeProject } from "../../support/project.ts";
import { expectRefused } from "../../support/throws.ts";

const gpu = openForTests();
const project = makeProject({
  "my headers/listed.h": "#define LISTED 5\n",
  "my headers/deep/outer.h": '#define INNER "inner.h"\n#include INNER\n',
  "my headers/deep/inner.h": "#define NESTED 300\n",
  "my kernels/beside.h": "#define BESIDE 20\n",
});
const places = { includes: [join(project.folder, "my headers")], file: join(project.folder, "my kernels/main.cl") };
afterAll(() => {
  gpu.dispose();
  project[Symbol.dispose]();
});

function evaluate(head, expression, options) {
  using program = gpu.compile(`${head}\nkernel void k(global int* x) { *x = ${expression}; }`, options);
  using x = gpu.zeros("int", 1);
  program.kernels.k({ x }, { global: 1 });
  expect(program.log).toBe("");
  return x.readSync()[0];
}

test("__has_include sees the folders that an include sees, and keeps the lines after it", () => {
  const head = `#define HAS_BESIDE __has_include("beside.h")
    #if __has_include(<beside.h>) || __has_include("absent.h")
    #define FOUND 0
    #elif __has_include ( <listed.h> ) && \\
      HAS_BESIDE
    #define FOUND 1
    #endif`;
  expect(evaluate(head, "100 * FOUND + __LINE__", places)).toBe(108);
});

test("so does an include or a test whose file a macro names", () => {
  const head = `#define QUOTED(name) #name
    #include QUOTED(beside.h)
    #if __has_include(HEADER)
    #include HEADER
    #endif
    #include <deep/outer.h>`;
  expect(evaluate(head, "LISTED + BESIDE + NESTED", { ...places, defines: { HEADER: "<listed.h>" } })).toBe(325);
});

test("the caller's macros win over those of a module that `types` wrote", () => {
  const module = '#line 1 "<defines>"\n#define A 1\n#define B 2\n#define AB 3\n#line 1 "k.cl"';
  expect(evaluate(module, "100 * A + 10 * B + AB", { defines: { A: 7 }, options: "-D B=8" })).toBe(783);
});

test("options that would have no effect are refused", () => {
  const source = "kernel void k(int n) {}";
  expectRefused(() => gpu.compile(source, { defines: new Map([["N", 4]]) }), "defines is");
  expectRefused(() => gpu.compile(source, { signature: "void k(int n);" }), "signature is", "kernel void f(int n);");
  expectRefused(() => gpu.compile(source).binary({ raw: true }), "getProgramBinaries");
});
