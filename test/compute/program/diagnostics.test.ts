import { expect, test } from "bun:test";
import { formatDiagnostics, parseDiagnostics } from "../../../src/compute/program/diagnostics.ts";

const text = '#define N 4\n#line 1 "my dir/é.cl"\nkernel void f(global int* a) {\n\t/* é漢 */ a[0] = zz;\n}';
const message = "use of undeclared identifier 'zz'";
const quoted = "        /* é漢 */ a[0] = zz;\n                         ^";

test.each([
  ["PoCL", `error: my dir/é.cl:2:21: ${message}\nDevice cpu failed to build the program\n`],
  ["PoCL, in a macro", `error: my dir/é.cl:2:21 <Spelling=/tmp/tempfile_a.cl:1:11>: ${message}`],
  [
    "Intel",
    `Compilation started\nmy dir/é.cl:2:21: error: ${message}\n    2 |  /* é漢 */ a[0] = zz;\n      |   ^~\n      |   a\nCompilation failed`,
  ],
  ["Oclgrind", `input.cl:4:21: error: ${message}\n${quoted}\n`],
  ["NVIDIA", `<kernel>:4:21: error: ${message}\r\n${quoted}\n1 error generated.\n`],
  ["Mesa", `my dir/é.cl:2:21: error: ${message}\nError executing LLVM compilation action.\n`],
  ["a driver that takes only the number of a #line", `<kernel>:2:21: error: ${message}\n${quoted}`],
  ["a driver that adds lines of its own", `<kernel>:14:21: fatal error: ${message}\n${quoted}`],
])("the log of %s comes out in the common form", (_, log) => {
  expect(parseDiagnostics(log, text)).toEqual([
    { file: "my dir/é.cl", line: 2, column: 21, severity: "error", message },
  ]);
  expect(formatDiagnostics(log, text).split("\n")).toEqual([
    `my dir/é.cl:2:21: error: ${message}`,
    "  2 |     /* é漢 */ a[0] = zz;",
    "    |                      ^",
  ]);
});

test("the common form parses again", () => {
  const log = `input.cl:4:21: error: ${message}\n${quoted}`;
  expect(parseDiagnostics(formatDiagnostics(log, text))).toEqual(parseDiagnostics(log, text));
});

test("lines without a place pass through", () => {
  const log = "Error(s) while linking: \nCannot find symbol g in kernel library";
  expect([formatDiagnostics(log, text), parseDiagnostics(log, text)]).toEqual([log, []]);
});

test("places outside the user's text keep a name and a line", () => {
  expect(formatDiagnostics("1:1:11: note: expanded from macro 'N'", text)).toStartWith("<preamble>:1:11: note");
  expect(formatDiagnostics("C:\\cl\\base.h:90:1: note: candidate\nint abs(int);\n^", text)).toBe(
    "C:\\cl\\base.h:90:1: note: candidate\n  90 | int abs(int);\n     | ^",
  );
});

test("a warning that is logged twice is shown once", () => {
  expect(parseDiagnostics("warning: a.cl:1:2: hi\nwarning: a.cl:1:2: hi")).toHaveLength(1);
});

test("a long line is cut around the caret", () => {
  const long = `#line 1 "a.cl"\n${"1, ".repeat(1000)}zz${", 1".repeat(1000)}`;
  const [, line, caret] = formatDiagnostics(`a.cl:1:3001: error: ${message}`, long).split("\n");
  expect(line.length).toBeLessThan(170);
  expect(line.slice(caret.length - 1)).toStartWith("zz");
});

test("a good build's chatter is dropped", () => {
  const nvidia = "(): Warning: Function k is a kernel, so overriding noinline attribute. The function may be inlined.";
  const intel = 'Linking done\nremark: <unknown>:0:0: 7 instructions\nKernel "f" was not vectorized\nDone.';
  expect(formatDiagnostics(`${nvidia}\n\n${intel}`, text)).toBe("");
});
