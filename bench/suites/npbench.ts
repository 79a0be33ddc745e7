// Programs that others chose: on a GPU against CuPy, PyTorch and torch.compile, and elsewhere against NumPy.

import { readFileSync } from "node:fs";
import { agreesWith, onDevice, pack, pythonRival, warmUp } from "../arrays/race.ts";
import type { Bench, Rival, Suite } from "../harness/bench.ts";
import { CASES, inputsOf, type Name, run } from "../npbench/cases.ts";

const sourceOf = (name: string) => readFileSync(new URL(`../npbench/${name}`, import.meta.url), "utf8");
const PYTHON = sourceOf("programs.py");

/** Functions from `exec` share one cache, and without the reset, any after the eighth would not be compiled. */
const compiling = (name: string) => `torch.compiler.reset()\n${name} = torch.compile(${name}, dynamic=False)`;

/** Our speed over each peer's, by program. */
const speeds: Record<string, number>[] = [];

async function race(bench: Bench, name: Name): Promise<void> {
  const { gpu, onGpu } = bench;
  const { sizes, type = "double", steps, compiled = name } = CASES[name];
  const inputs = inputsOf(gpu, name, bench.pick(...sizes));
  const host = Object.fromEntries(Object.entries(inputs).map(([key, x]) => [key, x.readSync()]));
  const [bytes, places] = pack(inputs, host);

  const work = () => run(gpu, name, inputs);
  const first = gpu.scope(work);
  const check = agreesWith(first.readSync(), type === "float" ? 1e-4 : 1e-9);
  const ours = onDevice(gpu, work, first);
  if (onGpu) await warmUp(ours);

  const expression = steps ? `simulate(${name}, ${steps}, ${Object.keys(inputs)})` : `${name}(${Object.keys(inputs)})`;
  const peer = (library: "numpy" | "cupy" | "torch", more = "") => {
    const setup = `is_torch, xp = ${library === "torch" ? "True" : "False"}, ${library}\n${PYTHON}\n${more}`;
    return pythonRival(library, { setup, expression }, { inputs: places, type });
  };
  const schedule = { rounds: 6, repeats: onGpu && !steps ? 5 : 1, job: { name: "", size: 0 }, inputs: [bytes] };
  const title = `${name} (${Object.values(inputs)[0]?.shape.join("×")})`;
  // A peer's process holds one job at a time, so PyTorch's two forms take a race each.
  const lineUps: Record<string, Rival>[] = onGpu
    ? [{ CuPy: peer("cupy"), PyTorch: peer("torch") }, { "torch.compile": peer("torch", compiling(compiled)) }]
    : [{ NumPy: peer("numpy") }];
  const found: Record<string, number> = {};
  for (const rivals of lineUps) {
    for (const rival of await bench.race({ ...schedule, title, ours, rivals, check })) found[rival.name] = rival.speed;
  }
  speeds.push(found);
}

/** Those of the programs' bodies, without PyTorch's own forms. */
function countLines(): number {
  const bodies = (source: string, pattern: RegExp) =>
    Object.keys(CASES).flatMap(
      (name) => new RegExp(pattern.source.replace("NAME", name), "s").exec(source)?.[1]?.split("\n") ?? [],
    );
  const ours = bodies(sourceOf("programs.ts"), /function NAME\(.*?\) \{\n(.*?)\n\}/);
  const numpy = bodies(PYTHON, /def NAME\(.*?\):\n(.*?)\n\n/).filter((line) => !line.includes("is_torch"));
  return ours.length / numpy.length;
}

function summarize(bench: Bench): void {
  const against = (peer: string) => speeds.flatMap((found) => found[peer] ?? []);
  bench.meanSpeed("programs", against("NumPy"), "NumPy");
  bench.meanSpeed("programs", against("CuPy"), "CuPy", 3);
  const best = speeds.filter((found) => "torch.compile" in found).map((found) => Math.min(...Object.values(found)));
  bench.meanSpeed("programs", best, "the fastest peer", 1);
  bench.figure("lines of code", countLines(), "× NumPy's", { atMost: 1.3 });
}

export default {
  ...Object.fromEntries(
    (Object.keys(CASES) as Name[]).map((name) => [name, (bench: Bench) => bench.gpu.scope(() => race(bench, name))]),
  ),
  summary: summarize,
} satisfies Suite;
