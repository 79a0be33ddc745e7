import { checkKeys } from "../../check.ts";
import { DeviceArray } from "../../compute/index.ts";
import type { ScalarName, ValueOf } from "../../layout/index.ts";
import { checkExpression } from "../shared/expression.ts";
import { bindNamed, type Inputs, type WidestOf } from "../shared/flat-inputs.ts";
import { operator } from "../shared/flat-operator.ts";
import { fold } from "./plan.ts";

/** Options of `reduce`. */
export interface ReduceOptions<Type extends ScalarName> {
  /** An associative and commutative expression in `a` and `b`, such as `"max(a, b)"`. */
  readonly op: string;
  /** The value that `op` leaves the other operand unchanged by. For integers, `±Infinity` is the end of the range. */
  readonly identity: number | bigint;
  /** An expression to reduce in place of the elements, as in `map`. A lone array is named `x`. */
  readonly map?: string;
  /** The type of `a`, `b` and the result. The default is that of the widest array. */
  readonly type?: Type;
}

/**
 * Folds an array, or an expression over several, with your own operator. An empty array gives the identity.
 *
 * @example await reduce({ x, y }, { map: "fabs(x - y)", op: "max(a, b)", identity: 0 })
 */
export function reduce<Element extends ScalarName, Type extends ScalarName = Element>(
  x: DeviceArray<Element>,
  options: ReduceOptions<Type>,
): Promise<ValueOf<NoInfer<Type>>>;
export function reduce<Given extends Inputs, Type extends ScalarName = WidestOf<Given>>(
  inputs: Given,
  options: ReduceOptions<Type> & { readonly map: string },
): Promise<ValueOf<NoInfer<Type>>>;
export async function reduce(inputs: unknown, options: ReduceOptions<ScalarName>): Promise<number | bigint> {
  checkKeys("options", options, ["op", "identity", "map", "type"]);
  const alone = inputs instanceof DeviceArray || ArrayBuffer.isView(inputs);
  const bound = bindNamed(alone ? { x: inputs } : inputs, options.type);
  const expression = checkExpression("map", options.map ?? (alone ? "x" : undefined));
  const [result] = await fold(bound, { expression, operator: operator(bound.type, options.op, options.identity) });
  return result as number | bigint;
}
