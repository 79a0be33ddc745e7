import type { Code } from "../codegen/index.ts";
import type { NumericName } from "../layout/index.ts";
import { applied, type BoundOperator, LEFT, RIGHT } from "./formula.ts";
import type { Given } from "./operation.ts";

/** An associative operator. It is the same object for the same operator, so that it can be an operation's attribute. */
export interface Operator {
  /** Of its operands and its result, as a kernel holds them. */
  readonly type: NumericName;
  readonly code: Code;
  /** The value that leaves the other operand unchanged. */
  readonly identity: number | bigint | readonly (number | bigint)[];
}

/** An operator as a kernel calls it. One with numbers or checks takes those from `given`. */
export function combining(
  { type, code, identity }: Operator,
  given?: Pick<Given, "number" | "check">,
): BoundOperator & Operator {
  return { type, code, identity, combine: applied(code, [LEFT, RIGHT], given) };
}
