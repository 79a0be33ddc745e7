import { checkKeys, flag, noMore } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { submit, viewOf } from "../../compute/internal.ts";
import { failure } from "../../errors.ts";
import { checkAxis, requireBroadcast, type ScalarName, type Shape, sameShape } from "../../layout/index.ts";
import {
  combining,
  defineOperation,
  type Given,
  type Operand,
  type Operator,
  type ScalarOperand,
} from "../../plan/index.ts";
import { checkApart, checkArray, type ScalarArray, withOutput } from "../shared/array-checks.ts";
import { checkFunctionOptions } from "../shared/formula.ts";
import { FUNCTION_KEYS, type FunctionOptions } from "../shared/function.ts";
import { type NameOption, nameIn } from "../shared/name.ts";
import { addition, type Op, operator } from "../shared/operator.ts";
import { arithmeticType, isFloat, sizeOf, workingType } from "../shared/scalars.ts";
import { overflowSite, planScan } from "./plan.ts";

/** Options of `scan`. `Operation` is the type of `op`, which may be a function. */
export interface ScanOptions<Type extends ScalarName, Operation = string> extends FunctionOptions, NameOption {
  /** The axis to scan along. Without it, all elements are scanned in row-major order, and the result has one axis. */
  readonly axis?: number;
  /** Leaves each element out of its own result, so that the first result is the identity. */
  readonly exclusive?: boolean;
  /** Replaces addition: an associative `(a, b) => Math.max(a, b)`, `"max(a, b)"` or the like. `a` is the earlier. */
  readonly op?: Operation;
  /** Needed with `op`: the value that it leaves the other operand unchanged by. */
  readonly identity?: number | bigint;
  /** The scan starts again wherever the key differs from the one before. It must broadcast to the shape of `x`. */
  readonly keys?: DeviceArray<ScalarName>;
  /** The scan starts again wherever this is not 0. It must broadcast to the shape of `x`. */
  readonly heads?: DeviceArray<ScalarName>;
  /** The type to work in, and of the result. The default is that of `out`, or else of `x`, widened for a sum. */
  readonly type?: Type;
  /** Where to write. It may be `x`. */
  readonly out?: DeviceArray<Type>;
}

const KEYS = ["axis", "exclusive", "op", "identity", "keys", "heads", "type", "out", "name", ...FUNCTION_KEYS] as const;

/** The types that are too narrow for their own running sums. */
const WIDENED = { char: "int", short: "int", uchar: "uint", ushort: "uint", half: "float" } as const;

type Widened<Element extends ScalarName> = Element extends keyof typeof WIDENED ? (typeof WIDENED)[Element] : Element;

/**
 * The running sums of `x`. Halves give floats, and narrow integers give `int` or `uint`. A sum of integers wraps only in
 * a type that `type` or `out` names. Otherwise one that does not fit is an error, when the result is read.
 *
 * @example scan(matrix, { axis: 1 })
 */
export function scan<Element extends ScalarName, Type extends ScalarName = Widened<Element>>(
  x: DeviceArray<Element>,
  options?: ScanOptions<Type> & { readonly op?: undefined },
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
export function scan(x: ScalarArray, options: ScanOptions<ScalarName, unknown> = {}, ...extra: unknown[]): ScalarArray {
  noMore("scan", extra, "Give all options in one object");
  const { gpu, length, type: element } = checkNumbers("x", x);
  const { shape } = viewOf(x);
  checkKeys("options", options, KEYS);
  checkFunctionOptions(options, options.op);
  const given = options.out === undefined ? undefined : checkArray("out", options.out);
  const isSum = options.op === undefined && options.identity === undefined;
  const named = options.type === undefined ? given?.type : options.type;
  const usual = (isSum && WIDENED[element as keyof typeof WIDENED]) || element;
  const type = named === undefined ? usual : arithmeticType(gpu, "type", named);
  const axis = options.axis === undefined ? undefined : checkAxis("axis", options.axis, shape);
  const exclusive = flag("exclusive", options.exclusive);
  const keys = checkSegments("keys", options.keys, x);
  const heads = checkSegments("heads", options.heads, x);
  const segments = keys ?? heads;
  if (keys && heads)
    throw failure("InvalidArgument", "keys and heads both say where segments start. Give one of them.");

  const working = workingType(type, element);
  const [combine, numbers] = isSum
    ? [addition(gpu, working)]
    : operator(gpu, working === "double" ? working : type, options);
  const mayWrap = named !== undefined || !isSum;
  const keepsShape = axis !== undefined || (given !== undefined && sameShape(viewOf(given).shape, shape));
  const resultShape: Shape = keepsShape ? shape : [length];
  return withOutput(given, { gpu, type, shape: resultShape }, (result) => {
    const out = sameShape(resultShape, shape) ? result : result.reshape(shape);
    checkApart(out, [x], { inPlace: true });
    if (segments) checkApart(out, [segments]);
    const call = { reads: [x, keys, heads], writes: [out], numbers, name: nameIn(options) };
    submit(gpu, SCAN, { operator: combine, axis, exclusive, mayWrap }, call);
  });
}

interface Attributes {
  readonly operator: Operator;
  readonly axis: number | undefined;
  readonly exclusive: boolean;
  /** The caller has named the type, or has given an operator, which has checks of its own. */
  readonly mayWrap: boolean;
}

type Operands = Given<[x: ScalarOperand, keys: Operand | undefined, heads: Operand | undefined], [ScalarOperand]>;

const SCAN = defineOperation("scan", (given: Operands, { operator, axis, exclusive, mayWrap }: Attributes) => {
  const [[x, keys, heads], [out]] = [given.reads, given.writes];
  const terms = axis === undefined ? x.length : (x.shape[axis] as number);
  const fits = mayWrap || isFloat(out.type) || terms <= 256 ** (sizeOf(out.type) - sizeOf(x.type));
  const overflow = fits ? undefined : given.check([overflowSite(given.target, "scan", out.type)]);
  const bound = combining(operator, given);
  return {
    plan: (planner) => planScan(planner, x, out, bound, { axis, exclusive, keys, heads, overflow }),
    hasEffects: operator.code.prints,
  };
});

/** An array whose elements the device can calculate with. */
function checkNumbers(name: string, given: unknown, like?: ScalarArray): ScalarArray {
  const array = checkArray(name, given, { gpu: like?.gpu });
  arithmeticType(array.gpu, `${name}.type`, array.type);
  return array;
}

function checkSegments(name: string, given: unknown, x: ScalarArray): ScalarArray | undefined {
  if (given === undefined) return undefined;
  const array = checkNumbers(name, given, x);
  requireBroadcast([name, array.shape], ["x", x.shape]);
  return array;
}
