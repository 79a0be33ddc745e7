// The associative operators of reductions and scans.

import { type Code, type Storable, storedTypeName } from "../../codegen/index.ts";
import type { ComputeDevice } from "../../compute/index.ts";
import { type ElementType, type NumericName, SCALARS, type ScalarName, type ValueOf } from "../../layout/index.ts";
import { Memo, remember } from "../../memo.ts";
import { type Device, type Operator, valueType } from "../../plan/index.ts";
import { callersCode, checkExpression } from "./expression.ts";
import { type FunctionOptions, functionOperator } from "./function.ts";
import { ownCode } from "./own-code.ts";
import { bitsOf, type ComplexName, isFloat, scalarValue } from "./scalars.ts";

/** An associative operator, as a function or as an expression in OpenCL C that names `a` and `b`. */
export type Op<Type extends ScalarName> = string | ((a: ValueOf<Type>, b: ValueOf<Type>) => Storable<Type>);

const codes = new Memo<Code>();
const operators = new Memo<Operator>();

export function operatorOf(element: ElementType, code: Code, identity: Operator["identity"]): Operator {
  let key = operators.key().and(code);
  for (const part of typeof identity === "object" ? identity : [identity])
    key = key.and(Object.is(part, -0) ? "-0" : part);
  return key.remember(() => ({ element, type: storedTypeName(element), code, identity }));
}

/** An operator from an expression in `a` and `b` that is known to be good. */
export function expressionOperator(type: NumericName, text: string, identity: Operator["identity"]): Operator {
  return operatorOf(type, ownCode({ a: type, b: type }, type, text), identity);
}

const additions = new Map<ScalarName, Operator>();

/** Signed overflow is undefined in C, so integers add as unsigned, which wraps. */
export function addition(device: Device, element: ScalarName): Operator {
  const type = valueType(device, element);
  return remember(additions, type, () =>
    expressionOperator(type, isFloat(type) ? "a + b" : `(${bitsOf(type)})a + (${bitsOf(type)})b`, 0),
  );
}

export function complexAddition(type: ComplexName): Operator {
  return expressionOperator(type, "a + b", [0, 0]);
}

/** For an integer type, an infinite identity stands for that end of its range. */
function identityOf(type: ScalarName, given: unknown): number | bigint {
  const [least, most] = SCALARS[type].range ?? [-Infinity, Infinity];
  return scalarValue("identity", given === Infinity ? most : given === -Infinity ? least : given, type);
}

/** A caller's operator, and the numbers that the call brings for it. */
export function operator(
  gpu: ComputeDevice,
  type: ScalarName,
  given: {
    readonly op?: unknown;
    readonly identity?: unknown;
    readonly type?: unknown;
    readonly out?: unknown;
  } & FunctionOptions,
): [Operator, numbers: unknown[]] {
  const { op, identity } = given;
  const [held, isNamed] = [valueType(gpu, type), (given.type ?? given.out) !== undefined];
  if (typeof op !== "function") {
    const text = checkExpression("op", op);
    const key = codes.key().and(isNamed).and(held).and(text);
    const code = key.remember(() =>
      callersCode(
        gpu,
        ["a", "b"].map((name) => ({ name, type: held })),
        text,
        { type: held, isNamed },
      ),
    );
    return [operatorOf(held, code, identityOf(type, identity)), []];
  }
  const { code, numbers } = functionOperator(gpu, type, op, given, isNamed);
  return [operatorOf(held, code, identityOf(type, identity)), numbers];
}

export type End = "min" | "max";

const extremes = new Memo<Operator>();

/** As `Math.min` and `Math.max`. `fmin` and `fmax` would drop NaN, and may give either zero. */
export function extreme(device: Device, element: ScalarName, end: End, skipsNaN = false): Operator {
  const type = valueType(device, element);
  const key = extremes.key().and(type).and(end).and(skipsNaN);
  return key.remember(() => makeExtreme(type, end, skipsNaN));
}

function makeExtreme(type: ScalarName, end: End, skipsNaN: boolean): Operator {
  const [beats, other, identity] = end === "min" ? ["<", "max", Infinity] : [">", "min", -Infinity];
  if (!isFloat(type)) return expressionOperator(type, `${end}(a, b)`, identityOf(type, identity));
  // Zeros tie, and so do subnormals where they are flushed. As signed integers, floats keep their order unless both
  // are negative.
  const signed = bitsOf(type).slice(1);
  const [a, b] = [`as_${signed}(a)`, `as_${signed}(b)`];
  const tie = `as_${type}((${signed})((${a} & ${b}) < 0 ? ${other}(${a}, ${b}) : ${end}(${a}, ${b})))`;
  const op = `a == b ? ${tie} : a ${beats} b || ${skipsNaN ? "b != b" : "a != a"} ? a : b`;
  return expressionOperator(type, op, skipsNaN ? NaN : identity);
}
