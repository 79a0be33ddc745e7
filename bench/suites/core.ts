import { enqueueKernel, finish, readBufferF32, setArgBuffer, setArgFloat, unwrap } from "bun-opencl";
import type { Suite } from "../harness/bench.ts";
import { equalTo, randomFloats } from "../harness/data.ts";
import { measureGrowth } from "../harness/memory.ts";
import { bufferOf, chain, kernelOf, LAUNCHES, poison, raceLaunches } from "../workloads.ts";

export default {
  async launch(bench) {
    using links = chain(bench);
    function run(repeats: number): void {
      for (let step = 0; step < repeats; step++) links.launch(step);
      unwrap(finish(bench.queue));
    }
    await raceLaunches(bench, "set 4 arguments and launch", { run, result: links.result }, () =>
      measureGrowth(bench, "a million launches", 1_000_000, (launches) => {
        for (let done = 0; done < launches; done += LAUNCHES) run(LAUNCHES);
      }),
    );
  },

  async saxpy(bench) {
    const { queue } = bench;
    const length = bench.pick(2 ** 26, 2 ** 22);
    const inputs = [randomFloats(length, 1), randomFloats(length, 2)] as const;
    using kernel = kernelOf(bench, "saxpy");
    using x = bufferOf(bench, inputs[0]);
    using y = bufferOf(bench, inputs[1]);
    using out = bufferOf(bench, poison(length));
    // Doubling is exact, so the result is the same with and without a fused multiply-add.
    unwrap(setArgFloat(kernel, 0, 2));
    for (const [index, buffer] of [x, y, out].entries()) unwrap(setArgBuffer(kernel, index + 1, buffer));
    const expected = new Float32Array(length);
    for (let i = 0; i < length; i++) expected[i] = 2 * (inputs[0][i] as number) + (inputs[1][i] as number);

    await bench.race({
      title: `saxpy, 2^${Math.log2(length)} floats`,
      rounds: 20,
      repeats: bench.pick(20, 5),
      work: (12 * length) / 1e9,
      unit: "GB/s",
      job: { name: "saxpy", size: length },
      inputs,
      ours: {
        run(repeats) {
          for (let i = 0; i < repeats; i++) unwrap(enqueueKernel(queue, kernel, [length]));
          unwrap(finish(queue));
        },
        result: () => unwrap(readBufferF32(queue, out, length)),
      },
      rivals: { C: { peer: "c", gpu: { speedAtLeast: 0.97 } }, PyOpenCL: { peer: "pyopencl" } },
      check: equalTo(expected),
    });
  },
} satisfies Suite;
