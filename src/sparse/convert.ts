import { arange, map, scatter, searchSorted, sortByKey, take } from "../algorithms/index.ts";
import type { DeviceArray } from "../compute/index.ts";
import { arraysOf, checkMatrix, matrixOf, type SparseMatrix, type SparseType } from "./matrix.ts";
import { rowsOfEntries } from "./tiles.ts";

/** A new matrix whose rows are the columns of `a`. Each row's entries are sorted by column. */
export function transpose<Type extends SparseType>(a: SparseMatrix<Type>): SparseMatrix<Type> {
  const { gpu, shape, columns } = checkMatrix("a", a);
  return gpu.scope(() => {
    // The sort is stable, so the entries of a column stay in the order of their rows.
    const { keys, values: order } = sortByKey(columns, arange(gpu, "uint", columns.length));
    const offsets = searchSorted(keys, arange(gpu, "uint", shape[1] + 1));
    return matrixOf(shape[0], offsets, take(rowsOfEntries(arraysOf(a)), order), take(a.values, order));
  });
}

/** The matrix as an array of two axes, with zeros where it has no entry. */
export function toDense<Type extends SparseType>(a: SparseMatrix<Type>): DeviceArray<Type> {
  const { gpu, type, shape, columns: column, values } = checkMatrix("a", a);
  return gpu.scope(() => {
    const dense = gpu.zeros(type, shape);
    const inputs = {
      row: rowsOfEntries(arraysOf(a)),
      column,
      across: { ulong: shape[1] },
      size: { ulong: dense.length },
    };
    // Wrong offsets have been reported, and must not cause a second fault here.
    const places = map(inputs, "min(row * across + column, size - 1)", { type: "ulong" });
    return scatter(dense, places, values, { op: "add" });
  }) as DeviceArray<Type>;
}
