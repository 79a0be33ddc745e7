import type { NumericName, ScalarName } from "../../layout/index.ts";
import { SCALARS } from "../../layout/index.ts";
import { checkExpression } from "./expression.ts";
import type { CFunction } from "./program.ts";
import { bitsOf, isFloat, scalarValue } from "./scalars.ts";

/** An associative operator on `a` and `b`, and the value that it leaves the other operand unchanged by. */
export interface Operator<Type extends NumericName = ScalarName> {
  readonly type: Type;
  readonly op: string;
  readonly identity: number | bigint | readonly bigint[];
}

/** Signed overflow is undefined in C, so integers add as unsigned, which wraps. */
export function addition(type: ScalarName): Operator {
  return { type, op: isFloat(type) ? "a + b" : `(${bitsOf(type)})a + (${bitsOf(type)})b`, identity: 0 };
}

/** A caller's operator. For an integer type, an infinite identity stands for that end of its range. */
export function operator(type: ScalarName, op: unknown, identity: unknown): Operator {
  const [least, most] = SCALARS[type].range ?? [-Infinity, Infinity];
  const finite = identity === Infinity ? most : identity === -Infinity ? least : identity;
  return { type, op: checkExpression("op", op), identity: scalarValue("identity", finite, type) };
}

/** The operator as the C function combine(). */
export function combineFunction({ type, op }: Operator<NumericName>): CFunction {
  return [type, "combine", `${type} a, ${type} b`, op];
}
