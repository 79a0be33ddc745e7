import { describe, expect, test } from "bun:test";
import { runtimeOf } from "../../src/compute/internal.ts";
import { setUp } from "../algorithms/support.ts";
import { randomProgram } from "./random-programs.ts";

const { targets, simulated } = setUp();

/** For a longer search, set FUZZ_SEED and FUZZ_PROGRAMS. */
const FIRST_SEED = Number(process.env.FUZZ_SEED ?? 0);
const PROGRAMS = Number(process.env.FUZZ_PROGRAMS ?? (simulated ? 2 : 5));

async function outcome(gpu, { upload, run }, around) {
  const originals = upload(gpu);
  const { seen, arrays } = await around(() => run(gpu, originals));
  const contents = await Promise.all([...originals, ...arrays].map((array) => array.toList()));
  for (const array of [...originals, ...arrays]) array.dispose();
  return { seen, contents };
}

describe.each(targets)("on the %s target", (name, gpu) => {
  const seeds = Array.from({ length: PROGRAMS }, (_, at) => FIRST_SEED + at + (name === "own" ? 0 : 1e6));

  test.each(seeds)(
    "random program %i gives the same with and without a scope",
    async (seed) => {
      const program = randomProgram(seed, 7);
      const alone = await outcome(gpu, program, (work) => work());
      expect(await outcome(gpu, program, (work) => gpu.scope(work))).toEqual(alone);
      expect(await outcome(gpu, program, (work) => gpu.prepare(work))).toEqual(alone);
      // The calls of a fused kernel that does not build run one by one, which would hide a mistake in it.
      expect([...runtimeOf(gpu).programs.groupLimits.values()]).not.toContain(0);
    },
    120_000,
  );
});
