// The kinds of scalars, and the conversions between them.
//
// Arithmetic on whole numbers starts out on integers. Where JavaScript's answer may then be one that an integer cannot
// hold, such as NaN or 2^60, analyze/holding.ts either has the next pass work on reals, or leaves it to be checked.

import type { Node } from "acorn";
import { quote, refusal } from "../refusal.ts";
import { constant, type Expression, expression, isWholeValued, type Kind, operation, type Type } from "../tree.ts";
import type { Context } from "./context.ts";

export const BOOLEAN: Type = { kind: "boolean" };
export const WHOLE: Type = { kind: "whole" };
export const REAL: Type = { kind: "real", isWhole: false };
export const WHOLE_REAL: Type = { kind: "real", isWhole: true };
export const BIGINT: Type = { kind: "bigint" };

/** The type of reals for arithmetic that takes whole numbers to whole numbers. */
export function realType(operands: readonly Type[]): Type {
  return operands.every(isWholeValued) ? WHOLE_REAL : REAL;
}

/** The type that holds any of the values. */
export function commonType(types: readonly Type[], node: Node): Type {
  const has = (wanted: Kind) => types.some(({ kind }) => kind === wanted);
  const areAll = (wanted: Kind) => types.every(({ kind }) => kind === wanted);
  if (has("bigint")) {
    if (areAll("bigint")) return BIGINT;
    throw refusal(node, `${quote(node)} mixes a bigint and a number. Convert one, with BigInt() or Number().`);
  }
  if (areAll("boolean")) return BOOLEAN;
  return {
    ...(has("real") ? realType(types) : WHOLE),
    mayBeBoolean: has("boolean") || types.some((type) => type.mayBeBoolean),
  };
}

export function isSameType(a: Type, b: Type): boolean {
  return (
    a.kind === b.kind && Boolean(a.mayBeBoolean) === Boolean(b.mayBeBoolean) && isWholeValued(a) === isWholeValued(b)
  );
}

/** `value` as a kind that holds it, or as a boolean. */
export function convert(value: Expression, { kind }: Type): Expression {
  if (value.kind === kind) return value;
  const type = kind === "real" ? WHOLE_REAL : { kind };
  if (value.op !== "constant") return operation("convert", type, [value]);
  if (kind !== "real") return constant({ boolean: Boolean, whole: Number, bigint: BigInt }[kind](value.value));
  return { ...constant(Number(value.value)), ...type } as Expression;
}

export function toBoolean(value: Expression): Expression {
  if (value.op === "constant" || value.kind === "real" || value.kind === "boolean") return convert(value, BOOLEAN);
  return operation("!=", BOOLEAN, [value, constant(value.kind === "bigint" ? 0n : 0)]);
}

/** A number or a boolean as a number. */
export function toNumber(value: Expression, node: Node): Expression {
  if (value.kind === "bigint") {
    throw refusal(node, `${quote(node)} has a bigint where it needs a number. Convert one, with Number() or BigInt().`);
  }
  return value.kind === "boolean" ? convert(value, WHOLE) : value;
}

/** For an index, or the like. A real is checked as it runs, since it may be NaN or an infinity. */
export function toWhole(context: Context, value: Expression, node: Node): Expression {
  if (!isWholeValued(toNumber(value, node))) {
    throw refusal(
      node,
      `${quote(node)} needs a whole number, and this may have a fraction. Round it, with Math.floor.`,
    );
  }
  if (value.kind !== "real" || (value.op === "constant" && Number.isSafeInteger(value.value)))
    return value.op === "constant" ? constant(Number(value.value) + 0) : convert(value, WHOLE);
  return operation("convert", WHOLE, [value], context.origin(node));
}

/** The low bits of `value`, cut to an integer first: what `| 0` and a store to a typed array keep. */
export function wrap(value: Expression, bits: number, isSigned: boolean, type = WHOLE): Expression {
  if (value.op === "constant") {
    const number = value.value;
    const integer =
      typeof number === "number" ? BigInt(Number.isFinite(number) ? Math.trunc(number) : 0) : BigInt(number);
    const wrapped = isSigned ? BigInt.asIntN(bits, integer) : BigInt.asUintN(bits, integer);
    return constant(type === BIGINT ? wrapped : Number(wrapped));
  }
  if (value.op === "wrap" && value.bits === bits && value.isSigned === isSigned && value.kind === type.kind)
    return value;
  const { quotient } = value;
  const operand = quotient ? operation("/", WHOLE, quotient) : value.kind === "boolean" ? convert(value, WHOLE) : value;
  return Object.assign(expression("wrap", type, [operand]), { bits, isSigned });
}

/** A function of reals. */
export function call(name: string, operands: readonly Expression[], type: Type = REAL): Expression {
  const reals = operands.map((operand) => convert(operand, REAL));
  return Object.assign(expression("call", type, reals), { name });
}

export function select(condition: Expression, a: Expression, b: Expression, node: Node): Expression {
  if (condition.op === "constant") return condition.value ? a : b;
  const type = commonType([a, b], node);
  return operation("select", type, [condition, convert(a, type), convert(b, type)]);
}
