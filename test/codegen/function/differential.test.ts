// Random functions, plain and minified, against JavaScript running the same text.
// FUNCTION_COUNT raises the number of functions, and FUNCTION_SEED is the seed of the first.

import { afterAll, expect, test } from "bun:test";
import { SCALARS } from "../../../src/layout/index.ts";
import { openForTests } from "../../support/gpu.ts";
import { INPUTS, randomFrom, randomModule } from "./grammar.ts";
import { fromText, inJavaScript, runAll } from "./support.ts";

const COUNT = Number(process.env.FUNCTION_COUNT ?? 40);
const FIRST_SEED = Number(process.env.FUNCTION_SEED ?? 0);
const PER_PROGRAM = 20;
const ROWS = 32;

const gpu = openForTests();
afterAll(() => gpu.dispose());

/** Half of the values are at the ends of their type, or near zero. */
function columnsFor(seed) {
  const random = randomFrom(seed);
  const below = (count) => Math.floor(random() * count);
  const drawn = (type) => {
    if (type === "float") return (below(1023) - 511) / 8;
    const { range, byteSize } = SCALARS[type];
    const anywhere = ((BigInt(below(2 ** 32)) << 32n) | BigInt(below(2 ** 32))) >> BigInt(below(2) * below(64));
    const value = below(2)
      ? anywhere
      : BigInt([range[0], range[1], 0, 0][below(4)]) + BigInt(below(2) * (below(7) - 3));
    return byteSize === 8 ? value : Number(BigInt.asIntN(32, value));
  };
  return Object.fromEntries(
    Object.entries(INPUTS).map(([name, type]) => [name, SCALARS[type].array.from({ length: ROWS }, () => drawn(type))]),
  );
}

const minifier = new Bun.Transpiler({ minify: true, inline: true });
const minified = (text) => new Function("give", minifier.transformSync(`give(${text})`));

function jobsFor(seed) {
  const { type, text } = randomModule(seed);
  const makers = [fromText(text)];
  minified(text)((maker) => makers.push(maker));
  return makers.map((maker) => {
    const [fn, uses] = maker((seed % 7) - 3, 2 ** 40 + seed, 0.5);
    return { seed, fn, uses, type };
  });
}

for (let first = FIRST_SEED; first < FIRST_SEED + COUNT; first += PER_PROGRAM) {
  const seeds = Array.from({ length: Math.min(PER_PROGRAM, FIRST_SEED + COUNT - first) }, (_, index) => first + index);
  test(`the random functions ${first} to ${seeds.at(-1)} give JavaScript's answers`, () => {
    const columns = columnsFor(first);
    const jobs = seeds.flatMap(jobsFor);
    const results = runAll(
      gpu,
      INPUTS,
      columns,
      jobs.map(({ fn, uses, type }) => ({ fn, uses, type })),
    );
    const differences = jobs.flatMap((job, index) => {
      const expected = inJavaScript(columns, job);
      // This takes -0 for 0, since a whole number has no sign of zero.
      const row = expected.findIndex((value, i) => value !== results[index][i]);
      const inputs = Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, column[row]]));
      return row < 0
        ? []
        : { seed: job.seed, text: String(job.fn), inputs, row, expected: expected[row], found: results[index][row] };
    });
    expect(differences).toEqual([]);
  });
}
