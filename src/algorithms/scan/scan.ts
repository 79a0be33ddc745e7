import { checkKeys, flag, noMore } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { failure } from "../../errors.ts";
import { checkAxis, requireBroadcast, type ScalarName, type Shape, sameShape } from "../../layout/index.ts";
import { checkApart, checkArray, type ScalarArray, withOutput } from "../shared/array-checks.ts";
import { checkFunctionOptions } from "../shared/formula.ts";
import { FUNCTION_KEYS, type FunctionOptions } from "../shared/function.ts";
import { addition, type Op, operator } from "../shared/operator.ts";
import { arithmeticType, workingType } from "../shared/scalars.ts";
import { scanInto } from "./plan.ts";

/** Options of `scan`. `Operation` is the type of `op`, which may be a function. */
export interface ScanOptions<Type extends ScalarName, Operation = string> extends FunctionOptions {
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
  /** The type to work in, and of the result. The default is that of `out`, or else of `x`. */
  readonly type?: Type;
  /** Where to write. It may be `x`. */
  readonly out?: DeviceArray<Type>;
}

const KEYS = ["axis", "exclusive", "op", "identity", "keys", "heads", "type", "out", ...FUNCTION_KEYS] as const;

/**
 * The running totals of `x`. Integer sums wrap.
 *
 * @example scan(matrix, { axis: 1 })
 */
export function scan<Element extends ScalarName, Type extends ScalarName = Element>(
  x: DeviceArray<Element>,
  options: ScanOptions<Type, Op<NoInfer<Type>>> = {},
  ...extra: []
): DeviceArray<NoInfer<Type>> {
  noMore("scan", extra, "Give all options in one object");
  const { gpu, shape, length } = checkNumbers("x", x);
  checkKeys("options", options, KEYS);
  checkFunctionOptions(options, options.op);
  const given = options.out === undefined ? undefined : checkArray("out", options.out);
  const type = arithmeticType(gpu, "type", options.type === undefined ? (given ?? x).type : options.type);
  const axis = options.axis === undefined ? undefined : checkAxis("axis", options.axis, shape);
  const exclusive = flag("exclusive", options.exclusive);
  const keys = checkSegments("keys", options.keys, x);
  const heads = checkSegments("heads", options.heads, x);
  const segments = keys ?? heads;
  if (keys && heads)
    throw failure("InvalidArgument", "keys and heads both say where segments start. Give one of them.");

  const isSum = options.op === undefined && options.identity === undefined;
  const working = workingType(type, x.type);
  const combine = isSum ? addition(gpu, working) : operator(gpu, working === "double" ? working : type, options);
  const keepsShape = axis !== undefined || (given !== undefined && sameShape(given.shape, shape));
  const resultShape: Shape = keepsShape ? shape : [length];
  return withOutput(given, { gpu, type, shape: resultShape }, (result) => {
    const out = sameShape(resultShape, shape) ? result : result.reshape(shape);
    checkApart(out, [x], { inPlace: true });
    if (segments) checkApart(out, [segments]);
    scanInto(out, x, combine, { axis, exclusive, keys, heads });
  });
}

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
