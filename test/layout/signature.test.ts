import { expect, test } from "bun:test";
import { parseSignatures } from "../../src/layout/signature.ts";

const brief = (source) =>
  Object.fromEntries(
    Array.from(parseSignatures(source), ([kernel, parameters]) => [
      kernel,
      parameters.map((p) => `${p.addressSpace}${p.isConst ? " const" : ""} ${p.typeName} ${p.name}`),
    ]),
  );

test("reads definitions and prototypes", () => {
  expect(brief("kernel void f(int n, global const float* x);\r\n__kernel void g(void) {} void kernel h() {}")).toEqual({
    f: ["private int n", "global const float* x"],
    g: [],
    h: [],
  });
});

test("passes over comments, strings, directives and attributes", () => {
  const source = String.raw`
    // kernel void no(int n); \
    kernel void no(int n);
    #define MAKE(name) \
      kernel void name(int n)
    int my_kernel(int kernel_size) { printf("/* \" kernel void no(int n)"); return '"'; }
    kernel __attribute__((reqd_work_group_size((8), 1, 1))) void f(int n, /* float gone, */ // (so)
      global int* x __attribute__((aligned(16)))) {}`;
  expect(brief(source)).toEqual({ f: ["private int n", "global int* x"] });
});

test("marks a pipe", () => {
  expect(parseSignatures("kernel void f(read_only pipe int p);").get("f")).toEqual([
    { name: "p", typeName: "int", addressSpace: "global", isConst: false, isPipe: true },
  ]);
});

test.each([
  ["kernel void f(int n", "the form"],
  ["kernel int f(int n);", "the form"],
  ["kernel void f(ARGS);", 'A parameter of kernel f is "ARGS"'],
  ["kernel void f(unsigned int);", "a type and a name"],
  ["kernel void f(int n,);", "a type and a name"],
  ["kernel void f(int n\n#if A\n, int m\n#endif\n);", "a type and a name"],
  ["kernel void f(float* x);", "a pointer to global, constant or local memory"],
  ["kernel void f(int n, float n);", "a different name for each parameter"],
])("refuses %j", (source, message) => {
  expect(() => parseSignatures(source)).toThrow(message);
});
