import { describe, expect, test } from "bun:test";
import { isolated } from "./isolate.ts";
import { built, cl, contents, device, filled, has, info, isAll, kindOf, must, RGBA, seeded } from "./kit.ts";

const SOURCE = `
  typedef struct { float x; int y; } Point;
  kernel void mixed(global int* out, local int* scratch, Point point, int n) { scratch[0] = point.y + n; out[0] = scratch[0]; }
  #ifdef __IMAGE_SUPPORT__
  kernel void sample(read_only image2d_t image, sampler_t sampler) {}
  #endif`;

isolated("arguments that would crash a driver never reach it", import.meta.path, () => {
  const context = must.createContext([device]);
  const queue = must.createQueue(context, device);
  const program = built(context, SOURCE);
  const buffer = filled(context, 64, 7);
  const mixed = must.createKernel(program, "mixed");
  const sample = has.images ? must.createKernel(program, "sample") : undefined;
  const image = has.images ? must.createImage(context, { format: RGBA, width: 4, height: 4 }) : undefined;
  const setAll = () => {
    must.setArgBuffer(mixed, 0, filled(context, 4));
    must.setArgLocal(mixed, 1, 4);
    must.setArgBytes(mixed, 2, new Uint8Array(8));
    must.setArgInt(mixed, 3, 1);
    return mixed;
  };
  const build = (options) => cl.buildProgram(must.createProgram(context, "kernel void k() {}"), [device], options);
  const bytes = new Uint8Array(16);

  const refused = {
    "an integer as a buffer": () => cl.setArgInt(mixed, 0, 4096),
    "eight bytes as a buffer": () => cl.setArgBytes(mixed, 0, BigUint64Array.of(4096n)),
    "a buffer as a struct of its size": () => cl.setArgBuffer(mixed, 2, buffer),
    "a struct of the wrong size": () => cl.setArgBytes(mixed, 2, bytes),
    "1 GiB of local memory": () => cl.setArgLocal(mixed, 1, 2 ** 30),
    "a launch with unset arguments": () => cl.enqueueKernel(queue, must.createKernel(program, "mixed"), [1]),
    "a local size of 0": () => cl.enqueueKernel(queue, setAll(), [1], [0]),
    "a global size that wraps": () => cl.enqueueKernel(queue, setAll(), [2 ** 32, 2 ** 32]),
    "a negative offset": () => cl.readBuffer(queue, buffer, bytes, { offset: -8 }),
    "an offset that wraps": () => cl.writeBuffer(queue, buffer, bytes, { offset: 2 ** 64 - 2048 }),
    "a pitch that wraps": () => cl.readBufferRect(queue, buffer, bytes, [4, 3], { source: { rowBytePitch: 2 ** 63 } }),
    "a host array shorter than a rectangle": () => cl.readBufferRect(queue, buffer, bytes, [8, 8]),
    "a buffer of no size": () => cl.createBuffer(context, 0),
    "a bare -D": () => build("-D"),
    "a bare -I before another option": () => build("-I -w"),
    ...(has.images && {
      "a buffer as an image": () => cl.setArgBuffer(sample, 0, buffer),
      "an integer as a sampler": () => cl.setArgValue(sample, 1, 4096n, "ulong"),
      "an image as a buffer": () => cl.setArgImage(mixed, 0, image),
      "a host array shorter than an image": () => cl.readImage(queue, image, bytes),
      "first pixels that are too few": () => cl.createImage(context, { format: RGBA, width: 64, data: bytes }),
    }),
  };

  test.each(Object.keys(refused))("%s is refused", (name) => {
    expect(kindOf(refused[name]())).toBe("InvalidArgument");
    expect(isAll(contents(queue, buffer), 7)).toBe(true);
  });

  test("an on-device queue is made only where kernels can enqueue", () => {
    const supported = info.deviceEnqueueCapabilities?.includes("supported");
    expect(kindOf(cl.createQueue(context, device, { onDevice: true }))).toBe(supported ? "ok" : "Unsupported");
  });

  test("commands of no size do nothing, on every driver", () => {
    const results = [
      cl.readBuffer(queue, buffer, new Uint8Array(0)),
      cl.writeBuffer(queue, buffer, new Uint8Array(0), { offset: 64 }),
      cl.copyBuffer(queue, buffer, buffer, { byteSize: 0 }),
      cl.fillBuffer(queue, buffer, Uint8Array.of(1), { count: 0 }),
      cl.enqueueKernel(queue, setAll(), [0]),
    ];
    expect(results.map(kindOf)).toEqual(Array(5).fill("ok"));
    expect(isAll(contents(queue, buffer), 7)).toBe(true);
  });

  describe("a stored binary", () => {
    const [{ bytes: whole }] = must.getProgramBinaries(program);
    const load = (bytes) => cl.createProgramFromBinaries(context, [{ device, bytes }]);
    const below = seeded(3);
    const places = [...Array(48).keys(), ...Array.from({ length: 50 }, () => below(whole.length)), whole.length - 1];

    test("loads when it is whole", () => {
      expect(kindOf(cl.buildProgram(cl.unwrap(load(whole)), [device]))).toBe("ok");
    });

    test.each([
      ["cut short", (at) => whole.subarray(0, at)],
      ["changed", (at) => whole.with(at, whole[at] ^ 1)],
      ["made longer", (at) => Buffer.concat([whole, new Uint8Array(at + 1)])],
    ])("is refused when it is %s", (_, damage) => {
      expect(places.map((at) => kindOf(load(damage(at))))).toEqual(places.map(() => "InvalidArgument"));
    });
  });
});
