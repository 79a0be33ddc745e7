import { expectTypeOf } from "bun:test";
import type { DeviceArray } from "bun-opencl/compute";
import { convolve, correlate, gaussianFilter, maximumFilter, medianFilter, uniformFilter } from "bun-opencl/signal";

declare const floats: DeviceArray<"float">;
declare const doubles: DeviceArray<"double">;
declare const bytes: DeviceArray<"uchar">;
declare const pixels: DeviceArray<"uchar4">;

expectTypeOf(gaussianFilter(bytes, [2, 2, 0])).toEqualTypeOf<DeviceArray<"uchar">>();
expectTypeOf(gaussianFilter(bytes, 2, { type: "float", border: 0 })).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(uniformFilter(floats, 3, { out: bytes })).toEqualTypeOf<DeviceArray<"uchar">>();
expectTypeOf(medianFilter(doubles, 3, { axes: [0, 1] })).toEqualTypeOf<DeviceArray<"double">>();
expectTypeOf(convolve(bytes, [[1], [2]])).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(convolve(floats, new Float64Array(3))).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(convolve(floats, doubles)).toEqualTypeOf<DeviceArray<"double">>();
expectTypeOf(convolve(floats.as("int"), [1])).toEqualTypeOf<DeviceArray<"double">>();
expectTypeOf(correlate(doubles, [1, 2])).toEqualTypeOf<DeviceArray<"double">>();
expectTypeOf(correlate(bytes, floats, { mode: "same", type: "uchar" })).toEqualTypeOf<DeviceArray<"uchar">>();

// @ts-expect-error A maximum has the type of its elements.
maximumFilter(bytes, 3, { out: floats });
// @ts-expect-error Channels are an axis.
gaussianFilter(pixels, 2);
// @ts-expect-error That is a border.
convolve(floats, [1], { mode: "reflect" });
// @ts-expect-error That is NumPy's name.
uniformFilter(floats, 3, { border: "edge" });
