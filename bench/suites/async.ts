import {
  createUserEvent,
  enqueueKernel,
  finish,
  finishAsync,
  readBufferAsync,
  readBufferI32,
  setArgBuffer,
  setArgInt,
  setUserEventStatus,
  unwrap,
  waitAsync,
  writeBufferAsync,
} from "bun-opencl";
import type { Bench, Suite } from "../harness/bench.ts";
import { bytesOf, equalTo, randomFloats } from "../harness/data.ts";
import { measureStall } from "../harness/stall.ts";
import { bufferOf, CHAIN_LENGTH, chain, chainAfter, kernelOf, poison, transferLength } from "../workloads.ts";

// The shift keeps a compiler from folding the turns together.
const BUSY = `kernel void busy(int turns, global uint* out) {
  uint value = 1;
  for (int i = 0; i < turns; i++) value = (value ^ (value >> 15)) * 2654435761u + 1u;
  out[0] = value;
}`;

function busyResult(turns: number): Int32Array {
  let value = 1;
  for (let i = 0; i < turns; i++) value = (Math.imul(value ^ (value >>> 15), 2654435761) + 1) | 0;
  return Int32Array.of(value);
}

/** Every thread of the process counts, the driver's too. */
async function measureWait(bench: Bench, subject: string, wait: () => Promise<unknown>): Promise<void> {
  const [usage, start] = [process.cpuUsage(), performance.now()];
  await wait();
  const [{ user, system }, milliseconds] = [process.cpuUsage(usage), performance.now() - start];
  const title = `waiting ${(milliseconds / 1000).toFixed(1)} s for ${subject}`;
  bench.figure(title, (100 * (user + system)) / 1000 / milliseconds, "% of a core", { atMost: 5 });
}

export default {
  async "user event"(bench) {
    using event = unwrap(createUserEvent(bench.context));
    // Lets the JIT and the collector finish with the start of the process.
    await Bun.sleep(200);
    setTimeout(() => unwrap(setUserEventStatus(event, 0)), 1000);
    await measureWait(bench, "a user event", async () => unwrap(await waitAsync([event])));
  },

  async "long kernel"(bench) {
    // Elsewhere the kernel itself would fill a core.
    if (!bench.onGpu) return;
    const { queue } = bench;
    using kernel = kernelOf(bench, "busy", BUSY);
    using out = bufferOf(bench, poison(1));
    unwrap(setArgBuffer(kernel, 1, out));
    const launch = (turns: number) => {
      unwrap(setArgInt(kernel, 0, turns));
      unwrap(enqueueKernel(queue, kernel, [1]));
    };
    const secondsOf = (turns: number) => {
      const start = performance.now();
      launch(turns);
      unwrap(finish(queue));
      return (performance.now() - start) / 1000;
    };
    secondsOf(1);
    const turns = Math.min(Math.round(4e6 / secondsOf(4e6)), 2 ** 31 - 1);
    launch(turns);
    await measureWait(bench, "a kernel", async () => unwrap(await finishAsync(queue)));
    equalTo(busyResult(turns))(bytesOf(unwrap(readBufferI32(queue, out, 1))));
  },

  async "launch and await"(bench) {
    const repeats = 200;
    using links = chain(bench);
    await bench.race({
      title: "launch and await, against a launch and a blocking finish",
      rounds: 60,
      repeats,
      job: { name: "launch", size: CHAIN_LENGTH, waitEach: true },
      ours: {
        async run(launches) {
          for (let step = 0; step < launches; step++) {
            links.launch(step);
            unwrap(await finishAsync(bench.queue));
          }
        },
        result: links.result,
      },
      rivals: { C: { peer: "c", gpu: { timeAtMost: 1.5 } }, PyOpenCL: { peer: "pyopencl" } },
      check: equalTo(chainAfter(repeats)),
    });
  },

  async transfers(bench) {
    const { queue } = bench;
    const data = randomFloats(transferLength(bench));
    const received = poison(data.length);
    const size = `${data.byteLength / 2 ** 20} MiB`;
    using buffer = bufferOf(bench, received);
    await measureStall(bench, `async write, ${size}`, async () => unwrap(await writeBufferAsync(queue, buffer, data)));
    await measureStall(bench, `async read, ${size}`, async () =>
      unwrap(await readBufferAsync(queue, buffer, received)),
    );
    equalTo(data)(bytesOf(received));
  },
} satisfies Suite;
