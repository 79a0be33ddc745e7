import { affineTransform, butter, label, resample, resize, sosFilter } from "../../signal/index.ts";
import { at, type Numbers, range } from "./plain.ts";
import type { Check } from "./trial.ts";

function filtered(signal: Numbers, [b0, b1, b2, , a1, a2]: ReturnType<typeof butter>[number]): number[] {
  let [first, second] = [0, 0];
  return signal.map((x) => {
    const y = b0 * x + first;
    [first, second] = [b1 * x - a1 * y + second, b2 * x - a2 * y];
    return y;
  });
}

/** Floods each region from its first element. */
function labelled(mask: Numbers, width: number): number[] {
  const labels = mask.map(() => 0);
  let count = 0;
  for (const start of range(mask.length)) {
    if (mask[start] === 0 || labels[start] !== 0) continue;
    count++;
    for (const waiting = [start]; waiting.length > 0; ) {
      const i = waiting.pop() as number;
      if (!mask[i] || labels[i] !== 0) continue;
      labels[i] = count;
      waiting.push(i - width, i + width, i % width > 0 ? i - 1 : i, (i + 1) % width > 0 ? i + 1 : i);
    }
  }
  return labels;
}

const SOME_TYPES = { types: ["float"], takes: ["uchar", "short", "half", "float", "long", "double"] } as const;

export const SIGNAL_CHECKS = {
  sosFilter: {
    ...SOME_TYPES,
    async run(trial) {
      const [[x, values], sections] = [trial.input(), butter(4, 0.05)];
      await trial.expect(
        "one long signal",
        sosFilter(x, sections, { type: x.type }),
        sections.reduce(filtered, values),
        1e-3,
      );
    },
  },
  resample: {
    ...SOME_TYPES,
    async run(trial) {
      // A ramp has no high frequencies to lose, except near its ends.
      const slower = resample(trial.upload(range(126)), 3, 7, { type: trial.type }).slice(10, -10);
      await trial.expect(
        "a ramp",
        slower,
        range(34).map((i) => ((i + 10) * 7) / 3),
        0.1,
      );
    },
  },
  resize: {
    ...SOME_TYPES,
    async run(trial) {
      const [m, rows] = trial.matrix(20, 2 * Math.floor(trial.length / 40));
      // Halving weighs four neighbours by 1, 3, 3 and 1, and the two at the ends by what is left of that.
      const halved = (row: Numbers) =>
        range(row.length / 2).map((i) => {
          const weights = [1, 3, 3, 1].map((weight, k) => (row[2 * i + k - 1] === undefined ? 0 : weight));
          const sum = weights.reduce((sum, weight, k) => sum + weight * (row[2 * i + k - 1] ?? 0), 0);
          return sum / weights.reduce((a, b) => a + b);
        });
      const shape = [20, at(m.shape, 1) / 2];
      await trial.expect(
        "half the width",
        resize(m, shape, { filter: "linear", type: m.type }),
        rows.flatMap(halved),
        1e-4,
      );
    },
    async more(trial) {
      const [m, rows] = trial.matrix();
      const twice = rows.flatMap((row) => [...row, ...row]);
      await trial.expect("the nearest rows", resize(m, [2 * rows.length], { filter: "nearest" }), twice);
    },
  },
  affineTransform: {
    ...SOME_TYPES,
    async run(trial) {
      const [m, rows] = trial.matrix();
      const between = rows.flatMap((row) => row.map((value, x) => (value + at(row, (x + 1) % row.length)) / 2));
      const moved = affineTransform(m, [1, 1], { offset: [0, 0.5], order: 1, border: "wrap", type: m.type });
      await trial.expect("half a pixel along", moved, between);
    },
    async more(trial) {
      const [m, rows] = trial.matrix();
      for (const order of [0, 3] as const) {
        const flipped = affineTransform(m, [-1, 1], { offset: [rows.length - 1, 0], order, type: m.type });
        await trial.expect(`upside down, of order ${order}`, flipped, rows.toReversed().flat(), 1e-3);
      }
    },
  },
  label: {
    ...SOME_TYPES,
    async run(trial) {
      const width = 101;
      const [x, mask] = trial.input(width * Math.floor(trial.length / width), 2.5);
      const { labels } = await label(x.reshape([-1, width]));
      await trial.expect("a speckled mask", labels, labelled(mask, width));
    },
  },
} satisfies Record<string, Check>;
