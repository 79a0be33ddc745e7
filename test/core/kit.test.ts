import { describe, expect, test } from "bun:test";
import { cl as native } from "../../src/ffi/loader.ts";
import * as cl from "../../src/index.ts";
import { expectError, expectInvalid, iota, workbench } from "../support/core.ts";
import { device, info, openQueue } from "../support/device.ts";

const { unwrap } = cl;
const api = { ...cl };
const { context, queue, own, kernelsOf, upload } = workbench();

const SOURCE = `
  kernel void square(global const float* in, global float* out, uint count) {
    size_t i = get_global_id(0);
    if (i < count) out[i] = in[i] * in[i];
  }
  kernel void scale(global float* x, float by) { x[get_global_id(0)] *= by; }`;
const kernel = kernelsOf(SOURCE);

const NOT_INTEGERS = [NaN, -1, 1.5, Infinity, 2 ** 53, "4", null, 4n];
const shown = (value) => Bun.inspect(value);

function readyScale() {
  const scale = kernel("scale");
  unwrap(cl.setArgBuffer(scale, 0, upload(new Float32Array(64))));
  unwrap(cl.setArgFloat(scale, 1, 2));
  return scale;
}

test("squares 1,024 floats, from getPlatforms to the last release", () => {
  const platform = unwrap(cl.getPlatforms()).find((candidate) => candidate === info.platform);
  const chosen = unwrap(cl.getDevices(platform, info.deviceType)).find(({ id }) => id === device.id);
  expect([platform.id, chosen.id]).toEqual([platform.handle, chosen.handle]);
  const context = unwrap(cl.createContext([chosen]));
  const queue = unwrap(cl.createQueue(context, chosen));
  const input = unwrap(cl.createBuffer(context, 4096, "readOnly"));
  const output = unwrap(cl.createBuffer(context, 4096, "writeOnly"));
  const program = unwrap(cl.createProgram(context, SOURCE));
  const done = { ok: true, value: undefined };
  expect(input.size).toBe(4096);
  expect(cl.writeBufferF32(queue, input, iota(1024))).toEqual(done);
  expect(cl.buildProgram(program, [chosen])).toEqual(done);
  const square = unwrap(cl.createKernel(program, "square"));
  expect(cl.setArgBuffer(square, 0, input)).toEqual(done);
  expect(cl.setArgBuffer(square, 1, output)).toEqual(done);
  expect(cl.setArgInt(square, 2, 1024)).toEqual(done);
  expect(cl.enqueueKernel(queue, square, [1024], [64])).toEqual(done);
  expect([cl.flush(queue), cl.finish(queue)]).toEqual([done, done]);
  expect(unwrap(cl.readBufferF32(queue, output, 1024))).toEqual(Float32Array.from(iota(1024), (x) => x * x));
  const releases = [
    cl.releaseKernel(square),
    cl.releaseProgram(program),
    cl.releaseBuffer(input),
    cl.releaseBuffer(output),
    cl.releaseQueue(queue),
    cl.releaseContext(context),
  ];
  expect(releases).toEqual(releases.map(() => done));
});

test("integers and floats come from plain and typed arrays alike", () => {
  const buffer = own(cl.createBuffer(context, 12));
  for (const data of [[-(2 ** 31), 0, 2 ** 31 - 1], Int32Array.of(1, -2, 3)]) {
    unwrap(cl.writeBufferI32(queue, buffer, data));
    expect(unwrap(cl.readBufferI32(queue, buffer, 3))).toEqual(Int32Array.from(data));
  }
  for (const data of [[0.1, -Infinity, 1e38], Float32Array.of(1, -0, 3.5)]) {
    unwrap(cl.writeBufferF32(queue, buffer, data));
    expect(unwrap(cl.readBufferF32(queue, buffer, 3))).toEqual(Float32Array.from(data));
  }
  expect(unwrap(cl.readBufferF32(queue, buffer, 1, { offset: 2 }))).toEqual(Float32Array.of(3.5));
  expect(unwrap(cl.readBufferF32(queue, buffer, 0))).toEqual(new Float32Array(0));
});

test("source with a BOM, CRLF and non-ASCII comments builds", () => {
  const source =
    "\uFEFF// größe 大小 🙂\r\n#define N \\\r\n  7\r\nkernel void k(global int* x) { /* é */ x[0] = N; }\r\n";
  const [k, buffer] = [kernelsOf(source)("k"), upload(new Int32Array(1))];
  unwrap(cl.setArgBuffer(k, 0, buffer));
  unwrap(cl.enqueueKernel(queue, k, [1]));
  expect(unwrap(cl.readBufferI32(queue, buffer, 1))).toEqual(Int32Array.of(7));
});

describe("bad input", () => {
  test("no device of that type lists the ones there are", () => {
    expectError(cl.getDevices(info.platform, "custom"), "NoDevices", '"custom"', info.name, 'use type "all"');
    expectInvalid(cl.getDevices(info.platform, "GPU"), 'type is "GPU"', '"gpu"');
  });

  test("a build error has the compiler's log", () => {
    const program = own(cl.createProgram(context, "kernel void k(global int* x) { x[0] = undeclared_name; }"));
    const error = expectError(cl.buildProgram(program, [device]), "BuildError", "undeclared_name");
    expect(error.log).toContain("undeclared_name");
    expectInvalid(cl.createKernel(program, "k"), "no successful build", "buildProgram");
  });

  test("a misspelt kernel name lists the kernels", () => {
    const { program } = unwrap(cl.kernelInfo(kernel("scale")));
    expectInvalid(cl.createKernel(program, "sqare"), 'name is "sqare"', '"square"', '"scale"');
  });

  test.each(NOT_INTEGERS.map((value) => [value]))("%p is no size, count, offset or index", (value) => {
    const [scale, buffer] = [readyScale(), upload(new Float32Array(4))];
    const is = `is ${shown(value)}; expected an integer from`;
    expectInvalid(cl.createBuffer(context, value), `byteSize ${is} 1 to ${info.maxMemAllocSize}`);
    expectInvalid(cl.readBufferF32(queue, buffer, value), `count ${is} 0`);
    expectInvalid(cl.writeBufferI32(queue, buffer, [1], { offset: value }), `offset ${is} 0`);
    expectInvalid(cl.setArgBuffer(scale, value, buffer), `index ${is} 0 to 1`);
    expectInvalid(cl.setArgFloat(scale, value, 1), `index ${is} 0 to 1`);
    expectInvalid(cl.enqueueKernel(queue, scale, [value]), `globalSize[0] ${is} 0`);
    expectInvalid(cl.enqueueKernel(queue, scale, [4, 4], [1, value]), `localSize[1] ${is} 1`);
    expectInvalid(cl.enqueueKernel(queue, scale, [4], [], { offset: [value] }), `offset[0] ${is} 0`);
  });

  test("sizes past the device's limits", () => {
    const scale = readyScale();
    expectInvalid(cl.createBuffer(context, 0), "byteSize is 0", "from 1");
    expectInvalid(cl.createBuffer(context, info.maxMemAllocSize + 1), "the most that the device allocates");
    expectInvalid(cl.setArgInt(scale, 2, 1), "index is 2", "0 to 1, for scale");
    expectInvalid(cl.enqueueKernel(queue, scale, [2 ** 30, 2 ** 30]), "globalSize is", "launch it in parts");
    expectInvalid(cl.enqueueKernel(queue, scale, [2 ** 33], [1]), "globalSize is", "larger local size");
    expectInvalid(cl.enqueueKernel(queue, scale, [2 ** 20], [2 ** 20]), "localSize[0] is 1048576", "from 1 to");
    expectInvalid(cl.enqueueKernel(queue, scale, [256, 256], [256, 256]), "localSize is", "work-items in all");
  });

  test("sizes of the wrong shape", () => {
    const scale = readyScale();
    for (const global of [64, [], [1, 1, 1, 1], undefined]) {
      expectInvalid(cl.enqueueKernel(queue, scale, global), "globalSize is", "an array of 1 to 3 integers");
    }
    for (const local of [8, [8, 1], null]) {
      expectInvalid(
        cl.enqueueKernel(queue, scale, [64], local),
        "localSize is",
        "an array of 1, as long as globalSize",
      );
    }
  });

  test("a local size that does not divide the global size", () => {
    const result = cl.enqueueKernel(queue, readyScale(), [60], [16]);
    expectInvalid(result, "localSize[0] is 16", "a divisor of globalSize[0], 60", "roundUp: true");
  });

  test("reading or writing past a buffer leaves it as it was", () => {
    const buffer = upload(Int32Array.of(1, 2, 3, 4));
    expectInvalid(cl.readBufferF32(queue, buffer, 5), "count is 5", "at most 4");
    expectInvalid(cl.readBufferI32(queue, buffer, 2 ** 40), "count is 1099511627776", "at most 4");
    expectInvalid(cl.readBufferI32(queue, buffer, 2, { offset: 3 }), "count is 2", "at most 1");
    expectInvalid(cl.writeBufferF32(queue, buffer, iota(5)), "20 bytes at byte 0", "buffer, which has 16", "smaller");
    expectInvalid(cl.writeBufferI32(queue, buffer, [9], { offset: 2 ** 52 }), "past the end of buffer");
    expect(unwrap(cl.readBufferI32(queue, buffer, 4))).toEqual(Int32Array.of(1, 2, 3, 4));
  });

  test("data that would be wrapped, cut or reinterpreted", () => {
    const buffer = upload(new Int32Array(4));
    expectInvalid(cl.writeBufferI32(queue, buffer, [1, 2 ** 31]), "data[1] is 2147483648", "to 2147483647");
    expectInvalid(cl.writeBufferI32(queue, buffer, [0.5]), "data[0] is 0.5", "an integer");
    expectInvalid(cl.writeBufferF32(queue, buffer, [1e39]), "data[0] is 1e+39", "a float can hold");
    expectInvalid(cl.writeBufferF32(queue, buffer, ["1"]), 'data[0] is "1"');
    expectInvalid(cl.writeBufferF32(queue, buffer, new Float64Array(1)), "data is Float64Array(1)", "Float32Array");
  });

  test("an argument of the wrong kind or type names the right setter", () => {
    const [square, scale, buffer] = [kernel("square"), kernel("scale"), upload(new Float32Array(1))];
    expectInvalid(cl.setArgInt(square, 0, 7), "Argument 0 (float* in) of square", "integer 7", "setArgBuffer");
    expectInvalid(cl.setArgFloat(square, 1, 0), "Argument 1 (float* out)", "setArgBuffer");
    expectInvalid(cl.setArgBuffer(square, 2, buffer), "Argument 2 (uint count)", "a buffer", "setArgInt");
    expectInvalid(cl.setArgFloat(square, 2, 1.5), "(uint count)", "float 1.5", "setArgInt");
    expectInvalid(cl.setArgInt(scale, 1, 2), "(float by)", "integer 2", "setArgFloat");
    expectInvalid(cl.setArgInt(square, 2, -1), "(uint count) of square is -1", "0 to 4294967295");
    expectInvalid(cl.setArgFloat(scale, 1, "2"), '(float by) of scale is "2"', "a number");
    expectInvalid(cl.setArgBuffer(scale, 0, new Float32Array(4)), "is Float32Array(4)", "a Buffer from createBuffer");
    expectInvalid(cl.setArgBuffer(scale, 0, undefined), "is undefined", "a Buffer");
  });

  test("an unset or released argument at launch", () => {
    const [scale, buffer] = [kernel("scale"), upload(new Float32Array(4))];
    unwrap(cl.setArgBuffer(scale, 0, buffer));
    expectInvalid(cl.enqueueKernel(queue, scale, [4]), "Argument 1 (float by) of scale is not set", "Set it");
    unwrap(cl.setArgFloat(scale, 1, 2));
    unwrap(cl.releaseBuffer(buffer));
    expectInvalid(cl.enqueueKernel(queue, scale, [4]), "Argument 0 (float* x)", "released", "Set it again");
  });

  test("misspelt flags and options", () => {
    expectInvalid(cl.createBuffer(context, 4, "read-only"), '"read-only"', '"readOnly"');
    expectInvalid(cl.createQueue(context, device, { profile: true }), '"profile"', '"profiling"');
    expectInvalid(cl.createQueue(context, device, { profiling: 1 }), "profiling is 1", "true or false");
    expectInvalid(cl.createProgram(context, "a\0b"), "source is", "without NUL");
    expectInvalid(cl.createContext([]), "devices is []", "at least 1");
    expectInvalid(cl.createContext(device), "devices is Device(", "an array");
  });

  test("a handle of another context", () => {
    using other = openQueue();
    const buffer = own(cl.createBuffer(other.context, 16));
    expectInvalid(cl.readBufferF32(queue, buffer, 1), "buffer is Buffer(16 bytes", "another context");
    expectInvalid(cl.setArgBuffer(kernel("scale"), 0, buffer), "another context");
    expectInvalid(cl.enqueueKernel(other.queue, readyScale(), [1]), "kernel is Kernel(scale", "another context");
  });
});

describe("handles", () => {
  /** Each call of the Kit API, with good arguments. */
  function calls() {
    const [scale, square, buffer] = [readyScale(), kernel("square"), upload(new Float32Array(4))];
    const { program } = unwrap(cl.kernelInfo(scale));
    return {
      getDevices: { platform: info.platform },
      platformInfo: { platform: info.platform },
      deviceInfo: { device },
      createQueue: { context, device },
      flush: { queue },
      finish: { queue },
      createBuffer: { context, byteSize: 4 },
      writeBufferF32: { queue, buffer, data: [1] },
      writeBufferI32: { queue, buffer, data: [1] },
      readBufferF32: { queue, buffer, count: 1 },
      readBufferI32: { queue, buffer, count: 1 },
      createProgram: { context, source: "" },
      buildProgram: { program: own(cl.createProgram(context, SOURCE)), devices: [device] },
      createKernel: { program, name: "scale" },
      setArgBuffer: { kernel: scale, index: 0, value: null },
      setArgInt: { kernel: square, index: 2, value: 1 },
      setArgFloat: { kernel: scale, index: 1, value: 1 },
      enqueueKernel: { queue, kernel: scale, globalSize: [1] },
    };
  }

  /** Calls each function with `replace(handle)` in the place of each of its handles in turn. */
  function* withEachHandle(replace) {
    for (const [name, args] of Object.entries(calls())) {
      for (const [argument, handle] of Object.entries(args).filter(([, value]) => value?.kind)) {
        for (const value of replace(handle)) {
          yield [api[name](...Object.values({ ...args, [argument]: value })), argument, handle.kind];
        }
      }
    }
  }

  test("every call refuses a wrong handle, a copy of one, and what is none", () => {
    const others = (handle) => [
      handle === queue ? context : queue,
      handle.handle,
      { ...handle, handle: handle.handle },
      null,
      undefined,
    ];
    const refusals = [...withEachHandle(others)];
    expect(refusals).toHaveLength(5 * 24);
    for (const [result, argument, kind] of refusals)
      expectInvalid(result, `${argument} is `, `expected a ${kind} from`);
  });

  test("every call refuses a released handle, and a second release is harmless", () => {
    const released = {
      Context: own(cl.createContext([device])),
      Queue: own(cl.createQueue(context, device)),
      Buffer: own(cl.createBuffer(context, 4)),
      Program: own(cl.createProgram(context, "")),
      Kernel: kernel("scale"),
    };
    for (const [kind, handle] of Object.entries(released)) {
      expectInvalid(api[`release${kind}`](device), "is Device(", `a ${kind}`);
      expect([api[`release${kind}`](handle).ok, api[`release${kind}`](handle).ok]).toEqual([true, true]);
      expect([handle.released, handle.handle]).toEqual([true, 0]);
    }
    for (const [result, argument, kind] of withEachHandle(({ kind }) => (released[kind] ? [released[kind]] : []))) {
      expectInvalid(result, `${argument} is ${kind}(`, "released)", "create a new one");
    }
  });

  test("print readably, and end with `using`", () => {
    const buffer = unwrap(cl.createBuffer(context, 48));
    {
      using scoped = buffer;
      expect(Bun.inspect(scoped)).toBe(`Buffer(48 bytes, 0x${scoped.handle.toString(16)})`);
    }
    expect(`${buffer}`).toBe("Buffer(48 bytes, released)");
    expect(`${device}`).toStartWith(`Device(${info.name}, 0x`);
  });

  test("retainHandle adds a reference for another library to release", () => {
    const buffer = upload(new Int32Array(1));
    const before = unwrap(cl.bufferInfo(buffer)).referenceCount;
    expect(unwrap(cl.retainHandle(buffer))).toBe(buffer.handle);
    expect(unwrap(cl.bufferInfo(buffer)).referenceCount).toBe(before + 1);
    expect(native.clReleaseMemObject(buffer.handle)).toBe(0);
    expectInvalid(cl.retainHandle(info.platform), "counts references");
  });
});

test("unwrap gives the value or throws the error", () => {
  const { error } = cl.createBuffer(context, -1);
  expect(unwrap(cl.ok(3))).toBe(3);
  expect(() => unwrap(cl.err(error))).toThrow(error);
  expect([cl.isOpenCLError(error), cl.isOpenCLError(new Error("other"))]).toEqual([true, false]);
});
