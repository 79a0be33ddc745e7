import {
  concat,
  map,
  pad,
  reduceByKey,
  scatter,
  searchSorted,
  stack,
  take,
  takeAlongAxis,
  unique,
} from "../../algorithms/index.ts";
import { ascending, at, range, total } from "./plain.ts";
import type { Check } from "./trial.ts";

export const INDEXING_CHECKS = {
  take: {
    types: ["float"],
    async run(trial) {
      const [x, values] = trial.input();
      const indices = trial.numbers(trial.length, trial.length);
      const expected = indices.map((i) => at(values, i));
      await trial.expect("scattered indices", take(x, trial.gpu.array("int", indices)), expected);
    },
    async more(trial) {
      const { gpu, length } = trial;
      const [[x, values], backwards] = [trial.input(), gpu.array("int", range(length).reverse())];
      const fused = gpu.scope(() => map({ x: take(x, backwards) }, "x"));
      await trial.expect("inside a map", fused, values.toReversed());
    },
  },
  scatter: {
    types: ["float", "int"],
    async run(trial) {
      const { gpu, type } = trial;
      const [[x, values], keys] = [trial.input(), trial.numbers(trial.length, 37)];
      const expected = range(37).map((key) => total(values.filter((_, i) => keys[i] === key)));
      const totals = scatter(gpu.zeros(type, 37), gpu.array("int", keys), x, { op: "add" });
      await trial.expect("adding into 37 elements", totals, expected);
    },
    async more(trial) {
      const { gpu, type, length } = trial;
      const [x, values] = trial.input();
      const backwards = gpu.array("int", range(length).reverse());
      await trial.expect("setting", scatter(gpu.zeros(type, length), backwards, x), values.toReversed());
      const expected = values.toReversed().map((value) => Math.max(value, 30));
      await trial.expect(
        "the greater",
        scatter(trial.upload(values.map(() => 30)), backwards, x, { op: "max" }),
        expected,
      );
    },
  },
  searchSorted: {
    types: ["float"],
    async run(trial) {
      const [[x, values], sorted] = [trial.input(), ascending(trial.numbers(101))];
      const expected = values.map((value) => sorted.filter((other) => other < value).length);
      await trial.expect("among 101 elements", searchSorted(trial.upload(sorted), x), expected);
    },
  },
  unique: {
    types: ["float"],
    async run(trial) {
      const [x, values] = trial.input();
      await trial.expect("distinct values", unique(x), ascending([...new Set(values)]));
    },
  },
  reduceByKey: {
    types: ["float"],
    async run(trial) {
      const [[x, values], keys] = [trial.input(), trial.numbers(trial.length, 7)];
      const expected = range(7).map((key) => total(values.filter((_, i) => keys[i] === key)));
      await trial.expect("the sums of 7 keys", (await reduceByKey(trial.gpu.array("int", keys), x)).values, expected);
    },
  },
  pad: {
    types: ["float"],
    async run(trial) {
      const [x, values] = trial.input();
      await trial.expect("mirrored", pad(x, 1, { border: "mirror" }), [
        at(values, 1),
        ...values,
        at(values, x.length - 2),
      ]);
    },
  },
  concat: {
    types: ["float"],
    async run(trial) {
      const [[a, aRows], [b, bRows]] = [trial.matrix(), trial.matrix()];
      const expected = aRows.flatMap((row, i) => row.concat(bRows[i] ?? []));
      await trial.expect("side by side", concat([a, b], { axis: 1 }), expected);
    },
  },
  stack: {
    types: ["float"],
    async run(trial) {
      const [[a, firsts], [b, seconds]] = [trial.input(), trial.input()];
      const expected = firsts.flatMap((first, i) => [first, at(seconds, i)]);
      await trial.expect("in pairs", stack([a, b], { axis: 1 }), expected);
    },
  },
  takeAlongAxis: {
    types: ["float"],
    async run(trial) {
      const [m, rows] = trial.matrix();
      const indices = trial.gpu.array("int", range(rows.length)).reshape([-1, 1]);
      await trial.expect(
        "the diagonal",
        takeAlongAxis(m, indices, { axis: 1 }),
        rows.map((row, i) => at(row, i)),
      );
    },
  },
} satisfies Record<string, Check>;
