// Each function of Math in a map: on a GPU against CuPy, and elsewhere against a plain loop.

import { map, random } from "bun-opencl/algorithms";
import { arrayRace, arraySuite } from "../arrays/race.ts";

const SAME_IN_CUPY = "cbrt cos cosh exp expm1 log log10 log1p log2 sin sinh sqrt tan tanh".split(" ");

/** In JavaScript and in CuPy, for an `x` between 0 and 1. */
const FORMULAS = [
  ...SAME_IN_CUPY.map((name) => [`Math.${name}(x)`, `cupy.${name}(x)`]),
  ...["cos", "sin", "sinh", "tan", "tanh"].map((name) => [`Math.a${name}(x)`, `cupy.arc${name}(x)`]),
  ["Math.acosh(x + 1)", "cupy.arccosh(x + 1)"],
  ["Math.atan2(x, 0.5)", "cupy.arctan2(x, 0.5)"],
  ["Math.hypot(x, 0.5)", "cupy.hypot(x, 0.5)"],
  ...["x ** 0.5", "x ** 2.2", "x ** x", "2 ** x", "x % 0.1875"].map((formula) => [formula, formula]),
] as [string, string][];

function race(type: "float" | "double", formula: string, expression: string) {
  const fn = new Function("x", `return ${formula}`) as (x: number) => number;
  // Each loop has a text of its own, so that the JIT sees one function and one type in it.
  const loop = new Function(
    "xs",
    "out",
    `/* ${type} */ for (let i = 0; i < xs.length; i++) { const x = xs[i]; out[i] = ${formula}; } return out;`,
  );
  // Our result comes from a pool. A new one for the loop would add page faults, which can take longer than the function.
  let out: Float32Array | Float64Array | undefined;
  return arrayRace({
    inputs: (gpu, pick) => ({ x: random(gpu, type, pick(2 ** 25, 2 ** 21), { seed: 1, min: 0.01, max: 0.99 }) }),
    ours: ({ x }) => map(x, fn),
    cupy: { expression },
    plain({ x }) {
      out ??= x.slice();
      return loop(x, out);
    },
    plainTarget: 2,
    tolerance: type === "float" ? 1e-5 : 1e-14,
  });
}

export default arraySuite(
  Object.fromEntries(
    (["float", "double"] as const).flatMap((type) =>
      FORMULAS.map(([formula, expression]) => [`${formula} of ${type}s`, race(type, formula, expression)]),
    ),
  ),
);
