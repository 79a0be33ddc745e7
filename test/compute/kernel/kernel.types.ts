import { expectTypeOf } from "bun:test";
import {
  type DeviceArray,
  type DeviceImage,
  type Kernel,
  type KernelArguments,
  open,
  struct,
} from "../../../src/compute/index.ts";
import type { Buffer, Image, Sampler, Svm } from "../../../src/index.ts";

const gpu = open();
const launch = { global: 1 };
const Body = struct("Body", { position: "float3", mass: "float" });
const Other = struct("Other", { mass: "float" });
const [floats, ints, bodies, others] = [
  gpu.zeros("float", 1),
  gpu.zeros("int", 1),
  gpu.zeros(Body, 1),
  gpu.zeros(Other, 1),
];
declare const core: { buffer: Buffer; svm: Svm; image: Image; sampler: Sampler };
declare const picture: DeviceImage;
declare const text: string;
declare const precision: "float" | "double";

{
  const { kernels } = gpu.compile("kernel void f(int n, global const float* x) {} kernel void none() {}");
  expectTypeOf<keyof typeof kernels>().toEqualTypeOf<"f" | "none">();
  for (const x of [floats, core.buffer, core.svm, null]) kernels.f({ n: 1, x }, launch);
  kernels.none({}, launch);
  // @ts-expect-error: wrong elements
  kernels.f({ n: 1, x: ints }, launch);
  // @ts-expect-error: host data
  kernels.f({ n: 1, x: new Float32Array(1) }, launch);
  // @ts-expect-error: missing
  kernels.f({ x: floats }, launch);
  // @ts-expect-error: one too many
  kernels.none({ n: 1 }, launch);
  // @ts-expect-error: tuning is checked too
  kernels.f.tune({ n: "1", x: floats }, launch);
}

{
  const { f } = gpu.compile(
    "kernel void f(ulong n, float4 v, local int* t, read_only image2d_t i, sampler_t s) {}",
  ).kernels;
  const args = { n: 1n, v: [1, 2, 3, 4], t: { local: 4 }, i: picture, s: core.sampler };
  f(args, launch);
  f({ ...args, n: 1, v: new Float32Array(4), t: { localBytes: 16 }, i: core.image }, launch);
  f({ ...args, t: { localPerItem: 1 } }, launch);
  // @ts-expect-error: a scalar for a vector
  f({ ...args, v: 1 }, launch);
  // @ts-expect-error: an array for local memory
  f({ ...args, t: ints }, launch);
  // @ts-expect-error: a buffer for an image
  f({ ...args, i: core.buffer }, launch);
  // @ts-expect-error: a number for a sampler
  f({ ...args, s: 0 }, launch);
}

{
  const source = "kernel void f(global Body* all, Body sun, global void* any, global real* r, real a) {}";
  const { f } = gpu.compile(source, { structs: [Body, Other] }).kernels;
  const args = { all: bodies, sun: { position: [0, 0, 0], mass: 1 }, any: others, r: ints, a: 1 };
  f(args, launch);
  f({ ...args, sun: Body.pack([args.sun]) }, launch);
  // @ts-expect-error: another struct
  f({ ...args, all: others }, launch);
  // @ts-expect-error: a field is missing
  f({ ...args, sun: { mass: 1 } }, launch);
  // @ts-expect-error: an unknown pointee still needs an array
  f({ ...args, r: 1 }, launch);

  const pasted = gpu.compile(`${Body.declaration} kernel void f(global Body* all) {}`).kernels;
  pasted.f({ all: bodies }, launch);
  expectTypeOf<keyof typeof pasted>().toEqualTypeOf<"f">();
}

{
  // Loose programs need no casts, even under noUncheckedIndexedAccess.
  const { whatever } = gpu.compile(text).kernels;
  whatever({ anything: 1 }, launch);
  const { f, g, unseen } = gpu.compile(`${text}\nkernel void f(int n) {} kernel void g(ARGS) {}`).kernels;
  expectTypeOf(f).toEqualTypeOf<Kernel<{ n: number }>>();
  expectTypeOf(g).toEqualTypeOf<Kernel<KernelArguments>>();
  unseen({}, launch);
}

{
  const { f } = gpu.compile(`kernel void f(global ${precision}* x) {}`).kernels;
  const either: DeviceArray<typeof precision> = gpu.zeros(precision, 1);
  f({ x: floats }, launch);
  f({ x: either }, launch);
  // @ts-expect-error: neither
  f({ x: ints }, launch);
}

{
  const signature = "kernel void f(int n);";
  expectTypeOf(gpu.compile(text, { signature }).kernels.f).toEqualTypeOf<Kernel<{ n: number }>>();
  expectTypeOf(gpu.load(new Uint8Array(), { signature }).kernels.f).toEqualTypeOf<Kernel<{ n: number }>>();
  expectTypeOf((await gpu.compileAsync("kernel void f(int n) {}")).kernels.f).toEqualTypeOf<Kernel<{ n: number }>>();
}
