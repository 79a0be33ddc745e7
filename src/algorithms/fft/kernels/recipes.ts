/// <reference path="../../../cl.d.ts" />

// Puts the three programs together: a GPU's for one pass, a CPU's for any pass, and that for Bluestein's products.

import type { Defines, Recipe } from "../../../codegen/index.ts";
import { range } from "../numbers.ts";
import { FACTORS, FORMS, type Form, PACKINGS, type Packing, type Precision } from "../steps/step.ts";
import bluestein from "./bluestein.cl" with { type: "text" };
import { butterflySource, literal } from "./butterflies.ts";
import complex from "./complex.cl" with { type: "text" };
import lines from "./lines.cl" with { type: "text" };
import pass from "./pass.cl" with { type: "text" };
import passSerial from "./pass-serial.cl" with { type: "text" };
import { SERIAL_RADICES } from "./radices.ts";
import type { Stage, Tile } from "./tile.ts";

/** The lines that a CPU transforms at once. pass-serial.cl spells out one shuffle for this number. */
export const SERIAL_LANES = 8;
/** The points of a line that a group multiplies. */
export const PRODUCT_RUN = 2048;

interface SideTraits {
  readonly form: Form;
  /** Its points are complex, and each follows the last. */
  readonly isDense: boolean;
  readonly isAcross: boolean;
}

/** All of a pass that decides a GPU's code. The direction, the scale and the number of lines do not. */
export interface PassTraits {
  readonly precision: Precision;
  readonly size: number;
  readonly input: SideTraits;
  readonly output: SideTraits;
  /** The input ends early, and zeros make up the rest. */
  readonly isShort: boolean;
  readonly isBluestein: boolean;
  readonly packing: Packing;
  readonly twiddles: boolean;
}

/** Enough terms, after the first, for angles up to π / 4. */
const SERIES_TERMS = { float: 5, double: 8 };

/** The terms of Taylor's series for a cosine or a sine from this power on, divided by it, in the angle's square. */
function seriesTail(power: number, precision: Precision): string {
  const factorial = (n: number): number => (n < 2 ? 1 : n * factorial(n - 1));
  return range(SERIES_TERMS[precision])
    .map((term) => literal((-1) ** (term + 1) / factorial(power + 2 * term), precision))
    .reduceRight((rest, coefficient) => `(${coefficient} + square * ${rest})`);
}

function recipe(precision: Precision, lanes: number, radices: readonly number[], own: Recipe): Recipe {
  const codes = [FORMS, PACKINGS, FACTORS].flatMap((names) => names.map((name, code) => [name, code]));
  return {
    defines: {
      real: precision,
      complex: `${precision}${2 * lanes}`,
      LANES: lanes,
      "COSINE_TAIL(square)": seriesTail(2, precision),
      "SINE_TAIL(square)": seriesTail(3, precision),
      ...(Object.fromEntries(codes) as Defines),
      ...own.defines,
    },
    files: {
      "complex.cl": complex,
      "lines.cl": lines,
      "<butterflies>": [...new Set(radices)].map((radix) => butterflySource(radix, precision)).join("\n"),
      ...own.files,
    },
  };
}

/** The body of `transform` in pass.cl. */
function stagesSource(stages: readonly Stage[]): string {
  const statements = stages.flatMap(({ radix, span, gap }, index) => {
    const [seat, next] = [index === 0 ? "first" : "rest", stages[index + 1]];
    const combine = `COMBINE(${radix}, ${span}, ${seat})`;
    if (next === undefined) return combine;
    const trade = `SEND(${radix}, ${span}, ${gap}, ${seat}) BARRIER; RECEIVE(${next.radix}, ${next.span}, ${gap}, rest)`;
    return index === 0 ? [combine, trade] : [combine, "BARRIER;", trade];
  });
  return statements.join(" ");
}

export function parallelRecipe(traits: PassTraits, { stages, lines, items, pitch }: Tile): Recipe {
  const { precision, size, input, output } = traits;
  const radices = stages.map(({ radix }) => radix);
  const defines = {
    SIZE: size,
    LINES: lines,
    ITEMS: items,
    PITCH: pitch,
    STAGES: stagesSource(stages),
    FIRST_RADIX: radices[0] as number,
    LAST_RADIX: radices.at(-1) as number,
    MOST_HELD: Math.max(...radices.map((radix) => radix * Math.ceil(size / radix / items))),
    INPUT_FORM: input.form,
    INPUT_IS_DENSE: input.isDense,
    INPUT_IS_ACROSS: input.isAcross,
    INPUT_IS_SHORT: traits.isShort,
    OUTPUT_FORM: output.form,
    OUTPUT_IS_DENSE: output.isDense,
    OUTPUT_IS_ACROSS: output.isAcross,
    BLUESTEIN: traits.isBluestein,
    PACKING: traits.packing,
    TWIDDLES: traits.twiddles,
  };
  return recipe(precision, 1, radices, { defines, files: { "pass.cl": pass } });
}

export function serialRecipe(precision: Precision): Recipe {
  const defines = { STAGES: SERIAL_RADICES.map((radix) => `STAGE(${radix})`).join(" else ") };
  return recipe(precision, SERIAL_LANES, SERIAL_RADICES, { defines, files: { "pass-serial.cl": passSerial } });
}

export function productRecipe(precision: Precision): Recipe {
  return recipe(precision, 1, [], { defines: { RUN: PRODUCT_RUN }, files: { "bluestein.cl": bluestein } });
}
