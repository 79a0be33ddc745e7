// What `doctor --full` runs on the user's own device. Many drivers cannot be tested anywhere else.
//
// Each function of bun-opencl/algorithms and bun-opencl/linalg has a row under its name. scripts/strict-c.ts runs the
// rows too, to collect the programs that it compiles, so a row should reach each of its function's kernels.

import { open } from "../../compute/index.ts";
import { DRIVER_CHECKS } from "./driver.ts";
import { ELEMENTWISE_CHECKS } from "./elementwise.ts";
import { FILTER_CHECKS } from "./filters.ts";
import { FOURIER_CHECKS } from "./fourier.ts";
import { FUNCTION_CHECKS } from "./functions.ts";
import { INDEXING_CHECKS } from "./indexing.ts";
import { LINALG_CHECKS } from "./linalg.ts";
import { MATRIX_CHECKS } from "./matrices.ts";
import { ORDERING_CHECKS } from "./ordering.ts";
import { REDUCTION_CHECKS } from "./reductions.ts";
import { SIGNAL_CHECKS } from "./signals.ts";
import { SPARSE_CHECKS } from "./sparse.ts";
import { STATISTICS_CHECKS } from "./statistics.ts";
import { type Check, Trial } from "./trial.ts";

export const CHECKS: Readonly<Record<string, Check>> = {
  ...DRIVER_CHECKS,
  ...FUNCTION_CHECKS,
  ...ELEMENTWISE_CHECKS,
  ...REDUCTION_CHECKS,
  ...STATISTICS_CHECKS,
  ...ORDERING_CHECKS,
  ...INDEXING_CHECKS,
  ...MATRIX_CHECKS,
  ...LINALG_CHECKS,
  ...FOURIER_CHECKS,
  ...SPARSE_CHECKS,
  ...SIGNAL_CHECKS,
  ...FILTER_CHECKS,
};

/** Primes, so that the last work-group is not full. The usual one needs many groups; Oclgrind is too slow for it. */
const LENGTHS = { usual: 100_003, simulated: 1031 };

/** Runs a check on the selected device, and says what passed. It throws what did not. */
export async function runCheck(name: string): Promise<string> {
  using gpu = open({ cache: false });
  const { types, run, more } = CHECKS[name] as Check;
  const length = gpu.info.name.includes("Oclgrind") ? LENGTHS.simulated : LENGTHS.usual;
  for (const type of types) {
    const trial = new Trial(gpu, type, length);
    try {
      await run(trial);
      if (type === types[0]) await more?.(trial);
    } catch (cause) {
      throw new Error(`With ${type}: ${(cause as Error).message}`, { cause });
    }
  }
  return `right with ${types.join(", ")}`;
}
