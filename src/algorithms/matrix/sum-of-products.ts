// Sums of products as a plain reduction. It reads every type and view in place, and suits a product that uses each
// element only a few times.

import { broadcastShapes, lengthOf, type ScalarName } from "../../layout/index.ts";
import {
  applied,
  type Calculation,
  combining,
  type Given,
  type Load,
  load,
  type Operand,
  type Operator,
  type Planner,
  planCalculation,
  rewritten,
  type Total,
  type Value,
  valuesIn,
} from "../../plan/index.ts";
import { exactAddition, narrowing } from "../reduce/addition.ts";
import { planTotals } from "../reduce/plan.ts";
import { addition, expressionOperator } from "../shared/operator.ts";
import { ownCode } from "../shared/own-code.ts";
import { asInteger, boundOf, holds, overflowSite, productFits, wrappingType } from "./integers.ts";
import { type FactorName, isComplex, isInteger, precisionOf } from "./types.ts";

export type Factor = Operand<FactorName>;

interface Sum {
  readonly given: Given<unknown, unknown>;
  /** One or two, which formulas call x and y. */
  readonly loads: readonly Load[];
  readonly types: readonly FactorName[];
  readonly count: number;
  total(term: Value, operator: Operator): Value;
}

/** A sum of up to this many products is a loop in a map. */
const LONGEST_LOOP = 16;

/** Whether that loop beats the kernels of a product, for so many sums of `k` products, of so many elements in all. */
export function isShortAndThin(sums: number, k: number, elements: number): boolean {
  return k <= LONGEST_LOOP && sums * k <= 2 * elements;
}

/** Fusion may have added totals to the calculation, or outputs along the axes of this one. */
function planSums(planner: Planner, calculation: Calculation): void {
  const { shape, results, outputs } = calculation;
  const [total, other] = valuesIn(results).filter((value) => value.is === "total");
  const axes = total?.axes ?? [];
  const isAlone =
    !other && !calculation.delivery && outputs.every(({ strides }) => !axes.some((axis) => strides[axis]));
  if (!isAlone || lengthOf(axes.map((axis) => shape[axis] as number)) > LONGEST_LOOP) planTotals(planner, calculation);
  else {
    const looped = rewritten(results, (value, original) =>
      original === total ? { ...(value as Total), isInner: true } : value,
    );
    planCalculation(planner, { ...calculation, results: looped });
  }
}

const named = ([x, y]: readonly string[]): Record<string, string> => (y ? { x: x as string, y } : { x: x as string });

function realSum({ given, loads, types, total }: Sum, type: ScalarName): Value {
  const real = precisionOf([...types, type]);
  const term = applied(ownCode(named(types.map(() => real)), real, loads.length > 1 ? "x * y" : "x"), loads);
  const sum = total(term, addition(given.target, real));
  // A half is rounded as it is stored.
  return type === real || type === "half" ? sum : applied(ownCode({ sum: real }, type, "sum"), [sum]);
}

function complexSum({ loads, types, total }: Sum, type: FactorName): Value {
  const real = precisionOf([...types, type]);
  const complex = `${real}2` as const;
  const [x, y] = loads.map((value, at) => {
    const own = types[at] as FactorName;
    return isComplex(own) && own !== complex
      ? applied(ownCode({ z: own }, complex, `convert_${complex}(z)`), [value])
      : value;
  });
  const text = types.every(isComplex) ? `(${complex})(x.x * y.x - x.y * y.y, x.x * y.y + x.y * y.x)` : "x * y";
  const code = ownCode(named(types.map((own) => (isComplex(own) ? complex : real))), complex, text);
  const sum = total(y ? applied(code, [x, y]) : (x as Value), expressionOperator(complex, "a + b", [0, 0]));
  return type === complex ? sum : applied(ownCode({ z: complex }, type, `convert_${type}(z)`), [sum]);
}

function integerSum({ given, loads, types, count, total }: Sum, type: ScalarName, wraps: boolean): Value {
  const [factors, inputs] = [types as readonly ScalarName[], named(types)];
  const productIn = (bits: string) => (loads.length > 1 ? `(${bits})x * (${bits})y` : "x");
  const bound = boundOf(factors, count);
  if (wraps || holds(type, bound)) {
    const sums = wrappingType(type, bound);
    return asInteger(
      total(applied(ownCode(inputs, sums, productIn(sums)), loads), addition(given.target, sums)),
      sums,
      type,
    );
  }
  const code =
    loads.length === 1 || holds(type, boundOf(factors, 1))
      ? ownCode(inputs, type, productIn("ulong"))
      : ownCode(inputs, type, `js_check(${productFits(type)}, js_checked, 0), ${productIn("ulong")}`, [
          overflowSite(type),
        ]);
  const product = applied(code, loads, given);
  if (count === 1) return product;
  const { term, operator } = exactAddition(type);
  return applied(narrowing(type), [total(applied(term, [product]), operator)], given);
}

/**
 * Multiplies one or two factors, which broadcast together. `out` has their first axes, and the products are added up
 * along the rest. Integers that `out` does not hold are a fault, unless it `wraps`.
 */
export function sumOfProducts(
  given: Given<unknown, unknown>,
  factors: readonly Factor[],
  out: Factor,
  wraps: boolean,
): Calculation {
  const summed = broadcastShapes(factors.map(({ shape }) => ["a factor", shape])).slice(out.shape.length);
  const shape = [...out.shape, ...summed];
  const axes = [...shape.keys()].slice(out.shape.length);
  const sum: Sum = {
    given,
    loads: factors.map((factor) => load(factor, shape)),
    types: factors.map(({ type }) => type),
    count: lengthOf(summed),
    total: (term, operator) =>
      axes.length === 0 ? term : { is: "total", operands: [term], axes, operator: combining(operator), plan: planSums },
  };
  const { type } = out;
  const result = isComplex(type)
    ? complexSum(sum, type)
    : isInteger(type)
      ? integerSum(sum, type, wraps)
      : realSum(sum, type);
  return { shape, results: [result], outputs: [{ array: out, strides: [...out.strides, ...axes.map(() => 0)] }] };
}
