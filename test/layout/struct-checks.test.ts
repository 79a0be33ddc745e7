import { afterAll, expect, test } from "bun:test";
import { struct } from "../../src/layout/struct.ts";
import { withStructs } from "../../src/layout/struct-checks.ts";
import { openForTests } from "../support/gpu.ts";
import { expectRefused } from "../support/throws.ts";

const gpu = openForTests();
afterAll(() => gpu.dispose());

const Inner = struct("Inner", { id: "uint", at: "float2" });
const Params = struct("Params", { on: "uchar", step: "int", parts: [Inner, 2] });
const KERNEL = "kernel void k(Params p, global int* out) { *out = p.on + p.step + p.parts[1].id; }";
const declaring = (fields, inner = "unsigned id; float2 at;") =>
  `typedef struct { ${inner} } Inner;\ntypedef struct { ${fields} } Params;\n`;

function run(head) {
  const out = gpu.zeros("int", 1);
  const p = { on: 1, step: 20, parts: [0, 300].map((id) => ({ id, at: [0, 0] })) };
  gpu.compile(head + KERNEL, { structs: [Params] }).kernels.k({ p, out }, { global: 1 });
  return out.readSync()[0];
}

test.each([
  ["typedefs", declaring("uchar on; int step; Inner parts[2];")],
  [
    "tags and other names",
    "struct Part { uint id; float2 at; };\ntypedef struct Params Params;\nstruct Params { uchar on; const int step; struct Part parts[2]; };\n",
  ],
  ["a dead branch", `#ifdef HOST\n${declaring("int other;")}#endif\n`],
])("a struct() describes a struct that the source declares with %s", (_, head) => {
  expect(run(head)).toBe(321);
});

test.each([
  ["another order", declaring("int step; uchar on; Inner parts[2];"), "has uchar on at byte 0"],
  ["another type", declaring("uchar on; float step; Inner parts[2];"), "has int step at byte 4"],
  ["another length", declaring("uchar on; int step; Inner parts[3];"), "has 32 bytes of parts at byte 8"],
  ["one more field", declaring("uchar on; int step; Inner parts[2]; int more;"), "takes 40 bytes"],
  [
    "a nested difference",
    declaring("uchar on; int step; Inner parts[2];", "uint id; float2 where;"),
    "has float2 at at byte 8",
  ],
])("a declaration with %s is refused, and the field is named", (_, head, problem) => {
  expectRefused(() => run(head), problem, "the compiler's");
});

test("a pragma or a macro that changes a pasted declaration is caught", () => {
  const S = struct("S", { a: "char", DEBUG: "float", b: "float" });
  const compile = (head, options) => () =>
    gpu.compile(`${head}${S.declaration} kernel void k(global S* s) { s->b = 1; }`, options);
  expectRefused(compile("#pragma pack(1)\n"), "has float DEBUG at byte 4");
  expectRefused(compile("", { defines: { DEBUG: "" } }), "has float DEBUG at byte 4");
  expectRefused(compile("", { options: "-Dfloat=long" }), "has float DEBUG at byte 4");
});

test("a declaration may be pasted in a function, ahead of macros named like its fields, and keeps the lines", () => {
  const source = `kernel void k(global int* x) { ${Inner.declaration}#define id 4\n *x = sizeof(Inner) + 100 * __LINE__; }`;
  const x = gpu.zeros("int", 1);
  gpu.compile(source).kernels.k({ x }, { global: 1 });
  expect(x.readSync()[0]).toBe(16 + 100 * source.split("\n").length);
});

test("a binary's struct must have the size of its struct()", () => {
  const binary = gpu.compile("kernel void k(global Inner* x) {}", { structs: [Inner] }).binary();
  expectRefused(
    () => gpu.load(binary, { structs: [struct("Inner", { id: "uint" })] }),
    "16 bytes",
    "4 in its struct()",
  );
});

test.each([
  ["struct __attribute__((aligned(8))) Inner {};", true],
  ["typedef struct {} __attribute__((packed)) Inner, *Pointer;", true],
  ["typedef struct Other Inner;", true],
  ["// typedef struct {} Inner;", false],
  ["struct Inner; void f(struct Inner* a) {} Inner g(void);", false],
  ["typedef Inner Alias; typedef struct { Inner first; } MyInner;", false],
  [Inner.declaration, false],
])("%j declares the struct itself: %p", (source, declares) => {
  expect(withStructs(source, [Inner]).declaredBySource).toEqual(declares ? ["Inner"] : []);
});
