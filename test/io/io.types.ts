import { expectTypeOf } from "bun:test";
import type { ScalarName } from "bun-opencl";
import { fft, map, matmul, sum } from "bun-opencl/algorithms";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";
import { type LoadedArrays, load, save } from "bun-opencl/io";

declare const gpu: ComputeDevice;
declare const path: string;
declare const vectors: DeviceArray<"float4">;

using one = await load(gpu, "x.npy");
expectTypeOf(one).toEqualTypeOf<DeviceArray<ScalarName>>();
await sum(one);
fft(await load(gpu, `${path}.npy`, { type: "float2" }));

using all = await load(gpu, "model.safetensors");
expectTypeOf(all).toEqualTypeOf<LoadedArrays>();
using either: DeviceArray<ScalarName> | LoadedArrays = await load(gpu, path);
await save(path, either);
// @ts-expect-error It may be a record.
await sum(await load(gpu, path));
expectTypeOf(await load(gpu, new Uint8Array(), { format: "npy", type: "int" })).toEqualTypeOf<DeviceArray<"int">>();

using some = await load(gpu, path, { names: ["w", "b"], type: "float" });
expectTypeOf(matmul(some.w, some.b)).toEqualTypeOf<DeviceArray<"float">>();
map(some, ({ w, b }) => w + b);
// @ts-expect-error It was not named.
some.other;

await save("copy.npz", all);
await save("copy.npz", some);
await save("copy.npy", one);
// @ts-expect-error No format has vectors.
await save("copy.npy", vectors);
// @ts-expect-error There is no such format.
await load(gpu, path, { format: "csv" });
