import { expectTypeOf } from "bun:test";
import { map } from "bun-opencl/algorithms";
import type { DeviceArray } from "bun-opencl/compute";
import { det, eigh, inv, lstsq, norm, qr, slogdet, solve, solveTriangular, svd } from "bun-opencl/linalg";

declare const floats: DeviceArray<"float">;
declare const doubles: DeviceArray<"double">;
declare const ints: DeviceArray<"int">;

expectTypeOf(solve(floats, floats)).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(solveTriangular(doubles, doubles, { lower: true })).toEqualTypeOf<DeviceArray<"double">>();
expectTypeOf(lstsq(doubles, doubles, { rcond: 1e-9 })).toEqualTypeOf<DeviceArray<"double">>();
expectTypeOf(det(floats)).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(eigh(doubles).vectors).toEqualTypeOf<DeviceArray<"double">>();
expectTypeOf(svd(floats).vt).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(qr(floats)).toExtend<Disposable>();
expectTypeOf(map(slogdet(floats), ({ sign, log }) => sign * Math.exp(log))).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(norm(floats, { ord: "nuc" })).toEqualTypeOf<Promise<number>>();
expectTypeOf(norm(doubles, { axis: [0, 1], keepDims: true })).toEqualTypeOf<DeviceArray<"double">>();

// @ts-expect-error: integers need a cast
inv(ints);
// @ts-expect-error: the two have one type
solve(floats, doubles);
// @ts-expect-error: there is no such norm
norm(floats, { ord: "max" });
