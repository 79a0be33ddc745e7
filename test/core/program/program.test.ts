import { describe, expect, test } from "bun:test";
import { resourceOf } from "../../../src/core/object/handle.ts";
import { seal, unseal } from "../../../src/core/program/binary-format.ts";
import { cl as driver } from "../../../src/ffi/loader.ts";
import * as cl from "../../../src/index.ts";
import { expectError, expectInvalid, workbench } from "../../support/core.ts";
import { device, info, isRusticl, logsWarnings, platformName, version } from "../../support/device.ts";

const { unwrap } = cl;
const { context, queue, own, build, upload, download } = workbench();

const SOURCE = `
  #ifndef VALUE
  #define VALUE 1
  #endif
  kernel void store(global int* x) { x[0] = VALUE; }
  kernel void add(global int* x, int by) { x[get_global_id(0)] += by; }`;

/** What a program's kernel `store` writes. */
function stored(program) {
  using store = unwrap(cl.createKernel(program, "store"));
  const out = upload(new Int32Array(1));
  unwrap(cl.setArgBuffer(store, 0, out));
  unwrap(cl.enqueueKernel(queue, store, [1]));
  return download(out)[0];
}

function compiled(source, headers = {}) {
  const program = own(cl.createProgram(context, source));
  unwrap(cl.compileProgram(program, [device], "", headers));
  return program;
}

describe("building", () => {
  test("options apply, and a program without kernels can be built again", () => {
    const program = build(SOURCE, " -D VALUE=5\n-cl-mad-enable ");
    expect(stored(program)).toBe(5);
    expect(unwrap(cl.programBuildInfo(program, device))).toMatchObject({ status: "success", binaryType: "executable" });
    expect(unwrap(cl.programBuildInfo(program, device)).options).toContain("VALUE=5");
    using kernel = unwrap(cl.createKernel(program, "add"));
    expectInvalid(cl.buildProgram(program, [device]), "which has kernels", "Release them first");
    unwrap(cl.releaseKernel(kernel));
    unwrap(cl.buildProgram(program, [device], "-DVALUE=6"));
    expect(stored(program)).toBe(6);
  });

  test("a program's next build leaves the queued launches of the last alone", () => {
    const slow = "kernel void slow(global int* x) { for (int i = 0; i < x[1]; i++) x[0] = x[0] * x[0] + i; }";
    const [ahead, program] = [own(cl.createKernel(build(slow), "slow")), build(SOURCE, "-DVALUE=5")];
    const out = upload(new Int32Array(1));
    // Long enough to outlast a build on a CPU. A GPU's one work-item, or a simulator, would take minutes.
    const steps = info.deviceType === "cpu" && platformName !== "Oclgrind" ? 5e8 : 1e4;
    unwrap(cl.setArgBuffer(ahead, 0, upload(Int32Array.of(1, steps))));
    unwrap(cl.enqueueKernel(queue, ahead, [1]));
    {
      using store = unwrap(cl.createKernel(program, "store"));
      unwrap(cl.setArgBuffer(store, 0, out));
      unwrap(cl.enqueueKernel(queue, store, [1]));
    }
    unwrap(cl.buildProgram(program, [device], "-DVALUE=6"));
    expect([download(out), stored(program)]).toEqual([[5], 6]);
  });

  test.if(logsWarnings)("the log of a good build has its warnings", () => {
    // A driver's cache keeps no log, so the source is new each time.
    const program = build(`#warning mind_the_gap\nkernel void k${Date.now()}(global int* x) { x[0] = 1; }`);
    expect(unwrap(cl.programBuildInfo(program, device)).log).toContain("mind_the_gap");
  });

  test("bad options are errors", () => {
    const program = own(cl.createProgram(context, SOURCE));
    expectInvalid(cl.buildProgram(program, [device], "-D"), 'options is "-D"', "a name after -D");
    expectInvalid(cl.buildProgram(program, [device], "-I \n -w"), "a folder after -I");
    expectInvalid(cl.buildProgram(program, [device], '-D X="a'), "quote");
    expectError(cl.buildProgram(program, [device], "-no-such-option"), "BuildError", "-no-such-option");
    expectInvalid(cl.buildProgram(program, []), "devices is []");
  });

  test("createKernels gives every kernel, by name", () => {
    const kernels = unwrap(cl.createKernels(build(SOURCE)));
    for (const [name, kernel] of kernels) expect(unwrap(cl.kernelInfo(own(cl.ok(kernel)))).name).toBe(name);
    expect([...kernels.keys()].sort()).toEqual(["add", "store"]);
  });

  test("a program of no kernels builds, and has none", () => {
    const program = build("");
    expect(unwrap(cl.createKernels(program)).size).toBe(0);
    expect(unwrap(cl.programInfo(program))).toMatchObject({ numKernels: 0, kernelNames: [] });
    expectInvalid(cl.createKernel(program, "k"), "kernels: none");
  });

  test("a build after unloadCompiler works", () => {
    unwrap(cl.unloadCompiler(info.platform));
    expect(stored(build(SOURCE, "-DVALUE=8"))).toBe(8);
  });
});

describe("buildProgramAsync", () => {
  test("leaves timers firing, and the program alone until it ends", async () => {
    const program = own(cl.createProgram(context, `${SOURCE}\nconstant long uncached = ${Date.now()};`));
    const building = cl.buildProgramAsync(program, [device], "-DVALUE=3");
    await Bun.sleep(0);
    expectInvalid(cl.createKernel(program, "store"), "being built", "Await");
    unwrap(await building);
    expect(stored(program)).toBe(3);
  });

  test("settles to errors, and runs beside other builds", async () => {
    const [good, bad] = [SOURCE, "kernel void k() { nonsense; }"].map((source) =>
      own(cl.createProgram(context, source)),
    );
    const results = await Promise.all([good, bad, null].map((program) => cl.buildProgramAsync(program, [device])));
    expect(expectError(results[1], "BuildError").log).toContain("nonsense");
    expectInvalid(results[2], "program is null");
    expect(stored(good)).toBe(1);
  });
});

describe("compile and link", () => {
  const MAIN = '#include "lib/triple.h"\nkernel void store(global int* x) { x[0] = triple(SEVEN); }';
  const headers = { "lib/triple.h": "#define SEVEN 7\nint triple(int);" };
  const TRIPLE = "int triple(int x) { return 3 * x; }";

  test("objects and headers make an executable, whose arguments are checked", () => {
    const main = compiled(MAIN, headers);
    expect(unwrap(cl.programBuildInfo(main, device)).binaryType).toBe("object");
    expectInvalid(cl.createKernel(main, "store"), "linkProgram");
    const linked = own(cl.linkProgram(context, [device], [main, compiled(TRIPLE)]));
    expect(stored(linked)).toBe(21);
    expectInvalid(cl.setArgInt(own(cl.createKernel(linked, "store")), 0, 1), "setArgBuffer");
  });

  test("a library is linked again", () => {
    const library = own(cl.linkProgram(context, [device], [compiled(TRIPLE)], "-create-library"));
    expect(unwrap(cl.programBuildInfo(library, device)).binaryType).toBe("library");
    expect(stored(own(cl.linkProgram(context, [device], [compiled(MAIN, headers), library])))).toBe(21);
  });

  test("a linked kernel's images and samplers are known for what they are", () => {
    const linked = own(cl.linkProgram(context, [device], [compiled("kernel void k(image2d_t in, sampler_t how) {}")]));
    const k = own(cl.createKernel(linked, "k"));
    expectInvalid(cl.setArgInt(k, 0, 4096n), "setArgImage");
    expectInvalid(cl.setArgInt(k, 1, 4096n), "setArgSampler");
  });

  test.each([false, true])("an object goes out as a binary, and is linked later (raw: %p)", (raw) => {
    const binaries = unwrap(cl.getProgramBinaries(compiled(TRIPLE), { raw }));
    const object = own(cl.createProgramFromBinaries(context, binaries, { raw }));
    if (!raw) expectInvalid(cl.buildProgram(object, [device]), "no executable", "linkProgram");
    expect(stored(own(cl.linkProgram(context, [device], [compiled(MAIN, headers), object])))).toBe(21);
  });

  test("failures are errors", () => {
    const raw = own(cl.createProgram(context, MAIN));
    expectError(cl.compileProgram(raw, [device]), "BuildError", "lib/triple.h");
    expectInvalid(cl.compileProgram(raw, [device], "", { "../up.h": "" }), '"../up.h"');
    expectInvalid(cl.linkProgram(context, [device], [raw]), "programs[0]", "compileProgram");
  });

  // LLVM's linker ends the process in Oclgrind.
  test.if(platformName !== "Oclgrind")("a function that is defined twice fails the link", () => {
    const twice = [TRIPLE, "int triple(int x) { return x; }"].map((source) => compiled(source));
    expectError(cl.linkProgram(context, [device], [compiled(MAIN, headers), ...twice]), "BuildError", "clLinkProgram");
  });
});

describe("binaries", () => {
  const RAW = { raw: true };

  test.each([false, true])("come out and go in (raw: %p)", (raw) => {
    const binaries = unwrap(cl.getProgramBinaries(build(SOURCE, "-DVALUE=4"), { raw }));
    expect(binaries.map((binary) => binary.device === device)).toEqual([true]);
    const program = own(cl.createProgramFromBinaries(context, binaries, { raw }));
    unwrap(cl.buildProgram(program, [device]));
    expect(stored(program)).toBe(4);
    const add = own(cl.createKernel(program, "add"));
    expectInvalid(cl.setArgInt(add, 0, 1), "setArgBuffer");
    expectInvalid(cl.setArgBuffer(add, 1, null), "cannot take a buffer");
    unwrap(cl.releaseKernel(add));
    expectInvalid(cl.buildProgram(program, [device]), "a binary that has had kernels");
  });

  test("another tool's, built without argument info, still has its parameters told apart", () => {
    const foreign = own(
      cl.createProgram(context, "kernel void k(global int* x, local int* y, long n, sampler_t s) {}"),
    );
    expect(driver.clBuildProgram(foreign.handle, 0, null, null, null, null)).toBe(0);
    Object.assign(resourceOf(foreign), { product: "executable", builtFor: [resourceOf(device)] });
    const program = own(cl.createProgramFromBinaries(context, unwrap(cl.getProgramBinaries(foreign, RAW)), RAW));
    unwrap(cl.buildProgram(program, [device]));
    const parameters = unwrap(cl.kernelParameters(own(cl.createKernel(program, "k"))));
    expect(parameters.map(({ kind }) => kind)).toEqual(["pointer", "local", "value", "sampler"]);
  });

  test("one that is damaged, foreign or not sealed never reaches the driver", () => {
    const [{ bytes }] = unwrap(cl.getProgramBinaries(build(SOURCE)));
    const load = (changed) => cl.createProgramFromBinaries(context, [{ device, bytes: changed }]);
    const { label, binary } = unseal("bytes", bytes);
    expectInvalid(load(bytes.subarray(0, -1)), "binaries[0].bytes", "damaged");
    expectInvalid(load(binary), "raw: true");
    expectInvalid(load(seal({ ...label, platform: "Acme" }, binary)), "built by Acme", platformName);
    expectInvalid(cl.getProgramBinaries(own(cl.createProgram(context, SOURCE))), "built or compiled");
  });

  test("a refusal gives each device's status", () => {
    const bytes = new TextEncoder().encode("this is no binary ".repeat(20));
    const result = cl.createProgramFromBinaries(context, [{ device, bytes }], { raw: true });
    // NVIDIA takes any text for PTX until it is built.
    if (result.ok) expect(cl.buildProgram(own(result), [device]).ok).toBe(false);
    else expectError(result, "OpenCLError", `${info.name}: CL_INVALID_BINARY`, "Build the source again");
  });
});

describe("SPIR-V", async () => {
  const il = await Bun.file(`${import.meta.dir}/../../fixtures/scale.spv`).bytes();
  const hasSpirv = info.ilVersion?.length > 0;

  function scaled(program, ...constants) {
    for (const [id, value] of constants) unwrap(cl.setSpecializationConstant(program, id, value));
    unwrap(cl.buildProgram(program, [device]));
    using scale = unwrap(cl.createKernel(program, "scale"));
    const x = upload(Int32Array.of(1, 2));
    unwrap(cl.setArgBuffer(scale, 0, x));
    unwrap(cl.setArgInt(scale, 1, 100));
    unwrap(cl.enqueueKernel(queue, scale, [2]));
    return download(x);
  }

  test.if(!hasSpirv)("is Unsupported without it", () => {
    expectError(cl.createProgramFromIL(context, il), "Unsupported", "SPIR-V", info.name);
  });

  test.if(hasSpirv)("runs with default and with specialized constants, which last from build to build", () => {
    const program = own(cl.createProgramFromIL(context, il));
    expect(scaled(program)).toEqual([102, 104]);
    expect(scaled(program, [7, Int32Array.of(10)])).toEqual([110, 120]);
    expect(scaled(program, [8, true])).toEqual([-110, -120]);
  });

  test.if(hasSpirv)("arguments are told apart, though the driver may keep no types", () => {
    const program = own(cl.createProgramFromIL(context, il));
    unwrap(cl.buildProgram(program, [device]));
    expect(unwrap(cl.programInfo(program)).il).toEqual(il);
    const [kinds, out] = [own(cl.createKernel(program, "kinds")), upload(new BigInt64Array(1))];
    expect(unwrap(cl.kernelParameters(kinds)).map(({ kind }) => kind)).toEqual(["pointer", "value", "value", "local"]);
    expectInvalid(cl.setArgInt(kinds, 0, 1n), "setArgBuffer");
    unwrap(cl.setArgBuffer(kinds, 0, out));
    unwrap(cl.setArgInt(kinds, 1, 2n ** 60n));
    unwrap(cl.setArgFloat(kinds, 2, 3));
    unwrap(cl.setArgLocal(kinds, 3, 4));
    unwrap(cl.enqueueKernel(queue, kinds, [1]));
    expect(download(out, BigInt64Array)).toEqual([2n ** 60n + 3n]);
  });

  test.if(hasSpirv)("a cut module and a wrong constant are errors", () => {
    for (const length of [0, 20, 1001, 1200, il.length - 4]) {
      expectInvalid(cl.createProgramFromIL(context, il.subarray(0, length)), "a whole SPIR-V module");
    }
    const program = own(cl.createProgramFromIL(context, il));
    expectError(
      cl.setSpecializationConstant(program, 99, true),
      "OpenCLError",
      isRusticl ? "CL_INVALID_VALUE" : "CL_INVALID_SPEC_ID",
    );
    expectError(cl.setSpecializationConstant(program, 7, Uint8Array.of(1)), "OpenCLError", "CL_INVALID_VALUE");
    expectInvalid(cl.setSpecializationConstant(build(SOURCE), 7, true), "createProgramFromIL");
  });
});

test("a clone has the arguments, and then goes its own way", () => {
  const [add, x] = [own(cl.createKernel(build(SOURCE), "add")), upload(Int32Array.of(0))];
  if (version < 2.1) return void expectError(cl.cloneKernel(add), "Unsupported", "OpenCL 2.1");
  unwrap(cl.setArgBuffer(add, 0, x));
  expectInvalid(cl.enqueueKernel(queue, own(cl.cloneKernel(add)), [1]), "(int by) of add is not set");
  unwrap(cl.setArgInt(add, 1, 1));
  const clone = own(cl.cloneKernel(add));
  unwrap(cl.setArgInt(add, 1, 10));
  for (const kernel of [clone, add, clone]) unwrap(cl.enqueueKernel(queue, kernel, [1]));
  expect(download(x)).toEqual([12]);
});

test("a kernel named like a built-in function is known by that name", () => {
  const program = build("kernel void step(global int* x) { x[0] = 1; }");
  const [[listed, kernel]] = unwrap(cl.createKernels(program));
  own(cl.ok(kernel));
  const names = [own(cl.createKernel(program, "step")), kernel].map((each) => unwrap(cl.kernelInfo(each)).name);
  expect([listed, ...names, ...unwrap(cl.programInfo(program)).kernelNames]).toEqual(Array(4).fill("step"));
});
