import { argsort, filter, scan, sort, sortByKey, topK } from "../../algorithms/index.ts";
import { ascending, at, range, ranking, runningTotals, transposed } from "./plain.ts";
import type { Check } from "./trial.ts";

/** Short rows are sorted by one work-group, and long ones by other kernels. */
const SORT_LENGTHS = { short: 301, long: 4357 };

export const ORDERING_CHECKS = {
  scan: {
    types: ["int"],
    async run(trial) {
      const [x, values] = trial.input();
      await trial.expect("running sums", scan(x), runningTotals(values));
    },
    async more(trial) {
      const [m, rows] = trial.matrix();
      await trial.expect("each row", scan(m, { axis: 1 }), rows.flatMap(runningTotals));
      await trial.expect("each column", scan(m, { axis: 0 }), transposed(transposed(rows).map(runningTotals)).flat());
      const keys = trial.upload(rows.flatMap((row, i) => row.map(() => i % 2)));
      await trial.expect("each run of equal keys", scan(m.reshape(-1), { keys }), rows.flatMap(runningTotals));
    },
  },
  filter: {
    types: ["float"],
    async run(trial) {
      const [x, values] = trial.input();
      const expected = values.filter((value) => value > 40);
      await trial.expect("x > 40", filter(x, "x > 40"), expected);
    },
    async more(trial) {
      const [x, values] = trial.input();
      const expected = range(values.length).filter((i) => at(values, i) > 40);
      await trial.expect("the indices of x > 40", filter(x, "x > 40", { indices: true }), expected);
    },
  },

  sort: {
    types: ["float"],
    async run(trial) {
      const [x, values] = trial.input(SORT_LENGTHS.short);
      await trial.expect("a short array", sort(x), ascending(values));
    },
    async more(trial) {
      const [x, values] = trial.input(Math.max(trial.length, SORT_LENGTHS.long));
      await trial.expect("a long array", sort(x), ascending(values));
    },
  },
  argsort: {
    types: ["float"],
    async run(trial) {
      const [m, rows] = trial.matrix();
      await trial.expect("each row", argsort(m, { axis: 1 }), rows.flatMap(ranking));
    },
    async more(trial) {
      const [x, values] = trial.input(Math.max(trial.length, SORT_LENGTHS.long));
      await trial.expect("a long array", argsort(x), ranking(values));
    },
  },
  sortByKey: {
    types: ["long"],
    async run(trial) {
      const [[keys, keyValues], [x, values]] = [trial.input(), trial.input()];
      const expected = ranking(keyValues).map((i) => at(values, i));
      await trial.expect("values", sortByKey(keys, x).values, expected);
    },
  },
  topK: {
    types: ["float"],
    async run(trial) {
      const [m, rows] = trial.matrix();
      const expected = rows.flatMap((row) => ascending(row).reverse().slice(0, 3));
      await trial.expect("3 of each row", topK(m, 3, { axis: 1 }).values, expected);
    },
    async more(trial) {
      const [x, values] = trial.input(Math.max(trial.length, 20_011));
      await trial.expect("10 of a long array", topK(x, 10, { smallest: true }).indices, ranking(values).slice(0, 10));
      await trial.expect(
        "500 of a long array",
        topK(x, 500, { smallest: true }).indices,
        ranking(values).slice(0, 500),
      );
    },
  },
} satisfies Record<string, Check>;
