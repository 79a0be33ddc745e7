// Second-order sections, from the caller's coefficients to the table that the kernels read.

import { listOf } from "../../check.ts";
import { invalid } from "../../errors.ts";
import type { HostTable } from "../../plan/index.ts";

/** The filter `(b0 + b1/z + b2/z²) / (a0 + a1/z + a2/z²)`. */
export type Section = [b0: number, b1: number, b2: number, a0: number, a1: number, a2: number];

const MOST_SECTIONS = 1024;

/** A *cascade* is the sections that one pass over the signal applies. Each has two states. */
export const CASCADE = 4;
const STATES = 2 * CASCADE;
export const COEFFICIENTS = 6;
export const MATRIX = STATES * STATES;
/** No signal has 2^40 samples. */
const POWERS = 40;
/** A cascade has its coefficients, and then the matrices that take its states through 1, 2, 4, … silent samples. */
export const FIRST_MATRIX = CASCADE * COEFFICIENTS;
export const CASCADE_LENGTH = FIRST_MATRIX + POWERS * MATRIX;

/** Each is divided by its `a0`. */
export function checkSections(given: readonly (readonly number[])[]): Section[] {
  if (!Array.isArray(given) || given.length === 0 || given.length > MOST_SECTIONS)
    throw invalid("sections", given, `a list of 1 to ${MOST_SECTIONS} sections, such as butter() gives`);
  return listOf("sections", given, (section, name) => {
    if (!Array.isArray(section) || section.length !== 6 || !Array.from(section).every(Number.isFinite))
      throw invalid(name, section, "a list of six finite numbers, [b0, b1, b2, a0, a1, a2]");
    if (section[3] === 0) throw invalid(`${name}[3]`, 0, "a number other than 0, since it is a0");
    return section.map((value) => value / section[3]) as Section;
  });
}

/**
 * A design has its whole gain in the first section, where it can be too small for a float. This spreads it, so that the
 * signal keeps its level from section to section. It scales by powers of two, which changes no rounding.
 */
function levelled(sections: readonly Section[]): Section[] {
  const angles = [0, Math.PI, ...sections.map(([, , , , a1, a2]) => Math.acos(-a1 / 2 / Math.sqrt(a2)) || 0)];
  const logSize = (angle: number, a: number, b: number, c: number) =>
    Math.log2(Math.hypot((a + c) * Math.cos(angle) + b, (a - c) * Math.sin(angle)));
  let response = angles.map(() => 0);
  const peaks = sections.map(([b0, b1, b2, a0, a1, a2]) => {
    response = angles.map((at, k) => (response[k] as number) + logSize(at, b0, b1, b2) - logSize(at, a0, a1, a2));
    return Math.max(...response.filter(Number.isFinite));
  });
  const level = Math.min(0, peaks.at(-1) as number);
  const lifts = peaks.map((peak) => (Number.isFinite(level - peak) ? Math.max(0, Math.floor(level - peak)) : 0));
  return sections.map((section, at) => {
    const scale = 2 ** ((lifts[at] as number) - (lifts[at - 1] ?? 0));
    return section.map((value, k) => (k < 3 ? value * scale : value)) as Section;
  });
}

type Coefficients = [direct: number, centre: number, drive1: number, drive2: number, decay1: number, decay2: number];

/**
 * At a low cutoff, a1 and a2 are so near -2 and 1 that floats lose where the poles are. So the polynomials are written
 * in `z - centre`, with the centre between the poles. What is left of them is small, and keeps all its digits.
 */
function centred([b0, b1, b2, , a1, a2]: Section): Coefficients {
  const centre = Math.fround(-a1 / 2);
  const [decay1, decay2] = [a1 + 2 * centre, a2 + centre * (a1 + centre)];
  const [drive1, drive2] = [b1 + 2 * centre * b0, b2 + centre * (b1 + centre * b0)];
  return [b0, centre, drive1 - decay1 * b0, drive2 - decay2 * b0, decay1, decay2];
}

/** `step` of sos-filter.cl, for a sample of 0. */
function silentStep(cascade: readonly Coefficients[], states: readonly number[]): number[] {
  let signal = 0;
  return cascade.flatMap(([direct, centre, drive1, drive2, decay1, decay2], at) => {
    const [input, first, second] = [signal, states[2 * at] as number, states[2 * at + 1] as number];
    signal = direct * input + first;
    return [(centre - decay1) * first + second + drive1 * input, centre * second - decay2 * first + drive2 * input];
  });
}

function squared(matrix: Float64Array): Float64Array {
  return matrix.map((_, at) => {
    const column = at % STATES;
    let sum = 0;
    for (let k = 0; k < STATES; k++)
      sum += (matrix[at - column + k] as number) * (matrix[k * STATES + column] as number);
    return sum;
  });
}

export function sectionsTable(sections: readonly Section[], real: "float" | "double"): HostTable {
  const contents = () => {
    const round = real === "float" ? Math.fround : Number;
    const all = levelled(sections).map((section) => centred(section).map(round) as Coefficients);
    const cascades = Math.ceil(all.length / CASCADE);
    const table = new (real === "float" ? Float32Array : Float64Array)(cascades * CASCADE_LENGTH);
    for (let at = 0; at < cascades; at++) {
      const cascade = all.slice(at * CASCADE, (at + 1) * CASCADE);
      table.set(cascade.flat(), at * CASCADE_LENGTH);
      // A row is what becomes of one state.
      let matrix: Float64Array = new Float64Array(MATRIX);
      for (let row = 0; row < 2 * cascade.length; row++)
        matrix.set(silentStep(cascade, Array(STATES).fill(0).with(row, 1)), row * STATES);
      for (let power = 0; power < POWERS; power++, matrix = squared(matrix))
        table.set(matrix, at * CASCADE_LENGTH + FIRST_MATRIX + power * MATRIX);
    }
    return table;
  };
  return { key: `sections ${real} ${sections}`, contents };
}
