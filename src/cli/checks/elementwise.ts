import { arange, cast, linspace, map, random, stencil } from "../../algorithms/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import type { ScalarName } from "../../layout/index.ts";
import { at, range, total, transposed } from "./plain.ts";
import { type Check, FLOATS, type FloatName, type Outcome, valuesOf } from "./trial.ts";

const isFloat = (type: ScalarName): type is FloatName => FLOATS.some((name) => name === type);

export const ELEMENTWISE_CHECKS = {
  map: {
    types: ["float"],
    async run(trial) {
      const [[x, xs], [y, ys]] = [trial.input(), trial.input()];
      const expected = xs.map((value, i) => 2 * value + at(ys, i));
      await trial.expect("a * x + y", map({ x, y, a: 2 }, "a * x + y"), expected);
    },
    async more(trial) {
      const [m, rows] = trial.matrix();
      const [bias, biases] = trial.input(rows.length);
      const expected = transposed(rows).flatMap((row) => row.map((value, i) => value + at(biases, i)));
      await trial.expect("a view plus a row", map({ m: m.permute(), bias }, "m + bias"), expected);
      await trial.expect("a copy of a view", m.permute().copy(), transposed(rows).flat());
    },
  },
  stencil: {
    types: ["float"],
    takes: ["int", "float", "double"],
    async run(trial) {
      const [m, rows] = trial.matrix();
      const expected = rows.slice(1).flatMap((row, y) => row.slice(1).map((right, x) => right - at(rows[y] ?? [], x)));
      await trial.expect(
        "an interior",
        stencil(m as DeviceArray<"float">, (m) => m(0, 1) - m(-1, 0)),
        expected,
      );
    },
  },

  cast: {
    types: ["half"],
    async run(trial) {
      const [x, values] = trial.input();
      await trial.expect("to float and back", cast(cast(x, "float"), trial.type), values);
    },
  },
  arange: {
    types: ["int"],
    async run(trial) {
      const expected = range(40).map((i) => 5 + 3 * i);
      await trial.expect("5 to 125 by 3", arange(trial.gpu, trial.type, 5, 125, 3), expected);
    },
  },
  linspace: {
    types: ["float"],
    takes: FLOATS,
    async run(trial) {
      const expected = range(101).map((i) => i / 4);
      await trial.expect("0 to 25", linspace(trial.gpu, trial.type as "float", 0, 25, 101), expected, 1e-5);
    },
  },

  random: {
    types: ["float"],
    async run(trial) {
      const { gpu, type, length } = trial;
      const known = random(gpu, "uint", 4, { seed: 0 });
      await trial.expect("Philox's published answer", known, [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
      const moment = async (x: Outcome, power: number) =>
        total(Array.from(await valuesOf(x), (value) => Number(value) ** power)) / length;
      // Each tolerance is over five standard errors.
      const error = 1 / Math.sqrt(length);
      const uniform = random(gpu, type, length, { seed: 1, min: 0, max: 100 });
      await trial.expect("the mean of 0 to 100", moment(uniform, 1), 50, 1 + 150 * error);
      if (!isFloat(type)) return;
      const normal = random(gpu, type, length, { seed: 1, distribution: "normal" });
      await trial.expect("the variance of normal numbers", moment(normal, 2), 1, 8 * error);
    },
  },
} satisfies Record<string, Check>;
