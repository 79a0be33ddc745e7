import { checkKeys } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { failure, invalid } from "../../errors.ts";
import type { WaitOptions } from "../../index.ts";
import type { ScalarName, ValueOf } from "../../layout/index.ts";
import { checkArray, type ScalarArray } from "../shared/array-checks.ts";
import { formula } from "../shared/formula.ts";
import { checkInputs } from "../shared/inputs.ts";
import { addition } from "../shared/operator.ts";
import { promised } from "../shared/results.ts";
import {
  arithmeticType,
  type ComplexName,
  type FloatName,
  hasDoubles,
  isFloat,
  type SumType,
  sizeOf,
  sumType,
  valueType,
  workingType,
} from "../shared/scalars.ts";
import { complexSum, isComplex } from "./complex-sum.ts";
import { type AlongAxes, FOLD_KEYS, type Folding, type FoldOptions, foldAll, foldAlong, hasAxis } from "./fold.ts";

/** Options of `sum`, `mean` and `dot`. */
export interface SumOptions<Type extends ScalarName> extends WaitOptions {
  /** The type to add in, and of the result. Integers wrap in it. */
  readonly type?: Type;
}

type Along<Type extends ScalarName> = Omit<SumOptions<Type>, "signal"> & AlongAxes<Type>;
type Options = SumOptions<ScalarName> & FoldOptions;

const KEYS = ["type", ...FOLD_KEYS] as const;

/** The sums of complex numbers along some axes. */
export function sum<Type extends ComplexName>(
  x: DeviceArray<Type>,
  options: AlongAxes<NoInfer<Type>>,
): DeviceArray<Type>;
/** The sum of complex numbers, as its real and its imaginary part. */
export function sum(x: DeviceArray<ComplexName>, options?: WaitOptions): Promise<[re: number, im: number]>;
/** The sums along some axes. Halves and floats add in `float`, doubles in `double`, and integers in 64 bits. */
export function sum<Element extends ScalarName, Type extends ScalarName = SumType<Element>>(
  x: DeviceArray<Element>,
  options: Along<Type>,
): DeviceArray<NoInfer<Type>>;
/**
 * The sum of the elements. Halves and floats add in `float`, doubles in `double`, and integers in 64 bits. A sum of
 * integers that a number cannot hold exactly is an error; `{ type: "long" }` gives it as a bigint.
 */
export function sum<Element extends ScalarName, Type extends ScalarName = Element>(
  x: DeviceArray<Element>,
  options?: SumOptions<Type>,
): Promise<ValueOf<NoInfer<Type>>>;
export function sum(x: DeviceArray, given: object = {}): unknown {
  const options: Options = given;
  return isComplex(x) ? complexSum(x, options) : addUp(options, () => ({ x: checkArray("x", x) }));
}

/** The sums of `x * y` along some axes, after broadcasting them. */
export function dot<Element extends ScalarName, Type extends ScalarName = SumType<Element>>(
  x: DeviceArray<Element>,
  y: DeviceArray<NoInfer<Element>>,
  options: Along<Type>,
): DeviceArray<NoInfer<Type>>;
/** The sum of `x[i] * y[i]`, for arrays of one shape. It multiplies and adds in the type that `sum` adds in. */
export function dot<Element extends ScalarName, Type extends ScalarName = Element>(
  x: DeviceArray<Element>,
  y: DeviceArray<NoInfer<Element>>,
  options?: SumOptions<Type>,
): Promise<ValueOf<NoInfer<Type>>>;
export function dot(x: ScalarArray, y: ScalarArray, options: Options = {}): unknown {
  return addUp(options, () => {
    const { gpu, type, shape } = checkArray("x", x);
    return { x, y: checkArray("y", y, { gpu, type, shape: hasAxis(options) ? undefined : shape }, "x") };
  });
}

/** The means along some axes: doubles for doubles, and otherwise floats. Integers are added exactly. */
export function mean<
  Element extends ScalarName,
  Type extends FloatName = Element extends "double" ? "double" : "float",
>(x: DeviceArray<Element>, options: Along<Type>): DeviceArray<NoInfer<Type>>;
/** The mean of the elements, which is NaN if there are none. */
export function mean(x: DeviceArray<ScalarName>, options?: SumOptions<FloatName>): Promise<number>;
export function mean(x: ScalarArray, options: Options = {}): unknown {
  const prepare = (): [Folding, ScalarName] => {
    const { gpu, type: element } = checkArray("x", x);
    const type = askedType(x, options) ?? (element === "double" ? "double" : "float");
    if (!isFloat(type)) throw invalid("type", type, '"half", "float" or "double"');
    // A sum of 64-bit integers may wrap where their mean would not.
    const isExact = !isFloat(element) && sizeOf(element) < 8;
    const wide = type === "double" || element === "double" || (sizeOf(element) === 8 && hasDoubles(gpu));
    return [additionOf({ x }, isExact ? sumType(element) : wide ? "double" : "float"), type];
  };
  if (!hasAxis(options)) {
    return promised(async () => {
      const [folding, type] = prepare();
      const value = Number((await foldAll(folding, options))[0]) / x.length;
      return type === "half" ? Math.f16round(value) : value;
    });
  }
  const [folding, type] = prepare();
  return foldAlong(
    folding,
    {
      type,
      expression: `(${type === "double" || folding.operator.type === "double" ? "double" : "float"})total / count`,
    },
    options,
  );
}

/** Adds along the first axis in the type of `x`, and only then rounds to that of `out`. */
export function sumInto(out: ScalarArray, x: ScalarArray): void {
  foldAlong(additionOf({ x }, x.type), { type: out.type }, { axis: 0, out });
}

type Terms = { readonly x: ScalarArray; readonly y?: ScalarArray };

/** The type that the options name, directly or through `out`. */
function askedType({ gpu }: ScalarArray, options: Options): ScalarName | undefined {
  const { out, type = out === undefined ? undefined : checkArray("out", out).type } = checkKeys(
    "options",
    options,
    KEYS,
  );
  return type === undefined ? undefined : arithmeticType(gpu, "type", type);
}

function additionOf(terms: Terms, type: ScalarName): Folding {
  const inputs = checkInputs(terms);
  const held = valueType(inputs.gpu, type);
  // Integers multiply as unsigned, as they add.
  const term = terms.y ? `(${isFloat(type) ? held : "ulong"})(${held})x * (${held})y` : "x";
  return { inputs, formula: formula(inputs, term, { name: "term", type }), operator: addition(inputs.gpu, type) };
}

function addUp(options: Options, checkTerms: () => Terms): unknown {
  const prepare = (): [Folding, ScalarName, mayBeBigint: boolean] => {
    const terms = checkTerms();
    const asked = askedType(terms.x, options);
    const type = asked ?? sumType(terms.x.type);
    return [
      additionOf(terms, workingType(type, terms.x.type)),
      type,
      asked !== undefined || sizeOf(terms.x.type) === 8,
    ];
  };
  if (hasAxis(options)) {
    const [folding, type] = prepare();
    return foldAlong(folding, { type }, options);
  }
  return promised(async () => {
    const [folding, type, mayBeBigint] = prepare();
    const total = (await foldAll(folding, options))[0] as number | bigint;
    if (type === "half") return Math.f16round(total as number);
    if (typeof total === "number" || mayBeBigint) return total;
    if (Number.isSafeInteger(Number(total))) return Number(total);
    const problem = `The sum, ${total}, is more than a number holds exactly`;
    throw failure("InvalidArgument", `${problem}. Pass { type: "${type}" } to get it as a bigint.`);
  });
}
