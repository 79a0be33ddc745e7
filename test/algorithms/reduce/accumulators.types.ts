import { expectTypeOf } from "bun:test";
import { dot, mean, reduce, scan } from "bun-opencl/algorithms";
import { type DeviceArray, struct } from "bun-opencl/compute";

declare const x: DeviceArray<"float">;
declare const ids: DeviceArray<"int">;
declare const points: DeviceArray<"float2">;
declare const pairs: DeviceArray<"long2">;

const Best = struct("Best", { score: "float", at: "long" });
declare const bests: DeviceArray<typeof Best>;

expectTypeOf(
  reduce(x, { map: (x) => [1, x, 0], op: ([n, m, s], [k, u, t]) => [n + k, m + u, s + t], identity: [0, 0, 0] }),
).toEqualTypeOf<Promise<[number, number, number]>>();
expectTypeOf(
  reduce(
    { x, ids },
    { map: ({ x, ids }, i) => [x, ids * i], op: ([a, b], [c, d]) => [a + c, b + d], identity: [0, 0], axis: 0 },
  ),
).toEqualTypeOf<DeviceArray<"float2">>();
expectTypeOf(
  reduce(ids, {
    map: (id) => [1n, BigInt(id)],
    op: ([a, b], [c, d]) => [a + c, b + d],
    identity: [0, 0],
    type: "long",
  }),
).toEqualTypeOf<Promise<[bigint, bigint]>>();
expectTypeOf(reduce(ids, { map: "(long2)(1, x)", op: "a + b", identity: [0, 0], axis: 0, out: pairs })).toEqualTypeOf<
  DeviceArray<"long2">
>();
expectTypeOf(
  reduce(x, {
    type: Best,
    map: (score, i) => ({ score, at: BigInt(i) }),
    op: (a, b) => (a.score > b.score ? a : b),
    identity: { score: -Infinity, at: 0 },
  }),
).toEqualTypeOf<Promise<{ score: number; at: bigint }>>();
expectTypeOf(scan(bests, { op: (a, b) => (a.at > b.at ? a : b), identity: { score: 0, at: 0 } })).toEqualTypeOf<
  DeviceArray<typeof Best>
>();
expectTypeOf(scan(points, { op: ([a, b], [c, d]) => [a * c, b * c + d], identity: [1, 0], axis: 0 })).toEqualTypeOf<
  DeviceArray<"float2">
>();
expectTypeOf(
  scan(
    { x, k: 0.9 },
    { map: ({ x, k }) => [k, x], op: ([a, b], [c, d]) => [a * c, b * c + d], identity: [1, 0], type: "double2" },
  ),
).toEqualTypeOf<DeviceArray<"double2">>();
expectTypeOf(scan(x, { map: (x) => x > 0, type: "uint" })).toEqualTypeOf<DeviceArray<"uint">>();
expectTypeOf(
  scan({ x, ids }, { map: ({ x, ids }) => x * ids, op: (a, b) => Math.max(a, b), identity: 0 }),
).toEqualTypeOf<DeviceArray<"float">>();

expectTypeOf(scan(points)).toEqualTypeOf<DeviceArray<"float2">>();
expectTypeOf(dot(points, points)).toEqualTypeOf<Promise<[re: number, im: number]>>();
expectTypeOf(mean(points, { axis: 0, skipNaN: true })).toEqualTypeOf<DeviceArray<"float2">>();

// @ts-expect-error The operator gives too few numbers.
reduce(points, { op: ([a], [c]) => [a + c], identity: [0, 0] });
// @ts-expect-error There is no such field.
reduce(bests, { op: (a, b) => (a.cost > b.cost ? a : b), identity: { score: 0, at: 0 } });
