import {
  enqueueKernel,
  finish,
  readBuffer,
  readBufferF32,
  setArgBuffer,
  setArgFloat,
  unwrap,
  writeBufferF32,
} from "bun-opencl";
import type { Suite } from "../harness/bench.ts";
import { bytesOf, equalTo, randomFloats } from "../harness/data.ts";
import { measureGrowth } from "../harness/memory.ts";
import { median } from "../harness/race.ts";
import {
  bufferOf,
  chain,
  chainAfter,
  kernelOf,
  launchRace,
  poison,
  transferLength,
  transferRace,
} from "../workloads.ts";

function importMilliseconds(entryPoint: string): number {
  const script = `const start = performance.now();
    await import(${JSON.stringify(import.meta.resolve(entryPoint))});
    process.stdout.write(String(performance.now() - start));`;
  const { success, stdout, stderr } = Bun.spawnSync([process.execPath, "-e", script]);
  if (!success) throw new Error(stderr.toString());
  return Number(stdout.toString());
}

export default {
  import(bench) {
    const time = median(Array.from({ length: 15 }, () => importMilliseconds("bun-opencl")));
    bench.figure('import "bun-opencl" in a new process', time, "ms", { atMost: 15 });
  },

  async launch(bench) {
    using links = chain(bench);
    await bench.race(
      launchRace("set 4 arguments and launch", {
        run(repeats) {
          for (let step = 0; step < repeats; step++) links.launch(step);
          unwrap(finish(bench.queue));
        },
        result: links.result,
      }),
    );
  },

  async memory(bench) {
    const batch = 1000;
    using links = chain(bench);
    await measureGrowth(bench, "a million launches", 1_000_000, (launches) => {
      for (let done = 0; done < launches; done += batch) {
        for (let step = 0; step < batch; step++) links.launch(step);
        unwrap(finish(bench.queue));
      }
    });
    equalTo(chainAfter(batch))(bytesOf(links.result()));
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

  async transfers(bench) {
    const { queue } = bench;
    const data = randomFloats(transferLength(bench));
    const received = poison(data.length);
    using buffer = bufferOf(bench, received);
    await bench.race(
      transferRace("write", data, 0.97, {
        run: () => unwrap(writeBufferF32(queue, buffer, data)),
        result: () => unwrap(readBufferF32(queue, buffer, data.length)),
      }),
    );
    await bench.race(
      transferRace("read", data, 0.97, {
        run: () => unwrap(readBuffer(queue, buffer, received)),
        result: () => received,
      }),
    );
  },
} satisfies Suite;
