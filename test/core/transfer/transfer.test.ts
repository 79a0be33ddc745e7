import { describe, expect, test } from "bun:test";
import * as cl from "../../../src/index.ts";
import { expectError, expectInvalid, iota, workbench } from "../../support/core.ts";
import { info, version } from "../../support/device.ts";

const { unwrap } = cl;
const { context, queue, own, upload, download, kernelsOf } = workbench();
const alignment = info.memBaseAddrAlign / 8;

describe("reads and writes", () => {
  const views = [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array];
  views.push(BigInt64Array, BigUint64Array, Float16Array, Float32Array, Float64Array);

  test.each(views.map((View) => [View.name, View]))("%s, with offsets in its own elements", async (name, View) => {
    const of = (...values) => View.from(values, name.startsWith("Big") ? BigInt : Number);
    const buffer = upload(of(1, 2, 3, 4, 5, 6));
    unwrap(cl.writeBuffer(queue, buffer, of(9, 20, 30, 9).subarray(1, 3), { offset: 1 }));
    unwrap(await cl.writeBufferAsync(queue, buffer, of(9, 50).subarray(1), { offset: 4 }));
    const into = new View(7);
    unwrap(cl.readBuffer(queue, buffer, into.subarray(1, 3), { offset: 1 }));
    unwrap(await cl.readBufferAsync(queue, buffer, into.subarray(3, 6), { offset: 3 }));
    expect(into).toEqual(of(0, 20, 30, 4, 50, 6, 0));
  });

  test("a DataView counts in bytes, and shared memory works", () => {
    const buffer = upload(new Uint8Array(4));
    unwrap(cl.writeBuffer(queue, buffer, new DataView(Uint8Array.of(7, 8).buffer), { offset: 1 }));
    const shared = new Uint8Array(new SharedArrayBuffer(4));
    unwrap(cl.readBuffer(queue, buffer, shared));
    expect([...shared]).toEqual([0, 7, 8, 0]);
  });

  test("a command of no bytes does nothing, and still gives an event", async () => {
    const [a, b] = [upload(Int32Array.of(1)), upload(Int32Array.of(2))];
    const events = [
      cl.writeBuffer(queue, a, new Int32Array(0), { offset: 1, event: true }),
      cl.readBuffer(queue, a, new Int32Array(0), { event: true }),
      cl.copyBuffer(queue, a, b, { byteSize: 0, event: true }),
      cl.fillBuffer(queue, a, Int32Array.of(9), { count: 0, event: true }),
    ];
    unwrap(cl.wait(events.map(own)));
    unwrap(await cl.readBufferAsync(queue, a, new Int32Array(0)));
    expect([download(a), download(b)]).toEqual([[1], [2]]);
  });

  test("what is no live typed array is refused", () => {
    const [buffer, gone] = [upload(new Int32Array(4)), new Int32Array(4)];
    gone.buffer.transfer();
    expectInvalid(cl.writeBuffer(queue, buffer, [1, 2]), "data is [ 1, 2 ]", "a typed array");
    expectInvalid(cl.readBuffer(queue, buffer, new ArrayBuffer(4)), "into is", "a typed array");
    expectInvalid(cl.readBuffer(queue, buffer, gone), "into is detached");
    expectInvalid(cl.createBufferFrom(context, new Int32Array(0)), "data.byteLength is 0");
  });
});

describe("flags", () => {
  test("a buffer made from data is a copy", () => {
    const data = Int32Array.of(1, 2);
    const buffer = upload(data, { access: "readOnly", pinned: true });
    data.fill(0);
    expect(download(buffer)).toEqual([1, 2]);
    expect(unwrap(cl.bufferInfo(buffer)).flags).toEqual(["readOnly", "pinned", "fromData"]);
  });

  test("the host may do only what hostAccess allows", () => {
    const allowed = (hostAccess) => {
      const buffer = upload(new Int32Array(1), { hostAccess });
      return [cl.readBufferI32(queue, buffer, 1).ok, cl.writeBufferI32(queue, buffer, [1]).ok];
    };
    expect(["readWrite", "readOnly", "writeOnly", "none"].map(allowed)).toEqual([
      [true, true],
      [true, false],
      [false, true],
      [false, false],
    ]);
  });

  test("hostAccess holds for mappings and asynchronous transfers too", async () => {
    const buffer = upload(new Int32Array(1), { hostAccess: "readOnly" });
    expectError(cl.mapBuffer(queue, buffer, "int"), "OpenCLError", "clEnqueueMapBuffer");
    expectError(await cl.writeBufferAsync(queue, buffer, Int32Array.of(1)), "OpenCLError", "clEnqueueWriteBuffer");
    expect([...own(cl.mapBuffer(queue, buffer, "int", { access: "read" })).view]).toEqual([0]);
  });

  test("properties need OpenCL 3.0", () => {
    const result = cl.createBufferFrom(context, Int32Array.of(5), { properties: [] });
    if (version < 3) return void expectError(result, "Unsupported", "OpenCL 3.0");
    expect(download(own(result))).toEqual([5]);
    expectInvalid(cl.createBuffer(context, 4, { properties: [1, 2] }), "properties[0] is 1", "pair");
  });
});

describe("copy and fill", () => {
  test("a copy takes byte offsets, within one buffer too", () => {
    const [source, target] = [upload(Int32Array.of(1, 2, 3, 4)), upload(new Int32Array(6))];
    unwrap(cl.copyBuffer(queue, source, target, { sourceByteOffset: 8 }));
    unwrap(cl.copyBuffer(queue, target, target, { targetByteOffset: 16, byteSize: 8 }));
    expect(download(target)).toEqual([3, 4, 0, 0, 3, 4]);
    expectInvalid(cl.copyBuffer(queue, target, source), "past the end of target");
    expectInvalid(cl.copyBuffer(queue, source, target, { sourceByteOffset: 20 }), "past the end of source");
    expectInvalid(cl.copyBuffer(queue, target, target, { targetByteOffset: 4, byteSize: 8 }), "overlap");
  });

  test.each([1, 2, 4, 8, 16, 32, 64, 128])("a fill repeats a pattern of %d bytes", (size) => {
    const buffer = upload(new Uint8Array(4 * size));
    const pattern = Uint8Array.from(iota(size), (index) => index + 1);
    const expected = [...new Uint8Array(size), ...pattern, ...pattern, ...new Uint8Array(size)];
    unwrap(cl.fillBuffer(queue, buffer, pattern, { offset: 1, count: 2 }));
    pattern.fill(0);
    expect(download(buffer, Uint8Array)).toEqual(expected);
  });

  test("a fill refuses other patterns, and a range past the end", () => {
    const buffer = upload(new Uint8Array(512));
    for (const size of [0, 3, 256])
      expectInvalid(cl.fillBuffer(queue, buffer, new Uint8Array(size)), "pattern is", "128 bytes");
    expectInvalid(cl.fillBuffer(queue, buffer, Int32Array.of(1), { count: 129 }), "past the end");
  });
});

describe("rectangles", () => {
  // Two slices of 3 rows of 4 bytes.
  const volume = { rowBytePitch: 4, sliceBytePitch: 12 };
  const inner = { ...volume, byteOrigin: [1, 1, 0] };
  const INNER = [5, 6, 9, 10, 17, 18, 21, 22];

  test("read, write and copy", () => {
    const source = upload(Uint8Array.from(iota(24)));
    const into = new Uint8Array(8);
    unwrap(cl.readBufferRect(queue, source, into, [2, 2, 2], { source: inner }));
    expect([...into]).toEqual(INNER);
    const [written, copied] = [upload(new Uint8Array(24)), upload(new Uint8Array(8))];
    unwrap(cl.writeBufferRect(queue, written, into, [2, 2, 2], { target: inner }));
    expect(download(written, Uint8Array)).toEqual(iota(24).map((index) => (INNER.includes(index) ? index : 0)));
    unwrap(cl.copyBufferRect(queue, source, copied, [2, 2, 2], { source: inner }));
    expect(download(copied, Uint8Array)).toEqual(INNER);
  });

  test("the host's side has a layout too", () => {
    const into = new Uint8Array(8);
    const target = { byteOrigin: [1], rowBytePitch: 4 };
    unwrap(cl.readBufferRect(queue, upload(Uint8Array.of(1, 2, 3, 4)), into, [2, 2], { target }));
    expect([...into]).toEqual([0, 1, 2, 0, 0, 3, 4, 0]);
  });

  test("within one buffer, rectangles may interleave but not overlap", () => {
    const buffer = upload(Uint8Array.from(iota(8)));
    const from = (x) => ({ rowBytePitch: 4, byteOrigin: [x] });
    unwrap(cl.copyBufferRect(queue, buffer, buffer, [2, 2], { source: from(0), target: from(2) }));
    expect(download(buffer, Uint8Array)).toEqual([0, 1, 0, 1, 4, 5, 4, 5]);
    expectInvalid(cl.copyBufferRect(queue, buffer, buffer, [2, 2], { source: from(0), target: from(1) }), "overlap");
  });

  test("within one buffer, both rectangles have the same pitches", () => {
    const buffer = upload(new Uint8Array(32));
    const target = { rowBytePitch: 4, byteOrigin: [16] };
    expectInvalid(cl.copyBufferRect(queue, buffer, buffer, [2, 2], { target }), "the pitches of source");
  });

  test("overlap is told exactly, in three dimensions", () => {
    const buffer = upload(new Uint8Array(48));
    const bytesAt = (start) => INNER.map((index) => start + index - INNER[0]);
    for (const start of iota(30)) {
      const target = { ...volume, byteOrigin: [start % 4, Math.floor(start / 4) % 3, Math.floor(start / 12)] };
      const { error } = cl.copyBufferRect(queue, buffer, buffer, [2, 2, 2], { source: inner, target });
      expect(error?.kind === "InvalidArgument", `at ${start}`).toBe(bytesAt(start).some((at) => INNER.includes(at)));
    }
  });

  test("both sides are bounded", () => {
    const buffer = upload(new Uint8Array(24));
    expectInvalid(cl.readBufferRect(queue, buffer, new Uint8Array(7), [2, 2, 2], { source: inner }), "end of target");
    expectInvalid(cl.writeBufferRect(queue, buffer, new Uint8Array(99), [2, 2, 3], { target: inner }), "end of target");
    expectInvalid(
      cl.readBufferRect(queue, buffer, new Uint8Array(99), [5], { source: volume }),
      "source.rowBytePitch is 4",
    );
    expectInvalid(cl.readBufferRect(queue, buffer, new Uint8Array(99), [0]), "byteRegion[0] is 0");
  });
});

describe("sub-buffers", () => {
  test("share their parent's memory, with kernels too", () => {
    const count = alignment / 4;
    const parent = upload(Int32Array.from(iota(3 * count)));
    const part = own(cl.createSubBuffer(parent, alignment, 8));
    const negate = kernelsOf("kernel void negate(global int* x) { x[get_global_id(0)] *= -1; }")("negate");
    unwrap(cl.setArgBuffer(negate, 0, part));
    unwrap(cl.enqueueKernel(queue, negate, [2]));
    expect(download(part)).toEqual([-count, -count - 1]);
    expect(download(parent).slice(count - 1, count + 3)).toEqual([count - 1, -count, -count - 1, count + 2]);
    expect(unwrap(cl.bufferInfo(part))).toMatchObject({ byteOffset: alignment, byteSize: 8 });
    expect(unwrap(cl.bufferInfo(part)).parent).toBe(parent);
    expectInvalid(cl.copyBuffer(queue, part, parent, { targetByteOffset: alignment + 4 }), "overlap");
  });

  test("take part in every kind of transfer, at their own place", () => {
    const parent = upload(new Uint8Array(3 * alignment));
    const [first, second] = [1, 2].map((index) => own(cl.createSubBuffer(parent, index * alignment, 16)));
    const [layout, format] = [
      { byteOrigin: [1, 1], rowBytePitch: 4 },
      { order: "rgba", type: "unormInt8" },
    ];
    const image = own(cl.createImage(context, { format, width: 1, height: 1 }));
    unwrap(cl.writeBufferRect(queue, first, Uint8Array.of(1, 2, 3, 4), [2, 2], { target: layout }));
    unwrap(cl.copyBufferRect(queue, first, second, [2, 2], { source: layout, target: { ...layout, byteOrigin: [0] } }));
    unwrap(cl.copyBufferToImage(queue, second, image, { byteOffset: 4 }));
    unwrap(cl.copyImageToBuffer(queue, image, first, { byteOffset: 12 }));
    const whole = download(parent, Uint8Array);
    expect(whole.splice(2 * alignment, 8)).toEqual([1, 2, 0, 0, 3, 4, 0, 0]);
    expect(whole.splice(alignment, 16)).toEqual([0, 0, 0, 0, 0, 1, 2, 0, 0, 3, 4, 0, 3, 4, 0, 0]);
    expect(whole.filter(Boolean)).toEqual([]);
    const into = new Uint8Array(4);
    unwrap(cl.readBufferRect(queue, first, into, [2, 2], { source: layout }));
    expect([...into]).toEqual([1, 2, 3, 4]);
  });

  test("are aligned, bounded and one level deep", () => {
    const parent = own(cl.createBuffer(context, 2 * alignment));
    expectInvalid(cl.createSubBuffer(parent, 4, 4), "byteOffset is 4", `a multiple of ${alignment}`);
    expectInvalid(cl.createSubBuffer(parent, alignment, alignment + 1), "past the end");
    expectInvalid(cl.createSubBuffer(own(cl.createSubBuffer(parent, 0, 8, "readOnly")), 0, 4), "Divide its parent");
  });
});

test("migration keeps the contents", () => {
  const [a, b] = [upload(Int32Array.of(1)), upload(Int32Array.of(2))];
  unwrap(cl.migrateMemory(queue, [a, b, a]));
  unwrap(cl.wait([own(cl.migrateMemory(queue, [a], { toHost: true, event: true }))]));
  unwrap(cl.migrateMemory(queue, [upload(Int32Array.of(3))], { discard: true }));
  expect([download(a), download(b)]).toEqual([[1], [2]]);
  expectInvalid(cl.migrateMemory(queue, []), "at least 1");
});

describe("mapping", () => {
  test("a view shows the buffer, writes to it, and is detached on unmap", () => {
    const buffer = upload(Int32Array.from(iota(6)));
    const mapping = unwrap(cl.mapBuffer(queue, buffer, "int", { offset: 2, count: 3 }));
    const { view } = mapping;
    expect(view).toEqual(Int32Array.of(2, 3, 4));
    view[1] = 30;
    unwrap(cl.wait([own(cl.unmap(mapping, { event: true }))]));
    expect([view.length, view.buffer.detached]).toEqual([0, true]);
    expect(download(buffer)).toEqual([0, 1, 2, 30, 4, 5]);
    expectInvalid(cl.unmap(mapping), "released");
  });

  test("`using` unmaps, and the type picks the view", () => {
    const buffer = own(cl.createBuffer(context, 16, { pinned: true }));
    {
      using mapping = unwrap(cl.mapBuffer(queue, buffer, "ulong", { access: "overwrite" }));
      mapping.view.set([1n, 2n ** 64n - 1n]);
    }
    using halves = unwrap(cl.mapBuffer(queue, buffer, "half", { access: "read" }));
    expect(halves.view).toBeInstanceOf(Float16Array);
    expect([...new BigUint64Array(halves.view.buffer)]).toEqual([1n, 2n ** 64n - 1n]);
  });

  test("a bad range or type is refused", () => {
    const buffer = upload(new Int32Array(4));
    expectInvalid(cl.mapBuffer(queue, buffer, "int", { count: 5 }), "past the end");
    expectInvalid(cl.mapBuffer(queue, buffer, "int", { count: 0 }), "count is 0");
    expectInvalid(cl.mapBuffer(queue, buffer, "f32"), 'type is "f32"', '"float"');
  });
});

// Only the pages that are touched take memory on a CPU.
test.if(info.maxMemAllocSize > 2 ** 32 + 2 ** 20)("offsets past 4 GiB do not wrap", async () => {
  using buffer = unwrap(cl.createBuffer(context, 2 ** 32 + 2 ** 20));
  const offset = 2 ** 30;
  const at = (start) => [...unwrap(cl.readBufferI32(queue, buffer, 6, { offset: start }))];
  const poke = kernelsOf("kernel void poke(global int* x, ulong at) { x[at] = 6; }")("poke");
  unwrap(cl.writeBufferI32(queue, buffer, [-1, -1, -1, -1, -1, -1]));
  unwrap(cl.writeBufferI32(queue, buffer, [1], { offset }));
  unwrap(await cl.writeBufferAsync(queue, buffer, Int32Array.of(2), { offset: offset + 1 }));
  unwrap(cl.fillBuffer(queue, buffer, Int32Array.of(3), { offset: offset + 2, count: 1 }));
  unwrap(
    cl.copyBuffer(queue, buffer, buffer, { sourceByteOffset: 2 ** 32, targetByteOffset: 2 ** 32 + 12, byteSize: 4 }),
  );
  unwrap(
    cl.writeBufferRect(queue, buffer, Int32Array.of(5), [4], {
      target: { byteOrigin: [16, 4096], rowBytePitch: 2 ** 20 },
    }),
  );
  unwrap(cl.setArgBuffer(poke, 0, buffer));
  unwrap(cl.setArgInt(poke, 1, offset + 5));
  unwrap(cl.enqueueKernel(queue, poke, [1]));
  expect([at(0), at(offset)]).toEqual([
    [-1, -1, -1, -1, -1, -1],
    [1, 2, 3, 1, 5, 6],
  ]);
  expect([buffer.size, unwrap(cl.bufferInfo(buffer)).byteSize]).toEqual([2 ** 32 + 2 ** 20, 2 ** 32 + 2 ** 20]);
  using part = unwrap(cl.createSubBuffer(buffer, 2 ** 32, 8));
  expect(download(part)).toEqual([1, 2]);
  expectInvalid(cl.mapBuffer(queue, buffer, "uchar"), "the most that a typed array holds");
  using mapping = unwrap(cl.mapBuffer(queue, buffer, "int", { offset, count: 2, access: "read" }));
  expect([...mapping.view]).toEqual([1, 2]);
});
