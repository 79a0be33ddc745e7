// Gravity between all pairs of bodies, with a tuned work-group size, a profile and a trace.
//   bun examples/nbody/main.ts [BODIES] [STEPS]
// A work-group's size must divide BODIES, so a multiple of 256 runs best.
import { open } from "bun-opencl/compute";
import { largestDifference } from "../shared/difference.ts";
import { Body, createSimulation, galaxy } from "./gravity.ts";
import { plainAdvance, stateOf } from "./plain.ts";

const [count = 4096, steps = 50] = process.argv.slice(2).map(Number);
if (![count, steps].every((n) => Number.isInteger(n) && n > 0)) throw new Error("BODIES and STEPS must be 1 or more.");

using gpu = open({ profiling: true });
const start = galaxy(count);
using bodies = gpu.array(Body, start);

const { tuning, advance } = createSimulation(bodies);
console.log(`${count} bodies on ${gpu.info.name}`);
for (const { local, ms } of tuning.timings) console.log(`  groups of ${local}: ${ms.toFixed(3)} ms`);

// Orbits are chaotic, so floats and doubles agree on the first steps only.
advance(bodies, 2);
const difference = largestDifference(stateOf(await bodies.read()), stateOf(plainAdvance(start, 2)));
console.log(`After 2 steps, the largest difference from the CPU is ${difference.toExponential(1)}.\n`);
if (!(difference < 1e-5)) throw new Error("The device and the CPU disagree.");

await gpu.profile({ reset: true });
advance(bodies, steps);
const profile = await gpu.profile();
console.log(profile.table());
await profile.writeTrace("nbody-trace.json");
console.log("\nWrote nbody-trace.json, which Perfetto and chrome://tracing open.");
