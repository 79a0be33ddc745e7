import { describe, expect, test } from "bun:test";
import { alignedPixels, pixelOf } from "../../../src/core/memory/image-format.ts";
import * as cl from "../../../src/index.ts";
import { expectError, expectInvalid, iota, workbench } from "../../support/core.ts";
import { info, platformName, version } from "../../support/device.ts";

const { unwrap } = cl;
const { context, queue, own, upload, download, kernelsOf } = workbench();

const format = { order: "rgba", type: "signedInt32" };
/** Pixels whose four channels are all their value here. */
const pixels = (values) => Int32Array.from(values.flatMap((value) => [value, value, value, value]));
const reds = (channels) => [...channels].filter((_, index) => index % 4 === 0);
const image = (sizes, values, flags) =>
  own(cl.createImage(context, { format, ...sizes, data: values && pixels(values) }, flags));

function contents(source, count, options = {}) {
  const into = new Int32Array(4 * count);
  unwrap(cl.readImage(queue, source, into, options));
  return reds(into);
}

const kernel = kernelsOf(`
  #define READ(name, at) kernel void name(read_only name##_t image, global int* out) { out[0] = read_imagei(image, at).x; }
  READ(image1d, 7)
  READ(image1d_buffer, 7)
  READ(image1d_array, (int2)(3, 1))
  READ(image2d, (int2)(3, 1))
  READ(image2d_array, (int4)(1, 1, 1, 0))
  READ(image3d, (int4)(1, 1, 1, 0))
  kernel void paint(write_only image2d_t image) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagei(image, at, (int4)(10 * at.y + at.x));
  }
  kernel void sample(read_only image2d_t image, sampler_t sampler, float x, global float* out) {
    out[0] = read_imagef(image, sampler, (float2)(x, 0.5f)).x;
  }`);

// Each has 8 pixels; `corner` is the last.
describe.each([
  ["image1d", { width: 8 }, [7]],
  ["image1dArray", { width: 4, layers: 2 }, [3, 1]],
  ["image2d", { width: 4, height: 2 }, [3, 1]],
  ["image2dArray", { width: 2, height: 2, layers: 2 }, [1, 1, 1]],
  ["image3d", { width: 2, height: 2, depth: 2 }, [1, 1, 1]],
])("%s", (type, sizes, corner) => {
  const butLast = (last) => [...iota(7), last];

  test("starts from data, and describes itself", () => {
    const made = image(sizes, iota(8));
    expect(contents(made, 8)).toEqual(iota(8));
    expect(unwrap(cl.imageInfo(made))).toMatchObject({ memoryType: type, format, elementByteSize: 16, ...sizes });
    expect(unwrap(cl.getImageFormats(context, type))).toContainEqual(format);
  });

  test("is written, read and filled in part", () => {
    const made = image(sizes, iota(8));
    unwrap(cl.writeImage(queue, made, pixels([70]), { origin: corner }));
    expect([contents(made, 8), contents(made, 1, { origin: corner })]).toEqual([butLast(70), [70]]);
    unwrap(cl.fillImage(queue, made, [-5, 0, 0, 0], { origin: corner, region: [1] }));
    expect(contents(made, 8)).toEqual(butLast(-5));
  });

  test("is copied to an image, and to and from a buffer", () => {
    const [source, target] = [image(sizes, iota(8).reverse()), image(sizes, iota(8))];
    unwrap(cl.copyImage(queue, source, target, { origin: [1], region: [1], targetOrigin: corner }));
    expect(contents(target, 8)).toEqual(butLast(6));
    const buffer = upload(pixels([-1, ...iota(8)]));
    const copied = cl.copyImageToBuffer(queue, target, buffer, { byteOffset: 16 });
    if (type === "image1dArray" && platformName === "NVIDIA CUDA") {
      expectError(copied, "Unsupported", "later layers");
      return;
    }
    unwrap(copied);
    expect(reds(download(buffer))).toEqual([-1, ...butLast(6)]);
    unwrap(cl.copyBufferToImage(queue, buffer, target, { origin: corner }));
    expect(contents(target, 8)).toEqual(butLast(-1));
  });

  test("is mapped, with its pitches", () => {
    const made = image(sizes, iota(8));
    const mapping = unwrap(cl.mapImage(queue, made));
    const { view, rowBytePitch, sliceBytePitch } = mapping;
    const [x, y = 0, z = 0] = corner;
    const at = (16 * x + y * (type === "image1dArray" ? sliceBytePitch : rowBytePitch) + z * sliceBytePitch) / 4;
    expect([view[at], view.length]).toEqual([7, at + 4]);
    view[at] = 77;
    unwrap(cl.unmap(mapping));
    expect([view.length, contents(made, 8)]).toEqual([0, butLast(77)]);
  });

  test("is mapped in part", () => {
    using mapping = unwrap(cl.mapImage(queue, image(sizes, iota(8)), { origin: corner, access: "read" }));
    expect([...mapping.view]).toEqual([7, 7, 7, 7]);
  });

  test("is read by a kernel", () => {
    const [read, out] = [kernel(type.replace("Array", "_array")), upload(new Int32Array(1))];
    unwrap(cl.setArgImage(read, 0, image(sizes, iota(8), "readOnly")));
    unwrap(cl.setArgBuffer(read, 1, out));
    unwrap(cl.enqueueKernel(queue, read, [1]));
    expect(download(out)).toEqual([7]);
  });
});

test("a 1D image over a buffer shares its memory", () => {
  const buffer = upload(pixels(iota(8)));
  const made = image({ width: 8, buffer });
  const [read, out] = [kernel("image1d_buffer"), upload(new Int32Array(1))];
  unwrap(cl.setArgImage(read, 0, made));
  unwrap(cl.setArgBuffer(read, 1, out));
  unwrap(cl.enqueueKernel(queue, read, [1]));
  expect([download(out), contents(made, 8)]).toEqual([[7], iota(8)]);
  expect(unwrap(cl.imageInfo(made)).parent).toBe(buffer);
  expectInvalid(cl.createImage(context, { format, width: 9, buffer }), "past the end of buffer");
});

test("an image over a buffer has that buffer's access, and no memory of its own", () => {
  const buffer = upload(pixels(iota(8)), "readOnly");
  expect(unwrap(cl.imageInfo(image({ width: 8, buffer }))).flags).toContain("readOnly");
  expectInvalid(cl.createImage(context, { format, width: 8, buffer }, "readWrite"), '"readOnly", as that of buffer');
  expectInvalid(cl.createImage(context, { format, width: 8, buffer }, { pinned: true }), "pinned");
});

test("no copy goes between two views of one buffer's memory", () => {
  const buffer = upload(pixels(iota(8)));
  const [first, second] = [image({ width: 8, buffer }), image({ width: 8, buffer })];
  expectInvalid(cl.copyImage(queue, first, second, { region: [4], targetOrigin: [1] }), "overlap");
  expectInvalid(cl.copyImageToBuffer(queue, first, own(cl.createSubBuffer(buffer, 0, 128))), "other memory");
});

test("host pixels may start anywhere, and reach the driver aligned", () => {
  const shifted = (values) => Int32Array.of(-1, ...pixels(values), -1).subarray(1);
  expect(alignedPixels(shifted([1]), pixelOf(format), 16).byteOffset).toBe(0);
  const made = own(cl.createImage(context, { format, width: 2, data: shifted([1, 2]) }));
  unwrap(cl.writeImage(queue, made, shifted([3]), { origin: [1] }));
  const into = shifted([0, 0]);
  unwrap(cl.readImage(queue, made, into));
  expect([...new Int32Array(into.buffer)]).toEqual([-1, ...pixels([1, 3]), -1]);
});

test("a kernel writes an image", () => {
  const [paint, target] = [kernel("paint"), image({ width: 2, height: 2 }, undefined, "writeOnly")];
  unwrap(cl.setArgImage(paint, 0, target));
  unwrap(cl.enqueueKernel(queue, paint, [2, 2]));
  expect(contents(target, 4)).toEqual([0, 1, 10, 11]);
});

test.each([
  ["unormInt8", [1, 0, 0.2, 1], Uint8Array.of(255, 0, 51, 255)],
  ["unsignedInt16", [1, 2, 3, 65535], Uint16Array.of(1, 2, 3, 65535)],
  ["half", [0.5, -2, 0, 1], Float16Array.of(0.5, -2, 0, 1)],
  ["float", [0.1, -2, 0, 1], Float32Array.of(0.1, -2, 0, 1)],
])("a fill converts its color to %s, and a mapping has that type", (type, color, stored) => {
  const made = own(cl.createImage(context, { format: { order: "rgba", type }, width: 1, height: 1 }));
  unwrap(cl.fillImage(queue, made, color));
  using mapping = unwrap(cl.mapImage(queue, made, { access: "read" }));
  expect(mapping.view).toEqual(stored);
});

test("every listed format makes an image, with the pixel size that bounds its transfers", () => {
  const formats = unwrap(cl.getImageFormats(context, "image2d", "readOnly"));
  expect(formats.length).toBeGreaterThan(10);
  for (const listed of formats) {
    using made = unwrap(cl.createImage(context, { format: listed, width: 2, height: 2 }, "readOnly"));
    const { elementByteSize, format: reported } = unwrap(cl.imageInfo(made));
    const fits = (byteSize) => cl.writeImage(queue, made, new Uint8Array(byteSize)).ok;
    expect([reported, fits(4 * elementByteSize), fits(4 * elementByteSize - 1)]).toEqual([listed, true, false]);
  }
});

test("properties need OpenCL 3.0", () => {
  const result = cl.createImage(context, { format, width: 1, height: 1, data: pixels([3]) }, { properties: [] });
  if (version < 3) expectError(result, "Unsupported", "OpenCL 3.0");
  else expect(contents(own(result), 1)).toEqual([3]);
});

test("bad descriptions are refused", () => {
  const make = (description) => cl.createImage(context, { format, width: 2, height: 2, ...description });
  expectInvalid(make({ width: 0 }), "width is 0", `to ${info.image2dMaxWidth}`);
  expectInvalid(make({ height: info.image2dMaxHeight + 1 }), "height is");
  expectInvalid(make({ depth: 2, layers: 2 }), "width,height,depth,layers");
  expectInvalid(make({ format: undefined }), "format is undefined", "rgba");
  expectInvalid(make({ format: { order: "cmyk", type: "float" } }), 'format.order is "cmyk"');
  expectInvalid(make({ data: pixels([1, 2, 3]) }), "past the end of data");
  expectError(
    make({ format: { order: "srgba", type: "signedInt32" } }),
    "Unsupported",
    "srgba signedInt32",
    "getImageFormats",
  );
});

test("bad transfers are refused", () => {
  const made = image({ width: 4, height: 2 });
  const other = own(cl.createImage(context, { format: { order: "rgba", type: "float" }, width: 4, height: 2 }));
  expectInvalid(cl.readImage(queue, made, pixels(iota(7))), "past the end of into");
  expectInvalid(cl.readImage(queue, made, pixels(iota(8)), { origin: [4] }), "origin[0] is 4", "0 to 3");
  expectInvalid(cl.writeImage(queue, made, pixels(iota(8)), { origin: [0, 1], region: [1, 2] }), "region[1] is 2");
  expectInvalid(cl.fillImage(queue, made, [0.5, 0, 0, 0]), "color[0] is 0.5");
  expectInvalid(cl.copyImage(queue, made, other), "the source's format");
  expectInvalid(cl.copyImage(queue, made, made, { region: [2, 2], targetOrigin: [1] }), "overlap");
  expectInvalid(cl.copyImage(queue, made, made, { region: [1], targetOrigin: [4] }), "targetOrigin[0] is 4");
  expectInvalid(cl.copyImageToBuffer(queue, made, upload(pixels(iota(7)))), "past the end of buffer");
});

test("an image argument has the declared shape and access", () => {
  const [read, paint] = [kernel("image2d"), kernel("paint")];
  const flat = { width: 2, height: 2 };
  expectInvalid(cl.setArgImage(read, 0, image({ ...flat, depth: 2 })), "image2d_t", "that shape");
  expectInvalid(cl.setArgImage(read, 0, image(flat, undefined, "writeOnly")), '"readOnly"');
  expectInvalid(cl.setArgImage(paint, 0, image(flat, undefined, "readOnly")), '"writeOnly"');
  expectInvalid(cl.setArgBuffer(read, 0, upload(new Int32Array(1))), "setArgImage");
  expectInvalid(cl.setArgImage(read, 1, image(flat)), "setArgBuffer");
  expectInvalid(cl.setArgInt(kernel("sample"), 1, 0), "setArgSampler");
});

describe("samplers", () => {
  // One row of four pixels: 10, 20, 30, 40.
  test.each([
    [{}, 1.5, 20],
    [{ addressing: "none" }, 2.5, 30],
    [{ filter: "linear" }, 1, 15],
    [{ addressing: "clampToEdge" }, 9, 40],
    [{ addressing: "clamp" }, 9, 0],
    [{ normalized: true, addressing: "repeat" }, 1.125, 10],
    [{ normalized: true, addressing: "mirroredRepeat" }, 1.125, 40],
  ])("%j at %d reads %d", (options, x, expected) => {
    const data = Float32Array.from(pixels([10, 20, 30, 40]));
    const row = own(cl.createImage(context, { format: { order: "rgba", type: "float" }, width: 4, height: 1, data }));
    const [sample, sampler, out] = [
      kernel("sample"),
      own(cl.createSampler(context, options)),
      upload(Float32Array.of(-1)),
    ];
    unwrap(cl.setArgImage(sample, 0, row));
    unwrap(cl.setArgSampler(sample, 1, sampler));
    unwrap(cl.setArgFloat(sample, 2, x));
    unwrap(cl.setArgBuffer(sample, 3, out));
    unwrap(cl.enqueueKernel(queue, sample, [1]));
    expect(download(out, Float32Array)[0]).toBeCloseTo(expected, 1);
    expect(unwrap(cl.samplerInfo(sampler))).toMatchObject({
      normalized: false,
      addressing: "clampToEdge",
      filter: "nearest",
      ...options,
    });
  });

  test("properties need OpenCL 2.0", () => {
    const result = cl.createSampler(context, { filter: "linear", properties: [] });
    if (version < 2) expectError(result, "Unsupported", "OpenCL 2.0");
    else expect(unwrap(cl.samplerInfo(own(result)))).toMatchObject({ filter: "linear", normalized: false });
  });

  test("repeating needs normalized coordinates", () => {
    expectInvalid(cl.createSampler(context, { addressing: "repeat" }), "normalized is", '"repeat"');
  });
});
