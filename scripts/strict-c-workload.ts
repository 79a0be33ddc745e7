// Makes the package generate its programs, for strict-c.ts: the doctor's checks with every type, and what they leave out.
// Usage: bun strict-c-workload.ts serial|portable single|double [CHECK...]

import { CHECKS } from "../src/cli/checks/checks.ts";
import { type Outcome, Trial } from "../src/cli/checks/trial.ts";
import { open, struct } from "../src/compute/index.ts";
import { runtimeOf } from "../src/compute/internal.ts";
import { SCALARS, type ScalarName } from "../src/layout/index.ts";
import { TARGETS } from "../src/plan/index.ts";
import { launch } from "../src/ring/index.ts";

const [target, precision, ...only] = process.argv.slice(2) as ["serial" | "portable", "single" | "double", ...string[]];
const types = (Object.keys(SCALARS) as ScalarName[]).filter((type) => (type === "double") === (precision === "double"));

/** A type of each size, and each floating type. All of them would take twice as long. */
const FOR_EVERY_FORM: readonly ScalarName[] = ["uchar", "half", "float", "long", "double"];

/** A narrow type wraps where the checks expect it not to, and only the programs matter here. */
class Unjudged extends Trial {
  override async expect(_: string, actual: Outcome): Promise<void> {
    await actual;
  }
}

using gpu = open();
runtimeOf(gpu).target = { ...runtimeOf(gpu).target, ...TARGETS[target] };
// As on a device without doubles or any other extension, where the algorithms must not reach for them.
if (precision === "single") Object.assign(gpu.info, { extensions: [] });

for (const [name, { takes = types, run, more }] of Object.entries(CHECKS)) {
  if (only.length > 0 && !only.includes(name)) continue;
  for (const type of types.filter((type) => takes.includes(type))) {
    const trial = new Unjudged(gpu, type, 331);
    try {
      await run(trial);
      if (FOR_EVERY_FORM.includes(type)) await more?.(trial);
    } catch (error) {
      console.error(`${name} with ${type}, on the ${target} target: ${(error as Error).message}`);
      process.exitCode = 1;
    }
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
  gpu.kernel({ points: [Point], n: "long" }, ({ points, n }, item) => console.log("at", item.x, n, points.length));
  // The type probe, which asks the compiler what these names stand for.
  gpu.compile("typedef float real; typedef struct { int a; real b; } Pair; kernel void f(real x, global Pair* p) {}");
}
