import { correlation, covariance, median, quantile, std, variance } from "../../algorithms/index.ts";
import { ascending, at, type Numbers, range, total, transposed } from "./plain.ts";
import type { Check } from "./trial.ts";

function covarianceOf(xs: Numbers, ys: Numbers): number {
  const [x0, y0] = [total(xs) / xs.length, total(ys) / ys.length];
  return total(xs.map((x, i) => (x - x0) * (at(ys, i) - y0))) / xs.length;
}

const varianceOf = (values: Numbers): number => covarianceOf(values, values);

function quantileOf(values: Numbers, q: number): number {
  const [sorted, place] = [ascending(values), q * (values.length - 1)];
  const [lower, upper] = [at(sorted, Math.floor(place)), at(sorted, Math.ceil(place))];
  return lower + (upper - lower) * (place % 1);
}

/** Not every device has the doubles that some types would give. */
const type = "float";

export const STATISTICS_CHECKS = {
  variance: {
    types: ["float"],
    async run(trial) {
      const [x, values] = trial.input();
      await trial.expect("all elements", variance(x), varianceOf(values), 0.01);
    },
  },
  std: {
    types: ["float"],
    takes: ["half", "double"],
    async run(trial) {
      const [m, rows] = trial.matrix();
      const expected = transposed(rows).map((column) => Math.sqrt(varianceOf(column)));
      await trial.expect("each column", std(m, { axis: 0, skipNaN: true }), expected, 1e-3);
    },
  },
  median: {
    types: ["float"],
    async run(trial) {
      const [m, rows] = trial.matrix();
      const expected = transposed(rows).map((column) => quantileOf(column, 0.5));
      await trial.expect("short columns", median(m, { axis: 0, type }), expected);
    },
    async more(trial) {
      const [x, values] = trial.input(Math.max(trial.length, 33_001));
      await trial.expect("one long row", median(x), quantileOf(values, 0.5));
    },
  },
  quantile: {
    types: ["float"],
    takes: ["half", "double"],
    async run(trial) {
      const [[x, values], levels] = [trial.input(), range(17).map((k) => k / 16)];
      const expected = levels.map((q) => quantileOf(values, q));
      await trial.expect("many levels", quantile(x, levels, { axis: 0, type }), expected, 1e-4);
    },
  },
  covariance: {
    types: ["float"],
    takes: ["uchar", "half", "long", "double"],
    async run(trial) {
      const [m, rows] = trial.matrix(Math.floor(trial.length / 20), 20);
      const columns = transposed(rows);
      const expected = columns.flatMap((xs) => columns.map((ys) => covarianceOf(xs, ys)));
      await trial.expect("20 columns", covariance(m, { ddof: 0 }), expected, 0.01);
    },
  },
  correlation: {
    types: ["float"],
    takes: ["float", "double"],
    async run(trial) {
      const [m, rows] = trial.matrix(Math.floor(trial.length / 2), 2);
      const [xs, ys] = transposed(rows) as [number[], number[]];
      const r = covarianceOf(xs, ys) / Math.sqrt(varianceOf(xs) * varianceOf(ys));
      await trial.expect("2 columns", correlation(m), [1, r, r, 1], 1e-4);
    },
  },
} satisfies Record<string, Check>;
