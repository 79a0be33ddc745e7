import { checkKeys, integer, noMore } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { invalid } from "../../errors.ts";
import type { ScalarName } from "../../layout/index.ts";
import { checkApart, checkArray, type ScalarArray, withOutput } from "../shared/array-checks.ts";
import { arithmeticType, isFloat, scalarValue } from "../shared/scalars.ts";
import { countByArithmetic } from "./by-arithmetic.ts";
import { countByEdges } from "./by-edges.ts";
import { countInOwnRange } from "./from-data.ts";

/** Options of `histogram`. */
export interface HistogramOptions {
  /** How many bins of equal width divide the range. */
  readonly bins: number;
  /** The least value that counts. The default is the least element, or for integers 0. */
  readonly min?: number | bigint;
  /** The greatest value that counts. The default is the greatest element, but integers then get a bin for each value. */
  readonly max?: number | bigint;
  /** Where to write: `bins` counts, apart from `x`. */
  readonly out?: DeviceArray<"uint">;
}

const MOST_COUNTED = 2 ** 32 - 1;
const MOST_BINS = 2 ** 24;

/** Counts the elements in each of `bins` equal parts of the range from `min` to `max`, as `np.histogram` does. */
export function histogram(x: DeviceArray<ScalarName>, options: HistogramOptions, ...extra: []): DeviceArray<"uint"> {
  noMore("histogram", extra, "Give all options in one object");
  const { gpu, type, length } = checkArray("x", x);
  if (length > MOST_COUNTED)
    throw invalid("x.length", length, `at most ${MOST_COUNTED}, so that the counts fit a uint`);
  checkKeys("options", options, ["bins", "min", "max", "out"]);
  const bins = integer("bins", options.bins, 1, MOST_BINS);
  arithmeticType(gpu, "x.type", type);
  const [min, max] = checkRange(type, options);
  return withOutput(options.out, { gpu, type: "uint", shape: [bins] }, (counts) => {
    checkApart(counts, [x]);
    if (length === 0) counts.fill(0);
    else countInto(counts, x, min, max);
  });
}

type End = number | bigint;

const INTEGER_LIMIT = 2 ** 127;

/** The ends that were given. An integer type always has its `min`. */
function checkRange(type: ScalarName, options: HistogramOptions): [min: End | undefined, max: End | undefined] {
  const { min = isFloat(type) ? undefined : 0, max } = options;
  for (const [name, end] of [
    ["min", min],
    ["max", max],
  ] as const) {
    if (end === undefined) continue;
    if (!Number.isFinite(typeof end === "bigint" ? Number(end) : end)) throw invalid(name, end, "a finite number");
    if (isFloat(type)) {
      if (min === undefined || max === undefined) scalarValue(name, Number(end), type, () => ", or both min and max");
    } else if (Math.abs(Number(end)) > INTEGER_LIMIT) throw invalid(name, end, "a number from -2^127 to 2^127");
    else if (!isWhole(end) && !(max !== undefined && areSafe(min as End, max)))
      throw invalid(name, end, "an integer, or both min and max below 2^53 in size");
  }
  if (min !== undefined && max !== undefined && min > max)
    throw invalid("[min, max]", [min, max], "two numbers in rising order");
  return [min, max];
}

const isWhole = (end: End): boolean => Number.isInteger(Number(end));
const areSafe = (min: End, max: End): boolean => min >= Number.MIN_SAFE_INTEGER && max <= Number.MAX_SAFE_INTEGER;

function countInto(counts: ScalarArray, x: ScalarArray, min: End | undefined, max: End | undefined): void {
  const exact = isFloat(x.type) ? undefined : exactRange(BigInt(counts.length), min as End, max);
  if (exact) countByArithmetic(counts, x, ...exact);
  else if (min === undefined || max === undefined) countInOwnRange(counts, x, [min, max]);
  else {
    const margin = Number(min) === Number(max) ? 0.5 : 0;
    countByEdges(counts, x, Number(min) - margin, Number(max) + margin);
  }
}

/** The range of integers, if they are to be binned by exact arithmetic. `top` is the greatest value that counts. */
function exactRange(
  bins: bigint,
  min: End,
  max: End | undefined,
): [low: bigint, high: bigint, top: bigint] | undefined {
  if (!isWhole(min) || !isWhole(max ?? 0)) return undefined;
  const low = BigInt(min);
  if (max === undefined) return [low, low + bins, low + bins - 1n];
  // NumPy's edges are exact if bins have a whole width. Past 2^53 it would round the integers themselves.
  const high = BigInt(max);
  if (low < high && (high - low) % bins === 0n) return [low, high, high];
  return areSafe(min, max) ? undefined : [low, low < high ? high : high + 1n, high];
}
