import { expectTypeOf } from "bun:test";
import { map } from "bun-opencl/algorithms";
import type { DeviceArray } from "bun-opencl/compute";
import { affineTransform, butter, label, resample, resize, type Section, sosFilter } from "bun-opencl/signal";

declare const bytes: DeviceArray<"uchar">;
declare const floats: DeviceArray<"float">;
declare const vectors: DeviceArray<"uchar4">;

expectTypeOf(butter(4, [0.1, 0.2], { band: "bandstop" })).toEqualTypeOf<Section[]>();
// @ts-expect-error There is no such band.
butter(4, 0.2, { band: "low" });

// A result has the type of the input, unless `type` or `out` names another.
expectTypeOf(sosFilter(floats, butter(4, 0.2))).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(sosFilter(bytes, [[1, 0, 0, 1, 0, 0]], { out: floats })).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(resample(bytes, 2, 3, { border: "wrap" })).toEqualTypeOf<DeviceArray<"uchar">>();
expectTypeOf(resize(bytes, [2, 3], { filter: "lanczos" })).toEqualTypeOf<DeviceArray<"uchar">>();
expectTypeOf(resize(bytes, [2, 3], { type: "half" })).toEqualTypeOf<DeviceArray<"half">>();
expectTypeOf(affineTransform(floats, [[1, 0]], { order: 1, out: bytes })).toEqualTypeOf<DeviceArray<"uchar">>();
map(resize(resample(floats, 1, 2), [4]), (x) => x + 1);

// @ts-expect-error The result does not take its type from where it goes.
export const mistaken: DeviceArray<"float"> = resize(bytes, [2, 3]);
// @ts-expect-error Channels are an axis.
resize(vectors, [2, 3]);
// @ts-expect-error There is no such order.
affineTransform(floats, [1], { order: 2 });

using regions = await label(floats, { connectivity: 2 });
expectTypeOf(regions.labels).toEqualTypeOf<DeviceArray<"int">>();
expectTypeOf(regions.count).toEqualTypeOf<number>();
