// TypeScript functions, translated for the device, against JavaScript running the very same functions.

import { map } from "../../algorithms/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { at, range, total } from "./plain.ts";
import type { Check } from "./trial.ts";

function whole({ x }: { x: number }, i: number): number {
  let hash = Math.imul(x - 20, 0x9e3779b9) ^ (i << 7);
  for (let round = 0; round < x % 4; round++) hash = (hash >>> 3) + Math.clz32(hash) - Math.floor((x - 30) / 7);
  return (hash % 1000) + (Math.trunc((i * 2 ** 30 + x) / 3) % 7) + (x % 3) ** 2;
}

function real({ x }: { x: number }): number {
  const t = (x - 31.75) / 32;
  const waves = Math.sin(t) + Math.cos(t) + Math.tan(t) + Math.asin(t) + Math.atan2(t, 2) + Math.tanh(t);
  const growth = Math.exp(t) + Math.log1p(t) + Math.sqrt(t + 1) + Math.cbrt(t) + Math.hypot(t, 1) + (t + 2) ** 1.5;
  const steps = Math.round(4 * t) + Math.sign(t) + Math.max(t, 0) + Math.min(t, 0) + (t % 0.25);
  return Number.isFinite(t) ? waves + growth + steps : 0;
}

const GROUP = 16;
/** What the seed 1 gives on every device. */
const DICE = [3, 2, 2, 1];

export const FUNCTION_CHECKS = {
  functions: {
    types: ["float"],
    takes: ["uchar", "int", "half", "float", "double"],
    async run(trial) {
      const [input, values] = trial.input();
      const x = input as DeviceArray<"float">;
      const expected = values.map((x) => real({ x }));
      await trial.expect("Math", map({ x }, real, { type: "float" }), expected, 1e-3);
    },
    async more(trial) {
      const { gpu } = trial;
      const values = trial.numbers(20 * GROUP);
      const x = gpu.array("int", values);
      const expected = values.map((x, i) => whole({ x }, i));
      await trial.expect("whole numbers", map({ x }, whole, { type: "int" }), expected);

      const [grid, lookup] = [x.reshape([20, GROUP]), { a: x.reshape([20, GROUP]).permute() }];
      const diagonally = values.map((_, i) =>
        at(values, ((i - (i % GROUP) + GROUP) % x.length) + Math.abs((i % GROUP) - 1)),
      );
      const wrapped = map(grid, (_, { a }, [y, x]) => a.get(Math.abs(x - 1), y + 1), { lookup, border: "wrap" });
      await trial.expect("a border", wrapped, diagonally);
      const dice = map(gpu, 4, () => Math.floor(Math.random() * 6), { seed: 1, type: "int" });
      await trial.expect("Math.random", dice, DICE);

      const tally = gpu.kernel({ x: "int[]", counts: "uint[]", sums: "float[]" }, ({ x, counts, sums }, item) => {
        const tile = item.localArray("int", 16);
        tile[item.local.x] = x[item.x] as number;
        item.barrier();
        const mirrored = tile[15 - item.local.x] as number;
        Atomics.add(counts, mirrored % 2, 1);
        item.atomicAdd(sums, item.local.x, mirrored);
      });
      const [counts, sums] = [gpu.zeros("uint", 2), gpu.zeros("float", GROUP)];
      tally({ x, counts, sums }, { global: x.length, local: GROUP });
      const odd = total(values.map((value) => value % 2));
      await trial.expect("atomic counts", counts, [values.length - odd, odd]);
      const columns = range(GROUP).map((lane) =>
        total(range(20).map((row) => at(values, (row + 1) * GROUP - 1 - lane))),
      );
      await trial.expect("sums through local memory", sums, columns);
    },
  },
} satisfies Record<string, Check>;
