// What `doctor --full` runs on the user's own device. Many drivers cannot be tested anywhere else.

import { open } from "../../compute/index.ts";
import { ALGORITHM_CHECKS } from "./algorithms.ts";
import { DRIVER_CHECKS } from "./driver.ts";
import { type Check, Trial } from "./trial.ts";

export const CHECKS: Readonly<Record<string, Check>> = { ...DRIVER_CHECKS, ...ALGORITHM_CHECKS };

/** Primes, so that the last work-group is not full. The usual one needs many groups; Oclgrind is too slow for it. */
const LENGTHS = { usual: 100_003, simulated: 1031 };

/** Runs a check on the selected device, and says what passed. It throws what did not. */
export async function runCheck(name: string): Promise<string> {
  using gpu = open({ cache: false });
  const { types, run } = CHECKS[name] as Check;
  const length = gpu.info.name.includes("Oclgrind") ? LENGTHS.simulated : LENGTHS.usual;
  for (const type of types) {
    await run(new Trial(gpu, type, length)).catch((cause: Error) => {
      throw new Error(`With ${type}: ${cause.message}`, { cause });
    });
  }
  return `right with ${types.join(", ")}`;
}
