import { enqueueKernel, readBuffer, setArgBuffer, unwrap, writeBuffer } from "bun-opencl";
import { launch, type RingMode } from "bun-opencl/ring";
import type { Bench, Suite } from "../harness/bench.ts";
import { equalTo } from "../harness/data.ts";
import { median } from "../harness/race.ts";
import { bufferOf, kernelOf, poison } from "../workloads.ts";

const INCREMENT = "kernel void increment(global uint4* message) { *message += 1; }";
const BATCH = 2 ** 15;

/** Each reply is the next message, so one that goes wrong shows in the last. */
function pingPong(exchange: (message: Uint32Array) => Promise<Uint32Array> | Uint32Array) {
  let last: Uint32Array = new Uint32Array(4);
  return {
    async run(repeats: number) {
      last = Uint32Array.of(0, 1, 2, 3);
      for (let trip = 0; trip < repeats; trip++) last = await exchange(last);
    },
    result: () => last,
  };
}

async function incrementer({ gpu }: Bench, owned: AsyncDisposableStack, mode?: RingMode) {
  const ring = owned.use(await launch(gpu, { message: "uint4", reply: "uint4", handler: "emit(message + 1);", mode }));
  const trips = pingPong(async (message) => {
    await ring.sendBatch(message);
    return ring.receiveBatch();
  });
  return { ...trips, ring };
}

/** Sends numbered messages while it checks their replies. Gives messages a second, and how many went wrong. */
async function stream(bench: Bench, count: number, mode?: RingMode) {
  const { gpu } = bench;
  using handled = gpu.zeros("uint", count);
  await using ring = await launch(gpu, {
    message: "uint4",
    reply: "uint4",
    state: { handled },
    handler: "atomic_inc(&handled[message.x]); emit(message + 1);",
    ...bench.pick({ grid: 16, block: 256 }, { block: 256 }),
    mode,
  });
  const messages = new Uint32Array(4 * count);
  for (let word = 0; word < messages.length; word++) messages[word] = (word >> 2) + (word & 3);

  const send = async () => {
    for (let at = 0; at < messages.length; at += 4 * BATCH) await ring.sendBatch(messages.subarray(at, at + 4 * BATCH));
  };
  let wrong = 0;
  const check = (replies: Uint32Array, first: number) => {
    for (let word = 0; word < replies.length; word++) {
      if (replies[word] !== (messages[first + word] as number) + 1) wrong++;
    }
    return replies.length;
  };
  const receive = async () => {
    for (let at = 0; at < messages.length; ) at += check(await ring.receiveBatch(), at);
  };

  const RUNS = 3;
  const rates = [];
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now();
    await Promise.all([send(), receive()]);
    rates.push(count / ((performance.now() - start) / 1000));
  }
  wrong += (await ring.drain()).length + (await handled.read()).filter((times) => times !== RUNS).length;
  return { rate: median(rates), wrong, ...ring.status(), ...ring.metrics() };
}

export default {
  async "round trip"(bench) {
    const { queue } = bench;
    const repeats = 200;
    await using rings = new AsyncDisposableStack();
    const ours = await incrementer(bench, rings);
    bench.note("the ring's transport", ours.ring.status().transport);

    using kernel = kernelOf(bench, "increment", INCREMENT);
    using buffer = bufferOf(bench, poison(4));
    unwrap(setArgBuffer(kernel, 0, buffer));
    const byLaunch = pingPong((message) => {
      unwrap(writeBuffer(queue, buffer, message));
      unwrap(enqueueKernel(queue, kernel, [1]));
      unwrap(readBuffer(queue, buffer, message));
      return message;
    });
    await bench.race({
      title: "a round trip of 16 bytes through a ring",
      rounds: 30,
      repeats,
      ours,
      rivals: {
        "write, launch and read": { ...byLaunch, gpu: { timeAtMost: 1 } },
        "an event-driven ring": await incrementer(bench, rings, "eventDriven"),
      },
      check: equalTo(Uint32Array.of(0, 1, 2, 3).map((word) => word + repeats)),
    });
  },

  async idle(bench) {
    await using rings = new AsyncDisposableStack();
    await (await incrementer(bench, rings)).run(10);
    // Lets the JIT and the collector finish.
    await Bun.sleep(300);
    const [usage, start] = [process.cpuUsage(), performance.now()];
    await Bun.sleep(500);
    const { user, system } = process.cpuUsage(usage);
    bench.figure("an idle ring", (user + system) / 10 / (performance.now() - start), "% of a core", { atMost: 5 });
  },

  async batches(bench) {
    const count = bench.pick(10_000_000, 1_000_000);
    for (const asked of [undefined, "eventDriven"] as const) {
      const { rate, wrong, mode, sent, longestSliceMs } = await stream(bench, count, asked);
      if (wrong > 0) throw new Error(`${wrong} words or messages were wrong, lost or doubled (${mode})`);
      const bounds = asked === undefined ? bench.pick({ atLeast: 20 }, {}) : {};
      bench.figure(`16-byte messages and replies in batches, ${mode}`, rate / 1e6, "M messages/s", bounds);
      bench.figure(`lost or doubled among ${sent / 1e6} million, ${mode}`, wrong, "messages", { atMost: 0 });
      bench.figure(`the longest slice, ${mode}`, longestSliceMs, "ms");
    }
  },
} satisfies Suite;
