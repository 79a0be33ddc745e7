// The associative operators of reductions and scans.

import { type Code, expressionFunction, makeCode, type Storable } from "../../codegen/index.ts";
import type { ComputeDevice } from "../../compute/index.ts";
import { invalid } from "../../errors.ts";
import { type NumericName, SCALARS, type ScalarName, type ValueOf } from "../../layout/index.ts";
import { Memo, remember } from "../../memo.ts";
import { checkExpression } from "./expression.ts";
import { type FunctionOptions, functionOperator } from "./function.ts";
import { bitsOf, isFloat, scalarValue, valueType } from "./scalars.ts";

/** An associative operator, as a function or as an expression in OpenCL C that names `a` and `b`. */
export type Op<Type extends ScalarName> = string | ((a: ValueOf<Type>, b: ValueOf<Type>) => Storable<Type>);

export interface Operator {
  /** Of its operands and its result, as a kernel holds them. */
  readonly type: NumericName;
  readonly code: Code;
  /** For the code's parameters. */
  readonly values: readonly unknown[];
  /** The value that leaves the other operand unchanged. */
  readonly identity: number | bigint | readonly (number | bigint)[];
}

const codes = new Memo<Code>();

/** An operator from an expression in `a` and `b` that is known to be good. */
export function expressionOperator(type: NumericName, op: string, identity: Operator["identity"]): Operator {
  const code = codes
    .key()
    .and(type)
    .and(op)
    .remember(() =>
      makeCode({
        sources: [expressionFunction(type, "operation", `${type} a, ${type} b`, op)],
        name: "operation",
        resultType: type,
        arguments: ["a", "b"],
        parameters: [],
      }),
    );
  return { type, code, values: [], identity };
}

/** Signed overflow is undefined in C, so integers add as unsigned, which wraps. */
export function addition(gpu: ComputeDevice, type: ScalarName): Operator {
  const op = isFloat(type) ? "a + b" : `(${bitsOf(type)})a + (${bitsOf(type)})b`;
  return expressionOperator(valueType(gpu, type), op, 0);
}

/** A caller's operator. For an integer type, an infinite identity stands for that end of its range. */
export function operator(
  gpu: ComputeDevice,
  type: ScalarName,
  given: {
    readonly op?: unknown;
    readonly identity?: unknown;
    readonly type?: unknown;
    readonly out?: unknown;
  } & FunctionOptions,
): Operator {
  const { op, identity } = given;
  const [least, most] = SCALARS[type].range ?? [-Infinity, Infinity];
  const finite = identity === Infinity ? most : identity === -Infinity ? least : identity;
  const held = valueType(gpu, type);
  if (typeof op !== "function")
    return expressionOperator(held, checkExpression("op", op), scalarValue("identity", finite, type));
  const { code, values, outputs } = functionOperator(gpu, type, op, given, (given.type ?? given.out) !== undefined);
  if (outputs[0]?.type !== type)
    throw invalid("The type of op's result", outputs[0]?.type, `"${type}"; return a number`);
  return { type: held, code, values, identity: scalarValue("identity", finite, type) };
}

export type End = "min" | "max";

/** As `Math.min` and `Math.max`. `fmin` and `fmax` would drop NaN, and may give either zero. */
export function extreme(gpu: ComputeDevice, element: ScalarName, end: End): Operator {
  const type = valueType(gpu, element);
  return remember(extremes[end], type, () => makeExtreme(gpu, type, end));
}

const extremes = { min: new Map<ScalarName, Operator>(), max: new Map<ScalarName, Operator>() };

function makeExtreme(gpu: ComputeDevice, type: ScalarName, end: End): Operator {
  const [beats, other, identity] = end === "min" ? ["<", "max", Infinity] : [">", "min", -Infinity];
  // Zeros tie, and so do subnormals where they are flushed. As signed integers, floats keep their order unless both
  // are negative.
  const signed = bitsOf(type).slice(1);
  const [a, b] = [`as_${signed}(a)`, `as_${signed}(b)`];
  const tie = `as_${type}((${signed})((${a} & ${b}) < 0 ? ${other}(${a}, ${b}) : ${end}(${a}, ${b})))`;
  const op = isFloat(type) ? `a == b ? ${tie} : a ${beats} b || a != a ? a : b` : `${end}(a, b)`;
  return operator(gpu, type, { op, identity });
}
