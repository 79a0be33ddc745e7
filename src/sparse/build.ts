import { arange, map, searchSorted } from "../algorithms/index.ts";
import { addition, arithmeticType, checkArray, groupBy, isFloat, type ScalarArray } from "../algorithms/internal.ts";
import { checkKeys, integer } from "../check.ts";
import type { ComputeDevice, DeviceArray } from "../compute/index.ts";
import { invalid } from "../errors.ts";
import type { WaitOptions } from "../index.ts";
import type { ScalarName } from "../layout/index.ts";
import { checkedIndices } from "./indices.ts";
import { matrixOf, type SparseMatrix, type SparseType } from "./matrix.ts";

type Integers = DeviceArray<Exclude<ScalarName, "half" | SparseType>>;

/** Entries in any order, by their rows and columns. */
export interface Coordinates<Type extends SparseType> {
  readonly rows: Integers;
  readonly columns: Integers;
  readonly values: DeviceArray<Type>;
  /** The numbers of rows and of columns. */
  readonly shape: readonly number[];
}

/** Entries row by row. Those of a row are from `offsets[row]` up to `offsets[row + 1]`. */
export interface Csr<Type extends SparseType> {
  readonly offsets: Integers;
  readonly columns: Integers;
  readonly values: DeviceArray<Type>;
  /** The numbers of rows and of columns. */
  readonly shape: readonly number[];
}

/** Of rows, of columns and of entries. A uint then counts the steps of the merge path. */
const MOST = 2 ** 31 - 1;

/**
 * A sparse matrix from entries in any order. Those at one place are added, and each row's are sorted by column.
 *
 * @example using a = await fromCoordinates({ rows, columns, values, shape: [3, 3] })
 */
export async function fromCoordinates<Type extends SparseType>(
  coordinates: Coordinates<Type>,
  options: WaitOptions = {},
): Promise<SparseMatrix<Type>> {
  const { rows, columns, values, shape } = checkKeys("coordinates", coordinates, [
    "rows",
    "columns",
    "values",
    "shape",
  ]);
  const { signal } = checkKeys("options", options, ["signal"]);
  const [{ gpu, length }, [height, width]] = [checkValues(values), checkSides(shape)];
  checkIntegers("rows", rows, gpu, length, "that of values");
  checkIntegers("columns", columns, gpu, length, "that of values");

  // An entry's place counts through the dense matrix. Sorting takes a pass for each byte of that.
  const type = height * width < 2 ** 32 ? "uint" : "ulong";
  const across = type === "uint" ? { uint: width } : { ulong: width };
  return await gpu.scope(async () => {
    const places = gpu.scope(() => {
      const [row, column] = [checkedIndices("rows", rows, height), checkedIndices("columns", columns, width)];
      return map({ row, column, across }, "row * across + column", { type });
    });
    const keyBytes = Math.ceil((BigInt(height) * BigInt(width)).toString(16).length / 2);
    const adding = { operator: addition(gpu, values.type), numbers: [], isSum: true, isChecked: false };
    const grouping = { name: "fromCoordinates", keys: places, keyBytes, values, type: values.type, signal };
    const { keys, values: sums } = await groupBy({ ...grouping, ...adding });
    const rowStarts = map({ row: arange(gpu, "uint", height + 1), across }, "row * across", { type });
    const offsets = searchSorted(keys, rowStarts);
    return matrixOf(width, offsets, map({ keys, across }, "keys % across", { type: "uint" }), sums as never);
  });
}

/**
 * A sparse matrix from copies of its three arrays. A row's entries may be in any order, and those at one place count as
 * their sum. A wrong offset or column is an error when anything that was made from the matrix is read.
 *
 * @example using a = fromCsr({ offsets, columns, values, shape: [3, 3] })
 */
export function fromCsr<Type extends SparseType>(csr: Csr<Type>): SparseMatrix<Type> {
  const { offsets, columns, values, shape } = checkKeys("csr", csr, ["offsets", "columns", "values", "shape"]);
  const [{ gpu, length }, [height, width]] = [checkValues(values), checkSides(shape)];
  checkIntegers("offsets", offsets, gpu, height + 1, "one more than the rows in shape");
  checkIntegers("columns", columns, gpu, length, "that of values");
  return gpu.scope(() =>
    matrixOf(
      width,
      checkedIndices("offsets", offsets, length),
      checkedIndices("columns", columns, width),
      values.copy(),
    ),
  );
}

function checkSides(shape: unknown): [rows: number, columns: number] {
  if (!Array.isArray(shape) || shape.length !== 2) throw invalid("shape", shape, "[rows, columns]");
  return [integer("shape[0]", shape[0], 0, MOST), integer("shape[1]", shape[1], 0, MOST)];
}

function checkList(name: string, given: unknown, gpu?: ComputeDevice): ScalarArray {
  const list = checkArray(name, given, { gpu });
  if (list.shape.length === 1) return list;
  throw invalid(`${name}.shape`, list.shape, `one axis, as ${name}.copy().reshape(-1) has`);
}

function checkValues(given: unknown): ScalarArray {
  const values = checkList("values", given);
  if (values.type !== "float" && values.type !== "double") {
    throw invalid("values.type", values.type, '"float" or "double", as cast(values, "float") gives');
  }
  arithmeticType(values.gpu, "values.type", values.type);
  integer("values.length", values.length, 0, MOST);
  return values;
}

function checkIntegers(name: string, given: unknown, gpu: ComputeDevice, length: number, reason: string): void {
  const list = checkList(name, given, gpu);
  if (isFloat(list.type)) throw invalid(`${name}.type`, list.type, `an integer type, as cast(${name}, "int") gives`);
  if (list.length !== length) throw invalid(`${name}.length`, list.length, `${length}, ${reason}`);
}
