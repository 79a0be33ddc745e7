import { invalid } from "../../errors.ts";
import { checkArray, type ScalarArray } from "../shared/array-checks.ts";

/** A flat array as a row-major matrix, for a caller who gives the sizes as options. */
export function asMatrix(name: string, given: unknown, rows: number, columns: number): ScalarArray {
  const array = checkArray(name, given);
  if (array.length === rows * columns) return array.reshape([rows, columns]);
  throw invalid(`${name}.length`, array.length, `${rows * columns}, for ${rows} rows of ${columns}`);
}
