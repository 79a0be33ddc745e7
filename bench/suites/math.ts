// Each function of Math in a map: on a GPU against CuPy, and elsewhere against NumPy and a plain loop.

import { map, random } from "bun-opencl/algorithms";
import { arrayRace, arraySuite } from "../arrays/race.ts";
import type { Suite } from "../harness/bench.ts";

const SAME_IN_NUMPY = "cbrt cos cosh exp expm1 log log10 log1p log2 sin sinh sqrt tan tanh".split(" ");

/** A formula for an `x` between 0 and 1, and NumPy's function with its operands. */
const FORMULAS = [
  ...SAME_IN_NUMPY.map((name) => [`Math.${name}(x)`, name, "x"]),
  ...["cos", "sin", "sinh", "tan", "tanh"].map((name) => [`Math.a${name}(x)`, `arc${name}`, "x"]),
  ["Math.acosh(x + 1)", "arccosh", "x + 1"],
  ["Math.atan2(x, 0.5)", "arctan2", "x, 0.5"],
  ["Math.hypot(x, 0.5)", "hypot", "x, 0.5"],
  ["x ** 0.5", "sqrt", "x"],
  ["x ** 2.2", "power", "x, 2.2"],
  ["x ** x", "power", "x, x"],
  ["2 ** x", "power", "2, x"],
  ["x % 0.1875", "fmod", "x, 0.1875"],
] as [string, string, string][];

const TYPES = ["float", "double"] as const;
const speeds = { float: [] as number[], double: [] as number[] };

function race(type: (typeof TYPES)[number], [formula, name, operands]: (typeof FORMULAS)[number]) {
  const fn = new Function("x", `return ${formula}`) as (x: number) => number;
  // Each loop has a text of its own, so that the JIT sees one function and one type in it.
  const loop = new Function(
    "xs",
    "out",
    `/* ${type} */ for (let i = 0; i < xs.length; i++) { const x = xs[i]; out[i] = ${formula}; } return out;`,
  );
  // Our result comes from a pool. A new one for the loop or NumPy would add page faults, which can take longer than the function.
  let out: Float32Array | Float64Array | undefined;
  return arrayRace({
    inputs: (gpu, pick) => ({ x: random(gpu, type, pick(2 ** 25, 2 ** 21), { seed: 1, min: 0.01, max: 0.99 }) }),
    ours: ({ x }) => map(x, fn),
    cupy: { expression: `cupy.${name}(${operands})` },
    numpy: { setup: "out = x.copy()", expression: `np.${name}(${operands}, out=out)` },
    plain({ x }) {
      out ??= x.slice();
      return loop(x, out);
    },
    plainTarget: 2,
    tolerance: type === "float" ? 1e-5 : 1e-14,
    onSpeed: (speed) => speeds[type].push(speed),
  });
}

export default {
  ...arraySuite(
    Object.fromEntries(TYPES.flatMap((type) => FORMULAS.map((row) => [`${row[0]} of ${type}s`, race(type, row)]))),
  ),
  summary(bench) {
    for (const type of TYPES) bench.meanSpeed(`formulas of ${type}s`, speeds[type], bench.pick("CuPy", "NumPy"));
  },
} satisfies Suite;
