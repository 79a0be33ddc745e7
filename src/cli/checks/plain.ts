// The plain JavaScript that the checks compare with.

export type Numbers = readonly number[];

export const range = (length: number): number[] => Array.from({ length }, (_, i) => i);
export const at = (values: Numbers, index: number): number => values[index] as number;
export const total = (values: Numbers): number => values.reduce((a, b) => a + b, 0);
export const least = (values: Numbers): number => values.reduce((a, b) => Math.min(a, b));
export const greatest = (values: Numbers): number => values.reduce((a, b) => Math.max(a, b));
export const ascending = (values: Numbers): number[] => values.toSorted((a, b) => a - b);

/** The indices that put the values in order. Equal values keep theirs. */
export const ranking = (values: Numbers): number[] =>
  range(values.length).sort((a, b) => at(values, a) - at(values, b));

export function runningTotals(values: Numbers): number[] {
  let sum = 0;
  return values.map((value) => (sum += value));
}

export function transposed(rows: readonly Numbers[]): number[][] {
  return range(rows[0]?.length ?? 0).map((column) => rows.map((row) => at(row, column)));
}
