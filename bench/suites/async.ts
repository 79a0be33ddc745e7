import {
  createUserEvent,
  enqueueKernel,
  finish,
  finishAsync,
  readBufferI32,
  setArgBuffer,
  setArgInt,
  setUserEventStatus,
  unwrap,
  waitAsync,
} from "bun-opencl";
import type { Bench, Suite } from "../harness/bench.ts";
import { bytesOf, equalTo } from "../harness/data.ts";
import { bufferOf, CHAIN_LENGTH, chain, chainAfter, kernelOf, poison } from "../workloads.ts";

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

/** A kernel of one work-item that runs for about this long. */
function busyFor(bench: Bench, milliseconds: number) {
  const { queue } = bench;
  const handles = new DisposableStack();
  const kernel = handles.use(kernelOf(bench, "busy", BUSY));
  const out = handles.use(bufferOf(bench, poison(1)));
  unwrap(setArgBuffer(kernel, 1, out));
  const launch = () => unwrap(enqueueKernel(queue, kernel, [1]));
  const millisecondsOf = (turns: number) => {
    unwrap(setArgInt(kernel, 0, turns));
    const start = performance.now();
    launch();
    unwrap(finish(queue));
    return performance.now() - start;
  };
  millisecondsOf(1);
  const turns = Math.min(Math.round((4e6 * milliseconds) / millisecondsOf(4e6)), 2 ** 31 - 1);
  unwrap(setArgInt(kernel, 0, turns));
  return {
    launch,
    result: () => unwrap(readBufferI32(queue, out, 1)),
    check: equalTo(busyResult(turns)),
    [Symbol.dispose]: () => handles.dispose(),
  };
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
    using busy = busyFor(bench, 1000);
    busy.launch();
    await measureWait(bench, "a kernel", async () => unwrap(await finishAsync(bench.queue)));
    busy.check(bytesOf(busy.result()));
  },

  /** These outlast the polling on every turn, and are short enough for a late timer to show. */
  async "kernels of a few milliseconds"(bench) {
    const { queue } = bench;
    for (const milliseconds of [2.2, 3.3, 10]) {
      using busy = busyFor(bench, milliseconds);
      const waitingBy = (wait: typeof finish | typeof finishAsync) => ({
        async run(launches: number) {
          for (let step = 0; step < launches; step++) {
            busy.launch();
            unwrap(await wait(queue));
          }
        },
        result: busy.result,
      });
      await bench.race({
        title: `awaiting a kernel of about ${milliseconds} ms`,
        rounds: 10,
        repeats: 5,
        job: { name: "", size: 0 },
        ours: waitingBy(finishAsync),
        rivals: { "blocking finish": { ...waitingBy(finish), gpu: { timeAtMost: 1.1 } } },
        check: busy.check,
      });
    }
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
} satisfies Suite;
