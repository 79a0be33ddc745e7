import { expectTypeOf } from "bun:test";
import { argsort, sort, sortByKey, topK } from "bun-opencl/algorithms";
import type { DeviceArray } from "bun-opencl/compute";

declare const floats: DeviceArray<"float">;
declare const ints: DeviceArray<"int">;

expectTypeOf(sort(floats, { axis: 0 })).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(argsort(floats, { axis: 0 })).toEqualTypeOf<DeviceArray<"uint">>();

using pairs = sortByKey(floats, ints, { out: { keys: floats, values: ints } });
expectTypeOf(pairs.values).toEqualTypeOf<DeviceArray<"int">>();

using top = topK(ints, 3, { axis: -1, smallest: true });
expectTypeOf(top.values).toEqualTypeOf<DeviceArray<"int">>();
expectTypeOf(top.indices).toEqualTypeOf<DeviceArray<"uint">>();

// @ts-expect-error: `out` goes in the options
sort(floats, {}, floats);
// @ts-expect-error: `out` must have the keys' type
sort(floats, { out: ints });
// @ts-expect-error: k is needed
topK(floats);
