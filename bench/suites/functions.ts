import { map } from "bun-opencl/algorithms";
import type { Kernel } from "bun-opencl/compute";
import { capture } from "../../src/codegen/function/capture.ts";
import { translate } from "../../src/codegen/function/translate.ts";
import byHand from "../functions/by-hand.cl" with { type: "text" };
import { FIFTY_LINES } from "../functions/fifty-lines.ts";
import { KERNELS, SHA_K } from "../functions/kernels.ts";
import { timeInNumba } from "../functions/numba.ts";
import { WORKLOADS } from "../functions/workloads.ts";
import type { Bench, Suite } from "../harness/bench.ts";
import { interleave, type Local, median, timed } from "../harness/race.ts";

const ROUNDS = 15;

async function raceKernel(bench: Bench, name: keyof typeof KERNELS): Promise<void> {
  const { gpu } = bench;
  const workload = WORKLOADS[name](bench);
  const { title, repeats, scalars, type, outLength, launch, check } = workload;
  using held = new DisposableStack();
  const inputs = Object.entries(workload.inputs).map(([input, data]) => [
    input,
    held.use(gpu.array(type, data as Float32Array)),
  ]);
  const outs = [0, 1, 2].map(() => held.use(gpu.zeros(type, outLength)));
  const [theirs, unchecked, checked] = [
    held.use(gpu.compile(byHand, { defines: { SHA_K: SHA_K.join("u, ") } })).kernels[name],
    held.use(KERNELS[name](gpu, { name, checked: false })),
    held.use(KERNELS[name](gpu, { name })),
  ].map((kernel: Kernel, index): Local => {
    const out = outs[index] as (typeof outs)[number];
    const args = { ...scalars, ...Object.fromEntries(inputs), out };
    const run = (count: number) => {
      for (let repeat = 0; repeat < count; repeat++) kernel(args, launch);
      gpu.finishSync();
    };
    return { run, result: () => out.readSync() };
  }) as [Local, Local, Local];

  for (const [mode, ours, speedAtLeast] of [
    ["unchecked", unchecked, 0.95],
    ["checked", checked, 0.95],
  ] as const) {
    const rivals = { "OpenCL C by hand": { ...theirs, gpu: { speedAtLeast }, cpu: { speedAtLeast } } };
    await bench.race({ title: `${title}, ${mode}`, rounds: ROUNDS, repeats, ours, rivals, check });
  }
  if (!/nvidia/i.test(gpu.info.vendor)) return;
  try {
    const numba = timeInNumba(name, workload, outs[0]?.byteSize as number);
    const [seconds = []] = (await interleave([timed(checked)], { rounds: ROUNDS, repeats }, () => {})).values();
    bench.figure(`${title}, checked: speed beside Numba's unchecked`, numba / median(seconds), "×");
  } catch (error) {
    bench.fail(`${title}, Numba`, error);
  }
}

export default {
  ...Object.fromEntries(
    Object.keys(KERNELS).map((name) => [name, (bench: Bench) => raceKernel(bench, name as keyof typeof KERNELS)]),
  ),

  translation(bench) {
    const array = { kind: "array", type: "float", writable: true } as const;
    const fields = { rays: array, spheres: array, image: array };
    const time = () => {
      const start = performance.now();
      translate(capture("a kernel", FIFTY_LINES), {
        name: "trace",
        inputs: [{ kind: "record", fields }, { kind: "item" }],
        result: { kind: "nothing" },
        isKernel: true,
      });
      return performance.now() - start;
    };
    const times = Array.from({ length: 21 }, time);
    bench.figure("translating 50 lines, the first time", times[0] as number, "ms");
    bench.figure("translating 50 lines, the median of the next 20", median(times.slice(1)), "ms", { atMost: 5 });
  },

  async repeatedMap(bench) {
    const { gpu } = bench;
    using x = gpu.zeros("float", 256);
    using out = gpu.zeros("float", 256);
    const gain = Math.random();
    const forms = [
      () => map({ x, a: 2 }, "a * x + 1", { out }),
      () => map({ x, a: 2 }, ({ x, a }) => a * x + 1, { out }),
      () => map({ x }, ({ x }) => gain * x + 1, { out, uses: () => ({ gain }) }),
    ].map((call) => ({
      async time(repeats: number) {
        const start = performance.now();
        for (let repeat = 0; repeat < repeats; repeat++) call();
        const seconds = (performance.now() - start) / 1000;
        await gpu.finish();
        return seconds;
      },
      result: () => out.readSync(),
    }));
    const samples = await interleave(forms, { rounds: 100, repeats: 500 }, (_, error) =>
      bench.fail("a repeated map", error),
    );
    const [string = [], ...functions] = samples.values();
    for (const [index, title] of ["an arrow function", "an arrow function with uses"].entries()) {
      const extra = median((functions[index] ?? []).map((seconds, round) => seconds - (string[round] as number)));
      bench.figure(`a repeated map: what ${title} costs beyond a string`, 1e6 * extra, "µs", { atMost: 1 });
    }
  },
} satisfies Suite;
