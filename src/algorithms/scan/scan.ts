import { checkKeys, flag, noMore } from "../../check.ts";
import type { Code, Storable } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { submit } from "../../compute/internal.ts";
import { failure, invalid } from "../../errors.ts";
import {
  checkAxis,
  type ElementType,
  isScalar,
  lengthOf,
  requireBroadcast,
  type ScalarName,
  type Shape,
  sameShape,
} from "../../layout/index.ts";
import { appliedOver, combining, defineOperation, type Given, type Operand, type Operator } from "../../plan/index.ts";
import {
  type Accumulation,
  type AccumulatorOptions,
  type AccumulatorType,
  accumulation,
  type ElementsOf,
  hasCompoundIdentity,
  type Identity,
  inputsOf,
} from "../shared/accumulator.ts";
import {
  checkApart,
  checkArray,
  checkElements,
  isComplex,
  type ScalarArray,
  withOutput,
} from "../shared/array-checks.ts";
import { checkFunctionOptions, formula, scalarResult } from "../shared/formula.ts";
import { type Arrays, type FunctionOptions, LOOKUP_KEYS, type LookupOptions } from "../shared/function.ts";
import type { CheckedInputs, FunctionInputs, WidestIn } from "../shared/inputs.ts";
import { type NameOption, nameIn } from "../shared/name.ts";
import { addition, type Op, operator } from "../shared/operator.ts";
import { arithmeticType, type ComplexName, isFloat, sizeOf, workingType } from "../shared/scalars.ts";
import { overflowSite, planScan } from "./plan.ts";

/** The options that say which elements each result takes in, and where it goes. */
interface Extent<Type extends ElementType> extends NameOption {
  /** The axis to scan along. Without it, all elements are scanned in row-major order, and the result has one axis. */
  readonly axis?: number;
  /** Leaves each element out of its own result, so that the first result is the identity. */
  readonly exclusive?: boolean;
  /** The scan starts again wherever the key differs from the one before. It must broadcast to the shape of `x`. */
  readonly keys?: DeviceArray<ScalarName>;
  /** The scan starts again wherever this is not 0. It must broadcast to the shape of `x`. */
  readonly heads?: DeviceArray<ScalarName>;
  /** Where to write. It may be `x`. */
  readonly out?: DeviceArray<Type>;
}

/** Options of `scan`. `Operation` is the type of `op`, which may be a function. */
export interface ScanOptions<Type extends ScalarName, Operation = string> extends FunctionOptions, Extent<Type> {
  /** Replaces addition: an associative `(a, b) => Math.max(a, b)`, `"max(a, b)"` or the like. `a` is the earlier. */
  readonly op?: Operation;
  /** Needed with `op`: the value that it leaves the other operand unchanged by. */
  readonly identity?: number | bigint;
  /** The type to work in, and of the result. The default is that of `out`, or else of `x`, widened for a sum. */
  readonly type?: Type;
}

interface Mapping<Given, Lookup extends Arrays> extends LookupOptions<Lookup> {
  /** What to scan in place of the elements, as in `map`. A lone array is `x` in an expression, and `(x, i)` to a function. */
  readonly map: string | ((values: NoInfer<ElementsOf<Given, Lookup>>, i: number) => Storable<ScalarName>);
}

type NoArrays = Record<never, never>;
type Adding = { readonly op?: undefined };
type WidestOf<Given, Lookup> = WidestIn<(Given extends DeviceArray ? { x: Given } : Given) & Lookup>;

/** The types that are too narrow for their own running sums. */
const WIDENED = { char: "int", short: "int", uchar: "uint", ushort: "uint", half: "float" } as const;

type Widened<Element extends ScalarName> = Element extends keyof typeof WIDENED ? (typeof WIDENED)[Element] : Element;

/**
 * The running totals of vectors or structs, under an operator that need not commute.
 *
 * @example scan({ a, b }, { map: ({ a, b }) => [a, b], op: ([a, b], [c, d]) => [a * c, b * c + d], identity: [1, 0] })
 */
export function scan<
  Given extends DeviceArray | FunctionInputs,
  Start extends Identity,
  const Type extends ElementType = never,
  Out extends ElementType = never,
  Lookup extends Arrays = NoArrays,
>(
  inputs: Given,
  options: AccumulatorOptions<Given, Lookup, Start, Type, NoInfer<AccumulatorType<Given, Lookup, Start, Type, Out>>> &
    Extent<Out>,
): DeviceArray<NoInfer<AccumulatorType<Given, Lookup, Start, Type, Out>>>;
/** The running sums of a formula's values. */
export function scan<
  Given extends DeviceArray | FunctionInputs,
  Lookup extends Arrays = NoArrays,
  Type extends ScalarName = Widened<WidestOf<Given, Lookup>>,
>(inputs: Given, options: ScanOptions<Type> & Adding & Mapping<Given, Lookup>): DeviceArray<NoInfer<Type>>;
/** The running totals of a formula's values, under your own operator. */
export function scan<
  Given extends DeviceArray | FunctionInputs,
  Lookup extends Arrays = NoArrays,
  Type extends ScalarName = WidestOf<Given, Lookup>,
>(inputs: Given, options: ScanOptions<Type, Op<NoInfer<Type>>> & Mapping<Given, Lookup>): DeviceArray<NoInfer<Type>>;
/** The running sums of complex numbers. */
export function scan<Type extends ComplexName>(
  x: DeviceArray<Type>,
  options?: Extent<NoInfer<Type>>,
): DeviceArray<Type>;
/**
 * The running sums of `x`. Halves give floats, and narrow integers give `int` or `uint`. A sum of integers wraps only in
 * a type that `type` or `out` names. Otherwise one that does not fit is an error, when the result is read.
 *
 * @example scan(matrix, { axis: 1 })
 */
export function scan<Element extends ScalarName, Type extends ScalarName = Widened<Element>>(
  x: DeviceArray<Element>,
  options?: ScanOptions<Type> & Adding,
): DeviceArray<NoInfer<Type>>;
/**
 * The running totals of `x` under your own operator.
 *
 * @example scan(x, { op: (a, b) => Math.max(a, b), identity: -Infinity })
 */
export function scan<Element extends ScalarName, Type extends ScalarName = Element>(
  x: DeviceArray<Element>,
  options: ScanOptions<Type, Op<NoInfer<Type>>>,
): DeviceArray<NoInfer<Type>>;
export function scan(x: unknown, given: object = {}, ...extra: unknown[]): DeviceArray {
  noMore("scan", extra, "Give all options in one object");
  const options: Options = checkKeys("options", given as Options, KEYS);
  const { inputs, formula, operator, numbers, type } = accumulationOf(x, options);
  const { gpu, shape } = inputs;
  const axis = options.axis === undefined ? undefined : checkAxis("axis", options.axis, shape);
  const exclusive = flag("exclusive", options.exclusive);
  const keys = checkSegments("keys", options.keys, inputs);
  const heads = checkSegments("heads", options.heads, inputs);
  const segments = keys ?? heads;
  if (keys && heads)
    throw failure("InvalidArgument", "keys and heads both say where segments start. Give one of them.");

  const mayWrap = (options.type ?? options.out ?? options.op) !== undefined;
  const keepsShape =
    axis !== undefined || (options.out !== undefined && sameShape(checkElements("out", options.out).shape, shape));
  const resultShape: Shape = keepsShape ? shape : [lengthOf(shape)];
  return withOutput(options.out, { gpu, type, shape: resultShape }, (result) => {
    const out = sameShape(resultShape, shape) ? result : result.reshape(shape);
    checkApart(out, inputs.arrays, { inPlace: true });
    if (formula) checkApart(out, formula.lookups);
    if (segments) checkApart(out, [segments]);
    const call = {
      reads: formula ? [keys, heads, ...formula.reads] : [keys, heads, inputs.arrays[0]],
      writes: [out],
      numbers: formula ? [...formula.numbers, ...numbers] : numbers,
      name: nameIn(options),
    };
    submit(gpu, SCAN, { code: formula?.code, operator, axis, exclusive, mayWrap }, call);
  });
}

type Options = ScanOptions<ScalarName, unknown> & LookupOptions<Arrays> & { readonly map?: unknown };

const KEYS = [
  "axis",
  "exclusive",
  "op",
  "identity",
  "map",
  "keys",
  "heads",
  "type",
  "out",
  "name",
  ...LOOKUP_KEYS,
] as const;

/** Without a formula, the terms are the elements of the one array. */
type Terms = Omit<Accumulation, "formula"> & { readonly formula: Accumulation["formula"] | undefined };

function accumulationOf(x: unknown, options: Options): Terms {
  if (hasCompoundIdentity(options)) return accumulation(x, options);
  const { op, identity, map, out } = options;
  const isSum = op === undefined && identity === undefined;
  if (isSum && map === undefined && isComplex(x)) return accumulation(x, { ...options, op: "a + b", identity: [0, 0] });

  if (map === undefined) checkNumbers("x", x);
  const [inputs, parameters] = inputsOf(x);
  const { gpu, arrays } = inputs;
  checkFunctionOptions(options, op, map);
  if (map === undefined && options.lookup !== undefined) throw invalid("lookup", options.lookup, "none without map");
  const ofOut = out === undefined ? undefined : checkArray("out", out).type;
  const asked = options.type === undefined ? ofOut : options.type;
  const named = asked === undefined ? undefined : arithmeticType(gpu, "type", asked);
  const widen = (widest: ScalarName) => (isSum && WIDENED[widest as keyof typeof WIDENED]) || widest;
  const real = arrays.some(({ type }) => type === "double") ? "double" : "float";
  const mapping =
    map === undefined
      ? undefined
      : formula(inputs, map, { name: "map", type: named && workingType(named, real), widen, parameters, options });
  const type = named ?? (mapping ? scalarResult(mapping) : widen((x as ScalarArray).type));

  const working = workingType(type, real);
  const [combine, numbers] = isSum
    ? [addition(gpu, working), []]
    : operator(gpu, working === "double" ? working : type, options);
  return { inputs, formula: mapping, operator: combine, numbers, type };
}

interface Attributes {
  /** Of the terms, unless they are the elements of the one array. */
  readonly code: Code | undefined;
  readonly operator: Operator;
  readonly axis: number | undefined;
  readonly exclusive: boolean;
  /** The caller has named the type, or has given an operator, which has checks of its own. */
  readonly mayWrap: boolean;
}

type Operands = Given<[keys: Operand | undefined, heads: Operand | undefined, Operand, ...Operand[]], [Operand]>;

const SCAN = defineOperation("scan", (given: Operands, { code, operator, axis, exclusive, mayWrap }: Attributes) => {
  const [[keys, heads, ...reads], [out]] = [given.reads, given.writes];
  const { type, shape, length } = out;
  const terms = code ? appliedOver(code, reads, shape, given) : reads[0];
  const bound = combining(operator, given);
  const mayOverflow = (type: ScalarName) => {
    const spareBytes = code ? 0 : sizeOf(type) - sizeOf(reads[0].type as ScalarName);
    return !isFloat(type) && (axis === undefined ? length : (shape[axis] as number)) > 256 ** spareBytes;
  };
  const isChecked = !mayWrap && isScalar(type) && mayOverflow(type);
  const overflow = isChecked ? given.check([overflowSite(given.target, "scan", type)]) : undefined;
  return {
    plan: (planner) => planScan(planner, terms, out, bound, { axis, exclusive, keys, heads, overflow }),
    hasEffects: operator.code.prints || code?.prints,
  };
});

/** An array whose elements the device can calculate with. */
function checkNumbers(name: string, given: unknown, like?: CheckedInputs): ScalarArray {
  const array = checkArray(name, given, { gpu: like?.gpu });
  arithmeticType(array.gpu, `${name}.type`, array.type);
  return array;
}

function checkSegments(name: string, given: unknown, inputs: CheckedInputs): ScalarArray | undefined {
  if (given === undefined) return undefined;
  const array = checkNumbers(name, given, inputs);
  requireBroadcast([name, array.shape], ["x", inputs.shape]);
  return array;
}
