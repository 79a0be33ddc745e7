// Includes and diagnostics together, on the real compiler.

import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import { parseDiagnostics } from "../../../src/compute/program/diagnostics.ts";
import { struct } from "../../../src/layout/struct.ts";
import { logsWarnings } from "../../support/device.ts";
import { openForTests } from "../../support/gpu.ts";
import { makeProject } from "../../support/project.ts";

const gpu = openForTests();
const project = makeProject({
  "lib/once.h": '\uFEFF#pragma once\r\n#include "guarded.h"\r\nint one(void) { return 1; } // no newline \\',
  "lib/guarded.h": '#ifndef GUARDED\n#define GUARDED\n#include "once.h"\nint two(void) { return 2; }\n#endif\n',
  "lib/broken.h": '#include "once.h"\n\nint three(void) { return inHeader; }\n',
});
const includes = [join(project.folder, "lib")];
afterAll(() => {
  gpu.dispose();
  project[Symbol.dispose]();
});

function logOf(source, options) {
  try {
    return gpu.compile(source, options).log;
  } catch (error) {
    expect(error.kind).toBe("BuildError");
    return error.log;
  }
}

const errorsIn = (log) =>
  parseDiagnostics(log).flatMap(({ severity, file, line }) => (severity === "error" ? `${file}:${line}` : []));

test.each(["my dir/é.cl", "input.cl"])("an error in %s shows the user's line and a caret", (file) => {
  const source = "\uFEFFkernel void f(global int* a) {\r\n\t/* é漢 */ a[0] = zz;\r\n}";
  const options = { file, defines: { N: 4 }, structs: [struct("Body", { mass: "float" })] };
  expect(logOf(source, options).split("\n")).toEqual([
    `${file}:2:21: error: use of undeclared identifier 'zz'`,
    "  2 |     /* é漢 */ a[0] = zz;",
    "    |                      ^",
  ]);
});

test("lines stay right in headers, after them, in macros and after dead branches that include", () => {
  const source = `#if 0
    #include "once.h"
    #include "missing.h"
    #else
    constant int a = inElse;
    #endif
    #include "broken.h"
    #define BAD(x) (x + inMacro)
    #ifdef NEVER
    #include "broken.h"
    #endif
    kernel void f(global int* x) { x[0] = BAD(1); }`;
  const log = logOf(source, { includes });
  expect(errorsIn(log)).toEqual(["<source>:5", `${includes[0]}/broken.h:3`, "<source>:12"]);
  expect(log).toContain("  3 | int three(void) { return inHeader; }\n");
  expect(log).toContain("  12 |     kernel void f(");
});

test("headers that include each other are each compiled once", () => {
  const source = `#ifdef NEVER\n#include "once.h"\n#endif\n#include "guarded.h"\n#include <once.h>
    kernel void f(global int* x) { x[0] = one() + two(); }`;
  const x = gpu.zeros("int", 1);
  gpu.compile(source, { includes }).kernels.f({ x }, { global: 1 });
  expect(x.readSync()[0]).toBe(3);
});

test("a missing header is reported at its #include", () => {
  const log = logOf('#include "once.h"\n#include "missing.h"', { includes, file: 'a "b".cl' });
  expect(log).toStartWith(`a _b_.cl:2:10: error: 'missing.h' file not found\n  2 | #include "missing.h"`);
});

test.if(logsWarnings)("a good build logs its warnings once, and nothing else", () => {
  // Two different kernels, since PoCL replays the log of a program that is the same after preprocessing.
  expect(logOf("kernel void quiet(global int* x) { x[0] = 1; }")).toBe("");
  expect(logOf("\n#warning hi\nkernel void loud(global int* x) { x[0] = 1; }")).toMatch(
    /^<source>:2:2: warning: hi.*\n {2}2 \| #warning hi\n {4}\| {2}\^$/,
  );
});
