import { expectTypeOf } from "bun:test";
import {
  arange,
  cast,
  concat,
  linspace,
  reduceByKey,
  scatter,
  searchSorted,
  stack,
  take,
  takeAlongAxis,
  unique,
} from "bun-opencl/algorithms";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";

declare const gpu: ComputeDevice;
declare const floats: DeviceArray<"float">;
declare const ints: DeviceArray<"int">;
declare const bits: DeviceArray<"ushort">;
declare const vectors: DeviceArray<"float2">;

expectTypeOf(take(vectors, ints, { axis: 0 })).toEqualTypeOf<DeviceArray<"float2">>();
expectTypeOf(scatter(floats, bits, 1, { op: "add" })).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(scatter(vectors, ints, [1, 2])).toEqualTypeOf<DeviceArray<"float2">>();
expectTypeOf(searchSorted(floats, floats)).toEqualTypeOf<DeviceArray<"uint">>();
expectTypeOf(concat([ints, ints])).toEqualTypeOf<DeviceArray<"int">>();
expectTypeOf(cast(bits, "half", { from: "bfloat16" })).toEqualTypeOf<DeviceArray<"half">>();
expectTypeOf(arange(gpu, "int", 1, 5, { out: ints })).toEqualTypeOf<DeviceArray<"int">>();
expectTypeOf(linspace(gpu, "half", 0, 1, 5)).toEqualTypeOf<DeviceArray<"half">>();

expectTypeOf(await unique(ints)).toEqualTypeOf<DeviceArray<"int">>();
expectTypeOf((await unique(ints, { counts: true })).counts).toEqualTypeOf<DeviceArray<"uint">>();
expectTypeOf((await reduceByKey(floats, ints)).keys).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf((await reduceByKey(floats, ints)).values).toEqualTypeOf<DeviceArray<"long">>();
expectTypeOf((await reduceByKey(floats, ints, { op: "max" })).values).toEqualTypeOf<DeviceArray<"int">>();
expectTypeOf((await reduceByKey(ints, ints, { type: "double" })).values).toEqualTypeOf<DeviceArray<"double">>();
const greatest = await reduceByKey(ints, floats, { op: (a, b) => Math.max(a, b), identity: -Infinity });
expectTypeOf(greatest.values).toEqualTypeOf<DeviceArray<"float">>();

// @ts-expect-error Indices are integers.
take(floats, floats);
// @ts-expect-error The values have the target's type.
scatter(floats, ints, ints);
// @ts-expect-error Vectors can only be set.
scatter(vectors, ints, vectors, { op: "add" });
// @ts-expect-error The types differ.
searchSorted(floats, ints);
// @ts-expect-error Only a ushort holds a bfloat16.
cast(ints, "float", { from: "bfloat16" });
// @ts-expect-error Only floats can be spaced evenly.
linspace(gpu, "int", 0, 1, 5);

expectTypeOf(takeAlongAxis(vectors, ints, { axis: 0 })).toEqualTypeOf<DeviceArray<"float2">>();
expectTypeOf(stack([floats, floats], { axis: -1 })).toEqualTypeOf<DeviceArray<"float">>();
// @ts-expect-error Indices are integers.
takeAlongAxis(floats, floats);
