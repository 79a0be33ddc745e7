/** The stable order of the keys, with -0 below 0 and NaN last. */
export function order(keys, descending = false) {
  const less = (a, b) => a < b || (Object.is(a, -0) && Object.is(b, 0));
  const compare = (a, b) => Number.isNaN(a) - Number.isNaN(b) || (less(b, a) - less(a, b)) * (descending ? -1 : 1);
  return Array.from(keys.keys()).sort((i, j) => compare(keys[i], keys[j]));
}

export const pick = (values, indices) => indices.map((i) => values[i]);

/** `each` of every row of a flat matrix, joined again. */
export function byRow(values, n, each) {
  const rows = Array.from({ length: values.length / n }, (_, row) => values.subarray(row * n, row * n + n));
  return rows.flatMap((row) => Array.from(each(row)));
}
