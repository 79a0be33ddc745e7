// Both functions find the mean of each column, and then the sums of the products of the deviations from those. One
// pass over the plain products would cancel all their digits where a mean is far from zero.

import { checkKeys } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { submit } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import type { ScalarName } from "../../layout/index.ts";
import {
  applied,
  argument,
  defineOperation,
  type Given,
  load,
  type Operand,
  type Planner,
  partOf,
  placed,
  planCalculation,
  type ScalarOperand,
  type Value,
} from "../../plan/index.ts";
import { foldCalculation } from "../reduce/fold.ts";
import { checkApart, checkArray, floatingResult, type ScalarArray, withOutput } from "../shared/array-checks.ts";
import { ownCode } from "../shared/own-code.ts";
import { arithmeticType, type FloatName } from "../shared/scalars.ts";
import { type Derived, planGram } from "./gram.ts";
import { momentsOperator, momentsTerm, partsOf, type Real, realFor } from "./moments.ts";
import { checkDdof, type Floating } from "./variance.ts";

/** Options of `correlation`. */
export interface CorrelationOptions<Type extends FloatName> {
  /** The type of the result. The default is that of `out`, or else `double` for doubles and `float` for the rest. */
  readonly type?: Type;
  /** Where to write: an array apart from `m`. */
  readonly out?: DeviceArray<Type>;
}

/** Options of `covariance`. */
export interface CovarianceOptions<Type extends FloatName> extends CorrelationOptions<Type> {
  /** What to take from the number of rows before dividing by it. The default is 1, as in `np.cov`. */
  readonly ddof?: number;
}

/** The covariance of each pair of columns. A row is one observation, as in `np.cov(m, rowvar=False)`. */
export function covariance<Element extends ScalarName, Type extends FloatName = Floating<Element>>(
  m: DeviceArray<Element>,
  options?: CovarianceOptions<Type>,
): DeviceArray<NoInfer<Type>>;
export function covariance(m: ScalarArray, options: CovarianceOptions<FloatName> = {}): ScalarArray {
  const { ddof = 1 } = checkKeys("options", options, ["ddof", "type", "out"]);
  return ofPairs("covariance", m, options, checkDdof(ddof));
}

/** Pearson's correlation of each pair of columns, from -1 to 1. It is NaN for a column that does not vary. */
export function correlation<Element extends ScalarName, Type extends FloatName = Floating<Element>>(
  m: DeviceArray<Element>,
  options?: CorrelationOptions<Type>,
): DeviceArray<NoInfer<Type>>;
export function correlation(m: ScalarArray, options: CorrelationOptions<FloatName> = {}): ScalarArray {
  return ofPairs("correlation", m, checkKeys("options", options, ["type", "out"]), 0);
}

/** As for a side of `matmul`. */
const MOST_ROWS = 2 ** 31 - 1;

function ofPairs(name: Statistic, m: ScalarArray, options: CorrelationOptions<FloatName>, ddof: number): ScalarArray {
  const { gpu, type: element, shape } = checkArray("m", m);
  const [rows, columns] = shape;
  if (rows === undefined || shape.length > 2)
    throw invalid("m.shape", shape, "[observations, variables], or one axis for one variable");
  if (rows > MOST_ROWS) throw invalid("m.shape[0]", rows, `at most ${MOST_ROWS} rows`);
  arithmeticType(gpu, "m.type", element);
  const type = floatingResult(gpu, options, element === "double" ? "double" : "float");
  return withOutput(options.out, { gpu, type, shape: columns === undefined ? [] : [columns, columns] }, (out) => {
    checkApart(out, [m]);
    const numbers = [Math.max(rows - ddof, 0)];
    if (m.length === 0) out.fill(NaN);
    else submit(gpu, OF_PAIRS, { name }, { reads: [m], writes: [out], numbers, name });
  });
}

type Statistic = "covariance" | "correlation";

const OF_PAIRS = defineOperation(
  "covariance",
  (given: Given<[ScalarOperand], [Operand<FloatName>]>, { name }: { name: Statistic }) => {
    const [[m], [out], divisor] = [given.reads, given.writes, given.number()];
    const [rows, columns = 1] = m.shape as [number, number?];
    const [real, shape] = [realFor(given.target, m.type, out.type), [columns, columns]];
    return {
      plan(planner) {
        const sums = planner.allocate(real, shape);
        planGram(planner, planDeviations(planner, m.reshape([rows, columns]), real), sums);
        const result =
          name === "correlation"
            ? normalized(sums)
            : applied(ownCode({ sum: real, divisor: real }, real, "sum / divisor"), [
                load(sums, shape),
                argument(real, divisor),
              ]);
        planCalculation(planner, { shape, results: [result], outputs: [placed(out.reshape(shape), shape)] });
      },
    };
  },
);

/** Finds the means of the columns, and gives the formula of each element's deviation from its own. */
function planDeviations(planner: Planner, m: ScalarOperand, real: Real): Derived {
  const { shape, type } = m;
  const fold = { shape, axes: [0], code: momentsTerm(type, real, false), operator: momentsOperator(real) };
  const [moments] = foldCalculation(fold, [m], undefined).results as [Value];
  const fields = ["shift", "offset"];
  const means = fields.map(() => load(planner.allocate(real, shape.slice(1)), shape));
  planCalculation(planner, { shape, results: fields.map((field) => partOf(moments, field, real)), outputs: means });

  const { held, high, low } = partsOf(type, real);
  const code = ownCode({ x: held, shift: real, offset: real }, real, `(${high} - shift) + (${low} - offset)`);
  const element = load(m, shape);
  return { element, value: applied(code, [element, ...means]) };
}

/** Each sum over the roots of the two on the diagonal. Rounding must not take that past 1, nor a column's own from 1. */
function normalized(sums: Operand<Real>): Value {
  const { type, shape } = sums;
  const step = (shape[0] as number) + 1;
  const diagonal = (strides: number[]): Value => ({ is: "load", array: sums, strides });
  const ratio = ownCode(
    { sum: type, a: type, b: type },
    type,
    "sum == a && sum == b ? 1 + 0 * (sum / sum) : sum / (sqrt(a) * sqrt(b))",
  );
  const clipped = ownCode({ r: type }, type, "r > 1 ? 1 : r < -1 ? -1 : r");
  return applied(clipped, [applied(ratio, [load(sums, shape), diagonal([step, 0]), diagonal([0, step])])]);
}
