// Random functions, plain and minified, against JavaScript running the same text.
// FUNCTION_COUNT raises the number of functions, and FUNCTION_SEED is the seed of the first.

import { afterAll, describe, expect, test } from "bun:test";
import { SCALARS } from "../../../src/layout/index.ts";
import { openForTests } from "../../support/gpu.ts";
import { Generator, INPUTS, randomFrom } from "./grammar.ts";
import { fromText, inJavaScript, runAll } from "./support.ts";
import { WILD_INPUTS, WildGenerator } from "./wild-grammar.ts";

const COUNT = Number(process.env.FUNCTION_COUNT ?? 20);
const FIRST_SEED = Number(process.env.FUNCTION_SEED ?? 0);
const PER_PROGRAM = 20;
const ROWS = 32;

const gpu = openForTests();
afterAll(() => gpu.dispose());
const hasDoubles = gpu.info.extensions.includes("cl_khr_fp64");

const AWKWARD_REALS = [
  0,
  -0,
  NaN,
  Infinity,
  -Infinity,
  0.1,
  1.1,
  1 / 3,
  2 ** 24,
  2 ** 53,
  -(2 ** 63),
  1700000000.5,
  1e300,
];

/** Half of the values are at the ends of their type, or near zero. */
function columnsFor(seed, inputs, isWild) {
  const random = randomFrom(seed);
  const below = (count) => Math.floor(random() * count);
  const drawn = (type) => {
    const { range, byteSize } = SCALARS[type];
    if (!range && !isWild) return (below(1023) - 511) / 8;
    if (!range) return below(2) ? AWKWARD_REALS[below(AWKWARD_REALS.length)] : (random() - 0.5) * 2 ** below(70);
    const anywhere = ((BigInt(below(2 ** 32)) << 32n) | BigInt(below(2 ** 32))) >> BigInt(below(2) * below(64));
    const value = below(2)
      ? anywhere
      : BigInt([range[0], range[1], 0, 0][below(4)]) + BigInt(below(2) * (below(7) - 3));
    return byteSize === 8 ? value : Number(BigInt.asIntN(32, value));
  };
  return Object.fromEntries(
    Object.entries(inputs).map(([name, type]) => [name, SCALARS[type].array.from({ length: ROWS }, () => drawn(type))]),
  );
}

const minifier = new Bun.Transpiler({ minify: true, inline: true });
const minified = (text) => new Function("give", minifier.transformSync(`give(${text})`));

function jobsFor(seed, generator, half) {
  const { result, text } = generator.module();
  const makers = [fromText(text)];
  minified(text)((maker) => makers.push(maker));
  return makers.map((maker) => {
    const [fn, uses] = maker((seed % 7) - 3, 2 ** 40 + seed, half);
    return { seed, job: { fn, uses, ...result } };
  });
}

/** A result of the bitwise operators may wrap into the type that it has by default. */
const agrees = (found, expected, { fallback }) =>
  Object.is(found, expected) || (fallback !== undefined && expected >>> 0 === expected && found === (expected | 0));

/** With the share of the rows that may end in an error. Without doubles, large numbers cannot pass through a real. */
const SUITES = [
  ["within what is exact", INPUTS, (seed) => new Generator(seed), 0.5, hasDoubles ? 0 : 0.1],
  [
    "on integers of any size",
    WILD_INPUTS,
    (seed) => new WildGenerator(seed, hasDoubles ? "mixed" : "floats"),
    0.1,
    hasDoubles ? 0.4 : 0.6,
  ],
  ...(hasDoubles
    ? [["on doubles", { ...WILD_INPUTS, d: "double" }, (seed) => new WildGenerator(seed, "doubles"), 0.1, 0.4]]
    : []),
];

describe.each(SUITES)("random functions %s", (_, inputs, generatorFor, half, mostErrors) => {
  for (let first = FIRST_SEED; first < FIRST_SEED + COUNT; first += PER_PROGRAM) {
    const seeds = Array.from({ length: Math.min(PER_PROGRAM, FIRST_SEED + COUNT - first) }, (_, at) => first + at);
    test(`${first} to ${seeds.at(-1)} give JavaScript's answers${mostErrors > 0 ? ", or errors" : ""}`, () => {
      const columns = columnsFor(first, inputs, inputs !== INPUTS);
      const all = seeds.flatMap((seed) => jobsFor(seed, generatorFor(seed), half));
      const results = runAll(
        gpu,
        inputs,
        columns,
        all.map(({ job }) => job),
      );
      const differences = all.flatMap(({ seed, job }, index) => {
        const [expected, found] = [inJavaScript(columns, job), results[index]];
        const isExcused = (value) => value instanceof Error && mostErrors > 0;
        const row = found.findIndex((value, i) => !isExcused(value) && !agrees(value, expected[i], job));
        const given = Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, column[row]]));
        return row < 0
          ? []
          : { seed, ...job, fn: String(job.fn), given, row, expected: expected[row], found: found[row] };
      });
      expect(differences).toEqual([]);
      const errors = results.flat().filter((value) => value instanceof Error);
      expect(errors.length).toBeLessThanOrEqual(mostErrors * all.length * ROWS);
    });
  }
});
