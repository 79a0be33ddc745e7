// Run by builds.test.ts under each of Bun's ways to rewrite code.

import { open } from "../../../src/compute/index.ts";
import * as outside from "./outside.ts";

const STEPS = [1, 10, 100];
enum Sign {
  None,
  Some,
}

export async function run(gain: number): Promise<number[]> {
  await using gpu = open({ cache: false });
  const isLoaded = () => Object.keys(require.cache).some((path) => /acorn|function\/compile/.test(path));
  if (isLoaded()) throw new Error("The compiler was loaded before any function needed it.");
  const kernel = gpu.kernel(
    { x: "int[]", out: "float[]" },
    ({ x, out }, item) => {
      const value = x[item.x] as number;
      let least = Infinity;
      let total = 0;
      const totals = new Array<number>(2).fill(0);
      if (value < Sign.None) return;
      for (let round = 0; round < outside.ROUNDS; round++) {
        function stepped(by: number): number {
          return value * by + round;
        }
        total += stepped(STEPS[round] as number);
        least = Math.min(least, outside.half(total));
        totals[Sign.Some] = total;
      }
      out[item.x] = (totals[Sign.Some] as number) * gain + least;
      if (item.x === 1) console.log(`100% "${value}"`, [total, least], 5n);
    },
    { uses: () => ({ outside, Sign, STEPS, gain }) },
  );
  const out = gpu.zeros("float", 3);
  kernel({ x: gpu.array("int", [-1, 3, 4]), out }, { global: 3 });
  return Array.from(await out.read());
}
