import { expectTypeOf } from "bun:test";
import { argmin, dot, map, matmul, max, mean, reduce, stencil, sum } from "bun-opencl/algorithms";
import { type ComputeDevice, type DeviceArray, type Neighbours, struct } from "bun-opencl/compute";

const Body = struct("Body", { at: "float2", id: "int" });
declare const gpu: ComputeDevice;
declare const x: DeviceArray<"float">;
declare const h: DeviceArray<"half">;
declare const id: DeviceArray<"int">;
declare const big: DeviceArray<"long">;
declare const z: DeviceArray<"float2">;
declare const body: DeviceArray<typeof Body>;

expectTypeOf(map({ x, id, a: 2 }, ({ x, id, a }, i) => a * x + id + i)).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(map({ big, a: 2n }, ({ big, a }) => big * a)).toEqualTypeOf<DeviceArray<"long">>();
expectTypeOf(map({ id }, ({ id }) => id / 2, { type: "float" })).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(map({ x }, ({ x }) => x > 0, { out: id })).toEqualTypeOf<DeviceArray<"int">>();
expectTypeOf(map({ z }, ({ z: [re, im] }) => re * im)).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(map({ x }, ({ x }) => [x, 0])).toEqualTypeOf<DeviceArray<"float2">>();
expectTypeOf(map({ body }, ({ body }) => ({ at: body.at, id: 1 }))).toEqualTypeOf<DeviceArray<typeof Body>>();
expectTypeOf(map({ x }, ({ x }) => ({ at: [x, x], id: 1 }), { type: Body })).toEqualTypeOf<DeviceArray<typeof Body>>();
expectTypeOf(map(gpu, [2, 3], (i) => i)).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(map({ id }, ({ id, x }) => x[id] ?? 0, { lookup: { x }, uses: () => ({}) })).toEqualTypeOf<
  DeviceArray<"float">
>();

const slope = (u: Neighbours<"float">) => u(1) - u(-1);
expectTypeOf(stencil(x, slope)).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(stencil({ big, a: 2n }, ({ big, a }) => a * big(1))).toEqualTypeOf<DeviceArray<"long">>();
expectTypeOf(stencil(z, (z, [row]) => z(1)[0] + row, { out: id })).toEqualTypeOf<DeviceArray<"int">>();
expectTypeOf(stencil(id, (id, { x }) => x[id(1)] ?? 0, { lookup: { x } })).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(stencil({ x }, ({ x }) => ({ a: x(1), b: x(0) }), { out: { a: h } }).a).toEqualTypeOf<
  DeviceArray<"half">
>();
// @ts-expect-error: an array is a function there
stencil({ x }, ({ x }) => 2 * x);
// @ts-expect-error: it takes no expression
stencil(x, "x");

using several = map({ x }, ({ x }) => ({ twice: 2 * x, sign: x > 0, pair: [x, x] }), { type: { sign: "uchar" } });
expectTypeOf(map(several, ({ twice, sign }) => twice * sign)).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(several.twice).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(several.sign).toEqualTypeOf<DeviceArray<"uchar">>();
expectTypeOf(several.pair).toEqualTypeOf<DeviceArray<"float2">>();

expectTypeOf(
  reduce({ x, id }, { map: ({ x, id }) => x * id, op: (a, b) => Math.max(a, b), identity: 0 }),
).toEqualTypeOf<Promise<number>>();
expectTypeOf(reduce(big, { op: (a, b) => a ^ b, identity: 0n })).toEqualTypeOf<Promise<bigint>>();
expectTypeOf(reduce(id, { map: (x) => x * x, op: (a, b) => a + b, identity: 0, type: "float", axis: 0 })).toEqualTypeOf<
  DeviceArray<"float">
>();
expectTypeOf(reduce({ x }, { map: ({ x }) => x, op: (a, b) => a + b, identity: 0, axis: [0] })).toEqualTypeOf<
  DeviceArray<"float">
>();

expectTypeOf(sum(id, { axis: 0 })).toEqualTypeOf<DeviceArray<"long">>();
expectTypeOf(sum(h, { axis: 0, keepDims: true })).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(sum(id, { axis: 0, out: x })).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(sum(z)).toEqualTypeOf<Promise<[re: number, im: number]>>();
expectTypeOf(dot(x, x, { axis: 0 })).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(mean(id, { axis: 0 })).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(argmin(x, { axis: 1 })).toEqualTypeOf<DeviceArray<"uint">>();
expectTypeOf([x].map(argmin)).toEqualTypeOf<Promise<number>[]>();
expectTypeOf([x].map(max)).toBeArray();
expectTypeOf(matmul(x, h)).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(gpu.scope(() => sum(x, { axis: 0 }))).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(await x.read(undefined, { signal: AbortSignal.abort() })).toEqualTypeOf<Float32Array>();

// @ts-expect-error There is no such input.
map({ x }, ({ y }) => y);
// @ts-expect-error A 64-bit element is a bigint.
map({ big }, ({ big }) => big * 2);

expectTypeOf(map(x, (x, [row, column]) => x * row + column)).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(map(z, ([re, im]) => ({ re, im })).im).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(map(id, "x + 1")).toEqualTypeOf<DeviceArray<"int">>();
map(id, (id, { x }, i) => x.get(id, i) + x.sample(0.5) + x.shape[1], { lookup: { x }, border: "nearest" });
map({ x, centre: [1, 2], light: { power: 2, at: { float2: [0, 0] } } }, ({ centre, light }) => {
  expectTypeOf(centre[1]).toEqualTypeOf<number>();
  return light.at[1] * light.power;
});
// @ts-expect-error A border has SciPy's name.
map(x, (x) => x, { border: "edge" });
// @ts-expect-error A lookup is only read.
map(gpu, 1, (i, { x }) => x.set(i, 0), { lookup: { x } });
