import { afterAll, expect, test } from "bun:test";
import { open } from "../../../src/compute/index.ts";
import { liveHandleCount, unwrap } from "../../../src/index.ts";
import { scratchFolder } from "../../support/cc.ts";
import { openForTests } from "../../support/gpu.ts";
import { expectRefused } from "../../support/throws.ts";

const gpu = openForTests();
const directory = scratchFolder();
afterAll(() => gpu.dispose());

test("kernels named like built-in functions keep their names, also in a binary", () => {
  const names = ["step", "normalize", "dot", "_cl_mine"];
  const source = names.map(
    (name, index) => `kernel void ${name}(global real* x, real length) { x[${index}] += length; }`,
  );
  const program = gpu.compile(`typedef float real; ${source.join("\n")}`, {
    signature: "kernel void dot(global float* x, float length);",
  });
  const x = gpu.zeros("float", 4);
  for (const name of names) program.kernels[name]({ x, length: 2 }, { global: 1 });
  expect(Object.keys(program.kernels).sort()).toEqual(names.toSorted());
  const { step, _cl_step } = gpu.load(program.binary()).kernels;
  step({ x, length: 1 }, { global: 1 });
  expect([[...x.readSync()], step.name]).toEqual([[3, 2, 2, 2], "step"]);
  expectRefused(() => _cl_step({ x, length: 1 }, { global: 1 }), "one of the program's kernels");
});

test("pointers to unusual types are checked, whatever macros and incomplete types are around", () => {
  const { kernels } = gpu.compile(`
    typedef bool flag;
    typedef float row[4];
    typedef half small;
    struct Opaque;
    #define float int
    typedef float real;
    #define row long
    kernel void flags(global const bool* x) {}
    kernel void named(global flag* x) {}
    kernel void renamed(global real* x, global struct Opaque* other) {}
    kernel void halves(global small* x) {}
    kernel void pairs(global short (*x)[2]) {}
    #undef row
    kernel void rows(global row* x) {}
    #define row long`);
  const cases = [
    ["flags", "uchar", "uint"],
    ["named", "char", "uint"],
    ["renamed", "int", "float"],
    ["halves", "half", "ushort"],
    ["pairs", "short2", "int"],
    ["rows", "float", "int"],
  ];
  for (const [name, right, wrong] of cases) {
    const launch = (type, global) =>
      kernels[name]({ x: gpu.zeros(type, 4), ...(name === "renamed" && { other: null }) }, { global });
    launch(right, 0);
    expectRefused(() => launch(wrong, 1), `The argument x of ${name}`, "DeviceArray<");
  }
});

test("a device that is disposed during compileAsync, cached or not, rejects it and leaks nothing", async () => {
  const source = "typedef int item; kernel void f(global item* x) { *x = 1; }";
  const before = unwrap(liveHandleCount());
  for (const wait of [0, 5, undefined, 0, 2]) {
    using device = open({ cache: { directory } });
    const compiling = device.compileAsync(source).then(
      () => "built",
      (error) => error.message,
    );
    if (wait === undefined) await compiling;
    else await Bun.sleep(wait);
    device.dispose();
    expect(await compiling).toMatch(/^built$|has been disposed/);
  }
  expect(unwrap(liveHandleCount())).toBeLessThanOrEqual(before);
});

test("load refuses the options that a compiled program would ignore", async () => {
  const binary = gpu.compile("kernel void one(global int* x) { x[0] = 1; }").binary();
  const spirv = await Bun.file(`${import.meta.dir}/../../fixtures/scale.spv`).bytes();
  const forSource = ["-D N=2", "-DN", "-U N", "-I .", "-include a.h", "-cl-std=CL2.0", "-cl-single-precision-constant"];
  for (const options of [...forSource, "-Werror", "-cl-mad-enable\n-D N"]) {
    for (const bytes of [binary, spirv]) expectRefused(() => gpu.load(bytes, { options }), "compile the source");
  }
  expectRefused(() => gpu.load(binary, { options: "-cl-denorms-are-zero" }), "such as -cl-denorms-are-zero");
  using withMacro = openForTests({ buildOptions: "-D N=2" });
  expect(Object.keys(withMacro.load(binary, { options: " " }).kernels)).toEqual(["one"]);
  if (gpu.info.ilVersion?.length) expect(gpu.load(spirv, { options: "-cl-mad-enable" }).program.released).toBe(false);
});
