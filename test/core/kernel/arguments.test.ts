import { describe, expect, test } from "bun:test";
import * as cl from "../../../src/index.ts";
import { SCALARS } from "../../../src/layout/elements.ts";
import { expectInvalid, iota, workbench } from "../../support/core.ts";
import { device, info, version } from "../../support/device.ts";

const { unwrap } = cl;
const { context, queue, own, upload, download, kernelsOf } = workbench();

const EXTENSIONS = { half: "cl_khr_fp16", double: "cl_khr_fp64" };
const scalars = Object.values(SCALARS).filter(
  ({ name }) => !EXTENSIONS[name] || info.extensions.includes(EXTENSIONS[name]),
);
const PRAGMAS = Object.values(EXTENSIONS)
  .map((name) => `#ifdef ${name}\n#pragma OPENCL EXTENSION ${name} : enable\n#endif\n`)
  .join("");
const WIDTHS = [2, 3, 4, 8, 16];

function launch(kernel, global = [1], local = []) {
  unwrap(cl.enqueueKernel(queue, kernel, global, local));
}

describe("scalars and vectors", () => {
  const echo = ({ name }) => `
    kernel void echo_${name}(global ${name}* out, ${name} one, ${WIDTHS.map((width) => `${name}${width} v${width}`)}) {
      out[0] = one;
      ${WIDTHS.map((width, index) => `vstore${width}(v${width}, 0, out + ${[1, 3, 6, 10, 18][index]});`).join("\n")}
    }`;
  const kernel = kernelsOf(PRAGMAS + scalars.map(echo).join(""));

  test.each(scalars.map((scalar) => [scalar.name, scalar]))(
    "%s arrives whole, at every width",
    (name, { array, range }) => {
      const [k, out] = [kernel(`echo_${name}`), upload(new array(34))];
      const [min, max] = range ?? [-Infinity, new array([0.1])[0]];
      const sequence = iota(33).map((index) => (typeof min === "bigint" ? BigInt(index) : index));
      const lanes = [min, max, ...sequence.slice(2)];
      unwrap(cl.setArgBuffer(k, 0, out));
      const rest = [...lanes];
      for (const [index, width] of WIDTHS.entries()) unwrap(cl.setArgValue(k, 2 + index, rest.splice(0, width)));
      for (const value of [min, max]) {
        unwrap((range ? cl.setArgInt : cl.setArgFloat)(k, 1, value));
        launch(k);
        expect(download(out, array)).toEqual([value, ...lanes]);
      }
      for (const outside of range ? [BigInt(min) - 1n, BigInt(max) + 1n, Number(max) + 1, 0.5, NaN, 2 ** 53] : []) {
        expectInvalid(cl.setArgInt(k, 1, outside), `(${name} one)`, `from ${min} to ${max}`);
      }
    },
  );

  test("a vector takes its own length, in range", () => {
    const k = kernel("echo_uchar");
    unwrap(cl.setArgValue(k, 2, Uint8Array.of(1, 2), "uchar2"));
    expectInvalid(cl.setArgValue(k, 3, [1, 2, 3, 4]), "(uchar3 v3)", "an array of 3");
    expectInvalid(cl.setArgValue(k, 2, [1, 256]), "[1] is 256");
    expectInvalid(cl.setArgValue(k, 2, [1, 2], "char2"), "cannot take the char2");
    expectInvalid(cl.setArgInt(k, 2, 1), "Use setArgValue");
    expectInvalid(cl.setArgFloat(kernel("echo_float"), 1, 1e39), "a float can hold");
  });
});

describe("pointers", () => {
  const kernel = kernelsOf(`
    kernel void maybe(global int* out, global const int* restrict optional, constant int* table) {
      out[0] = (optional ? optional[get_global_id(0)] : -1) + table[1];
    }
    kernel void reverse(global int* x, local int* scratch) {
      size_t i = get_local_id(0);
      scratch[i] = x[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      x[get_global_id(0)] = scratch[get_local_size(0) - 1 - i];
    }
    kernel void two(local int* a, local int* b) { a[0] = b[0] = 0; }
    kernel void spelt(unsigned int a, unsigned b, unsigned char c, signed char d, unsigned long int e, short int f,
                      global unsigned short* g, global void* h) {}`);

  test("null is a null pointer, and a constant pointer takes a buffer", () => {
    const [k, out] = [kernel("maybe"), upload(new Int32Array(1))];
    unwrap(cl.setArgBuffer(k, 0, out));
    unwrap(cl.setArgBuffer(k, 2, upload(Int32Array.of(0, 100))));
    const results = [upload(Int32Array.of(5)), null].map((optional) => {
      unwrap(cl.setArgBuffer(k, 1, optional));
      launch(k);
      return download(out)[0];
    });
    expect(results).toEqual([105, 99]);
  });

  test.if(info.maxConstantBufferSize < info.maxMemAllocSize)("a constant buffer is bounded", () => {
    const ofSize = (byteSize) => cl.setArgBuffer(kernel("maybe"), 2, own(cl.createBuffer(context, byteSize)));
    expect(ofSize(info.maxConstantBufferSize).ok).toBe(true);
    expectInvalid(ofSize(info.maxConstantBufferSize + 1), `at most ${info.maxConstantBufferSize} bytes`);
  });

  test("local memory is shared by a work-group", () => {
    const [k, x] = [kernel("reverse"), upload(Int32Array.from(iota(8)))];
    unwrap(cl.setArgBuffer(k, 0, x));
    unwrap(cl.setArgLocal(k, 1, 16));
    launch(k, [8], [4]);
    expect(download(x)).toEqual([3, 2, 1, 0, 7, 6, 5, 4]);
    expectInvalid(cl.setArgBuffer(k, 1, null), "setArgLocal");
    expectInvalid(cl.setArgLocal(k, 0, 16), "setArgBuffer");
  });

  test("local memory is bounded, singly and in sum", () => {
    const k = kernel("two");
    for (const size of [0, info.localMemSize + 1])
      expectInvalid(cl.setArgLocal(k, 0, size), `is ${size}`, `1 to ${info.localMemSize}`);
    for (const index of [0, 1]) unwrap(cl.setArgLocal(k, index, info.localMemSize / 2 + 4));
    expectInvalid(cl.enqueueKernel(queue, k, [1]), "local memory of two", `at most ${info.localMemSize}`);
  });

  test("kernelParameters describes each", () => {
    expect(unwrap(cl.kernelParameters(kernel("maybe")))).toMatchObject([
      {
        name: "out",
        kind: "pointer",
        typeName: "int*",
        type: "int",
        byteSize: 4,
        addressSpace: "global",
        access: "none",
        qualifiers: [],
      },
      { name: "optional", qualifiers: ["const", "restrict"] },
      { name: "table", kind: "pointer", addressSpace: "constant" },
    ]);
    expect(unwrap(cl.kernelParameters(kernel("reverse")))[1]).toMatchObject({ kind: "local", addressSpace: "local" });
  });

  test("C's longer spellings are the types that they stand for", () => {
    const types = unwrap(cl.kernelParameters(kernel("spelt"))).map(({ type }) => type);
    expect(types).toEqual(["uint", "uint", "uchar", "char", "ulong", "short", "ushort", undefined]);
  });
});

describe("typedefs and structs", () => {
  // The names mislead on purpose: only the compiler knows what they mean.
  const SOURCE = `
    typedef REAL my_int;
    typedef uchar not_float;
    typedef int4 quad;
    typedef struct { char tag; float3 position; } Body;
    struct Pair { int a, b; };
    enum Mode { OFF, ON };
    kernel void named(global my_int* out, my_int a, not_float b, quad c, Body d, struct Pair e, enum Mode f) {
      out[0] = a; out[1] = b; out[2] = c.w; out[3] = d.tag; out[4] = d.position.z; out[5] = e.b; out[6] = f;
    }
    typedef struct { short a, b, c; } Cell;
    kernel void cells(global Cell* x) {}`;
  const OPAQUE = `
    typedef sampler_t how;
    typedef global int* ints;
    struct Incomplete;
    kernel void opaque(how sampler, ints pointer, global struct Incomplete* unknown) {}`;
  const kernel = kernelsOf(SOURCE, "-D REAL=float");

  function expectNamed(k) {
    const [out, body] = [upload(new Float32Array(7)), new DataView(new ArrayBuffer(32))];
    body.setInt8(0, -3);
    body.setFloat32(24, 2.5, true);
    expectInvalid(cl.setArgInt(k, 1, 1), "(my_int a)", "setArgFloat");
    expectInvalid(cl.setArgInt(k, 2, 256), "0 to 255");
    expectInvalid(cl.setArgBytes(k, 4, new Uint8Array(17)), "(Body d)", "32 bytes, not 17", "padding");
    expectInvalid(cl.setArgInt(k, 5, 1), "setArgBytes");
    unwrap(cl.setArgBuffer(k, 0, out));
    unwrap(cl.setArgFloat(k, 1, 0.5));
    unwrap(cl.setArgInt(k, 2, 255));
    unwrap(cl.setArgValue(k, 3, [1, 2, 3, 4]));
    unwrap(cl.setArgBytes(k, 4, body));
    unwrap(cl.setArgBytes(k, 5, Int32Array.of(6, 7)));
    unwrap(cl.setArgInt(k, 6, 1));
    launch(k);
    expect(download(out, Float32Array)).toEqual([0.5, 255, 4, -3, 2.5, 7, 1]);
  }

  test("are resolved by the compiler, under the program's options", () => expectNamed(kernel("named")));

  test.if(version >= 3)("are resolved under OpenCL C 3.0 and -Werror too, after a last line of comment", () => {
    expectNamed(kernelsOf(`${SOURCE} // the end`, "-D REAL=float -cl-std=CL3.0 -Werror")("named"));
  });

  test("a pointer has the size of what it points to", () => {
    expect(unwrap(cl.kernelParameters(kernel("cells")))).toMatchObject([{ kind: "pointer", byteSize: 6 }]);
  });

  test("a typedef may hide a sampler or a pointer, beside an incomplete type", () => {
    const k = kernelsOf(OPAQUE)("opaque");
    expectInvalid(cl.setArgInt(k, 0, 1), "setArgSampler");
    expectInvalid(cl.setArgInt(k, 1, 1), "setArgBuffer");
    unwrap(cl.setArgSampler(k, 0, own(cl.createSampler(context))));
    unwrap(cl.setArgBuffer(k, 1, upload(new Int32Array(1))));
    expect(unwrap(cl.kernelParameters(k))[2]).not.toHaveProperty("byteSize");
  });

  test("a binary keeps them", () => {
    const original = kernel("named");
    const binaries = unwrap(cl.getProgramBinaries(unwrap(cl.kernelInfo(original)).program));
    const program = own(cl.createProgramFromBinaries(context, binaries));
    unwrap(cl.buildProgram(program, [device]));
    const loaded = own(cl.createKernel(program, "named"));
    expect(unwrap(cl.kernelParameters(loaded))).toEqual(unwrap(cl.kernelParameters(original)));
    expectNamed(loaded);
  });

  test("in a raw binary they are unknown, and not guessed from their names", () => {
    const binaries = unwrap(cl.getProgramBinaries(unwrap(cl.kernelInfo(kernel("named"))).program, { raw: true }));
    const program = own(cl.createProgramFromBinaries(context, binaries, { raw: true }));
    unwrap(cl.buildProgram(program, [device]));
    const k = own(cl.createKernel(program, "named"));
    const parameters = unwrap(cl.kernelParameters(k));
    expect(parameters.map(({ kind }) => kind)).toEqual(["pointer", ...iota(6).map(() => "value")]);
    expect(parameters.filter(({ type }) => type)).toEqual([]);
    expectInvalid(cl.setArgValue(k, 3, [1, 2, 3, 4]), "type is undefined");
    unwrap(cl.setArgValue(k, 3, [1, 2, 3, 4], "int4"));
    unwrap(cl.setArgFloat(k, 1, 0.5));
    expectInvalid(cl.setArgInt(k, 0, 1), "setArgBuffer");
  });
});
