import { checkKeys, integer, noMore } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { invalid } from "../../errors.ts";
import { requireBroadcast, type ScalarName } from "../../layout/index.ts";
import { checkApart, checkArray, type ScalarArray, withOutput } from "../shared/array-checks.ts";
import { arithmeticType, isFloat, type SumType, scalarValue, sizeOf, sumType } from "../shared/scalars.ts";
import { countByArithmetic } from "./by-arithmetic.ts";
import { countByEdges } from "./by-edges.ts";
import type { Counted } from "./count.ts";
import { countInOwnRange } from "./from-data.ts";

/** Options of `histogram`. */
export interface HistogramOptions<Type extends ScalarName = "uint"> {
  /** How many bins of equal width divide the range. */
  readonly bins: number;
  /** The least value that counts. The default is the least element, or for integers 0. */
  readonly min?: number | bigint;
  /** The greatest value that counts. The default is the greatest element, but integers then get a bin for each value. */
  readonly max?: number | bigint;
  /** Where to write: `bins` counts, apart from `x`. */
  readonly out?: DeviceArray<Type>;
}

/** The type of the sums of some weights. Those of 64-bit integers might not fit another such integer. */
type Weighed<Weight extends ScalarName> = Weight extends "long" | "ulong" ? "double" : SumType<Weight>;

const weighedType = (weight: ScalarName): ScalarName => (sizeOf(weight) === 8 ? "double" : sumType(weight));

const MOST_COUNTED = 2 ** 32 - 1;
const MOST_BINS = 2 ** 24;

/** Adds up the `weights` of the elements in each bin. They must broadcast to the shape of `x`. */
export function histogram<Weight extends ScalarName>(
  x: DeviceArray<ScalarName>,
  options: HistogramOptions<NoInfer<Weighed<Weight>>> & { readonly weights: DeviceArray<Weight> },
): DeviceArray<Weighed<Weight>>;
/** Counts the elements in each of `bins` equal parts of the range from `min` to `max`, as `np.histogram` does. */
export function histogram(x: DeviceArray<ScalarName>, options: HistogramOptions): DeviceArray<"uint">;
export function histogram(x: ScalarArray, options: Options, ...extra: unknown[]): ScalarArray {
  noMore("histogram", extra, "Give all options in one object");
  const { gpu, type, length } = checkArray("x", x);
  if (length > MOST_COUNTED)
    throw invalid("x.length", length, `at most ${MOST_COUNTED}, so that the counts fit a uint`);
  checkKeys("options", options, ["bins", "min", "max", "weights", "out"]);
  const bins = integer("bins", options.bins, 1, MOST_BINS);
  arithmeticType(gpu, "x.type", type);
  const [min, max] = checkRange(type, options);
  const weights = options.weights === undefined ? undefined : checkArray("weights", options.weights, { gpu });
  if (weights) requireBroadcast(["weights", weights.shape], ["x", x.shape]);
  const result = weights ? arithmeticType(gpu, "weights.type", weighedType(weights.type)) : "uint";
  return withOutput(options.out, { gpu, type: result, shape: [bins] }, (counts) => {
    checkApart(counts, weights ? [x, weights] : [x]);
    if (length === 0) counts.fill(0);
    else countInto({ counts, x, weights }, min, max);
  });
}

type Options = HistogramOptions<ScalarName> & { readonly weights?: ScalarArray };
type End = number | bigint;

const INTEGER_LIMIT = 2 ** 127;

/** The ends that were given. An integer type always has its `min`. */
function checkRange(type: ScalarName, options: Options): [min: End | undefined, max: End | undefined] {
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

function countInto(arrays: Counted, min: End | undefined, max: End | undefined): void {
  const { counts, x } = arrays;
  const exact = isFloat(x.type) ? undefined : exactRange(BigInt(counts.length), min as End, max);
  if (exact) countByArithmetic(arrays, ...exact);
  else if (min === undefined || max === undefined) countInOwnRange(arrays, [min, max]);
  else {
    const margin = Number(min) === Number(max) ? 0.5 : 0;
    countByEdges(arrays, Number(min) - margin, Number(max) + margin);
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
