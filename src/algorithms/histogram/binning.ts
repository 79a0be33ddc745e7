// Turns a histogram's range into the parameters of binning.cl.

import type { Defines } from "../../codegen/index.ts";
import { invalid } from "../../errors.ts";
import { SCALARS, type ScalarName } from "../../layout/index.ts";
import { type FloatName, isFloat, sizeOf, wider } from "../shared/scalars.ts";

export interface Binning {
  readonly defines: Defines;
  readonly named: Readonly<Record<string, unknown>>;
}

/** Gives nothing if no value of the type is within the range. */
export function binningFor(type: ScalarName, bins: number, min: unknown, max: unknown): Binning | undefined {
  return isFloat(type) ? floatBinning(type, bins, min, max) : integerBinning(type, bins, min, max);
}

/** A range wider than this, or narrower than its inverse, is scaled by it first, so that nothing overflows. */
const ZOOM = 2 ** 64;

const GREATEST = { float: 2 ** 128 - 2 ** 104, double: Number.MAX_VALUE };

function floatBinning(type: FloatName, bins: number, min: unknown = 0, max: unknown = undefined): Binning {
  const real = wider(type, "float") as keyof typeof GREATEST;
  const round = real === "double" ? Number : Math.fround;
  const numberOf = (end: unknown) => (typeof end === "number" || typeof end === "bigint" ? Number(end) : Number.NaN);
  // An end beyond the type's range keeps its value.
  const rounded = (end: number) => (Number.isFinite(round(end)) ? round(end) : end);
  const [low, high] = [rounded(numberOf(min)), rounded(max === undefined ? numberOf(min) + bins : numberOf(max))];
  const zoom = high - low > ZOOM ? 1 / ZOOM : high - low < 1 / ZOOM ? ZOOM : 1;
  const [start, width] = [round(low * zoom), high * zoom - low * zoom];
  if (!(width > 0 && Number.isFinite(start) && Number.isFinite(round(width)))) {
    const limit = real === "float" ? ", up to 1e57 in size," : "";
    throw invalid("[min, max]", [min, max], `two finite numbers in rising order${limit} that differ as ${real}s`);
  }
  return {
    defines: { REAL: real },
    named: { low: Math.max(round(low), -GREATEST[real]), high: round(high), zoom, start, scale: round(bins / width) },
  };
}

const INTEGER_LIMIT = 2n ** 127n;

/**
 * The bin of `x` is exactly `floor((x - min) * bins / (max - min))`. Division is slow, so the kernel multiplies by a
 * fraction that is rounded up. With enough bits the excess stays below `1 / (max - min)`, and so reaches no other bin.
 */
function integerBinning(
  type: ScalarName,
  bins: number,
  min: unknown = 0,
  max: unknown = undefined,
): Binning | undefined {
  const low = wholeNumber("min", min);
  const high = max === undefined ? low + BigInt(bins) : wholeNumber("max", max);
  if (low >= high || low < -INTEGER_LIMIT || high > INTEGER_LIMIT) {
    throw invalid("[min, max]", [min, max], "two integers in rising order, from -2^127 to 2^127");
  }
  const [least, most] = (SCALARS[type].range ?? []).map(BigInt) as [bigint, bigint];
  if (high <= least || low > most) return undefined;
  const clamp = (value: bigint) => (value < least ? least : value > most ? most : value);
  const [first, last] = [clamp(low), clamp(high - 1n)];

  const [span, perSpan] = [high - low, BigInt(bins)];
  let words = perSpan % span === 0n ? 0 : 1;
  while (words > 0 && (last - first + 1n) * span > 1n << BigInt(64 * words)) words++;
  const fixedPoint = (numerator: bigint): bigint[] => {
    const value = (((numerator << BigInt(64 * words)) + span - 1n) / span) << BigInt(64 * (3 - words));
    return [0n, 64n, 128n, 192n].map((shift) => BigInt.asUintN(64, value >> shift));
  };
  return {
    defines: { OFFSET: sizeOf(type) === 8 ? "ulong" : "uint", FRACTION_WORDS: words },
    named: {
      first: BigInt.asUintN(64, first),
      reach: last - first,
      start: fixedPoint((first - low) * perSpan),
      slope: fixedPoint(perSpan),
    },
  };
}

function wholeNumber(name: string, given: unknown): bigint {
  if (typeof given !== "bigint" && !Number.isInteger(given)) throw invalid(name, given, "an integer, as x holds");
  return BigInt(given as number | bigint);
}
