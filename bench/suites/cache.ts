import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { open } from "bun-opencl/compute";
import { library } from "../cache/kernels.ts";
import type { Bench, Suite } from "../harness/bench.ts";
import { runBun } from "../harness/child.ts";
import { median } from "../harness/race.ts";
import { measureStall } from "../harness/stall.ts";

const ROUNDS = 3;
const FIRST_RESULT = join(import.meta.dir, "../cache/first-result.ts");
const COMMAND = join(import.meta.dir, "../../src/cli/main.ts");

/** A new folder for our cache and the driver's own, and a way to run Bun with it. */
function emptyCaches() {
  const folder = mkdtempSync(join(tmpdir(), "bun-opencl-bench-"));
  const variables = ["BUN_OPENCL_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"];
  const environment = Object.fromEntries(variables.map((name) => [name, join(folder, name)]));
  return {
    folder,
    /** Milliseconds to the time that the process prints, and to its end. */
    run(...args: string[]) {
      const start = performance.now();
      const printed = Number(runBun(args, environment));
      return { printed, whole: performance.now() - start };
    },
    [Symbol.dispose]: () => rmSync(folder, { recursive: true }),
  };
}

function firstResult(bench: Bench, work: string, subject: string): void {
  const rounds = Array.from({ length: ROUNDS }, () => {
    using without = emptyCaches();
    using caches = emptyCaches();
    const off = without.run(FIRST_RESULT, work, "off");
    return { off, cold: caches.run(FIRST_RESULT, work, "on"), warm: caches.run(FIRST_RESULT, work, "on") };
  });
  const ratio = (time: "printed" | "whole") => median(rounds.map(({ cold, off }) => cold[time] / off[time]));
  bench.figure(`${subject}: first result with an empty cache`, ratio("printed"), "× cache: false", { atMost: 1.2 });
  bench.figure(`${subject}: the whole of that process`, ratio("whole"), "× cache: false");
  bench.figure(`${subject}: first result in the next process`, median(rounds.map(({ warm }) => warm.printed)), "ms");
}

export default {
  "one kernel": (bench) => firstResult(bench, "one", "one kernel"),
  library: (bench) => firstResult(bench, "library", "one kernel of 31"),
  sum: (bench) => firstResult(bench, "sum", "sum"),

  commands(bench) {
    const wholeTime = (args: (file: string) => string[]): number => {
      using caches = emptyCaches();
      const file = join(caches.folder, "library.cl");
      writeFileSync(file, library(7));
      return caches.run(...args(file)).whole;
    };
    const rounds = Array.from({ length: ROUNDS }, () => {
      const off = wholeTime(() => [FIRST_RESULT, "library", "off"]);
      const ratio = (command: string) => wholeTime((file) => [COMMAND, command, file]) / off;
      return { check: ratio("check"), types: ratio("types") };
    });
    for (const command of ["check", "types"] as const) {
      const ratio = median(rounds.map((round) => round[command]));
      bench.figure(`${command} of 31 kernels`, ratio, "× a first result with cache: false", { atMost: 1.2 });
    }
  },

  async compileAsync(bench) {
    using caches = emptyCaches();
    using gpu = open({ cache: { directory: caches.folder } });
    let value = Date.now() % 1e9;
    const compile = async (cached: boolean) => {
      using program = await gpu.compileAsync(library(cached ? value : ++value));
      if (program.cached !== cached) throw new Error(`cached is ${program.cached}`);
    };
    await measureStall(bench, "compileAsync of 31 kernels", () => compile(false));
    await measureStall(bench, "compileAsync of 31 cached kernels", () => compile(true));
  },
} satisfies Suite;
