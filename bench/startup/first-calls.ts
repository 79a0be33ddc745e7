// Prints the microseconds that one piece of small work takes, in its first hundred repeats and once the JIT is done.
import { map, random, sum } from "bun-opencl/algorithms";
import { open } from "bun-opencl/compute";
import { softmax, trainingStep } from "../fusion/programs.ts";
import { median } from "../harness/race.ts";

const REPEATS = 100;
const WARM_UP_MS = 500;

using gpu = open();
const floats = (...shape: number[]) => random(gpu, "float", shape, { seed: 1 });
const [x, y] = [floats(8, 32), floats(8, 32)];
const network = { x, labels: floats(8, 10), w1: floats(32, 16), w2: floats(16, 10) };
const { add } = gpu.compile("kernel void add(float a, global float* x) { x[get_global_id(0)] += a; }").kernels;

const WORK = {
  "a typed launch": () => add({ a: 2.5, x }, { global: 256 }),
  "a map": () => map({ x, y, a: 2.5 }, ({ x, y, a }) => a * x + y).dispose(),
  "a sum along an axis": () => sum(x, { axis: 1 }).dispose(),
  "a scope of 4 calls": () => gpu.scope(() => softmax({ x })).dispose(),
  "a scope of 13 calls": () => {
    for (const weights of Object.values(gpu.scope(() => trainingStep(network)))) weights.dispose();
  },
};

export type Work = keyof typeof WORK;

function microseconds(repeats: number): number {
  const work = WORK[process.argv[2] as Work];
  const start = performance.now();
  for (let i = 0; i < repeats; i++) work();
  gpu.finishSync();
  return (1000 * (performance.now() - start)) / repeats;
}

// The very first builds its programs.
microseconds(1);
const first = microseconds(REPEATS);
for (const end = performance.now() + WARM_UP_MS; performance.now() < end; ) microseconds(REPEATS);
console.log(JSON.stringify([first, median(Array.from({ length: 21 }, () => microseconds(REPEATS)))]));
