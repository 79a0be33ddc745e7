import {
  convolve,
  correlate,
  gaussianFilter,
  maximumFilter,
  medianFilter,
  minimumFilter,
  uniformFilter,
} from "../../signal/index.ts";
import { ascending, at, greatest, least, type Numbers, range, total } from "./plain.ts";
import type { Check, Input, Trial } from "./trial.ts";

type Size = [height: number, width: number];

/** The border that is simplest in JavaScript. */
const border = "wrap";
/** Not every device has the doubles that some types would give. */
const type = "float";
/** A type of each size and kind. The kernels differ no more than that. */
const takes = ["uchar", "short", "half", "float", "long", "double"] as const;

/** A picture that is small enough for JavaScript, and `pick` of the window around each of its pixels. */
function filtered(trial: Trial, [height, width]: Size, pick: (window: Numbers) => number): [Input, number[]] {
  const [m, rows] = trial.matrix(Math.min(height + 2, 11), Math.min(Math.floor(trial.length / 16), 601));
  const around = <Item>(items: readonly Item[], centre: number, size: number): Item[] =>
    range(size).map((k) => items.at((centre - (size >> 1) + k) % items.length) as Item);
  const windowAt = (y: number, x: number) => around(rows, y, height).flatMap((row) => around(row, x, width));
  return [m, rows.flatMap((row, y) => row.map((_, x) => pick(windowAt(y, x))))];
}

async function expectPicks(trial: Trial, filter: typeof medianFilter, size: Size, pick: (window: Numbers) => number) {
  const [m, expected] = filtered(trial, size, pick);
  await trial.expect(`a window of ${size.join("×")}`, filter(m, size, { border }), expected);
}

async function expectMeans(trial: Trial, size: Size): Promise<void> {
  const [m, expected] = filtered(trial, size, (window) => total(window) / window.length);
  await trial.expect(`a window of ${size.join("×")}`, uniformFilter(m, size, { border, type }), expected, 1e-3);
}

const middle = (window: Numbers): number => at(ascending(window), window.length >> 1);
const weighed = (taps: Numbers) => (window: Numbers) => total(window.map((value, k) => value * at(taps, k)));

export const FILTER_CHECKS = {
  gaussianFilter: {
    types: ["uchar"],
    async run(trial) {
      const bell = range(25).map((k) => Math.exp(-2 * ((Math.floor(k / 5) - 2) ** 2 + ((k % 5) - 2) ** 2)));
      const [m, expected] = filtered(trial, [5, 5], weighed(bell.map((weight) => weight / total(bell))));
      await trial.expect("a picture", gaussianFilter(m, 0.5, { border, type: m.type }), expected, 0.501);
    },
  },
  uniformFilter: { types: ["float"], takes, run: (trial) => expectMeans(trial, [1, 150]) },
  minimumFilter: { types: ["float"], takes, run: (trial) => expectPicks(trial, minimumFilter, [3, 4], least) },
  maximumFilter: { types: ["uchar"], takes, run: (trial) => expectPicks(trial, maximumFilter, [33, 2], greatest) },
  medianFilter: {
    types: ["float"],
    takes,
    run: (trial) => expectPicks(trial, medianFilter, [3, 3], middle),
    async more(trial) {
      await expectPicks(trial, medianFilter, [9, 14], middle);
      await expectPicks(trial, medianFilter, [1, 127], middle);
    },
  },
  correlate: {
    types: ["float"],
    takes,
    async run(trial) {
      const taps = [trial.numbers(3), trial.numbers(3)];
      const [m, expected] = filtered(trial, [2, 3], weighed(taps.flat()));
      await trial.expect("a few taps", correlate(m, taps, { mode: "same", border, type }), expected);
    },
  },
  convolve: {
    types: ["float"],
    takes: ["float", "half", "double"],
    async run(trial) {
      const taps = trial.numbers(201, 4);
      const [m, expected] = filtered(trial, [1, 201], weighed(taps.toReversed()));
      await trial.expect("many taps", convolve(m, taps, { mode: "same", border, type }), expected, 0.05);
    },
  },
} satisfies Record<string, Check>;
