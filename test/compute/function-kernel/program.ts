// Run by builds.test.ts under each of Bun's ways to rewrite code.

import { open } from "../../../src/compute/index.ts";

const ROUNDS = 3;
const STEPS = [1, 10, 100];
const half = (value: number): number => value * (1 / 2);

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
      if (value < 0) return;
      for (let round = 0; round < ROUNDS; round++) {
        function stepped(by: number): number {
          return value * by + round;
        }
        total += stepped(STEPS[round] as number);
        least = Math.min(least, half(total));
      }
      out[item.x] = total * gain + least;
      if (item.x === 1) console.log(`100% "${value}"`, [total, least], 5n);
    },
    { uses: () => ({ ROUNDS, STEPS, half, gain }) },
  );
  const out = gpu.zeros("float", 3);
  kernel({ x: gpu.array("int", [-1, 3, 4]), out }, { global: 3 });
  return Array.from(await out.read());
}
