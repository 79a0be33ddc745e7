import { checkKeys } from "../../check.ts";
import type { Code } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import type { ScalarName, ValueOf } from "../../layout/index.ts";
import { valueType } from "../../plan/index.ts";
import { checkArray, isComplex, type ScalarArray } from "../shared/array-checks.ts";
import { checkInputs, onlyInput } from "../shared/inputs.ts";
import { ownCode } from "../shared/own-code.ts";
import {
  arithmeticType,
  type ComplexName,
  isFloat,
  isSigned,
  type SumType,
  sizeOf,
  sumType,
  workingType,
} from "../shared/scalars.ts";
import { addUp, type Sum } from "./addition.ts";
import { complexSum } from "./complex.ts";
import { type AlongAxes, FOLD_KEYS, type FoldOptions, hasAxis, type ReductionOptions } from "./fold.ts";

/** Options of `sum`, `mean` and `dot`. */
export interface SumOptions<Type extends ScalarName> extends ReductionOptions {
  /** The type to add in, and of the result. Integers wrap in it. */
  readonly type?: Type;
}

export type Along<Type extends ScalarName> = Omit<SumOptions<Type>, "signal"> & AlongAxes<Type>;
type Options = SumOptions<ScalarName> & FoldOptions;

const KEYS = ["type", ...FOLD_KEYS] as const;

/** The sums of complex numbers along some axes. */
export function sum<Type extends ComplexName>(
  x: DeviceArray<Type>,
  options: AlongAxes<NoInfer<Type>>,
): DeviceArray<Type>;
/** The sum of complex numbers, as its real and its imaginary part. */
export function sum(x: DeviceArray<ComplexName>, options?: ReductionOptions): Promise<[re: number, im: number]>;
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
  return isComplex(x) ? complexSum(options, { x }) : addUp(() => sumOf(options, checkArray("x", x)), options);
}

/** The sums of the products of complex numbers along some axes, after broadcasting them. */
export function dot<Type extends ComplexName>(
  x: DeviceArray<Type>,
  y: DeviceArray<NoInfer<Type>>,
  options: AlongAxes<NoInfer<Type>>,
): DeviceArray<Type>;
/** The sum of the products of complex numbers. As in NumPy's `dot`, neither is conjugated. */
export function dot<Type extends ComplexName>(
  x: DeviceArray<Type>,
  y: DeviceArray<NoInfer<Type>>,
  options?: ReductionOptions,
): Promise<[re: number, im: number]>;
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
export function dot(x: DeviceArray, y: DeviceArray, given: object = {}): unknown {
  const options: Options = given;
  if (isComplex(x)) return complexSum(options, { x, y });
  return addUp(() => {
    const { gpu, type, shape } = checkArray("x", x);
    return sumOf(
      options,
      x as ScalarArray,
      checkArray("y", y, { gpu, type, shape: hasAxis(options) ? undefined : shape }, "x"),
    );
  }, options);
}

/** The type that the options name, directly or through `out`. */
function askedType({ gpu }: ScalarArray, options: Options): ScalarName | undefined {
  const { out, type = out === undefined ? undefined : checkArray("out", out).type } = checkKeys(
    "options",
    options,
    KEYS,
  );
  return type === undefined ? undefined : arithmeticType(gpu, "type", type);
}

/** The product of two 64-bit integers, which must have 64 bits too. */
function checkedProduct(type: ScalarName): Code {
  const message = `A product in dot is more than the type ${type} holds. Pass { type: "double" } to round it, or { type: "${type}" } to wrap it.`;
  const high = isSigned(type) ? "(long)((ulong)x * y) >> 63" : "0";
  return ownCode({ x: type, y: type }, type, `js_check(mul_hi(x, y) == ${high}, js_checked, 0), (ulong)x * y`, [
    { message },
  ]);
}

/** The sum of `x`, or of `x * y`. */
function sumOf(options: Options, x: ScalarArray, y?: ScalarArray): Sum {
  const asked = askedType(x, options);
  const element = arithmeticType(x.gpu, "type", x.type);
  const type = asked ?? sumType(element);
  const terms = valueType(x.gpu, workingType(type, element));
  const isBigint = sizeOf(element) === 8;
  const bits = Math.min(64, 8 * sizeOf(element) * (y ? 2 : 1));
  // Integers multiply as unsigned, as they add.
  const code = !y
    ? ownCode({ x: terms }, terms, "x")
    : isBigint && !isFloat(element) && asked === undefined
      ? checkedProduct(type)
      : ownCode({ x: terms, y: terms }, terms, isFloat(terms) ? "x * y" : "(ulong)x * y");
  const formula = { code, reads: y ? [x, y] : [x], numbers: [] };
  return {
    name: y ? "dot" : "sum",
    inputs: y ? checkInputs({ x, y }) : onlyInput(x),
    formula,
    terms,
    bits,
    type,
    isNamed: asked !== undefined,
    isBigint,
  };
}
