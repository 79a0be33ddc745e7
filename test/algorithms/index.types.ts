import { expectTypeOf } from "bun:test";
import { argsort, dot, filter, map, matmul, max, random, reduce, scan, sortByKey, sum } from "bun-opencl/algorithms";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";

declare const gpu: ComputeDevice;
declare const floats: DeviceArray<"float">;
declare const ints: DeviceArray<"int">;
declare const longs: DeviceArray<"long">;
declare const vectors: DeviceArray<"float4">;

expectTypeOf(map({ ints, floats, a: 2, b: { uint: 1 } }, "")).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(map({ floats }, "", { type: "uchar" })).toEqualTypeOf<DeviceArray<"uchar">>();
expectTypeOf(map({ floats }, "", { out: ints })).toEqualTypeOf<DeviceArray<"int">>();
expectTypeOf(scan(ints, { type: "long" })).toEqualTypeOf<DeviceArray<"long">>();
expectTypeOf(argsort(floats)).toEqualTypeOf<DeviceArray<"uint">>();
expectTypeOf(sortByKey(floats, ints).values).toEqualTypeOf<DeviceArray<"int">>();
expectTypeOf(filter(ints, "", { with: { floats } })).toEqualTypeOf<Promise<DeviceArray<"int">>>();
expectTypeOf(random(gpu, "double", 1, { distribution: "normal" })).toEqualTypeOf<DeviceArray<"double">>();

expectTypeOf(sum(ints)).toEqualTypeOf<Promise<number>>();
expectTypeOf(sum(ints, { type: "long" })).toEqualTypeOf<Promise<bigint>>();
expectTypeOf(max(longs)).toEqualTypeOf<Promise<bigint>>();
expectTypeOf(reduce(floats, { op: "", identity: 0 })).toEqualTypeOf<Promise<number>>();
expectTypeOf(reduce({ ints, longs }, { map: "", op: "", identity: 0 })).toEqualTypeOf<Promise<bigint>>();

// @ts-expect-error The types differ.
dot(floats, ints);
// @ts-expect-error Only scalars and complex numbers multiply.
matmul(vectors, ints);
// @ts-expect-error Elements are scalars.
sum(vectors);
// @ts-expect-error Several inputs need a map.
reduce({ ints, floats }, { op: "", identity: 0 });
// @ts-expect-error Integers cannot be normal.
random(gpu, "int", 1, { distribution: "normal" });
