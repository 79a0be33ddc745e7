import { afterAll, expect, test } from "bun:test";
import { struct } from "../../../src/compute/index.ts";
import { resourceOf } from "../../../src/core/object/handle.ts";
import * as cl from "../../../src/index.ts";
import { info } from "../../support/device.ts";
import { openForTests } from "../../support/gpu.ts";
import { expectRefused, expectThrown } from "../../support/throws.ts";

const gpu = openForTests();
afterAll(() => gpu.dispose());

const Body = struct("Body", { position: "float3", mass: "float" });
const Twin = struct("Twin", { position: "float3", mass: "float" });

const { kernels } = gpu.compile(
  `typedef float real;
  typedef struct { float x, y; } Point;
  kernel void scalars(char a, ushort b, uint c, long d, float step, int3 v, global long* out) {
    out[0] = a; out[1] = b; out[2] = c; out[3] = d; out[4] = step * 4; out[5] = v.x + 10 * v.y + 100 * v.z;
  }
  kernel void scale(real by, global real* x) { x[get_global_id(0)] *= by; }
  kernel void bodies(Body extra, global Body* all) { all[get_global_id(0)].mass += extra.mass + extra.position.z; }
  kernel void points(Point by, global Point* all) { all[get_global_id(0)].y += by.y; }
  kernel void reverse(global int* x, local int* tile) {
    tile[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
  }
  kernel void pick(global int* out, constant int* table, global void* maybe) { out[0] = table[0] + (maybe ? 100 : 0); }
  kernel void both(global int* a, global int* b) { a[0] += 1; b[0] += 10; }
  kernel void sample(read_only image2d_t from, sampler_t how, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, how, at + (int2)(1, 0)));
  }`,
  { structs: [Body] },
);

const one = { global: 1 };
const scalars = { a: -128, b: 65535, c: 2 ** 32 - 1, d: -(2n ** 63n), step: 0.25, v: [1, 2, 3] };

test("numbers convert by the declared type", () => {
  using out = gpu.zeros("long", 6);
  kernels.scalars({ out, ...scalars }, one);
  expect([...out.readSync()]).toEqual([-128n, 65535n, 2n ** 32n - 1n, -(2n ** 63n), 1n, 321n]);
});

test("a JavaScript caller gets the checks of the types, and the ranges", () => {
  using out = gpu.zeros("long", 6);
  const refused = (change, ...parts) =>
    expectRefused(() => kernels.scalars({ ...scalars, out, ...change }, one), ...parts);
  refused({ a: 128 }, "char a", "-128 to 127");
  refused({ c: -1 }, "uint c", "is -1");
  refused({ c: 1.5 }, "is 1.5");
  refused({ d: 2 ** 53 }, "bigint");
  refused({ step: "1" }, "float step");
  refused({ step: 1e39 }, "Infinity");
  refused({ v: [1, 2] }, "array of 3");
  refused({ b: undefined }, "no argument for b", "ushort b");
  refused({ outt: out }, '"outt"', "long* out");
  refused({ out: out.as("ulong") }, "out of scalars", "DeviceArray<long>");
  refused({ out: new BigInt64Array(6) }, "gpu.array(type, values)");
  using other = openForTests();
  refused({ out: other.zeros("long", 6) }, "device that compiled");
  const gone = out.copy();
  gone.dispose();
  refused({ out: gone }, "disposed");
  expectRefused(() => kernels.scalers({}, one), '"scalers"', '"scalars"');
  expectRefused(() => kernels.scalars([1], one), "an object with");
  expectRefused(() => kernels.scalars({ ...scalars, out }), "second argument of scalars", "{ global: 1024 }");
  expectRefused(() => kernels.scalars({ ...scalars, out }, {}), "global");
  expectRefused(() => kernels.scalars({ ...scalars, out }, { global: 1, locale: 1 }), '"locale"');
  expectRefused(() => kernels.scalars({ ...scalars, out }, { global: 3, local: 2 }), "divisor");
  expect(out.readSync()).toEqual(new BigInt64Array(6));
});

test("a typedef is checked as the type that it names", () => {
  using x = gpu.array("float", [1, 2]);
  kernels.scale({ by: 1.5, x }, { global: 2 });
  kernels.scale({ by: 9, x: x.slice(2) }, { global: 0 });
  expect(x.readSync()).toEqual(Float32Array.of(1.5, 3));
  expectRefused(() => kernels.scale({ by: 1, x: x.as("int") }, one), "DeviceArray<float>");
});

test("structs go by value and by pointer", () => {
  using all = gpu.zeros(Body, 2);
  kernels.bodies({ extra: { position: [0, 0, 2], mass: 3 }, all }, { global: 2 });
  expect(all.readSync().map(({ mass }) => mass)).toEqual([5, 5]);
  expectRefused(() => kernels.bodies({ extra: { position: [0, 0, 2] }, all }, one), "extra.mass");
  expectRefused(() => kernels.bodies({ extra: all.readSync()[0], all: all.as(Twin) }, one), "DeviceArray<Body>");
});

test("a pasted declaration works as the structs option does", () => {
  const Pair = struct("Pair", { first: Body, count: "int" });
  const { set } = gpu.compile(
    `${Pair.declaration} kernel void set(global Pair* to, Body first) { to->first = first; }`,
  ).kernels;
  using to = gpu.zeros(Pair, 1);
  const first = { position: [1, 2, 3], mass: 4 };
  set({ to, first }, one);
  expect(to.readSync()).toEqual([{ first, count: 0 }]);
  const Other = struct("Pair", { first: Body, count: "float" });
  expectRefused(() => set({ to: to.as(Other), first }, one), "DeviceArray<Pair>");
});

test("a struct from the source is checked by its size", () => {
  using all = gpu.array("float", [1, 2, 3, 4]);
  kernels.points({ by: Float32Array.of(0, 10), all }, { global: 2 });
  expect(all.readSync()).toEqual(Float32Array.of(1, 12, 3, 14));
  expectRefused(() => kernels.points({ by: new Float32Array(3), all }, one), "8 bytes");
  expectRefused(() => kernels.points({ by: { x: 0, y: 0 }, all }, one), "structs");
  expectRefused(
    () => kernels.points({ by: new Float32Array(2), all: all.slice(0, 3) }, one),
    "whole elements of Point",
  );
});

test("local memory is sized in any of three ways", () => {
  for (const tile of [{ local: 2 }, { localPerItem: 1 }, { localBytes: 8 }]) {
    using x = gpu.array("int", [1, 2, 3, 4]);
    kernels.reverse({ x, tile }, { global: 4, local: 2 });
    expect(x.readSync()).toEqual(Int32Array.of(2, 1, 4, 3));
  }
  using x = gpu.zeros("int", 4);
  expectRefused(() => kernels.reverse({ x, tile: 2 }, one), "{ local: elements }");
  expectRefused(() => kernels.reverse({ x, tile: { local: 2 ** 28 } }, one), String(info.localMemSize));
  expectRefused(() => kernels.reverse({ x, tile: { localPerItem: 1 } }, one), "needs a local size");
});

test("a pointer takes null, a core buffer, and a small slice of a large array as a constant", () => {
  using out = gpu.zeros("int", 1);
  using large = gpu.zeros("int", 2 ** 20).fill(7);
  using raw = cl.unwrap(cl.createBuffer(gpu.context, 4));
  kernels.pick({ out, table: large.slice(0, 4), maybe: null }, one);
  expect(out.readSync()[0]).toBe(7);
  kernels.pick({ out, table: large.slice(3, 4), maybe: raw }, one);
  expect(out.readSync()[0]).toBe(107);
  const { ignore } = gpu.compile("kernel void ignore(global int* out, constant int* table) { out[0] = 1; }").kernels;
  ignore({ out, table: large.slice(0, 0) }, one);
  expect(out.readSync()[0]).toBe(1);
});

test("unaligned slices of one array alias rightly, or are refused", () => {
  using x = gpu.zeros("int", 4);
  kernels.both({ a: x.slice(1, 2), b: x.slice(1, 2) }, one);
  kernels.both({ a: x.slice(2, 3), b: x.slice(3) }, one);
  expectRefused(() => kernels.both({ a: x, b: x.slice(1) }, one), "overlaps a", "const");
  expect(x.readSync()).toEqual(Int32Array.of(0, 11, 1, 10));
});

test("two halves of one array reach a kernel as sub-buffers, never as the buffer beside its own part", () => {
  const half = info.memBaseAddrAlign / 32;
  using x = gpu.zeros("int", 2 * half);
  kernels.both({ a: x.slice(0, half), b: x.slice(half) }, one);
  const given = resourceOf(kernels.both.kernel).slots.map(({ resolved }) => [resolved.parent?.handle, resolved.origin]);
  expect(given).toEqual([
    [x.buffer, 0],
    [x.buffer, 4 * half],
  ]);
  expect([...x.readSync()].filter(Boolean)).toEqual([1, 10]);
});

test("aligned slices that overlap may be in flight together", () => {
  const step = info.memBaseAddrAlign / 32;
  using x = gpu.zeros("int", 8 * step);
  for (let round = 0; round < 300; round++) {
    const [long, short] = [
      x.slice(step, (4 + (round % 3)) * step),
      x.slice((1 + (round % 2)) * step, 3 * step - (round % 7)),
    ];
    kernels.pick({ out: gpu.zeros("int", 1), table: long, maybe: short }, one);
    kernels.both({ a: long, b: x.slice(7 * step) }, one);
  }
  expect(x.slice(step, step + 1).readSync()[0]).toBe(300);
});

test("images and samplers are arguments", async () => {
  const data = Uint8Array.from({ length: 16 }, (_, index) => 10 * index);
  using from = gpu.image({ width: 2, height: 2, data });
  using to = from.copy().fill([0, 0, 0, 1]);
  expect([...to.readSync().subarray(0, 4)]).toEqual([0, 0, 0, 255]);
  kernels.sample({ from, how: gpu.sampler(), to }, { global: [2, 2] });
  expect([...(await to.read())]).toEqual([4, 4, 12, 12].flatMap((start) => [...data.subarray(start, start + 4)]));
  using pinned = gpu.hostArray("uchar", 16);
  expect(await from.read(pinned)).toEqual(data);
  expect(to.write(pinned).readSync(new Uint8Array(16))).toEqual(data);
  expectRefused(() => from.write(new Float32Array(16)), "Uint8Array(16)");
  expectRefused(() => kernels.sample({ from: gpu.zeros("int", 1), how: gpu.sampler(), to }, one), "Image");
  expectRefused(() => kernels.sample({ from, how: gpu.sampler(), to: from }, one), "both read and write");
  expect(String(gpu.image({ width: 2, height: 3, format: { type: "float" } }))).toBe("DeviceImage<rgba float>(2×3)");
  expectRefused(() => kernels.sample({ from, how: 0, to }, one), "Sampler");
});

test("defines and default build options reach the source, and cannot leave their line", () => {
  using device = openForTests({ buildOptions: "-DBASE=1000" });
  const source = "kernel void f(global int* x) { x[0] = BASE + EXTRA + (1-N) + ON + TWICE; }";
  const { f } = device.compile(source, {
    defines: { N: -4, ON: true, TWICE: "(2 * 10)" },
    options: "-DEXTRA=100",
  }).kernels;
  using x = device.zeros("int", 1);
  f({ x }, one);
  expect(x.readSync()[0]).toBe(1126);
  for (const N of ["1\n#error", "1 /*", "1 \\", {}])
    expectRefused(() => device.compile(source, { defines: { N } }), "defines.N");
  expectRefused(() => device.compile(source, { defines: { "N 1": 1 } }), "identifier");
  expectRefused(() => device.compile(source, { define: {} }), '"defines"');
});

test("compileAsync leaves the event loop running, and reports build errors", async () => {
  let ticks = 0;
  const timer = setInterval(() => ticks++, 1);
  using program = await gpu.compileAsync("typedef int item; kernel void f(global int* x, item v) { x[0] = v; }");
  clearInterval(timer);
  expect(ticks).toBeGreaterThan(0);
  using x = gpu.zeros("int", 1);
  program.kernels.f({ x, v: 5 }, one);
  expect(x.readSync()[0]).toBe(5);
  program.dispose();
  expectRefused(() => program.kernels.f({ x, v: 5 }, one), "disposed");
  await expect(gpu.compileAsync("\nkernel void f() { nope; }")).rejects.toMatchObject({
    kind: "BuildError",
    log: expect.stringContaining(":2:19"),
  });
});

test("a binary loads with its parameters, and a signature must agree with them", () => {
  const binary = gpu.compile("typedef short item; kernel void set(global item* x, item v) { x[0] = v; }").binary();
  using x = gpu.zeros("short", 1);
  gpu.load(binary).kernels.set({ x, v: 3 }, one);
  expect(x.readSync()[0]).toBe(3);
  gpu
    .load(binary, { signature: "kernel void set(global short* to, short value);" })
    .kernels.set({ to: x, value: 4 }, one);
  expect(x.readSync()[0]).toBe(4);
  expectRefused(() => gpu.load(binary, { signature: "kernel void set(global short* x, long v);" }), "parameter 1");
  expectRefused(() => gpu.load(binary, { signature: "kernel void set(global short* x);" }), "it has 2");
  expectRefused(() => gpu.load(binary, { signature: "kernel void sat(int x);" }), '"set"');
  expectRefused(() => gpu.load(binary.subarray(0, -9)), "damaged");
});

test("SPIR-V loads with a signature, where the device takes it", async () => {
  const spirv = await Bun.file(new URL("../../fixtures/scale.spv", import.meta.url)).bytes();
  if (!info.ilVersion?.length) return void expectThrown(() => gpu.load(spirv), "Unsupported", "SPIR-V");
  const { kinds } = gpu.load(spirv, {
    signature: "kernel void kinds(global long* out, long wide, float real, local int* scratch);",
  }).kernels;
  using out = gpu.zeros("long", 1);
  kinds({ out, wide: 2n ** 40n, real: 3.5, scratch: { local: 1 } }, one);
  expect(out.readSync()[0]).toBe(2n ** 40n + 3n);
  expectRefused(() => kinds({ out: out.as("int"), wide: 1, real: 1, scratch: { local: 1 } }, one), "DeviceArray<long>");
});
