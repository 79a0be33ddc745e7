import { expectTypeOf } from "bun:test";
import { type FilterOptions, filter, map, random, type ScanOptions, scan } from "bun-opencl/algorithms";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";

declare const gpu: ComputeDevice;
declare const price: DeviceArray<"float">;
declare const count: DeviceArray<"int">;
declare const id: DeviceArray<"long">;
declare const position: DeviceArray<"float2">;
declare const indices: DeviceArray<"uint">;

expectTypeOf(scan(price, { axis: 1, keys: id })).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(scan(price, { op: (a, b) => Math.min(a, b), identity: Infinity })).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(scan(count, { op: (a, b) => a * b * 2n, identity: 1, type: "long" })).toEqualTypeOf<DeviceArray<"long">>();
expectTypeOf(scan(count, { op: (a, b) => a + b + 0n, identity: 0, out: id })).toEqualTypeOf<DeviceArray<"long">>();
declare const bytes: DeviceArray<"uchar">;
declare const shorts: DeviceArray<"short">;
declare const halves: DeviceArray<"half">;
expectTypeOf(scan(bytes)).toEqualTypeOf<DeviceArray<"uint">>();
expectTypeOf(scan(shorts, { axis: 0, name: "offsets" })).toEqualTypeOf<DeviceArray<"int">>();
expectTypeOf(scan(halves)).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(scan(bytes, { out: bytes })).toEqualTypeOf<DeviceArray<"uchar">>();
expectTypeOf(scan(bytes, { op: "max(a, b)", identity: 0 })).toEqualTypeOf<DeviceArray<"uchar">>();
expectTypeOf(random(gpu, "half", [2, 3])).toEqualTypeOf<DeviceArray<"half">>();

type Kept<Type extends "float" | "long" | "uint" | "float2"> = Promise<DeviceArray<Type>>;

expectTypeOf(filter(price, (x, i) => x > 0.5 && i % 2)).toEqualTypeOf<Kept<"float">>();
expectTypeOf(filter(position, ([x, y]) => x > y)).toEqualTypeOf<Kept<"float2">>();
expectTypeOf(
  filter(id, (id, { price, most }, i) => id > 0n && price < most + i, { with: { price, most: 2 } }),
).toEqualTypeOf<Kept<"long">>();
expectTypeOf(filter(price, (x, { count }, i) => x > (count[i + 1] ?? 0), { lookup: { count } })).toEqualTypeOf<
  Kept<"float">
>();
expectTypeOf(filter(id, (id) => id > 0n, { indices: true })).toEqualTypeOf<Kept<"uint">>();
expectTypeOf(filter({ id, price }, ({ id }) => id > 0n, { indices: true, out: indices })).toEqualTypeOf<Kept<"uint">>();

using cheap = await filter({ id, price }, ({ id, price, most }, i) => id > 0n && price < most + i, {
  with: { most: 2 },
});
expectTypeOf(cheap.id).toEqualTypeOf<DeviceArray<"long">>();
expectTypeOf(cheap.price).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(map(cheap, ({ price }) => 2 * price)).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(filter(cheap, ({ id }) => id > 0n, { indices: true })).toEqualTypeOf<Kept<"uint">>();

declare const scanOptions: ScanOptions<"float">;
declare const filterOptions: FilterOptions<"float">;
expectTypeOf(scan(price, scanOptions)).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(filter(price, "x > 0", filterOptions)).toEqualTypeOf<Kept<"float">>();

// @ts-expect-error There is no such column.
filter({ id, price }, ({ cost }) => cost > 0);
// @ts-expect-error Indices are uints.
filter(price, "x > 0", { indices: true, out: price });
// @ts-expect-error Each column needs an output.
filter({ id, price }, "price > 0", { out: { id } });
// @ts-expect-error A long is a bigint.
scan(id, { op: (a, b) => Math.max(a, b), identity: 0 });
