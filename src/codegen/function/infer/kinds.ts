// The kinds of scalars, and the conversions between them.
//
// Some whole numbers are better held in a real. `Math.floor(x)` and `a % b` may be NaN, a product may pass 64 bits, and
// a number from `uses` that is 2 now may be 2.5 at the next call. Each of these starts as a *stand-in*: a real that is
// known to be whole, and remembers its sources. Most end up in real arithmetic, and stay as they are. If one reaches a
// use where a rounded value will not do, such as an index, its sources give true whole numbers from the next pass on.

import type { Node } from "acorn";
import { quote, refusal } from "../refusal.ts";
import { constant, type Expression, expression, type Kind, operation, type StandIn, type Type } from "../tree.ts";
import type { Context } from "./context.ts";

export const BOOLEAN: Type = { kind: "boolean" };
export const WHOLE: Type = { kind: "whole" };
export const REAL: Type = { kind: "real" };
export const BIGINT: Type = { kind: "bigint" };

/** A rounded float compares with a constant up to this size as the exact number would, and cannot cancel against it. */
const SMALL = 2 ** 16;

export function isSmallConstant(value: Expression): boolean {
  return value.op === "constant" && value.kind !== "real" && Math.abs(Number(value.value)) <= SMALL;
}

/** A number that JavaScript would have as a whole one. */
export function isWholeValued({ kind, standIn }: Type): boolean {
  return kind === "whole" || kind === "boolean" || standIn !== undefined;
}

export function standInFor(source: string, mayRound = true): Type {
  return { kind: "real", standIn: { sources: [source], mayRound } };
}

function mergeStandIns(values: readonly Type[], mayRound: boolean): StandIn {
  return { sources: [...new Set(values.flatMap(({ standIn }) => standIn?.sources ?? []))], mayRound };
}

/** The type of the result of arithmetic that takes whole numbers to whole numbers. */
export function arithmeticType(operands: readonly Expression[]): Type {
  if (!operands.every(isWholeValued)) return REAL;
  return operands.some(({ standIn }) => standIn) ? { kind: "real", standIn: mergeStandIns(operands, true) } : WHOLE;
}

/** The type that holds any of the values, and whatever `held` holds. */
export function commonType(values: readonly Expression[], node: Node, held?: Type): Type {
  const types = held ? [held, ...values] : values;
  const has = (wanted: Kind) => types.some(({ kind }) => kind === wanted);
  const areAll = (wanted: Kind) => types.every(({ kind }) => kind === wanted);
  if (has("bigint")) {
    if (areAll("bigint")) return BIGINT;
    throw refusal(node, `${quote(node)} mixes a bigint and a number. Convert one, with BigInt() or Number().`);
  }
  if (areAll("boolean")) return BOOLEAN;
  const mayBeBoolean = has("boolean") || types.some((type) => type.mayBeBoolean);
  if (!has("real")) return { kind: "whole", mayBeBoolean };
  if (!types.every(isWholeValued)) return { kind: "real", mayBeBoolean };
  const mayRound =
    types.some(({ standIn }) => standIn?.mayRound) ||
    values.some((value) => value.kind === "whole" && !isSmallConstant(value));
  return { kind: "real", standIn: mergeStandIns(types, mayRound), mayBeBoolean };
}

export function isSameType(a: Type, b: Type): boolean {
  return (
    a.kind === b.kind &&
    Boolean(a.mayBeBoolean) === Boolean(b.mayBeBoolean) &&
    a.standIn?.mayRound === b.standIn?.mayRound &&
    a.standIn?.sources.length === b.standIn?.sources.length
  );
}

/** Asks for a true whole number in place of a stand-in. `exceptRoundings` leaves those, which may be NaN, as reals. */
export function demandExact(context: Context, { standIn }: Type, exceptRoundings = false): void {
  for (const source of standIn?.sources ?? []) {
    if (!(exceptRoundings && context.roundings.has(source))) context.demanded.add(source);
  }
}

/** For a use that needs every digit. */
export function demandIfRounded(context: Context, value: Expression): void {
  if (value.standIn?.mayRound) demandExact(context, value);
}

/** `value` as another kind, without any check that it fits. */
export function convert(value: Expression, { kind }: Type): Expression {
  if (value.kind === kind) return value;
  if (value.op !== "constant" || (value.kind === "real" && kind !== "boolean"))
    return operation("convert", { kind }, [value]);
  const converted = { boolean: Boolean, whole: Number, real: Number, bigint: BigInt }[kind](value.value);
  return kind === "real" ? ({ ...constant(converted), kind } as Expression) : constant(converted);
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

/** For an index, or the like. */
export function toWhole(context: Context, value: Expression, node: Node): Expression {
  if (!isWholeValued(toNumber(value, node))) {
    throw refusal(
      node,
      `${quote(node)} needs a whole number, and this may have a fraction. Round it, with Math.floor.`,
    );
  }
  demandIfRounded(context, value);
  return convert(value, WHOLE);
}

/** The dividend and the divisor as true whole numbers, if `value` is a quotient of whole numbers. */
export function exactQuotient(context: Context, { quotient }: Expression): Expression[] | undefined {
  // Where reals are doubles, `Math.floor(x)` is a stand-in without sources. Dividing it gives JavaScript's answer as it is.
  if (quotient === undefined || quotient.some(({ standIn }) => standIn?.sources.length === 0)) return undefined;
  for (const operand of quotient) demandIfRounded(context, operand);
  return quotient.map((operand) => convert(operand, WHOLE));
}

/** The low bits of `value`, cut to an integer first: what `| 0` and a store to a typed array keep. */
export function wrap(context: Context, value: Expression, bits: number, isSigned: boolean, type = WHOLE): Expression {
  if (value.op === "constant") {
    const number = value.value;
    const integer =
      typeof number === "number" ? BigInt(Number.isFinite(number) ? Math.trunc(number) : 0) : BigInt(number);
    const wrapped = isSigned ? BigInt.asIntN(bits, integer) : BigInt.asUintN(bits, integer);
    return constant(type === BIGINT ? wrapped : Number(wrapped));
  }
  if (value.op === "wrap" && value.bits === bits && value.isSigned === isSigned && value.kind === type.kind)
    return value;
  const quotient = exactQuotient(context, value);
  demandIfRounded(context, value);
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
