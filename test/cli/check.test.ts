import { afterAll, expect, test } from "bun:test";
import { logsWarnings } from "../support/device.ts";
import { makeProject } from "../support/project.ts";

const WARNS = "kernel void half_of(global int* x) { x[0] = x[1] / 0; }\n";

const project = makeProject({
  "my kernels/good.cl":
    "\uFEFF// Größe\r\n#include <size.h>\r\nkernel void f(global int* x) {\r\n\tx[0] = SIZE + ON;\r\n}",
  "my headers/size.h": "#define SIZE (2 * N)",
  "my kernels/bad.cl": '// Größe\r\n#include "bad.h"\r\nkernel void f(global int* x) {\r\n\tx[0] = zz;\r\n}',
  "my kernels/bad.h": "int g(void) { return yy; }",
  "warns.cl": WARNS,
  "moved.cl": `\n\n${WARNS}`,
  "wide.cl": Buffer.from(`\uFEFF${WARNS}`, "utf16le"),
});
afterAll(() => project[Symbol.dispose]());

test("a file as editors save it compiles, with includes and defines", () => {
  const result = project.command(["check", "-I", "my headers", "-DN=4", "--define", "ON", "my kernels/good.cl"]);
  expect(result).toMatchObject({ code: 0, stdout: "my kernels/good.cl: 1 kernel, ok\n" });
});

test("errors show the file, the line and a caret", () => {
  const { code, stdout } = project.command(["check", "my kernels/bad.cl"]);
  expect(code).toBe(1);
  expect(stdout).toStartWith("my kernels/bad.h:1:22: error: use of undeclared identifier 'yy'\n");
  expect(stdout).toEndWith("  4 |     x[0] = zz;\n    |            ^\nmy kernels/bad.cl: failed\n");
});

test.if(logsWarnings)("every file is reported, whatever became of the others", () => {
  const { code, stdout } = project.command([
    "check",
    "--json",
    "absent.cl",
    "wide.cl",
    "my kernels/bad.cl",
    "warns.cl",
    "moved.cl",
  ]);
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    ok: false,
    files: [
      { ok: false, log: expect.stringContaining("absent.cl could not be read") },
      { ok: false, log: expect.stringContaining("save it as UTF-8") },
      {
        ok: false,
        diagnostics: [
          { file: "my kernels/bad.h" },
          { file: "my kernels/bad.cl", line: 4, column: 9, severity: "error" },
        ],
      },
      { ok: true, kernels: ["half_of"], diagnostics: [{ file: "warns.cl", line: 1, severity: "warning" }] },
      { ok: true, diagnostics: [{ file: "moved.cl", line: 3 }] },
    ],
  });
});

test("options reach the compiler", () => {
  const { stdout } = project.command(["check", "--json", "--options=-Dhalf_of=renamed", "warns.cl"]);
  expect(JSON.parse(stdout).files[0].kernels).toEqual(["renamed"]);
});
