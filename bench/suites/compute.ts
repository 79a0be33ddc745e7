import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Launch } from "bun-opencl/compute";
import type { Bench, Suite } from "../harness/bench.ts";
import { runBun } from "../harness/child.ts";
import { equalTo, randomFloats } from "../harness/data.ts";
import { measureGrowth } from "../harness/memory.ts";
import { type Local, median } from "../harness/race.ts";
import { CHAIN_LENGTH, KERNELS, LAUNCHES, raceLaunches } from "../workloads.ts";

const SIGNATURES = `
  kernel void link(int step, float weight, global const uint* from, global uint* to);
  kernel void saxpy(float a, global const float* x, global const float* y, global float* out);`;

const compileKernels = ({ gpu }: Bench) => gpu.compile(KERNELS, { signature: SIGNATURES }).kernels;

const DOUBLING = `
  #define INDEX (get_global_id(0) + size.x * (get_global_id(1) + size.y * get_global_id(2)))
  kernel void exact(uint3 size, global const float* x, global float* out) { out[INDEX] = 2 * x[INDEX]; }
  kernel void guarded(uint3 size, global const float* x, global float* out) {
    if (get_global_id(0) < size.x && get_global_id(1) < size.y && get_global_id(2) < size.z) out[INDEX] = 2 * x[INDEX];
  }`;

/** Primes on every axis, and the group that a careful programmer would round them up to. */
const PRIME_GRIDS = [
  { gpu: [67_108_859], cpu: [4_194_301], byHand: [256] },
  { gpu: [1_000_003], cpu: [100_003], byHand: [256] },
  { gpu: [8191, 8209], cpu: [2039, 2053], byHand: [32, 8] },
  { gpu: [401, 409, 419], cpu: [157, 163, 167], byHand: [32, 4, 2] },
];

/** The milliseconds of each compile in a new process that has this cache. */
function compileTimes(cache: string): number[] {
  return JSON.parse(runBun([join(import.meta.dir, "../compile-times.ts")], { BUN_OPENCL_CACHE_DIR: cache }));
}

export default {
  async launch(bench) {
    const { gpu } = bench;
    const { link } = compileKernels(bench);
    using x = gpu.zeros("uint", CHAIN_LENGTH);
    using y = gpu.zeros("uint", CHAIN_LENGTH);
    function run(repeats: number): void {
      for (let step = 0; step < repeats; step++) {
        link({ step, weight: step % 7, from: step & 1 ? y : x, to: step & 1 ? x : y }, { global: CHAIN_LENGTH });
      }
      gpu.finishSync();
    }
    await raceLaunches(bench, "typed launch with 4 arguments", { run, result: () => x.readSync() }, () => {
      for (let done = 0; done < 400_000; done += LAUNCHES) run(LAUNCHES);
    });
  },

  async "any length"(bench) {
    const { gpu } = bench;
    const { exact, guarded } = gpu.compile(DOUBLING).kernels;
    for (const { byHand, ...grids } of PRIME_GRIDS) {
      const global = bench.pick(grids.gpu, grids.cpu);
      const size = [...global, 1, 1].slice(0, 3);
      const data = randomFloats(global.reduce((items, length) => items * length));
      using x = gpu.array(data);
      using outputs = new DisposableStack();
      const contender = (kernel: typeof exact, launch: Launch): Local => {
        const out = outputs.use(gpu.empty("float", data.length).fill(Number.NaN));
        return {
          run(repeats) {
            for (let i = 0; i < repeats; i++) kernel({ size, x, out }, launch);
            gpu.finishSync();
          },
          result: () => out.readSync(),
        };
      };
      const rounded = byHand.map((group, axis) => group * Math.ceil((global[axis] as number) / group));
      const target = { timeAtMost: 1.1 };
      await bench.race({
        title: `a launch of ${global.join(" × ")} without a local size`,
        rounds: 20,
        repeats: 10,
        ours: contender(exact, { global }),
        rivals: {
          "rounded by hand": { ...contender(guarded, { global: rounded, local: byHand }), gpu: target, cpu: target },
          roundUp: contender(guarded, { global, roundUp: true }),
        },
        check: equalTo(data.map((value) => 2 * value)),
      });
    }
  },

  "new lengths"(bench) {
    const { gpu } = bench;
    // A kernel that no run has had before, since PoCL keeps what it compiles.
    const { add } = gpu.compile(`kernel void add(global long* x) { x[get_global_id(0)] += ${Date.now()}; }`).kernels;
    using x = gpu.zeros("long", 10_000);
    const milliseconds = Array.from({ length: 101 }, (_, step) => {
      const start = performance.now();
      add({ x }, { global: 101 + 97 * step });
      gpu.finishSync();
      return performance.now() - start;
    });
    bench.figure("the first launch of each new length", median(milliseconds), "ms", { atMost: 1 });
  },

  pool(bench) {
    const repeats = 10_000;
    const microseconds = Array.from({ length: 21 }, () => {
      const start = performance.now();
      for (let i = 0; i < repeats; i++) bench.gpu.empty("float", 2 ** 20).dispose();
      return ((performance.now() - start) * 1000) / repeats;
    });
    bench.figure("pooled 4 MiB allocation and release", median(microseconds), "µs", { atMost: 2 });
  },

  async memory(bench) {
    const { gpu } = bench;
    const { saxpy } = compileKernels(bench);
    using x = gpu.array(new Float32Array(256).fill(1));
    await measureGrowth(bench, "100,000 rounds of allocate, launch, read and dispose", 100_000, async (rounds) => {
      for (let a = 0; a < rounds; a++) {
        using out = gpu.empty("float", x.length);
        saxpy({ a, x, y: x, out }, { global: x.length });
        const last = (await out.read()).at(-1);
        if (last !== a + 1) throw new Error(`round ${a} gave ${last}`);
      }
    });
  },

  cache(bench) {
    const cache = mkdtempSync(join(tmpdir(), "bun-opencl-bench-"));
    try {
      bench.figure("compile a new program", median(compileTimes(cache)), "ms");
      const [first = Number.NaN, ...later] = compileTimes(cache);
      bench.figure("compile a cached program, the first of a process", first, "ms");
      bench.figure("compile a cached program", median(later), "ms", { atMost: 5 });
    } finally {
      rmSync(cache, { recursive: true, force: true });
    }
  },
} satisfies Suite;
