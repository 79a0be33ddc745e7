import { expectTypeOf } from "bun:test";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";
import { load, save } from "bun-opencl/io";
import { bicgstab, cg, fromCoordinates, fromCsr, matmul, SparseMatrix, toDense, transpose } from "bun-opencl/sparse";

declare const gpu: ComputeDevice;
declare const path: string;
declare const [ints, longs]: [DeviceArray<"int">, DeviceArray<"long">];
declare const [floats, doubles]: [DeviceArray<"float">, DeviceArray<"double">];
const shape = [2, 2];

using a = await fromCoordinates({ rows: ints, columns: longs, values: floats, shape });
using wide = fromCsr({ offsets: longs, columns: ints, values: doubles, shape });
expectTypeOf(transpose(a)).toEqualTypeOf<SparseMatrix<"float">>();
expectTypeOf(toDense(wide)).toEqualTypeOf<DeviceArray<"double">>();
fromCsr({ offsets: a.offsets, columns: a.columns, values: doubles, shape: a.shape });
// @ts-expect-error Indices are integers.
fromCsr({ offsets: floats, columns: ints, values: floats, shape });
// @ts-expect-error Values are floats or doubles.
fromCsr({ offsets: ints, columns: ints, values: ints, shape });
// @ts-expect-error Only the functions make one.
new SparseMatrix();

expectTypeOf(matmul(a, ints)).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(matmul(a, doubles)).toEqualTypeOf<DeviceArray<"double">>();
expectTypeOf(matmul(wide, floats, { out: doubles })).toEqualTypeOf<DeviceArray<"double">>();
// @ts-expect-error The product is double.
matmul(wide, floats, { out: floats });
// @ts-expect-error The sparse matrix comes first.
matmul(floats, a);

using solution = await cg(a, floats, { tolerance: 1e-6, x0: floats });
expectTypeOf(solution.x).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf((await bicgstab(a, doubles)).x).toEqualTypeOf<DeviceArray<"double">>();

expectTypeOf(await load(gpu, "a.mtx")).toEqualTypeOf<SparseMatrix>();
expectTypeOf(await load(gpu, "a.mtx", { type: "float" })).toEqualTypeOf<SparseMatrix<"float">>();
expectTypeOf(await load(gpu, "b.mtx", { type: "float", sparse: false })).toEqualTypeOf<DeviceArray<"float">>();
expectTypeOf(await load(gpu, "a.npz", { sparse: true })).toEqualTypeOf<SparseMatrix>();
expectTypeOf(await load(gpu, path, { type: "double", sparse: true })).toEqualTypeOf<SparseMatrix<"double">>();
await save("a.mtx", a);
// @ts-expect-error A sparse matrix is saved alone.
await save("a.npz", { a });
