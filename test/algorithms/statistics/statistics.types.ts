import { expectTypeOf } from "bun:test";
import { argmax, correlation, covariance, histogram, median, quantile, std, variance } from "bun-opencl/algorithms";
import type { DeviceArray } from "bun-opencl/compute";

declare const floats: DeviceArray<"float">;
declare const doubles: DeviceArray<"double">;
declare const bytes: DeviceArray<"uchar">;
declare const ints: DeviceArray<"int">;
declare const longs: DeviceArray<"long">;
declare const levels: number[];

expectTypeOf(variance(longs, { ddof: 1 })).toEqualTypeOf<Promise<number>>();
expectTypeOf(variance(ints, { axis: 0 })).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(std(floats, { axis: 0, out: doubles, skipNaN: true })).toEqualTypeOf<DeviceArray<"double">>();
expectTypeOf(median(bytes, { axis: 0 })).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(median(ints, { axis: 0 })).toEqualTypeOf<DeviceArray<"double">>();
expectTypeOf(quantile(floats, 0.5)).toEqualTypeOf<Promise<number>>();
expectTypeOf(quantile(floats, [0.1, 0.9])).toEqualTypeOf<Promise<[number, number]>>();
expectTypeOf(quantile(floats, levels)).toEqualTypeOf<Promise<number[]>>();
expectTypeOf(quantile(ints, levels, { axis: 1, type: "half" })).toEqualTypeOf<DeviceArray<"half">>();
expectTypeOf(covariance(doubles)).toEqualTypeOf<DeviceArray<"double">>();
expectTypeOf(correlation(bytes)).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(argmax(floats, { skipNaN: true })).toEqualTypeOf<Promise<number>>();
expectTypeOf(histogram(floats, { bins: 4 })).toEqualTypeOf<DeviceArray<"uint">>();
expectTypeOf(histogram(ints, { bins: 4, weights: floats })).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(histogram(floats, { bins: 4, weights: ints })).toEqualTypeOf<DeviceArray<"long">>();
expectTypeOf(histogram(floats, { bins: 4, weights: longs })).toEqualTypeOf<DeviceArray<"double">>();

// @ts-expect-error A variance is no integer.
variance(ints, { axis: 0, type: "int" });
