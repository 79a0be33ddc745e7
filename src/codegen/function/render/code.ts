// Pieces of C expressions, which know their type and their precedence, so that casts and brackets appear only if needed.

import type { ScalarName } from "../../../layout/index.ts";
import { fits, INT, LONG, UINT, ULONG } from "../analyze/intervals.ts";
import type { Range } from "../tree.ts";

/** A bigint that may pass 64 bits is a vector of its low and its high half. */
export const INT128 = "ulong2";

/** A real is a triple where it has more digits than its type: see `splitReal`. */
export type CType = ScalarName | "bool" | typeof INT128 | "float3" | "double3";

export interface Code {
  readonly text: string;
  readonly type: CType;
  /** Higher binds tighter. */
  readonly level: number;
  /** Of an infix operator. */
  readonly parts?: readonly [left: string, operator: string, right: string];
  /** The value of an integer literal, which is written afresh in place of being cast. */
  readonly literal?: bigint;
  /** If this is a cast that loses no bits, the code before the cast. Casting back then gives that, and not two casts. */
  readonly before?: Code;
}

const PRIMARY = 15;
const UNARY = 14;
const CONDITIONAL = 3;
// biome-ignore format: a row for each level
const LEVELS: Readonly<Record<string, number>> = {
  "*": 13, "/": 13, "%": 13,
  "+": 12, "-": 12,
  "<<": 11, ">>": 11,
  "<": 10, "<=": 10, ">": 10, ">=": 10, "==": 10, "!=": 10,
  "&": 8, "^": 7, "|": 6,
  "&&": 5, "||": 4,
};
/** Few readers know the precedence of these, so their operands always get brackets. */
const BITWISE = new Set(["<<", ">>", "&", "^", "|"]);

export function primary(text: string, type: CType): Code {
  return { text, type, level: PRIMARY };
}

function bracketed({ text, level }: Code, least: number): string {
  return level < least ? `(${text})` : text;
}

export function called(name: string, args: readonly (Code | string)[], type: CType): Code {
  return primary(`${name}(${args.map((each) => (typeof each === "string" ? each : each.text)).join(", ")})`, type);
}

export function prefixed(operator: string, operand: Code, type = operand.type): Code {
  // Two minus signs would be a decrement.
  return { text: operator + bracketed(operand, operator === "-" ? PRIMARY : UNARY), type, level: UNARY };
}

export function infix(a: Code, operator: string, b: Code, type: CType): Code {
  const level = LEVELS[operator] as number;
  const least = BITWISE.has(operator) ? UNARY : operator === "||" ? 6 : level;
  const left = a.level === level && level !== 10 ? a.text : bracketed(a, Math.max(least, level + 1));
  const right = bracketed(b, Math.max(least, level + 1));
  return { text: `${left} ${operator} ${right}`, type, level, parts: [left, operator, right] };
}

export function conditional(condition: Code, a: Code, b: Code): Code {
  const text = `${bracketed(condition, CONDITIONAL + 1)} ? ${bracketed(a, CONDITIONAL + 1)} : ${b.text}`;
  return { text, type: a.type, level: CONDITIONAL };
}

/** The narrowest type that arithmetic has for a range. */
export function integerType(range: Range): CType {
  return fits(range, INT)
    ? "int"
    : fits(range, UINT)
      ? "uint"
      : fits(range, LONG)
        ? "long"
        : fits(range, ULONG)
          ? "ulong"
          : INT128;
}

const LITERALS: Partial<Record<CType, readonly [bits: number, isSigned: boolean, suffix: string]>> = {
  int: [32, true, ""],
  uint: [32, false, "u"],
  long: [64, true, "L"],
  ulong: [64, false, "UL"],
};

export function integerLiteral(given: bigint, type: CType = integerType([given, given])): Code {
  if (type === INT128)
    return {
      ...called(
        `(${INT128})`,
        [given, given >> 64n].map((half) => integerLiteral(half, "ulong")),
        type,
      ),
      literal: given,
    };
  const form = LITERALS[type];
  if (form === undefined) return prefixed(`(${type})`, integerLiteral(given), type);
  const [bits, isSigned, suffix] = form;
  const literal = isSigned ? BigInt.asIntN(bits, given) : BigInt.asUintN(bits, given);
  // C reads the least integer as the negation of one that is too large.
  if (literal === -(1n << BigInt(bits - 1)))
    return { ...primary(type === "int" ? "INT_MIN" : "LONG_MIN", type), literal };
  const digits = !isSigned && literal > 0xffffn ? `0x${literal.toString(16)}` : String(literal);
  return { text: digits + suffix, type, level: literal < 0n ? UNARY : PRIMARY, literal };
}

export function realLiteral(given: number, type: "float" | "double"): Code {
  const value = type === "float" ? Math.fround(given) : given;
  if (value < 0 || Object.is(value, -0)) return prefixed("-", realLiteral(-value, type));
  // PoCL's NAN is a call, which a table cannot hold.
  if (!Number.isFinite(value)) return cast(primary(Number.isNaN(value) ? "(0.0f / 0.0f)" : "INFINITY", "float"), type);
  let shortest = value;
  if (type === "float") {
    let digits = 1;
    do shortest = Number(value.toPrecision(digits++));
    while (Math.fround(shortest) !== value);
  }
  return primary(`${shortest}${/[.e]/.test(String(shortest)) ? "" : ".0"}${type === "float" ? "f" : ""}`, type);
}

/** An integer keeps its low bits, as in C. */
export function cast(code: Code, type: CType): Code {
  if (code.type === type) return code;
  if (code.literal !== undefined && (type in LITERALS || type === INT128)) return integerLiteral(code.literal, type);
  if (code.type === INT128) return cast(primary(`${bracketed(code, PRIMARY)}.x`, "ulong"), type);
  if (code.before?.type === type) return code.before;
  const isUndone =
    (code.type === "uint" || code.type === "ulong") && type in LITERALS && (code.type === "uint" || type === "long");
  return { ...prefixed(`(${type})`, code, type), before: isUndone ? code : undefined };
}
