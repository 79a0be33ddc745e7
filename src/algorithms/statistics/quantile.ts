import { checkKeys } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { newArray, submit } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import { SCALARS, type ScalarName } from "../../layout/index.ts";
import { type HostTable, hasDoubles } from "../../plan/index.ts";
import {
  type AlongAxes,
  axesOf,
  checkAwaited,
  countOf,
  FOLD_KEYS,
  type FoldOptions,
  hasAxis,
  type ReductionOptions,
  shapeWithout,
} from "../reduce/fold.ts";
import { skipsNaN } from "../reduce/skip-nan.ts";
import { checkApart, checkArray, floatingResult, type ScalarArray, withOutput } from "../shared/array-checks.ts";
import { arithmeticType, type FloatName, sizeOf } from "../shared/scalars.ts";
import { MOST_SELECTED, MOST_SORTED, QUANTILES } from "./select.ts";

/** Options of `median` and `quantile`. */
export interface QuantileOptions<Type extends FloatName> extends ReductionOptions {
  /** The type of the result. */
  readonly type?: Type;
}

type Along<Type extends FloatName> = Omit<QuantileOptions<Type>, "signal"> & AlongAxes<Type>;
type Options = QuantileOptions<FloatName> & FoldOptions;

/** The narrower of `float` and `double` that holds the elements. */
type Holding<Element extends ScalarName> = Element extends "int" | "uint" | "long" | "ulong" | "double"
  ? "double"
  : "float";

const holding = (element: ScalarName): FloatName => (element === "float" || sizeOf(element) < 4 ? "float" : "double");

/** The medians along some axes: doubles for doubles and for integers of 32 or 64 bits, and otherwise floats. */
export function median<Element extends ScalarName, Type extends FloatName = Holding<Element>>(
  x: DeviceArray<Element>,
  options: Along<Type>,
): DeviceArray<NoInfer<Type>>;
/** The middle element in sorted order, or the mean of the middle two. Any NaN gives NaN. */
export function median(x: DeviceArray<ScalarName>, options?: QuantileOptions<FloatName>): Promise<number>;
export function median(x: ScalarArray, options: Options = {}): unknown {
  return find("median", x, 0.5, options);
}

/** The quantiles along some axes, in the type that `median` gives. A list `q` adds a first axis of its length. */
export function quantile<Element extends ScalarName, Type extends FloatName = Holding<Element>>(
  x: DeviceArray<Element>,
  q: number | readonly number[],
  options: Along<Type>,
): DeviceArray<NoInfer<Type>>;
/** Several quantiles, which share their passes over the data. */
export function quantile<const Levels extends readonly number[]>(
  x: DeviceArray<ScalarName>,
  q: Levels,
  options?: QuantileOptions<FloatName>,
): Promise<{ -readonly [At in keyof Levels]: number }>;
/** The value that lies a share `q` of the way through the sorted elements. It interpolates linearly between two. */
export function quantile(x: DeviceArray<ScalarName>, q: number, options?: QuantileOptions<FloatName>): Promise<number>;
export function quantile(x: ScalarArray, q: unknown, options: Options = {}): unknown {
  return find("quantile", x, q, options);
}

type Name = "median" | "quantile";

const KEYS = ["type", ...FOLD_KEYS] as const;

/** Ranks are uints. */
const MOST_ELEMENTS = 2 ** 32 - 1;

/** Checks what both forms have, and gives the levels. */
function checkLevels(x: ScalarArray, q: unknown, options: Options): number[] {
  const { gpu, type, shape, length } = checkArray("x", x);
  arithmeticType(gpu, "x.type", type);
  const levels: unknown[] = Array.isArray(q) ? Array.from(q) : [q];
  for (const [at, level] of levels.entries()) {
    if (typeof level === "number" && level >= 0 && level <= 1) continue;
    const fix = typeof level === "number" ? "; divide a percentile by 100" : ", or a plain array of those";
    throw invalid(Array.isArray(q) ? `q[${at}]` : "q", level, `a number from 0 to 1${fix}`);
  }
  const count = countOf(checkKeys("options", options, KEYS), shape);
  if (count > MOST_ELEMENTS) throw invalid("The number of elements to choose from", count, `at most ${MOST_ELEMENTS}`);
  if (levels.length > MOST_SELECTED && length > MOST_SORTED)
    throw invalid("q.length", levels.length, `at most ${MOST_SELECTED}, since x is too long to sort`);
  return levels as number[];
}

/** See position_of() in quantile.cl. */
function tableOf({ gpu }: ScalarArray, levels: readonly number[]): HostTable {
  const inFixedPoint = (level: number) => BigInt(Math.floor(level * 2 ** 63));
  const contents = () => (hasDoubles(gpu) ? Float64Array.from(levels) : BigUint64Array.from(levels, inFixedPoint));
  return { key: `quantiles ${levels}`, contents };
}

function find(name: Name, x: ScalarArray, q: unknown, options: Options): unknown {
  if (!hasAxis(options)) return findOfAll(name, x, q, options);
  const levels = checkLevels(x, q, options);
  const { gpu, shape } = x;
  const attributes = { axes: axesOf(options, shape), skipsNaN: skipsNaN(options), isMedian: name === "median" };
  const type = floatingResult(gpu, options, holding(x.type));
  const kept = shapeWithout(attributes.axes, shape, options);
  return withOutput(options.out, { gpu, type, shape: Array.isArray(q) ? [levels.length, ...kept] : kept }, (out) => {
    checkApart(out, [x]);
    if (x.length === 0 || levels.length === 0) out.fill(NaN);
    else submit(gpu, QUANTILES, attributes, { reads: [x], writes: [out], numbers: [tableOf(x, levels)], name });
  });
}

/** The host interpolates, since it has doubles where the device may not. */
async function findOfAll(name: Name, x: ScalarArray, q: unknown, options: Options): Promise<number | number[]> {
  const levels = checkLevels(x, q, options);
  checkAwaited(options);
  const { gpu, type: element, shape } = x;
  const attributes = { axes: [...shape.keys()], skipsNaN: skipsNaN(options), isMedian: false };
  const type = options.type === undefined ? "double" : floatingResult(gpu, options, "double");
  using found = newArray(gpu, "ulong4", [levels.length]);
  if (x.length === 0 || levels.length === 0) found.fill([0, 0, 0, 0]);
  else submit(gpu, QUANTILES, attributes, { reads: [x], writes: [found], numbers: [tableOf(x, levels)], name });
  const words = await found.read({ signal: options.signal });

  const values = levels.map((level, at) => {
    const elementAt = (word: number) =>
      new SCALARS[element].array(words.slice(word, word + 1).buffer)[0] as number | bigint;
    const [rank, count] = [Number(words[4 * at + 2]), Number(words[4 * at + 3])];
    return count === 0 ? NaN : between(elementAt(4 * at), elementAt(4 * at + 1), level * (count - 1) - rank, name);
  });
  const rounded = [...(SCALARS[type].array as unknown as Float64ArrayConstructor).from(values)];
  return Array.isArray(q) ? rounded : (rounded[0] as number);
}

/** As between() in quantile.cl. */
function between(lower: number | bigint, upper: number | bigint, fraction: number, name: Name): number {
  const [a, b] = [Number(lower), Number(upper)];
  if (fraction === 0 || lower === upper) return a;
  const gap = typeof lower === "bigint" ? Number((upper as bigint) - lower) : b - a;
  if (name === "median" && Number.isFinite(a + b)) return (a + b) / 2;
  if (!Number.isFinite(gap)) return a * (1 - fraction) + b * fraction;
  return fraction < 0.5 ? a + gap * fraction : b - gap * (1 - fraction);
}
