// Races an example from inputs on the host to results on the host: against its twin in programs.py, and against plain Bun.
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TypedArray } from "bun-opencl";
import { largestDifference } from "../../examples/shared/difference.ts";
import type { Bench, Rival } from "../harness/bench.ts";
import type { Local } from "../harness/race.ts";

type Numbers = ArrayLike<number>;

/** A call of a function in programs.py. */
export interface Twin {
  name: string;
  arguments: Record<string, TypedArray | number>;
  /** An array that is uploaded before the timing. */
  onDevice?: string;
}

export interface Example<Answer> {
  title: string;
  ours(): Answer | Promise<Answer>;
  plain(): Answer;
  twin?: Twin;
  /** An answer as the numbers that the twin gives. It is not timed. */
  numbers(answer: Answer): Numbers;
  /** How far any number may be from plain Bun's, or a check that throws. */
  tolerance: number | ((numbers: Numbers) => void);
}

/** Times `work`, and leaves turning its answer into doubles out of the time. */
export function contender<Answer>(work: () => Answer | Promise<Answer>, numbers: (answer: Answer) => Numbers): Local {
  let answer: Answer;
  return {
    async run(repeats) {
      for (let repeat = 0; repeat < repeats; repeat++) answer = await work();
    },
    result: () => new Float64Array(numbers(answer)),
  };
}

export const asDoubles = (bytes: Uint8Array) => new Float64Array(bytes.buffer, bytes.byteOffset, bytes.length / 8);

/** Python that gives the array. Some are too large for the exchange. */
async function throughFile(array: TypedArray, path: string): Promise<string> {
  await Bun.write(path, array);
  return `np.fromfile(${JSON.stringify(path)}, np.${array.constructor.name.replace("Array", "").toLowerCase()})`;
}

async function rivalFor(peer: "cupy" | "numpy", twin: Twin, folder: string): Promise<Rival> {
  const setup = [`xp = ${peer}`, await Bun.file(join(import.meta.dir, "programs.py")).text(), "given = {}"];
  for (const [name, value] of Object.entries(twin.arguments)) {
    const python = typeof value === "number" ? value : await throughFile(value, join(folder, name));
    setup.push(`given["${name}"] = ${name === twin.onDevice ? `xp.asarray(${python})` : python}`);
  }
  const job = { inputs: {}, setup: setup.join("\n"), expression: `${twin.name}(**given)`, dtype: "float64" };
  return { peer, job: Buffer.from(JSON.stringify(job)).toBase64(), gpu: { speedAtLeast: 2 } };
}

const speedsOverTwins: number[] = [];

/** Sums up the races so far. */
export function recordMeanSpeed(bench: Bench): void {
  bench.meanSpeed("examples", speedsOverTwins, bench.pick("CuPy", "NumPy"), bench.pick(3.5));
}

export async function raceExample<Answer>(bench: Bench, example: Example<Answer>): Promise<void> {
  const { title, ours, plain, twin, numbers, tolerance } = example;
  // Plain Bun takes up to seconds, so it runs only once if it takes more than one.
  const times: number[] = [];
  let expected: Numbers = [];
  for (const end = performance.now() + 1000; times.length < 5 && performance.now() < end; ) {
    const start = performance.now();
    const answer = plain();
    times.push(performance.now() - start);
    expected = numbers(answer);
  }

  using folder = mkdtempDisposableSync(join(tmpdir(), "bun-opencl-bench-"));
  const rivals: Record<string, Rival> = {};
  if (twin && bench.onGpu) rivals.CuPy = await rivalFor("cupy", twin, folder.path);
  else if (twin) rivals.NumPy = await rivalFor("numpy", twin, folder.path);

  const timings = await bench.race({
    title,
    rounds: bench.pick(5, 3),
    repeats: bench.pick(2, 1),
    job: { name: "", size: 0 },
    ours: contender(ours, numbers),
    rivals,
    check(output) {
      if (typeof tolerance === "function") return tolerance(asDoubles(output));
      const difference = largestDifference(asDoubles(output), expected);
      if (!(difference <= tolerance)) throw new Error(`its output is off by ${difference}`);
    },
  });
  speedsOverTwins.push(...timings.map(({ speed }) => speed));
  bench.figure(`${title}, in plain Bun, best of ${times.length}`, Math.min(...times), "ms");
}
