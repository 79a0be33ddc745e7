// Makes the package generate its programs, for strict-c.ts: the doctor's checks with every type, and what they leave out.
// Usage: bun strict-c-workload.ts serial|portable single|double [CHECK...]

import { setTarget, TARGETS } from "../src/algorithms/shared/target.ts";
import { CHECKS } from "../src/cli/checks/checks.ts";
import { type Outcome, Trial } from "../src/cli/checks/trial.ts";
import { open, struct } from "../src/compute/index.ts";
import { SCALARS, type ScalarName } from "../src/layout/index.ts";
import { launch } from "../src/ring/index.ts";

const [target, precision, ...only] = process.argv.slice(2) as ["serial" | "portable", "single" | "double", ...string[]];
const types = (Object.keys(SCALARS) as ScalarName[]).filter((type) => (type === "double") === (precision === "double"));

/** A narrow type wraps where the checks expect it not to, and only the programs matter here. */
class Unjudged extends Trial {
  override async expect(_: string, actual: Outcome): Promise<void> {
    await actual;
  }
}

using gpu = open();
setTarget(gpu, TARGETS[target]);
// As on a device without doubles, where the algorithms must not reach for them.
if (precision === "single") {
  Object.assign(gpu.info, { extensions: gpu.info.extensions.filter((name) => name !== "cl_khr_fp64") });
}

for (const [name, { takes = types, run }] of Object.entries(CHECKS)) {
  if (only.length > 0 && !only.includes(name)) continue;
  for (const type of types.filter((type) => takes.includes(type))) {
    await run(new Unjudged(gpu, type, 331)).catch((error: Error) => {
      console.error(`${name} with ${type}, on the ${target} target: ${error.message}`);
      process.exitCode = 1;
    });
  }
}

if (precision === "single") {
  const Point = struct("Point", { at: "float2", id: "uchar" });
  for (const [message, reply] of [
    ["int", undefined],
    ["uchar", "ulong"],
    [Point, Point],
  ] as const) {
    const handler = reply === Point ? "emit(message);" : reply ? "emit(message + table[0]);" : "";
    await using _ring = await launch(gpu, { message, reply, handler, state: { table: gpu.zeros("int", 1) } });
  }
  // The type probe, which asks the compiler what these names stand for.
  gpu.compile("typedef float real; typedef struct { int a; real b; } Pair; kernel void f(real x, global Pair* p) {}");
}
