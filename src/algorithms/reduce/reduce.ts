import { checkKeys } from "../../check.ts";
import type { Index, Storable } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { elementOf } from "../../compute/internal.ts";
import type { ElementType, ScalarName, ValueOf } from "../../layout/index.ts";
import {
  type Accumulation,
  type AccumulatorOptions,
  type AccumulatorType,
  accumulation,
  hasCompoundIdentity,
  type Identity,
  inputsOf,
} from "../shared/accumulator.ts";
import { checkArray } from "../shared/array-checks.ts";
import { checkFunctionOptions, formula, scalarResult } from "../shared/formula.ts";
import { type Arrays, type FunctionOptions, LOOKUP_KEYS, type LookupOptions } from "../shared/function.ts";
import type { FunctionInputs, Seen, WidestIn } from "../shared/inputs.ts";
import { type NameOption, nameIn } from "../shared/name.ts";
import { type Op, operator } from "../shared/operator.ts";
import { isFloat, type SumType, sizeOf, sumType } from "../shared/scalars.ts";
import { addUp, type Sum } from "./addition.ts";
import {
  type AlongAxes,
  FOLD_KEYS,
  type Folding,
  type FoldOptions,
  foldAll,
  foldAlong,
  hasAxis,
  type ReductionOptions,
} from "./fold.ts";
import { skippingNaN } from "./skip-nan.ts";

/** Options of `reduce`. `Operation` and `Mapping` are the types of `op` and `map`, which may be functions. */
export interface ReduceOptions<Type extends ScalarName, Operation = string, Mapping = string>
  extends ReductionOptions,
    FunctionOptions,
    NameOption {
  /** An associative and commutative operator, such as `(a, b) => Math.max(a, b)` or `"max(a, b)"`. The default is addition. */
  readonly op?: Operation;
  /** Needed with `op`: the value that it leaves the other operand unchanged by. For integers, `±Infinity` is the end of the range. */
  readonly identity?: number | bigint;
  /** What to reduce in place of the elements, as in `map`. A lone array is `x` in an expression, and `(x, i)` to a function. */
  readonly map?: Mapping;
  /** The type of `a`, `b` and the result. The default is that of the widest array, and without `op` that of its `sum`. */
  readonly type?: Type;
}

type Mapping<Values> = string | ((values: Values, i: Index) => Storable<ScalarName>);

type OfArray<Element extends ElementType, Type extends ScalarName> = ReduceOptions<
  Type,
  Op<NoInfer<Type>>,
  Mapping<ValueOf<Element>>
>;

type OfInputs<Given, Type extends ScalarName, Lookup extends Arrays> = ReduceOptions<Type, Op<NoInfer<Type>>, unknown> &
  LookupOptions<Lookup> & { readonly map: Mapping<NoInfer<Seen<Given, Lookup>>> };

type NoArrays = Record<never, never>;

/** Options that leave `reduce` to add. */
type Adding = { readonly op?: undefined };

/** `reduce` to vectors or structs along some axes, which gives an array of them. */
export function reduce<
  Given extends DeviceArray | FunctionInputs,
  Start extends Identity,
  const Type extends ElementType = never,
  Out extends ElementType = never,
  Lookup extends Arrays = NoArrays,
>(
  inputs: Given,
  options: AccumulatorOptions<Given, Lookup, Start, Type, NoInfer<AccumulatorType<Given, Lookup, Start, Type, Out>>> &
    AlongAxes<Out> &
    NameOption,
): DeviceArray<NoInfer<AccumulatorType<Given, Lookup, Start, Type, Out>>>;
/**
 * Folds to a tuple, or with a struct as `type` to an object, so that one pass finds several things.
 *
 * @example await reduce(x, { map: (x) => [x, x], op: ([a, b], [c, d]) => [Math.min(a, c), Math.max(b, d)], identity: [Infinity, -Infinity] })
 */
export function reduce<
  Given extends DeviceArray | FunctionInputs,
  Start extends Identity,
  const Type extends ElementType = never,
  Lookup extends Arrays = NoArrays,
>(
  inputs: Given,
  options: AccumulatorOptions<Given, Lookup, Start, Type, NoInfer<AccumulatorType<Given, Lookup, Start, Type, never>>> &
    ReductionOptions &
    NameOption,
): Promise<ValueOf<NoInfer<AccumulatorType<Given, Lookup, Start, Type, never>>>>;
/** The sums along some axes, in the type that `sum` gives. */
export function reduce<
  Element extends ElementType,
  Type extends ScalarName = SumType<WidestIn<{ x: DeviceArray<Element> }>>,
>(x: DeviceArray<Element>, options: OfArray<Element, Type> & AlongAxes<Type> & Adding): DeviceArray<NoInfer<Type>>;
export function reduce<
  Given extends FunctionInputs,
  Lookup extends Arrays = NoArrays,
  Type extends ScalarName = SumType<WidestIn<Given & Lookup>>,
>(inputs: Given, options: OfInputs<Given, Type, Lookup> & AlongAxes<Type> & Adding): DeviceArray<NoInfer<Type>>;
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
export function reduce(given: unknown, asked: object): unknown {
  const options = asked as Options;
  if (options?.op === undefined && options?.identity === undefined) return addUp(() => sumOf(given, options), options);
  if (hasAxis(options)) {
    const [folding, type] = foldingOf(given, options);
    return foldAlong(folding, { type }, options);
  }
  return Promise.try(async () => {
    const [folding, type] = foldingOf(given, options);
    const total = await foldAll(folding, options);
    // The total of halves may be held in floats.
    const { storage, decode, valuesOf } = elementOf(type);
    return valuesOf(decode(storage.name === "half" ? Float16Array.from(total as Float32Array) : total))[0];
  });
}

type Options = ReduceOptions<ScalarName, unknown, unknown> & FoldOptions & LookupOptions<Arrays>;

const KEYS = ["op", "identity", "map", "type", "name", ...FOLD_KEYS, ...LOOKUP_KEYS] as const;

/** What is to be folded, and the type that the caller has named for the result. Halves are `widened` on the way. */
function termsOf(given: unknown, options: Options, widen?: (widest: ScalarName) => ScalarName) {
  const { op, map, out } = checkKeys("options", options, KEYS);
  checkFunctionOptions(options, op, map);
  const [inputs, parameters] = inputsOf(given);
  const named = options.type ?? (out === undefined ? undefined : checkArray("out", out).type);
  const hasDoubles = inputs.arrays.some((array) => array.type === "double");
  const type = named !== "half" ? named : hasDoubles ? "double" : widen ? "float" : named;
  const mapping = formula(inputs, map ?? (parameters === "element" ? "x" : undefined), {
    name: "map",
    type,
    widen,
    parameters,
    options,
  });
  return { inputs, mapping, named, terms: scalarResult(mapping) };
}

function scalarAccumulation(given: unknown, options: Options): Accumulation {
  const { inputs, mapping, named, terms } = termsOf(given, options);
  const [combine, numbers] = operator(inputs.gpu, terms, options);
  return { inputs, formula: mapping, operator: combine, numbers, type: named ?? terms };
}

function foldingOf(given: unknown, options: Options): [Folding, result: ElementType] {
  const { inputs, formula, operator, numbers, type } = hasCompoundIdentity(options)
    ? accumulation(given, checkKeys("options", options, KEYS))
    : scalarAccumulation(given, options);
  const terms = skippingNaN(formula, operator.element, operator.identity, options);
  terms.numbers.push(...numbers);
  return [{ name: nameIn(options) ?? "reduce", inputs, formula: terms, operator }, type];
}

function sumOf(given: unknown, options: Options): Sum {
  let widest = "float" as ScalarName;
  const { inputs, mapping, named, terms } = termsOf(given, options, (type) => {
    widest = type;
    // A term may be negative, even if no element is. Only a function is checked for that.
    const isChecked = hasAxis(options) && typeof options.map !== "string";
    return isFloat(type) || sizeOf(type) === 8 || isChecked ? sumType(type) : "long";
  });
  const bits = options.map === undefined ? 8 * sizeOf(widest) : (mapping.outputs[0]?.bits ?? 64);
  const type = named ?? (hasAxis(options) && !isFloat(terms) ? sumType(widest) : terms);
  return {
    name: nameIn(options) ?? "reduce",
    inputs,
    formula: mapping,
    terms,
    bits,
    type,
    isNamed: named !== undefined,
    isBigint: sizeOf(widest) === 8,
  };
}
