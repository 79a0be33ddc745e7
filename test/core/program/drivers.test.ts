// Builds on drivers that are slow or inexact in one way, which a stand-in acts out on any driver.

import { expect, test } from "bun:test";
import { CL } from "../../../src/ffi/constants.ts";
import { info } from "../../support/device.ts";
import { standInDrivers } from "../../support/stand-in.ts";

const driverWith = standInDrivers();

/** C that changes the type names which `clGetKernelArgInfo` gives to those that the C expression `text` gives. */
const typeNames = (text) => ({
  clGetKernelArgInfo: `if ((int)a2 == ${CL.KERNEL_ARG_TYPE_NAME}) {
    const char* text = ${text};
    if (a4) strcpy((char*)a4, text);
    if (a5) *(long*)a5 = strlen(text) + 1;
    return 0;
  }`,
});

test("no build has two spaces between options, which Apple refuses", async () => {
  const refusing = (options) => ({ before: `if (${options} && strstr((char*)${options}, "  ")) fault("two spaces");` });
  const run = driverWith({
    clBuildProgram: refusing("a3"),
    clCompileProgram: refusing("a3"),
    clLinkProgram: refusing("a3"),
  });
  const value = await run(async (cl, src) => {
    using gpu = (await import(`${src}/compute/index.ts`)).open({ cache: false, buildOptions: "-D A=1 " });
    const source = "typedef int item; kernel void k(global item* x) { *x = A + B; }";
    const object = cl.unwrap(cl.createProgram(gpu.context, source));
    cl.unwrap(cl.compileProgram(object, [gpu.device], "-D A=1 \t -D  B=2"));
    cl.unwrap(cl.linkProgram(gpu.context, [gpu.device], [object], "  "));
    const x = gpu.zeros("int", 1);
    gpu.load(gpu.compile(source, { options: "\n  -D B=2" }).binary()).kernels.k({ x }, { global: 1 });
    return x.readSync()[0];
  });
  expect(value).toBe(3);
});

test("nothing asks for a binary that would cost code generation, until it is wanted", async () => {
  const asking = `if ((int)a1 == ${CL.PROGRAM_BINARY_SIZES} && !getenv("WANTED")) fault("a binary was asked for");`;
  const run = driverWith({ globals: "#include <stdlib.h>", clGetProgramInfo: { before: asking } });
  const work = async (cl, src) => {
    const { mkdtempSync, rmSync } = await import("node:fs");
    const directory = mkdtempSync(`${(await import("node:os")).tmpdir()}/bun-opencl-test-`);
    using gpu = (await import(`${src}/compute/index.ts`)).open({ cache: { directory } });
    const { program } = await gpu.compileAsync("kernel void k(global int* x) { *x = 1; }");
    rmSync(directory, { recursive: true });
    const facts = cl.unwrap(cl.programInfo(program));
    return [facts.kernelNames, process.env.WANTED ? facts.binaryByteSizes[0] > 0 : null];
  };
  const quirks = { generatesCodeForBinary: true };
  expect(await run(work, { quirks })).toEqual([["k"], null]);
  expect(await run(work, { quirks, env: { WANTED: "1" } })).toEqual([["k"], true]);
});

test("the package's own pointers, and declared structs, cost no second build", async () => {
  const run = driverWith({
    globals: "static int builds;",
    clBuildProgram: { before: 'if (++builds > 2) fault("a probe");' },
  });
  const names = await run(async (_, src) => {
    const { open, struct } = await import(`${src}/compute/index.ts`);
    const { NO_WARNINGS } = await import(`${src}/layout/c-text.ts`);
    using gpu = open({ cache: false });
    const generated = gpu.compile(`${NO_WARNINGS}typedef struct { int a; } Pair; kernel void ours(global Pair* x) {}`);
    const declared = gpu.compile("kernel void theirs(global Pair* x, Pair y) {}", {
      structs: [struct("Pair", { a: "int" })],
    });
    return Object.keys({ ...generated.kernels, ...declared.kernels });
  });
  expect(names).toEqual(["ours", "theirs"]);
});

test("a type name that Intel's GPU driver invents counts as none", async () => {
  const result = await driverWith(typeNames('"__opaque_ptr;8"'))(async (cl, src) => {
    using gpu = (await import(`${src}/compute/index.ts`)).open({ cache: false });
    const prototype = "kernel void k(global int* x, int n)";
    const { k } = gpu.compile(`${prototype} { *x = n; }`, { signature: `${prototype};` }).kernels;
    const x = gpu.zeros("int", 1);
    k({ x, n: 7 }, { global: 1 });
    return [cl.unwrap(cl.kernelParameters(k.kernel)), x.readSync()[0]];
  });
  expect(result).toEqual([[{ kind: "pointer" }, { kind: "value" }], 7]);
});

test.if(info.ilVersion?.length > 0)("SPIR-V's int may be a uint, as on Intel's GPU driver", async () => {
  const answers = {
    [CL.KERNEL_ARG_ADDRESS_QUALIFIER]: `a1 ? ${CL.KERNEL_ARG_ADDRESS_PRIVATE} : ${CL.KERNEL_ARG_ADDRESS_GLOBAL}`,
    [CL.KERNEL_ARG_ACCESS_QUALIFIER]: CL.KERNEL_ARG_ACCESS_NONE,
    [CL.KERNEL_ARG_TYPE_QUALIFIER]: 0,
    [CL.KERNEL_ARG_NAME]: "a1 ? 'n' : 'x'",
  };
  const others = Object.entries(answers).map(
    ([query, value]) => `if ((int)a2 == ${query}) { if (a4) *(int*)a4 = ${value}; if (a5) *(long*)a5 = 4; return 0; }`,
  );
  const changes = { clGetKernelArgInfo: typeNames('a1 ? "int" : "int*"').clGetKernelArgInfo + others.join("\n") };
  const result = await driverWith(changes)(async (cl, src) => {
    using gpu = (await import(`${src}/compute/index.ts`)).open();
    const il = await Bun.file(`${src}/../test/fixtures/scale.spv`).bytes();
    const { scale } = gpu.load(il, { signature: "kernel void scale(global uint* x, uint n);" }).kernels;
    const x = gpu.array("uint", [1]);
    scale({ x, n: 3e9 }, { global: 1 });
    gpu.load(il).kernels.scale({ x, n: 0 }, { global: 0 });
    return [x.readSync()[0], cl.setArgInt(scale.kernel, 1, 3e9).ok, cl.setArgInt(scale.kernel, 1, 2 ** 32).ok];
  });
  expect(result).toEqual([3e9 + 2, true, false]);
});
