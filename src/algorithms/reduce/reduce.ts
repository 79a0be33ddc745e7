import { checkKeys } from "../../check.ts";
import type { Storable } from "../../codegen/index.ts";
import { DeviceArray } from "../../compute/index.ts";
import type { WaitOptions } from "../../index.ts";
import type { ElementType, ScalarName, ValueOf } from "../../layout/index.ts";
import { checkArray } from "../shared/array-checks.ts";
import { checkFunctionOptions, formula, scalarResult } from "../shared/formula.ts";
import { type Arrays, type FunctionOptions, LOOKUP_KEYS, type LookupOptions } from "../shared/function.ts";
import { checkInputs, type FunctionInputs, type Seen, type WidestIn } from "../shared/inputs.ts";
import { addition, type Op, operator } from "../shared/operator.ts";
import { promised } from "../shared/results.ts";
import { type AlongAxes, FOLD_KEYS, type Folding, type FoldOptions, foldAll, foldAlong, hasAxis } from "./fold.ts";

/** Options of `reduce`. `Operation` and `Mapping` are the types of `op` and `map`, which may be functions. */
export interface ReduceOptions<Type extends ScalarName, Operation = string, Mapping = string>
  extends WaitOptions,
    FunctionOptions {
  /** An associative and commutative operator, such as `(a, b) => Math.max(a, b)` or `"max(a, b)"`. The default is addition. */
  readonly op?: Operation;
  /** Needed with `op`: the value that it leaves the other operand unchanged by. For integers, `±Infinity` is the end of the range. */
  readonly identity?: number | bigint;
  /** What to reduce in place of the elements, as in `map`. A lone array is `x` in an expression, and `(x, i)` to a function. */
  readonly map?: Mapping;
  /** The type of `a`, `b` and the result. The default is that of the widest array. */
  readonly type?: Type;
}

type Mapping<Values> = string | ((values: Values, i: number) => Storable<ScalarName>);

type OfArray<Element extends ElementType, Type extends ScalarName> = ReduceOptions<
  Type,
  Op<NoInfer<Type>>,
  Mapping<ValueOf<Element>>
>;

type OfInputs<Given, Type extends ScalarName, Lookup extends Arrays> = ReduceOptions<Type, Op<NoInfer<Type>>, unknown> &
  LookupOptions<Lookup> & { readonly map: Mapping<NoInfer<Seen<Given, Lookup>>> };

type NoArrays = Record<never, never>;

/** `reduce` along some axes, which gives an array and waits for nothing. */
export function reduce<Element extends ElementType, Type extends ScalarName = WidestIn<{ x: DeviceArray<Element> }>>(
  x: DeviceArray<Element>,
  options: OfArray<Element, Type> & AlongAxes<Type>,
): DeviceArray<NoInfer<Type>>;
export function reduce<
  Given extends FunctionInputs,
  Lookup extends Arrays = NoArrays,
  Type extends ScalarName = WidestIn<Given & Lookup>,
>(inputs: Given, options: OfInputs<Given, Type, Lookup> & AlongAxes<Type>): DeviceArray<NoInfer<Type>>;
/**
 * Folds an array, or a formula over several, with your own operator. An empty array gives the identity.
 *
 * @example await reduce({ x, y }, { map: ({ x, y }) => Math.abs(x - y), op: (a, b) => Math.max(a, b), identity: 0 })
 */
export function reduce<Element extends ElementType, Type extends ScalarName = WidestIn<{ x: DeviceArray<Element> }>>(
  x: DeviceArray<Element>,
  options: OfArray<Element, Type>,
): Promise<ValueOf<NoInfer<Type>>>;
export function reduce<
  Given extends FunctionInputs,
  Lookup extends Arrays = NoArrays,
  Type extends ScalarName = WidestIn<Given & Lookup>,
>(inputs: Given, options: OfInputs<Given, Type, Lookup>): Promise<ValueOf<NoInfer<Type>>>;
export function reduce(given: unknown, options: Options): unknown {
  if (hasAxis(options)) {
    const [folding, type] = foldingOf(given, options);
    return foldAlong(folding, { type }, options);
  }
  return promised(async () => {
    const total = (await foldAll(foldingOf(given, options)[0], options))[0];
    return options.type === "half" ? Math.f16round(total as number) : total;
  });
}

type Options = ReduceOptions<ScalarName, unknown, unknown> & FoldOptions & LookupOptions<Arrays>;

const KEYS = ["op", "identity", "map", "type", ...FOLD_KEYS, ...LOOKUP_KEYS] as const;

function foldingOf(given: unknown, options: Options): [Folding, result: ScalarName] {
  const { op, map, out } = checkKeys("options", options, KEYS);
  checkFunctionOptions(options, op, map);
  const isAlone = given instanceof DeviceArray || ArrayBuffer.isView(given);
  const inputs = checkInputs(isAlone ? { x: given } : given);
  const type = options.type ?? (out === undefined ? undefined : checkArray("out", out).type);
  const parameters = isAlone ? "element" : "record";
  const isWidened = type === "half" && inputs.arrays.some((array) => array.type === "double");
  const mapping = formula(inputs, map ?? (isAlone ? "x" : undefined), {
    name: "map",
    type: isWidened ? "double" : type,
    parameters,
    options,
  });
  const combine = op === undefined && options.identity === undefined ? addition : operator;
  const working = scalarResult(mapping);
  return [{ inputs, formula: mapping, operator: combine(inputs.gpu, working, options) }, isWidened ? type : working];
}
