import { expectTypeOf } from "bun:test";
import { einsum, matmul } from "bun-opencl/algorithms";
import type { DeviceArray } from "bun-opencl/compute";

declare const bytes: DeviceArray<"uchar">;
declare const ints: DeviceArray<"int">;
declare const halves: DeviceArray<"half">;
declare const floats: DeviceArray<"float">;
declare const doubles: DeviceArray<"double">;
declare const complex: DeviceArray<"float2">;
declare const vectors: DeviceArray<"float4">;

expectTypeOf(matmul(bytes, bytes)).toEqualTypeOf<DeviceArray<"ulong">>();
expectTypeOf(matmul(bytes, ints)).toEqualTypeOf<DeviceArray<"long">>();
expectTypeOf(matmul(ints, ints, { type: "int" })).toEqualTypeOf<DeviceArray<"int">>();
expectTypeOf(matmul(bytes, halves)).toEqualTypeOf<DeviceArray<"half">>();
expectTypeOf(matmul(ints, halves)).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(matmul(complex, ints)).toEqualTypeOf<DeviceArray<"float2">>();
expectTypeOf(matmul(complex, doubles)).toEqualTypeOf<DeviceArray<"double2">>();

expectTypeOf(einsum("ii", ints)).toEqualTypeOf<DeviceArray<"long">>();
expectTypeOf(einsum("i,i,i", halves, floats, ints)).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(einsum("i,i", ...[floats, complex])).toEqualTypeOf<DeviceArray<"float2">>();
expectTypeOf(einsum("i,i", floats, floats, {})).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(einsum("i,i", floats, floats, { type: "double" })).toEqualTypeOf<DeviceArray<"double">>();
expectTypeOf(einsum("i,i->i", ints, ints, { out: bytes })).toEqualTypeOf<DeviceArray<"uchar">>();

// @ts-expect-error Only scalars and complex numbers multiply.
einsum("i", vectors);
// @ts-expect-error The options come last.
einsum("i", { type: "float" }, floats);
