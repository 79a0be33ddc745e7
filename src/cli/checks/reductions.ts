import { argmax, argmin, dot, histogram, max, mean, min, reduce, sum } from "../../algorithms/index.ts";
import { at, greatest, least, type Numbers, range, total, transposed } from "./plain.ts";
import { type Check, FLOATS, type Input, type Outcome } from "./trial.ts";

interface Reduction {
  (x: Input): Outcome;
  (x: Input, options: { axis: number }): Outcome;
}

function overAll(reduction: Reduction, expected: (values: Numbers) => number, tolerance = 0): Check {
  return {
    types: ["float"],
    async run(trial) {
      const [x, values] = trial.input();
      await trial.expect("all elements", reduction(x), expected(values), tolerance);
    },
  };
}

/** The reductions share their kernels, so two of them try the axes for all. */
function alongAxes(reduction: Reduction, expected: (values: Numbers) => number): Check {
  return {
    ...overAll(reduction, expected),
    async more(trial) {
      const [m, rows] = trial.matrix();
      await trial.expect("each column", reduction(m, { axis: 0 }), transposed(rows).map(expected));
      await trial.expect("each row", reduction(m, { axis: 1 }), rows.map(expected));
    },
  };
}

export const REDUCTION_CHECKS = {
  reduce: {
    types: ["int"],
    async run(trial) {
      const [x, values] = trial.input();
      const found = reduce({ x }, { map: "x + 1", op: "a + b", identity: 0, type: x.type });
      await trial.expect("the sum of x + 1", found, total(values) + values.length);
    },
    async more(trial) {
      const [x, values] = trial.input();
      const found = await reduce(x, {
        map: "(long2)(1, x)",
        op: "a + b",
        identity: [0, 0],
        type: "long",
        skipNaN: true,
      });
      await trial.expect("a count and a sum", found, [values.length, total(values)]);
      await trial.expect("the greatest", reduce(x, { op: "a > b ? a : b", identity: 0 }), greatest(values));
    },
  },
  sum: alongAxes(sum, total),
  mean: overAll(mean, (values) => total(values) / values.length, 1e-4),
  min: overAll(min, least),
  max: overAll(max, greatest),
  argmin: alongAxes(argmin, (values) => values.indexOf(least(values))),
  argmax: overAll(argmax, (values) => values.indexOf(greatest(values))),
  dot: {
    types: ["float"],
    async run(trial) {
      const [[x, xs], [y, ys]] = [trial.input(), trial.input(trial.length, 3)];
      await trial.expect("all elements", dot(x, y), total(xs.map((value, i) => value * at(ys, i))));
    },
  },
  histogram: {
    types: ["int", "float"],
    async run(trial) {
      const [x, values] = trial.input();
      const counts = range(64).map((bin) => values.filter((value) => value === bin).length);
      await trial.expect("64 bins", histogram(x, { bins: 64, min: 0, max: 64 }), counts);
    },
    // Edges that need a table, and a range that floats take from the data.
    async more(trial) {
      const values = [0, 63, ...trial.numbers()];
      const x = trial.upload(values);
      const binOf = (value: number) => Math.min(Math.floor((4 * value) / 63), 3);
      const quarters = range(4).map((bin) => values.filter((value) => binOf(value) === bin).length);
      await trial.expect("4 bins", histogram(x, { bins: 4, min: 0, max: 63 }), quarters);
      const sums = range(4).map((bin) => total(values.filter((value) => binOf(value) === bin)));
      const weights = trial.gpu.array("float", values);
      await trial.expect("weights", histogram(x, { bins: 4, min: 0, max: 63, weights }), sums);
      if (FLOATS.some((type) => type === trial.type))
        await trial.expect("the data's range", histogram(x, { bins: 4 }), quarters);
    },
  },
} satisfies Record<string, Check>;
