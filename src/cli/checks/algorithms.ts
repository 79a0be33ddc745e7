// A row for each function of bun-opencl/algorithms, under its name. CI also runs these rows for every type, to collect
// the programs that it compiles strictly, so a row should reach each of its function's kernels.

import * as algorithms from "../../algorithms/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import type { ScalarName } from "../../layout/index.ts";
import { type Check, type Outcome, valuesOf } from "./trial.ts";

const range = (length: number): number[] => Array.from({ length }, (_, i) => i);
const total = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);
const least = (values: readonly number[]): number => values.reduce((a, b) => Math.min(a, b));
const greatest = (values: readonly number[]): number => values.reduce((a, b) => Math.max(a, b));
const at = (values: readonly number[], index: number): number => values[index] as number;
const ranking = (values: readonly number[]): number[] =>
  range(values.length).sort((a, b) => at(values, a) - at(values, b));

function runningTotals(values: readonly number[]): number[] {
  let sum = 0;
  return values.map((value) => (sum += value));
}

/** A function that reduces an array to one value. */
function reduction(reduce: (x: DeviceArray<ScalarName>) => Outcome, expected: (values: number[]) => number): Check {
  return {
    types: ["float"],
    async run(trial) {
      const [x, values] = trial.input();
      await trial.expect("all elements", reduce(x), expected(values));
    },
  };
}

export const ALGORITHM_CHECKS = {
  map: {
    types: ["float"],
    async run(trial) {
      const [[x, xs], [y, ys]] = [trial.input(), trial.input()];
      const expected = xs.map((value, i) => 2 * value + at(ys, i));
      await trial.expect("a * x + y", algorithms.map({ x, y, a: 2 }, "a * x + y"), expected);
    },
  },

  reduce: {
    types: ["int"],
    async run(trial) {
      const [x, values] = trial.input();
      const found = algorithms.reduce({ x }, { map: "x + 1", op: "a + b", identity: 0 });
      await trial.expect("the sum of x + 1", found, total(values) + values.length);
    },
  },
  sum: { ...reduction(algorithms.sum, total), types: ["float", "int"] },
  min: reduction(algorithms.min, least),
  max: reduction(algorithms.max, greatest),
  argmin: reduction(algorithms.argmin, (values) => values.indexOf(least(values))),
  argmax: reduction(algorithms.argmax, (values) => values.indexOf(greatest(values))),
  dot: {
    types: ["float"],
    async run(trial) {
      const [[x, xs], [y, ys]] = [trial.input(), trial.input(trial.length, 3)];
      await trial.expect("all elements", algorithms.dot(x, y), total(xs.map((value, i) => value * at(ys, i))));
    },
  },

  scan: {
    types: ["int"],
    async run(trial) {
      const [x, values] = trial.input();
      await trial.expect("running sums", algorithms.scan(x), runningTotals(values));
    },
  },
  filter: {
    types: ["float"],
    async run(trial) {
      const [x, values] = trial.input();
      const expected = values.filter((value) => value > 40);
      await trial.expect("x > 40", algorithms.filter(x, "x > 40"), expected);
    },
  },
  histogram: {
    types: ["int"],
    async run(trial) {
      const [x, values] = trial.input();
      const counts = range(64).map((bin) => values.filter((value) => value === bin).length);
      await trial.expect("64 bins", algorithms.histogram(x, { bins: 64 }), counts);
    },
  },

  sort: {
    types: ["float"],
    async run(trial) {
      const [x, values] = trial.input();
      const expected = values.toSorted((a, b) => a - b);
      await trial.expect("ascending", algorithms.sort(x), expected);
    },
  },
  argsort: {
    types: ["float"],
    async run(trial) {
      const [x, values] = trial.input();
      await trial.expect("ascending", algorithms.argsort(x), ranking(values));
    },
  },
  sortByKey: {
    types: ["long"],
    async run(trial) {
      const [[keys, keyValues], [x, values]] = [trial.input(), trial.input()];
      const expected = ranking(keyValues).map((i) => at(values, i));
      await trial.expect("values", algorithms.sortByKey(keys, x).values, expected);
    },
  },

  random: {
    types: ["float"],
    async run(trial) {
      const { gpu, type, length } = trial;
      const known = algorithms.random(gpu, "uint", 4, { seed: 0 });
      await trial.expect("Philox's published answer", known, [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
      const moment = async (x: Outcome, power: number) =>
        total(Array.from(await valuesOf(x), (value) => Number(value) ** power)) / length;
      // Each tolerance is over five standard errors.
      const error = 1 / Math.sqrt(length);
      const uniform = algorithms.random(gpu, type, length, { seed: 1, min: 0, max: 100 });
      await trial.expect("the mean of 0 to 100", moment(uniform, 1), 50, 1 + 150 * error);
      if (type !== "half" && type !== "float" && type !== "double") return;
      const normal = algorithms.random(gpu, type, length, { seed: 1, distribution: "normal" });
      await trial.expect("the variance of normal numbers", moment(normal, 2), 1, 8 * error);
    },
  },

  matmul: {
    types: ["float"],
    takes: ["float", "double"],
    async run(trial) {
      const side = Math.floor(Math.sqrt(trial.length) / 3);
      // Square, and thin either way: each has tiles of its own.
      for (const [m, n, k] of [
        [side, side + 2, side + 4],
        [side, 1, side],
        [3, 5, 8 * side],
      ] as const) {
        const [[a, as], [b, bs]] = [trial.input(m * k), trial.input(k * n)];
        const cell = (row: number, column: number) =>
          total(range(k).map((i) => at(as, row * k + i) * at(bs, i * n + column)));
        const expected = range(m * n).map((i) => cell(Math.floor(i / n), i % n));
        const product = algorithms.matmul(a as DeviceArray<"float">, b as DeviceArray<"float">, { m, n, k });
        await trial.expect(`${m}×${k} by ${k}×${n}`, product, expected);
      }
    },
  },
  transpose: {
    types: ["float"],
    async run(trial) {
      const [rows, columns] = [37, Math.floor(trial.length / 37)];
      const [x, values] = trial.input(rows * columns);
      const expected = range(rows * columns).map((i) => at(values, (i % rows) * columns + Math.floor(i / rows)));
      await trial.expect(`${rows}×${columns}`, algorithms.transpose(x, { rows, columns }), expected);
    },
  },
} satisfies Record<string, Check>;
