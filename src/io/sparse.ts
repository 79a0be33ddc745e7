// What the formats need of bun-opencl/sparse, which is loaded only for a file that holds a sparse matrix.

import { arithmeticType } from "../algorithms/internal.ts";
import { prepare, runtimeOf } from "../compute/internal.ts";
import { invalid, isOpenCLError } from "../errors.ts";
import type * as Sparse from "../sparse/index.ts";
import type { SparseMatrix, SparseType } from "../sparse/index.ts";
import { type SavedArray, type Saving, savedArray } from "./download.ts";
import { badFile } from "./source.ts";
import type { Loading } from "./upload.ts";

/** The type that the caller named, or else the file's. Without that it is the widest that the device has. */
export function realType({ gpu, type }: Loading, stored?: SparseType): SparseType {
  if (type !== undefined && type !== "float" && type !== "double") {
    throw invalid("type", type, '"float" or "double", for this kind of file');
  }
  const widest = gpu.info.extensions.includes("cl_khr_fp64") ? "double" : "float";
  return arithmeticType(gpu, "type", type ?? stored ?? widest) as SparseType;
}

/** Has `build` make a matrix, with its programs built on other threads. What is wrong with its arrays is the file's fault. */
export async function buildSparse(
  label: string,
  { gpu, signal }: Loading,
  build: (sparse: typeof Sparse) => SparseMatrix | Promise<SparseMatrix>,
): Promise<SparseMatrix> {
  const sparse = await import("../sparse/index.ts");
  try {
    return await prepare(runtimeOf(gpu).live(), async () => {
      const matrix = await build(sparse);
      // A read throws for a wrong index.
      await Promise.all([matrix.offsets, matrix.columns].map((indices) => indices.slice(0, 1).read({ signal })));
      return matrix;
    });
  } catch (cause) {
    if (!isOpenCLError(cause) || cause.kind !== "InvalidArgument" || runtimeOf(gpu).closed) throw cause;
    throw badFile(label, `its matrix is wrong: ${cause.message} Save it again`, { cause });
  }
}

export interface SavedMatrix extends Record<"offsets" | "columns" | "values", SavedArray> {
  readonly shape: SparseMatrix["shape"];
}

/** A matrix as it was when `save` was called. */
export function savedMatrix(matrix: SparseMatrix, saving: Saving): SavedMatrix {
  if (matrix.disposed) throw invalid("The matrix", matrix, "one that is still alive; dispose of it after the call");
  const saved = (name: Exclude<keyof SavedMatrix, "shape">) => savedArray(name, matrix[name], saving);
  return { shape: matrix.shape, offsets: saved("offsets"), columns: saved("columns"), values: saved("values") };
}
