import { expectTypeOf } from "bun:test";
import { fft, ifft, irfft, rfft } from "bun-opencl/algorithms";
import type { DeviceArray } from "bun-opencl/compute";

declare const floats: DeviceArray<"float">;
declare const doubles: DeviceArray<"double">;
declare const z: DeviceArray<"float2">;
declare const wide: DeviceArray<"double2">;

expectTypeOf(fft(z, { axes: [0, 1], out: z })).toEqualTypeOf<DeviceArray<"float2">>();
expectTypeOf(ifft(wide, { norm: "ortho" })).toEqualTypeOf<DeviceArray<"double2">>();
expectTypeOf(rfft(floats, { out: z })).toEqualTypeOf<DeviceArray<"float2">>();
expectTypeOf(rfft(doubles, { axes: 0 })).toEqualTypeOf<DeviceArray<"double2">>();
expectTypeOf(irfft(z, { length: 7, out: floats })).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(irfft(wide)).toEqualTypeOf<DeviceArray<"double">>();

// @ts-expect-error Reals go to rfft.
fft(floats);
// @ts-expect-error Complex numbers go to fft.
rfft(z);
// @ts-expect-error The precisions differ.
fft(z, { out: wide });
// @ts-expect-error The precisions differ.
rfft(floats, { out: wide });
// @ts-expect-error The result is real.
irfft(z, { out: z });
