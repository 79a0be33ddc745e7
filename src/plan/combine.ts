import type { Code } from "../codegen/index.ts";
import type { ElementType } from "../layout/index.ts";
import { applied, type BoundOperator, LEFT, RIGHT } from "./formula.ts";
import type { Given } from "./operation.ts";

/** An associative operator. It is the same object for the same operator, so that it can be an operation's attribute. */
export interface Operator {
  /** The type of its operands and its result, as a kernel holds them, and the name of that in C. */
  readonly element: ElementType;
  readonly type: string;
  readonly code: Code;
  /** The value that leaves the other operand unchanged. A struct is its bytes. */
  readonly identity: number | bigint | readonly (number | bigint)[] | Uint8Array;
}

/** An operator as a kernel calls it. One with numbers or checks takes those from `given`. */
export function combining(operator: Operator, given?: Pick<Given, "number" | "check">): BoundOperator & Operator {
  return { ...operator, combine: applied(operator.code, [LEFT, RIGHT], given) };
}
