import { checkKeys, flag } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import type { ScalarName } from "../../layout/index.ts";
import { checkApart, checkArray, withOutput } from "../shared/array-checks.ts";
import { addition, operator } from "../shared/flat-operator.ts";
import { arithmeticType } from "../shared/scalars.ts";
import { scanInto } from "./tile-prefix.ts";

/** Options of `scan`. */
export interface ScanOptions<Type extends ScalarName> {
  /** Leaves each element out of its own result, so that the first result is the identity. */
  readonly exclusive?: boolean;
  /** An associative expression in `a` and `b`, where `a` is the earlier. The default is addition. */
  readonly op?: string;
  /** Needed with `op`: the value that it leaves the other operand unchanged by. */
  readonly identity?: number | bigint;
  /** The type to work in, and of the result. The default is that of `out`, or else of `x`. */
  readonly type?: Type;
  /** Where to write. It may be `x`. */
  readonly out?: DeviceArray<Type>;
}

/** The running totals of `x`. Integer sums wrap. */
export function scan<Element extends ScalarName, Type extends ScalarName = Element>(
  x: DeviceArray<Element>,
  options: ScanOptions<Type> = {},
): DeviceArray<NoInfer<Type>> {
  const { gpu, length } = checkArray("x", x);
  checkKeys("options", options, ["exclusive", "op", "identity", "type", "out"]);
  const { op, identity } = options;
  const exclusive = flag("exclusive", options.exclusive);
  const type = arithmeticType(gpu, "type", options.type ?? checkArray("out", options.out ?? x).type);
  const combine = op === undefined && identity === undefined ? addition(type) : operator(type, op, identity);
  return withOutput(options.out, { gpu, type, shape: [length] }, (out) => {
    checkApart(out, [x], { inPlace: true });
    scanInto(out, x, combine, exclusive);
  });
}
