// Integer arithmetic in C. The tree's operators are those of mathematics, so each is given a C type that holds its
// operands and its result. Where only the low bits are wanted, it is done unsigned, where C wraps as JavaScript does.

import { showsZeroDivisor } from "../analyze/holding.ts";
import { fits, INT, rangeOfBits, SHIFT_COUNTS, union } from "../analyze/intervals.ts";
import { isModular, isTruncated } from "../analyze/usage.ts";
import { type Expression, type Operation, type Precision, type Range, type Variable, variableOf } from "../tree.ts";
import {
  type Code,
  type CType,
  called,
  cast,
  conditional,
  INT128,
  infix,
  integerLiteral,
  integerType,
  prefixed,
} from "./code.ts";
import { integerToReal, realAs } from "./reals.ts";
import type { Writer } from "./writer.ts";

/** Renders any expression, with all of its value. */
export type Render = (writer: Writer, expression: Expression) => Code;

type Pair<T> = [T, T];

const rangeOf = ({ range }: Expression): Range => range as Range;
const spanOf = (expressions: readonly Expression[]): Range => expressions.map(rangeOf).reduce(union);
const isSigned = (expressions: readonly Expression[]): string => String(spanOf(expressions)[0] < 0n);

/** `cast`, which can also widen to 128 bits. */
export function resize(writer: Writer, code: Code, type: CType): Code {
  if (type !== INT128 || code.type === INT128 || code.literal !== undefined) return cast(code, type);
  if (code.type === "ulong") return called(`(${INT128})`, [code, "0UL"], type);
  return called(writer.helpers.use("js_extend", type), [code], type);
}

/** The operands of a C operator, cast only where C would not bring them to `type` by itself. */
function balanced(a: Code, b: Code, type: CType): Pair<Code> {
  const promotes = (code: Code) =>
    code.type === type || (type.endsWith("long") ? !code.type.endsWith("long") : /char|short/.test(code.type));
  const [left, right] = [a, b].map((code) => (promotes(code) ? code : cast(code, type))) as Pair<Code>;
  if (type === "int" || left.type === type || right.type === type) return [left, right];
  return right.literal === undefined ? [cast(left, type), right] : [left, cast(right, type)];
}

const WIDE_HELPERS: Readonly<Record<string, string>> = {
  "+": "js_add",
  "-": "js_subtract",
  "*": "js_multiply",
  negate: "js_negate",
};

function inInt128(writer: Writer, { op, operands }: Operation, render: Render): Code {
  const [a, b] = operands.map((operand) => resize(writer, render(writer, operand), INT128)) as Pair<Code>;
  const helper = (name: string, ...args: (Code | string)[]) => called(writer.helpers.use(name, INT128), args, INT128);
  switch (op) {
    case "&":
    case "|":
    case "^":
      return infix(a, op, b, INT128);
    case "/":
    case "%":
      return helper("js_long_division", a, b, isSigned(operands), String(op === "%"));
    case "<<":
    case ">>": {
      const given = render(writer, operands[1] as Expression);
      const count = fits(rangeOf(operands[1] as Expression), INT)
        ? cast(given, "long")
        : cast(
            called(
              "clamp",
              [integerToReal(writer, operands[1] as Expression, given, "float"), "-128.0f", "128.0f"],
              "float",
            ),
            "long",
          );
      return helper("js_shift_left", a, op === "<<" ? count : prefixed("-", count), isSigned(operands.slice(0, 1)));
    }
    case "power":
      return helper("js_long_power", a, cast(b, "ulong"));
    default:
      return helper(WIDE_HELPERS[op] as string, ...(b ? [a, b] : [a]));
  }
}

function division(writer: Writer, { op, operands }: Operation, [a, b]: Pair<Code>, type: CType): Code {
  const [dividend, divisor] = operands.map(rangeOf) as Pair<Range>;
  if (divisor[0] > 0n && (op !== "floorDivide" || dividend[0] >= 0n)) {
    const [left, right] = balanced(a, b, type);
    return infix(left, op === "%" ? "%" : "/", right, type);
  }
  const floors = op === "floorDivide" && (dividend[0] < 0n || divisor[0] < 0n);
  const helper = op === "%" ? "js_remainder" : floors ? "js_floor_divide" : "js_divide";
  return called(writer.helpers.use(helper, type), [cast(a, type), cast(b, type)], type);
}

/** An operator on integers that gives one. */
export function integerOperation(writer: Writer, expression: Operation, render: Render): Code {
  const { op, operands } = expression;
  const own = integerType(rangeOf(expression));
  const isShift = op === "<<" || op === ">>";
  const needsInt128 = isShift && !fits(rangeOf(operands[1] as Expression), SHIFT_COUNTS);
  const span = spanOf([expression, ...operands]);
  // C takes a shift's count modulo the width.
  const type = needsInt128
    ? INT128
    : isShift && rangeOf(operands[1] as Expression)[1] > 31n
      ? integerType(union(span, [0n, 1n << 32n]))
      : integerType(span);
  if (own !== INT128 && isModular(expression) && (type === INT128 || op === "<<"))
    return cast(lowBits(writer, expression, "ulong", render), own);
  if (type === INT128) return cast(inInt128(writer, expression, render), own);
  const [a, b] = operands.map((operand) => render(writer, operand)) as Pair<Code>;
  switch (op) {
    case "/":
    case "%":
    case "floorDivide":
      return division(writer, expression, [a, b], type);
    case "power":
      return cast(called(writer.helpers.use("js_power", "ulong"), [a, b], "ulong"), own);
    case "negate":
      return prefixed("-", cast(a, type));
    case "abs":
      return cast(called("abs", [cast(a, type)], type.endsWith("long") ? "ulong" : "uint"), own);
    case "clz":
      return called("clz", [cast(a, "uint")], "uint");
    case "min":
    case "max":
      return called(op, [cast(a, type), cast(b, type)], type);
    case ">>":
      return infix(cast(a, type), op, b.type === INT128 ? cast(b, "int") : b, type);
    default: {
      const [left, right] = balanced(a, b, type);
      return infix(left, op, right, type);
    }
  }
}

export function integerComparison(writer: Writer, { op, operands }: Operation, render: Render): Code {
  const type = integerType(spanOf(operands));
  const [a, b] = operands.map((operand) => render(writer, operand)) as Pair<Code>;
  if (type !== INT128) {
    const [left, right] = balanced(a, b, type);
    return infix(left, op, right, "bool");
  }
  const order = called(
    writer.helpers.use("js_compare", type),
    [resize(writer, a, type), resize(writer, b, type), isSigned(operands)],
    "int",
  );
  return infix(order, op, integerLiteral(0n), "bool");
}

/** The value and the count of a 32-bit shift by a constant. The tree has `wrap(wrap(x) << n)` and `wrap(wrap(x) >> n)`. */
function constantShift(
  { op, operands: [shift] }: Expression,
  direction: "<<" | ">>",
): [Expression, bigint] | undefined {
  const [wrap, count] = op === "wrap" && shift?.op === direction ? shift.operands : [];
  if (wrap?.op !== "wrap" || wrap.bits !== 32 || count?.op !== "constant" || (direction === ">>" && wrap.isSigned))
    return undefined;
  return [wrap.operands[0] as Expression, BigInt(count.value)];
}

/** Finds `(x << n) | (x >>> (32 - n))`, for which NVIDIA's compiler makes better code if it is called a rotation. */
function rotation({ op, operands }: Expression): [Expression, bigint] | undefined {
  if (op !== "|") return undefined;
  const [left, right] = (["<<", ">>"] as const).map((direction) =>
    operands.map((each) => constantShift(each, direction)).find(Boolean),
  );
  const isOneVariable =
    left?.[0].op === "variable" && right?.[0].op === "variable" && left[0].variable === right[0].variable;
  return isOneVariable && left[1] + right[1] === 32n ? left : undefined;
}

/** As many of the low bits as `type` has. */
export function lowBits(writer: Writer, expression: Expression, type: "uint" | "ulong", render: Render): Code {
  const { op } = expression;
  const [first, second, third] = expression.operands as [Expression, Expression, Expression];
  const low = (operand: Expression) => lowBits(writer, operand, type, render);
  if (expression.kind === "real") {
    const real = render(writer, expression);
    return cast(called(writer.helpers.use("js_low_bits", real.type), [real], "ulong"), type);
  }
  if (expression.kind === "bigint" && type === "uint") return cast(lowBits(writer, expression, "ulong", render), type);
  if (op === "wrap" && expression.bits >= (type === "uint" ? 32 : 64)) return low(first);
  if (op === "divided" && !showsZeroDivisor(expression)) return low(first);
  if (
    (op === "/" || op === "floorDivide") &&
    expression.kind === "whole" &&
    type === "uint" &&
    fits(spanOf(expression.operands), INT)
  ) {
    // Only the least int over -1 needs more bits, and 64-bit division is slow.
    return cast(division(writer, expression, [render(writer, first), render(writer, second)], "int"), type);
  }
  if (!isModular(expression)) return cast(render(writer, expression), type);
  if (op === "select") return conditional(render(writer, first), low(second), low(third));
  if (op === "negate") return prefixed("-", low(first));
  const rotated = type === "uint" ? rotation(expression) : undefined;
  if (rotated) return called("rotate", [low(rotated[0]), integerLiteral(rotated[1], type)], type);
  if (op === "^" && second.op === "constant" && Number(second.value) === -1) return prefixed("~", low(first));
  return infix(low(first), op, op === "<<" ? cast(render(writer, second), "int") : low(second), type);
}

/** An integer that was read as `code`, from a variable that may be wider than it, or hold only its low bits. */
export function asRead(expression: Expression, code: Code): Code {
  const variable = variableOf(expression);
  const type = integerType(rangeOf(expression));
  // A range that needs more bits than the variable has is asked only for its low bits.
  return variable && type !== INT128 && (isTruncated(variable) || code.type === INT128) ? cast(code, type) : code;
}

/** `value` as `variable` holds it. */
export function asHeld(writer: Writer, variable: Variable, value: Expression, render: Render): Code {
  const type = writer.typeOf(variable);
  if (value.kind === "real") return realAs(writer, value, type as Precision, render);
  if (isTruncated(variable)) return lowBits(writer, value, type as "uint" | "ulong", render);
  return resize(writer, render(writer, value), type);
}

const SMALL_TYPES: Readonly<Record<number, CType>> = { 8: "char", 16: "short", 32: "int", 64: "long" };

export function wrapped(writer: Writer, expression: Extract<Expression, { op: "wrap" }>, render: Render): Code {
  const { bits, isSigned: signed } = expression;
  const operand = expression.operands[0] as Expression;
  // The operands of a modular operator may be variables that have only their low bits.
  if (operand.range && !isModular(operand) && fits(operand.range, rangeOfBits(bits, signed)))
    return render(writer, operand);
  const low = lowBits(writer, operand, expression.kind === "whole" ? "uint" : "ulong", render);
  const type = SMALL_TYPES[bits];
  if (type) return cast(low, signed ? type : (`u${type}` as CType));
  const spare = integerLiteral(BigInt(64 - bits));
  const top = cast(infix(low, "<<", spare, "ulong"), signed ? "long" : "ulong");
  return infix(top, ">>", spare, top.type);
}
