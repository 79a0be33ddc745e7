import { expectTypeOf } from "bun:test";
import { type DeviceArray, type HostArray, open, type Struct, struct } from "../../../src/compute/index.ts";

const gpu = open();
const Body = struct("Body", { position: "float2", id: "ulong" });
const floats = gpu.array(new Float32Array(1));
const bodies = gpu.array(Body, [{ position: [1, 2], id: 3 }]);

expectTypeOf(floats).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(gpu.array(new Uint8ClampedArray(1)).type).toEqualTypeOf<"uchar">();
expectTypeOf(floats.slice(1).as("int2").copy().type).toEqualTypeOf<"int2">();
expectTypeOf(await floats.read()).toEqualTypeOf<Float32Array>();
expectTypeOf(gpu.zeros("ulong4", 1).readSync()).toEqualTypeOf<BigUint64Array>();
expectTypeOf(await bodies.read()).toEqualTypeOf<{ position: [number, number]; id: bigint }[]>();
expectTypeOf(gpu.hostArray("short3", 1).view).toEqualTypeOf<Int16Array>();
expectTypeOf(gpu.hostArray(Body, 1).view).toEqualTypeOf<Uint8Array>();

// An array of one type is an array of any wider type, so that helpers can take them all.
export const arrays: [DeviceArray, DeviceArray, DeviceArray<Struct>, DeviceArray<"float" | "int">] = [
  floats,
  bodies,
  bodies,
  floats,
];
export const hostArrays: HostArray[] = [gpu.hostArray("float", 1), gpu.hostArray(Body, 1)];
// @ts-expect-error: but not the other way round
export const narrowed: DeviceArray<"float"> = arrays[0];

floats.write([1]).write(gpu.hostArray("float", 1)).fill(0);
bodies.fill({ position: [0, 0], id: 0n });
// @ts-expect-error: another typed array
floats.write(new Int32Array(1));
// @ts-expect-error: another host array
floats.readSync(gpu.hostArray("int", 1));
// @ts-expect-error: another device array
floats.copyTo(gpu.zeros("int", 1));
// @ts-expect-error: a field is missing
bodies.fill({ id: 0 });
// @ts-expect-error: no such type
gpu.zeros("float5", 1);

expectTypeOf(
  floats
    .slice([1, undefined], [-1, 2], { step: [1, 2] })
    .flip([0, 1])
    .windows([2, 2])
    .diagonal(),
).toEqualTypeOf<DeviceArray<"float">>();
// @ts-expect-error: a diagonal has two axes
floats.diagonal({ axes: [0] });
