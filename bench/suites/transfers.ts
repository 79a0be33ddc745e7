/** Moving typed arrays to and from the device, in both layers of the package. */
import {
  createBuffer,
  readBuffer,
  readBufferAsync,
  readBufferF32,
  unwrap,
  writeBuffer,
  writeBufferAsync,
} from "bun-opencl";
import { map } from "bun-opencl/algorithms";
import { add } from "../algorithms/plain.ts";
import type { Bench, Rival, Suite } from "../harness/bench.ts";
import { bytesOf, equalTo, randomFloats } from "../harness/data.ts";
import type { Local } from "../harness/race.ts";
import { measureStall } from "../harness/stall.ts";
import { poison } from "../workloads.ts";

/** 256 MiB on a GPU. */
let floats: Float32Array | undefined;
const dataFor = (bench: Bench) => (floats ??= randomFloats(bench.pick(2 ** 26, 2 ** 23)));
const sizeOf = (bytes: number) => (bytes < 2 ** 20 ? `${bytes} bytes` : `${bytes / 2 ** 20} MiB`);

/** Some device memory, and the four ways to reach it. Without `into`, a read gives a new array. */
interface Layer extends Disposable {
  write(data: Float32Array): unknown;
  read(into?: Float32Array): Float32Array;
  writeAsync(data: Float32Array): Promise<unknown>;
  readAsync(into?: Float32Array): Promise<Float32Array>;
}

const LAYERS = {
  "device array"({ gpu }: Bench, length: number): Layer {
    const array = gpu.empty("float", length).fill(Number.NaN);
    return {
      write: (data) => array.write(data),
      read: (into) => (into ? array.readSync(into) : array.readSync()),
      writeAsync: (data) => array.writeAsync(data),
      readAsync: (into) => array.read(into),
      [Symbol.dispose]: () => array.dispose(),
    };
  },
  "functional API"({ context, queue }: Bench, length: number): Layer {
    const buffer = unwrap(createBuffer(context, 4 * length));
    return {
      write: (data) => unwrap(writeBuffer(queue, buffer, data)),
      read(into) {
        if (into === undefined) return unwrap(readBufferF32(queue, buffer, length));
        unwrap(readBuffer(queue, buffer, into));
        return into;
      },
      writeAsync: async (data) => unwrap(await writeBufferAsync(queue, buffer, data)),
      // This layer has no awaited read that makes the array. This is the quickest way to make one.
      async readAsync(into = new Float32Array(Buffer.allocUnsafeSlow(4 * length).buffer)) {
        unwrap(await readBufferAsync(queue, buffer, into));
        return into;
      },
      [Symbol.dispose]: () => buffer[Symbol.dispose](),
    };
  },
};

/** Repeats `step`. The output that is checked is that of one more, after `prepare`. */
function stepping(step: () => unknown, prepare: () => unknown, output: () => ArrayBufferView): Local {
  return {
    async run(repeats) {
      for (let i = 0; i < repeats; i++) {
        const stepped = step();
        if (stepped instanceof Promise) await stepped;
      }
    },
    async result() {
      prepare();
      await step();
      return output();
    },
  };
}

/** Each kind of transfer, as blocking work and as awaited work. */
function transfersOf(layer: Layer, sent: Float32Array, received: Float32Array) {
  const clear = () => received.fill(Number.NaN);
  const writing = (write: () => unknown) =>
    stepping(
      write,
      () => layer.write(clear()),
      () => layer.read(received),
    );
  const reading = (read: () => unknown) => stepping(read, clear, () => received);
  let last = new Float32Array(0);
  // Like C, this frees the array before within the time.
  const readingAnew = (read: () => Float32Array | Promise<Float32Array>) =>
    stepping(
      async () => {
        last.buffer.transfer(0);
        last = (await read()) as typeof last;
      },
      () => {},
      () => last,
    );
  return {
    write: [writing(() => layer.write(sent)), writing(() => layer.writeAsync(sent))],
    read: [reading(() => layer.read(received)), reading(() => layer.readAsync(received))],
    "read-new": [readingAnew(() => layer.read()), readingAnew(() => layer.readAsync())],
  } as const;
}

/** The least that our speed over C's should be. */
const TARGETS = { write: 3, read: 2, "read-new": 4 };
const MOST_ASYNC_TIME = 1.3;

async function raceOrdinary(bench: Bench, name: keyof typeof LAYERS): Promise<void> {
  const sent = dataFor(bench);
  const received = poison(sent.length);
  using layer = LAYERS[name](bench, sent.length);
  for (const [job, [blocking, awaited]] of Object.entries(transfersOf(layer, sent, received))) {
    const speedAtLeast = TARGETS[job as keyof typeof TARGETS];
    await bench.race({
      title: `${name}, ${job === "read-new" ? "read into a new array" : job}, ${sizeOf(sent.byteLength)}`,
      rounds: 6,
      repeats: 1,
      work: sent.byteLength / 1e9,
      unit: "GB/s",
      // Where ordinary pages lie moves their speed by over 10%, so C is given ours.
      job: { name: job, size: sent.length, host: job === "write" ? sent : received },
      inputs: [sent],
      ours: blocking,
      rivals: {
        C: { peer: "c", gpu: { speedAtLeast } },
        ...(name === "device array" && job !== "read-new" && { PyOpenCL: { peer: "pyopencl" } }),
        "ours, awaited": { ...awaited, gpu: { speedAtMost: MOST_ASYNC_TIME } },
      },
      check: equalTo(sent),
    });
  }
}

async function racePinned(bench: Bench): Promise<void> {
  const { length, byteLength } = dataFor(bench);
  using sent = bench.gpu.hostArray("float", length);
  using received = bench.gpu.hostArray("float", length);
  sent.view.set(dataFor(bench));
  using layer = LAYERS["device array"](bench, length);
  for (const job of ["write", "read"] as const) {
    await bench.race({
      title: `pinned ${job}, ${sizeOf(byteLength)}`,
      rounds: 6,
      repeats: 1,
      work: byteLength / 1e9,
      unit: "GB/s",
      job: { name: `pinned-${job}`, size: length },
      inputs: [sent.view],
      ours: transfersOf(layer, sent.view, received.view)[job][0],
      rivals: { C: { peer: "c", gpu: { speedAtLeast: 0.95 } }, PyOpenCL: { peer: "pyopencl" } },
      check: equalTo(sent.view),
    });
  }
}

async function raceSmallRead(bench: Bench): Promise<void> {
  const [sent, received] = [randomFloats(1000), poison(1000)];
  for (const [name, layerOf] of Object.entries(LAYERS)) {
    using layer = layerOf(bench, sent.length);
    layer.write(sent);
    const [, awaited] = transfersOf(layer, sent, received).read;
    // As for a launch, the target is judged once the JIT has warmed up.
    await awaited.run(bench.pick(50_000, 1000));
    await bench.race({
      title: `${name}, an awaited read of 1,000 floats, against a blocking one`,
      rounds: 40,
      repeats: 200,
      job: { name: "read", size: sent.length, host: received },
      inputs: [sent],
      ours: awaited,
      rivals: { C: { peer: "c", gpu: { timeAtMost: 1.15 } } },
      check: equalTo(sent),
    });
  }
}

/** The same work with the threads turned off, which for a blocking transfer is the driver's own call. */
function withoutThreads({ run, result }: Local): Rival {
  return {
    async run(repeats) {
      process.env.BUN_OPENCL_TRANSFER_THREADS = "0";
      await run(repeats);
      delete process.env.BUN_OPENCL_TRANSFER_THREADS;
    },
    result,
    // Below the size at which threads start, both are the same code, and differ by the noise.
    gpu: { speedAtLeast: 0.95 },
  };
}

async function raceSizes(bench: Bench): Promise<void> {
  const data = dataFor(bench);
  for (const power of bench.pick([2, 12, 20, 22, 23, 24, 25, 26, 32], [2, 20, 24])) {
    const length = 2 ** power / 4;
    if (4 * length > bench.gpu.info.maxMemAllocSize) continue;
    const [sent, received] = [new Float32Array(length), new Float32Array(length)];
    for (let at = 0; at < length; at += data.length) sent.set(data.subarray(0, length), at);
    using layer = LAYERS["device array"](bench, length);
    for (const job of ["write", "read"] as const) {
      const [ours] = transfersOf(layer, sent, received)[job];
      await bench.race({
        title: `${job}, ${sizeOf(sent.byteLength)}`,
        rounds: power > 28 ? 1 : 10,
        repeats: Math.min(100, Math.ceil(2 ** 24 / sent.byteLength)),
        ours,
        rivals: { "no threads": withoutThreads(ours) },
        check: equalTo(sent),
      });
    }
  }
}

async function measureStalls(bench: Bench): Promise<void> {
  const sent = dataFor(bench);
  const [received, size] = [poison(sent.length), sizeOf(sent.byteLength)];
  using layer = LAYERS["device array"](bench, sent.length);
  await measureStall(bench, `writeAsync, ${size}`, () => layer.writeAsync(sent));
  await measureStall(bench, `read, ${size}`, () => layer.readAsync(received));
  equalTo(sent)(bytesOf(received));
}

async function raceRoundTrip(bench: Bench): Promise<void> {
  const { gpu } = bench;
  const length = bench.pick(2 ** 24, 2 ** 22);
  const [x, y] = [dataFor(bench).subarray(0, length), dataFor(bench).subarray(-length)];
  const out = poison(length);
  const clear = () => out.fill(Number.NaN);
  const onDevice = () => gpu.scope(() => map({ x: gpu.array(x), y: gpu.array(y) }, "x + y").read(out));
  await bench.race({
    title: `adding two arrays of 2^${Math.log2(length)} floats, transfers counted`,
    rounds: 10,
    repeats: 1,
    ours: stepping(onDevice, clear, () => out),
    rivals: {
      "plain loop": {
        ...stepping(
          () => add(x, y, out),
          clear,
          () => out,
        ),
        gpu: { speedAtLeast: 2 },
      },
    },
    check: equalTo(add(x, y, poison(length))),
  });
}

export default {
  // First, so that it counts what the first large transfer of a process sets up.
  stalls: measureStalls,
  "device arrays": (bench) => raceOrdinary(bench, "device array"),
  "functional API": (bench) => raceOrdinary(bench, "functional API"),
  "round trip": raceRoundTrip,
  "a small read": raceSmallRead,
  pinned: racePinned,
  sizes: raceSizes,
} satisfies Suite;
