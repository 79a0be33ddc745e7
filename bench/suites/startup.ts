// What a user waits for: the time from starting a process until it prints its first sum. A cold run has every cache
// empty, the library's and the driver's; a warm run has what the runs before it left. The time until the process has
// ended is given too, since a library may fill its cache on the way out.
//
// BENCH_BASELINE may name another checkout of this package, with its dependencies installed, to be timed as well.

import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { platformInfo, unwrap } from "bun-opencl";
import type { Bench, Suite } from "../harness/bench.ts";
import { Absent } from "../harness/build.ts";
import { runBun } from "../harness/child.ts";
import { PYTHON, runsCuda } from "../harness/peer.ts";
import { compare, interleave, median } from "../harness/race.ts";
import type { Work } from "../startup/first-calls.ts";

const PROGRAMS = join(import.meta.dir, "../startup");
const EXPECTED = "sum 499500";
const ROUNDS = { cold: 2, warm: 5 };
/** XDG_CACHE_HOME covers PyOpenCL's caches and Bun's. */
const CACHES = ["BUN_OPENCL_CACHE_DIR", "XDG_CACHE_HOME", "CUPY_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"];

/** A user's project in `folder` that has this checkout installed. Gives the command that runs it. */
function bunProgram(folder: string, checkout: string): string[] {
  mkdirSync(join(folder, "node_modules"), { recursive: true });
  symlinkSync(resolve(checkout), join(folder, "node_modules/bun-opencl"), "junction");
  cpSync(join(PROGRAMS, "first-sum.ts"), join(folder, "main.ts"));
  return [process.execPath, join(folder, "main.ts")];
}

function pythonProgram(module: string, ...args: string[]): string[] {
  if (!Bun.which(PYTHON) || !Bun.spawnSync([PYTHON, "-c", `import ${module}`]).success) {
    throw new Absent(`${PYTHON} has no module ${module}; PYTHON names another interpreter`);
  }
  return [PYTHON, join(PROGRAMS, `first_sum_${module}.py`), ...args];
}

/** Ours comes first. */
function commands(bench: Bench, folder: string): Map<string, string[]> {
  const { name, vendor, platform } = bench.gpu.info;
  const baseline = process.env.BENCH_BASELINE;
  const contenders = {
    "bun-opencl": () => bunProgram(join(folder, "ours"), join(import.meta.dir, "../..")),
    ...(baseline && { "the baseline": () => bunProgram(join(folder, "baseline"), baseline) }),
    PyOpenCL: () => pythonProgram("pyopencl", unwrap(platformInfo(platform)).name, name),
    CuPy() {
      if (!runsCuda(vendor)) throw new Absent("the device is not NVIDIA's");
      return pythonProgram("cupy");
    },
  };
  const found = new Map<string, string[]>();
  for (const [name, command] of Object.entries(contenders)) {
    try {
      found.set(name, command());
    } catch (error) {
      bench.fail(name, error);
    }
  }
  return found;
}

/** The seconds until the sum is printed, and until the process has ended. */
async function timeRun(command: string[], caches: string): Promise<[toSum: number, toExit: number]> {
  const env = { ...process.env, ...Object.fromEntries(CACHES.map((name) => [name, join(caches, name)])) };
  const start = performance.now();
  const seconds = () => (performance.now() - start) / 1000;
  const child = Bun.spawn(command, { env, timeout: 120_000 });
  let toSum: number | undefined;
  for await (const line of createInterface({ input: Readable.from(child.stdout) })) {
    if (line === EXPECTED) toSum = seconds();
  }
  if ((await child.exited) !== 0 || toSum === undefined) throw new Error(`it failed, or did not print "${EXPECTED}"`);
  return [toSum, seconds()];
}

async function race(bench: Bench, state: keyof typeof ROUNDS): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "bun-opencl-startup-"));
  using _removal = { [Symbol.dispose]: () => rmSync(folder, { recursive: true }) };
  const runners = Array.from(commands(bench, folder), ([name, command]) => {
    const exits: number[] = [];
    const caches = join(folder, `caches of ${name}`.replaceAll(" ", "-"));
    const time = async (): Promise<number> => {
      if (state === "cold") rmSync(caches, { recursive: true, force: true });
      mkdirSync(caches, { recursive: true });
      const [toSum, toExit] = await timeRun(command, caches);
      exits.push(toExit);
      return toSum;
    };
    return { name, exits, time, result: () => new Uint8Array() };
  });

  // The first rounds are not counted, and they fill the caches.
  const rounds = ROUNDS[state];
  const samples = await interleave(runners, { rounds, repeats: 1 }, ({ name }, error) => bench.fail(name, error));
  const timed = Array.from(samples, ([{ name, exits }, seconds]) => ({ name, seconds, exits: exits.slice(-rounds) }));
  const [ours, ...rivals] = timed;
  if (ours?.name !== "bun-opencl") return;
  for (const { name, seconds, exits } of timed) {
    bench.figure(`${state} start to the first sum, ${name}`, 1000 * median(seconds), "ms");
    bench.figure(`${state} start to the exit, ${name}`, 1000 * median(exits), "ms");
  }
  for (const rival of rivals) {
    const { speed } = compare(ours, rival, undefined);
    bench.figure(`${state} start, our speed against ${rival.name}`, speed, "×", state === "warm" ? { atLeast: 1 } : {});
  }
}

const SMALL_WORK: Work[] = [
  "a typed launch",
  "a map",
  "a sum along an axis",
  "a scope of 4 calls",
  "a scope of 13 calls",
];

/** A script makes too few calls for the JIT, so each sample is a new process. */
function timeFirstCalls(bench: Bench): void {
  for (const work of SMALL_WORK) {
    const run = (): [number, number] => JSON.parse(runBun([join(PROGRAMS, "first-calls.ts"), work]));
    const samples = Array.from({ length: 3 }, run);
    bench.figure(`${work}, each of the first 100`, median(samples.map(([first]) => first)), "µs");
    bench.figure(`${work}, warmed up`, median(samples.map(([, warm]) => warm)), "µs");
  }
}

export default {
  "warm start": (bench) => race(bench, "warm"),
  "cold start": (bench) => race(bench, "cold"),
  "first calls": timeFirstCalls,
} satisfies Suite;
