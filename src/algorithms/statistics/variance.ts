import { checkKeys } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { invalid } from "../../errors.ts";
import type { ScalarName } from "../../layout/index.ts";
import { hasDoubles } from "../../plan/index.ts";
import {
  type AlongAxes,
  FOLD_KEYS,
  type Folding,
  type FoldOptions,
  foldAll,
  foldAlong,
  hasAxis,
  type ReductionOptions,
} from "../reduce/fold.ts";
import { skipsNaN } from "../reduce/skip-nan.ts";
import { checkArray, floatingResult, type ScalarArray } from "../shared/array-checks.ts";
import { checkInputs } from "../shared/inputs.ts";
import { ownCode } from "../shared/own-code.ts";
import { arithmeticType, type FloatName, isFloat } from "../shared/scalars.ts";
import { momentsOperator, momentsTerm, realFor } from "./moments.ts";

/** Options of `variance` and `std`. */
export interface VarianceOptions<Type extends FloatName> extends ReductionOptions {
  /** What to take from the count before dividing by it. The default is 0, and 1 gives the variance of a sample. */
  readonly ddof?: number;
  /** The type of the result. */
  readonly type?: Type;
}

type Along<Type extends FloatName> = Omit<VarianceOptions<Type>, "signal"> & AlongAxes<Type>;
type Options = VarianceOptions<FloatName> & FoldOptions;

/** The type of a statistic that nobody has named. */
export type Floating<Element extends ScalarName> = Element extends "double" ? "double" : "float";

/** The variances along some axes: doubles for doubles, and otherwise floats. */
export function variance<Element extends ScalarName, Type extends FloatName = Floating<Element>>(
  x: DeviceArray<Element>,
  options: Along<Type>,
): DeviceArray<NoInfer<Type>>;
/** The mean of the squared deviations from the mean. It takes one pass, and is accurate however far the mean is from zero. */
export function variance(x: DeviceArray<ScalarName>, options?: VarianceOptions<FloatName>): Promise<number>;
export function variance(x: ScalarArray, options: Options = {}): unknown {
  return spread("variance", x, options);
}

/** The standard deviations along some axes: doubles for doubles, and otherwise floats. */
export function std<Element extends ScalarName, Type extends FloatName = Floating<Element>>(
  x: DeviceArray<Element>,
  options: Along<Type>,
): DeviceArray<NoInfer<Type>>;
/** The standard deviation, which is the square root of `variance`. */
export function std(x: DeviceArray<ScalarName>, options?: VarianceOptions<FloatName>): Promise<number>;
export function std(x: ScalarArray, options: Options = {}): unknown {
  return spread("std", x, options);
}

export function checkDdof(ddof: unknown): number {
  if (typeof ddof === "number" && ddof >= 0 && ddof <= Number.MAX_SAFE_INTEGER) return ddof;
  throw invalid("ddof", ddof, "a number from 0 up, such as 1 for a sample");
}

const KEYS = ["ddof", "type", ...FOLD_KEYS] as const;

function prepare(name: string, x: ScalarArray, options: Options) {
  const { gpu, type: element } = checkArray("x", x);
  const { ddof = 0 } = checkKeys("options", options, KEYS);
  arithmeticType(gpu, "x.type", element);
  const isWide = element === "double" || (!isFloat(element) && !hasAxis(options) && hasDoubles(gpu));
  const type = floatingResult(gpu, options, isWide ? "double" : "float");
  const real = realFor(gpu, element, type);
  const operator = momentsOperator(real);
  const formula = { code: momentsTerm(element, real, skipsNaN(options)), reads: [x], numbers: [] as unknown[] };
  const folding = { name, inputs: checkInputs({ x }), formula, operator } satisfies Folding;
  return { folding, type, real, ddof: checkDdof(ddof) };
}

// In both forms, an infinite element leaves the offset infinite or NaN, and so makes the result NaN. With too few
// elements for `ddof`, NumPy's var divides by 0, and its nanvar gives NaN.
function spread(name: "variance" | "std", x: ScalarArray, options: Options): unknown {
  if (hasAxis(options)) {
    const { folding, type, real, ddof } = prepare(name, x, options);
    const divisor = `(total.count > ddof ? total.count - ddof : ${skipsNaN(options) ? "NAN" : "0"})`;
    const text = `${name === "std" ? "sqrt" : ""}((total.squares + 0 * total.offset) / ${divisor})`;
    const inputs = { total: folding.operator.element, count: "ulong", ddof: real };
    folding.formula.numbers.push(ddof);
    const code = ownCode(inputs, type === "float" ? type : real, text, undefined, { scalar: "ddof" });
    return foldAlong(folding, { type, code }, options);
  }
  return Promise.try(async () => {
    const { folding, type, ddof } = prepare(name, x, options);
    const [total] = folding.operator.element.unpack(await foldAll(folding, options));
    const { count, offset, squares } = total as Record<string, unknown> as Record<
      "count" | "offset" | "squares",
      number
    >;
    const divisor = count > ddof ? count - ddof : skipsNaN(options) ? NaN : 0;
    const value = ((squares + 0 * offset) / divisor) ** (name === "std" ? 0.5 : 1);
    return type === "half" ? Math.f16round(value) : value;
  });
}
