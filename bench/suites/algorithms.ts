import { Operands, type Output } from "../algorithms/operands.ts";
import { ALGORITHMS, type Algorithm, checkOf } from "../algorithms/table.ts";
import type { Bench, Suite } from "../harness/bench.ts";
import { bytesOf } from "../harness/data.ts";
import { interleave, type Local, median, timed } from "../harness/race.ts";
import { duration } from "../harness/report.ts";

/** Time may grow by this much more than the length does. */
const MOST_GROWTH = 1.25;
/** The search for a crossover ends once the device is this many times as fast. */
const CLEAR_LEAD = 3;

const power = (length: number) => `2^${Math.log2(length)}`;
const powers = (from: number, to: number, step: number) =>
  Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, i) => 2 ** (from + i * step));

const isMatmul = (algorithm: Algorithm) => algorithm === ALGORITHMS.matmul;
const lengthOf = (algorithm: Algorithm, size: number) => (isMatmul(algorithm) ? size * size : size);
const describe = (algorithm: Algorithm, size: number) => (isMatmul(algorithm) ? `${size}³` : `${power(size)} elements`);

/** Five arrays and a sort's scratch must fit on the device, with room to spare. */
function scalingLengths({ gpu, onGpu }: Bench): number[] {
  const fits = (length: number) => length * 4 <= Math.min(gpu.info.maxMemAllocSize, gpu.info.globalMemSize / 10);
  return (onGpu ? powers(22, 28, 2) : powers(18, 24, 2)).filter(fits);
}

let makeOperands: ((length: number) => Operands) | undefined;

function operandsOf(bench: Bench, length: number): Operands {
  makeOperands ??= Operands.upTo(bench.gpu, Math.max(bench.pick(2 ** 26, 2 ** 22), ...scalingLengths(bench)));
  const operands = makeOperands(length);
  operands.poison();
  return operands;
}

function onDevice({ gpu }: Bench, algorithm: Algorithm, operands: Operands, size: number, waitEach = false): Local {
  let last: Output;
  return {
    async run(repeats) {
      const calls: (Output | Promise<Output>)[] = [];
      for (let i = 0; i < repeats; i++) {
        const call = algorithm.ours(operands.device, size);
        calls.push(waitEach ? await call : call);
      }
      if (!algorithm.awaited) gpu.finishSync();
      last = (await Promise.all(calls)).at(-1) as Output;
    },
    result: () => operands.read(last),
  };
}

async function racePeers(bench: Bench, name: string, algorithm: Algorithm): Promise<void> {
  const size = isMatmul(algorithm) ? bench.pick(4096, 1024) : bench.pick(2 ** 26, 2 ** 22);
  using operands = operandsOf(bench, lengthOf(algorithm, size));
  const check = checkOf(algorithm, operands.host, size);
  for (const waitEach of algorithm.awaited ? [false, true] : [false]) {
    await bench.race({
      title: `${name}, ${describe(algorithm, size)}${waitEach ? ", each result awaited" : ""}`,
      rounds: 10,
      repeats: bench.onGpu ? algorithm.repeats : algorithm.repeats / 4,
      work: algorithm.work(size),
      unit: algorithm.unit,
      job: { name, size, waitEach },
      inputs: algorithm.inputs.map((input) => operands.host[input]),
      ours: onDevice(bench, algorithm, operands, size, waitEach),
      rivals: algorithm.rivals(operands.host),
      check,
    });
  }
}

/** The median seconds of each, interleaved, with their outputs checked. */
async function timeChecked(works: Local[], repeats: number, check: (output: Uint8Array) => void): Promise<number[]> {
  const samples = await interleave(works.map(timed), { rounds: 5, repeats }, (_, error) => {
    throw error;
  });
  for (const work of works) check(bytesOf(await work.result()));
  return Array.from(samples.values(), median);
}

async function measureScaling(bench: Bench): Promise<void> {
  const algorithms = Object.entries<Algorithm>(ALGORITHMS).filter(([, algorithm]) => !isMatmul(algorithm));
  const lengths = scalingLengths(bench);
  const times = new Map(algorithms.map(([name]) => [name, [] as number[]]));
  for (const length of lengths) {
    using operands = operandsOf(bench, length);
    for (const [name, algorithm] of algorithms) {
      operands.poison();
      const work = onDevice(bench, algorithm, operands, length);
      const check = checkOf(algorithm, operands.host, length);
      times.get(name)?.push(...(await timeChecked([work], bench.pick(algorithm.repeats, 1), check)));
    }
  }
  for (const [name, seconds] of times) {
    const steps = seconds.slice(1).map((time, i) => time / (seconds[i] as number));
    bench.note(
      `${name} by length`,
      lengths.map((length, i) => `${power(length)} ${duration(seconds[i] as number)}`).join(", "),
    );
    bench.figure(`${name}, at worst, for 4× the length`, Math.max(...steps), "× the time", {
      atMost: bench.pick(4 * MOST_GROWTH),
    });
  }
}

/** From typed arrays to a typed array, in ordinary memory, as a program that keeps its data on the host would. */
function withTransfers(algorithm: Algorithm, operands: Operands, size: number): Local {
  const { host, device } = operands;
  let output: Float32Array;
  return {
    async run(repeats) {
      for (let i = 0; i < repeats; i++) {
        for (const input of algorithm.inputs) {
          if (input === "keys") device.keys.write(host.keys);
          else device[input].write(host[input]);
        }
        output = operands.read(await algorithm.ours(device, size));
      }
    },
    result: () => output,
  };
}

function inJavaScript(algorithm: Algorithm, { host }: Operands, size: number): Local {
  let output: ArrayBufferView;
  return {
    run(repeats) {
      for (let i = 0; i < repeats; i++) output = algorithm.plain(host, size);
    },
    result: () => output,
  };
}

async function findCrossover(bench: Bench, name: string, algorithm: Algorithm): Promise<void> {
  let winsFrom: number | undefined;
  let lastSeen = "";
  for (const size of isMatmul(algorithm) ? powers(4, 10, 1) : powers(8, bench.pick(24, 22), 1)) {
    const length = lengthOf(algorithm, size);
    using operands = operandsOf(bench, length);
    const [device = 0, loop = 0] = await timeChecked(
      [withTransfers(algorithm, operands, size), inJavaScript(algorithm, operands, size)],
      Math.min(20, Math.ceil(2 ** 17 / length)),
      checkOf(algorithm, operands.host, size),
    );
    winsFrom = device < loop ? (winsFrom ?? size) : undefined;
    lastSeen = `at ${describe(algorithm, size)}, ${duration(device)} against ${duration(loop)}`;
    if (device * CLEAR_LEAD < loop) break;
  }
  const outcome = winsFrom === undefined ? "at no size tried" : `from ${describe(algorithm, winsFrom)}`;
  bench.note(`${name} beats a plain loop, transfers counted`, `${outcome} (${lastSeen})`);
}

function forEachAlgorithm(title: string, measure: typeof racePeers): Suite {
  return Object.fromEntries(
    Object.entries(ALGORITHMS).map(([name, algorithm]) => [
      `${name} ${title}`,
      (bench) => measure(bench, name, algorithm),
    ]),
  );
}

export default {
  ...forEachAlgorithm("against its peers", racePeers),
  scaling: measureScaling,
  ...forEachAlgorithm("against a plain loop", findCrossover),
} satisfies Suite;
