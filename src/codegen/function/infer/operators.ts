// JavaScript's operators on scalars, as expressions of the typed tree.

import type { Node } from "acorn";
import { quote, refusal } from "../refusal.ts";
import {
  type Comparison,
  constant,
  type Expression,
  isWholeValued,
  type Operator,
  type Origin,
  operation,
  type Type,
} from "../tree.ts";
import type { Context } from "./context.ts";
import { hold } from "./hold.ts";
import { BIGINT, BOOLEAN, call, convert, REAL, realType, toNumber, toWhole, WHOLE, WHOLE_REAL, wrap } from "./kinds.ts";

type Binary = (context: Context, a: Expression, b: Expression, node: Node) => Expression;

/** JavaScript itself works out operators on constants, as Bun may already have done. They take bigints too. */
const FOLDS: Readonly<Record<string, (a: number, b: number) => number | boolean>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
  "**": (a, b) => a ** b,
  "&": (a, b) => a & b,
  "|": (a, b) => a | b,
  "^": (a, b) => a ^ b,
  "<<": (a, b) => a << b,
  ">>": (a, b) => a >> b,
  ">>>": (a, b) => a >>> b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "==": (a, b) => a <= b && a >= b,
  "!=": (a, b) => !(a <= b && a >= b),
  "===": (a, b) => a === b,
  "!==": (a, b) => a !== b,
};

const COMPARISONS = new Set(["<", "<=", ">", ">=", "==", "!=", "===", "!=="]);
/** Up to this exponent, a power is written out as a product. */
const MOST_FACTORS = 4;

function inType(op: Operator, type: Type, operands: readonly Expression[], origin?: Origin): Expression {
  return operation(
    op,
    type,
    operands.map((operand) => convert(operand, type)),
    origin,
  );
}

/** The operands as integers, if the operation at `node` is to be done on those. */
function asIntegers(context: Context, operands: readonly Expression[], node: Node): readonly Expression[] | undefined {
  const holding = context.facts.holdings.get(context.site(node));
  if (holding === "integer" && operands.every(isWholeValued))
    return operands.map((operand) => toWhole(context, operand, node));
  return holding === undefined && operands.every(({ kind }) => kind === "whole") ? operands : undefined;
}

function arithmetic(context: Context, op: Operator, operands: readonly Expression[], node: Node): Expression {
  const integers = asIntegers(context, operands, node);
  return inType(op, integers ? WHOLE : realType(operands), integers ?? operands, context.origin(node));
}

const divide: Binary = (_context, a, b) => {
  const quotient = a.kind === "whole" && b.kind === "whole" ? ([a, b] as const) : undefined;
  return Object.assign(inType("/", REAL, [a, b]), { quotient });
};

/**
 * A remainder or a rounded quotient of whole numbers, which `exact` works out. For a divisor of zero JavaScript gives
 * NaN or an infinity, and for some signs -0. As a real, the result gets those from the function `name`.
 */
export function wholeDivision(
  context: Context,
  [dividend, divisor]: readonly [Expression, Expression],
  node: Node,
  name: "js_as_remainder" | "js_as_quotient",
  exact: (a: Expression, b: Expression) => Expression,
): Expression {
  const [a, b] = [shared(context, dividend, "dividend"), shared(context, divisor, "divisor")];
  const origin = context.origin(node);
  const operands = [exact(a, b), a, b];
  const isReal = context.facts.holdings.has(origin.site);
  return isReal ? call(name, operands, WHOLE_REAL) : operation("divided", WHOLE, operands, origin);
}

/** A value that the C may have twice, once for a check. A small one stays in its expression, which then needs no statements. */
function shared(context: Context, value: Expression, name: string): Expression {
  return value.size <= 3 ? value : hold(context, value, name);
}

const remainder: Binary = (context, a, b, node) => {
  if (a.kind !== "whole" || b.kind !== "whole") return call("js_modulo", [a, b], realType([a, b]));
  return wholeDivision(context, [a, b], node, "js_as_remainder", (...both) => operation("%", WHOLE, both));
};

const power: Binary = (context, a, b, node) => {
  if (b.op === "constant" && b.kind === "whole" && (b.value as number) >= 1 && (b.value as number) <= MOST_FACTORS) {
    // In the order in which the engine multiplies, so that the last bit agrees.
    const times = (x: Expression, y: Expression) => arithmetic(context, "*", [x, y], node);
    const base = hold(context, a, "base");
    if (b.value === 1) return base;
    const square = times(base, base);
    if (b.value !== 4) return b.value === 2 ? square : times(base, square);
    const held = hold(context, square, "square");
    return times(held, held);
  }
  const origin = context.origin(node);
  const holding = context.facts.holdings.get(origin.site);
  if (holding === undefined && a.kind === "whole" && b.kind === "whole")
    return operation("power", WHOLE, [a, b], origin);
  const isNatural = b.op === "constant" ? (b.value as number) >= 0 : holding !== "real" && b.kind === "whole";
  return Object.assign(call("js_pow", [a, b], isNatural ? realType([a, b]) : REAL), { origin });
};

function bitwise(op: "&" | "|" | "^"): Binary {
  return (_context, a, b) => {
    const [left, right] = [wrap(a, 32, true), wrap(b, 32, true)];
    return op !== "&" && right.op === "constant" && right.value === 0 ? left : operation(op, WHOLE, [left, right]);
  };
}

function shift(op: "<<" | ">>", isSigned: boolean): Binary {
  return (context, a, b, node) => {
    const value = wrap(a, 32, isSigned);
    const count = binary(context, "&", b, constant(31), node);
    if (count.op === "constant" && count.value === 0) return value;
    const shifted = operation(op, WHOLE, [value, count]);
    return op === "<<" ? wrap(shifted, 32, true) : shifted;
  };
}

const ON_NUMBERS: Readonly<Record<string, Binary>> = {
  "+": (context, a, b, node) => arithmetic(context, "+", [a, b], node),
  "-": (context, a, b, node) => arithmetic(context, "-", [a, b], node),
  "*": (context, a, b, node) => arithmetic(context, "*", [a, b], node),
  "/": divide,
  "%": remainder,
  "**": power,
  "&": bitwise("&"),
  "|": bitwise("|"),
  "^": bitwise("^"),
  "<<": shift("<<", true),
  ">>": shift(">>", true),
  ">>>": shift(">>", false),
};

function compare(operator: string, a: Expression, b: Expression, node: Node): Expression {
  const op = operator.slice(0, 2) as Comparison;
  if (operator.length === 3) {
    const typeOf = ({ kind }: Expression) => (kind === "real" ? "whole" : kind);
    if (typeOf(a) !== typeOf(b) || a.mayBeBoolean || b.mayBeBoolean) {
      const problem = `the two sides of ${quote(node)} may differ in type, and then are never equal`;
      throw refusal(node, `${problem}. Convert one, with Number(), BigInt() or Boolean().`);
    }
  }
  const type =
    a.kind === "real" || b.kind === "real" ? REAL : a.kind === "bigint" || b.kind === "bigint" ? BIGINT : WHOLE;
  // The renderer compares a converted integer exactly, but a constant would already be rounded.
  const converted = (value: Expression) =>
    type === REAL && value.kind === "bigint" ? operation("convert", WHOLE_REAL, [value]) : convert(value, type);
  return operation(op, BOOLEAN, [converted(a), converted(b)]);
}

export function binary(context: Context, operator: string, a: Expression, b: Expression, node: Node): Expression {
  const fold = FOLDS[operator];
  if (fold === undefined) throw refusal(node, `${operator} has no meaning on a device. Compare numbers instead.`);
  const isComparison = COMPARISONS.has(operator);
  const areBigints = a.kind === "bigint" && b.kind === "bigint" && operator !== ">>>";
  const [left, right] = isComparison || areBigints ? [a, b] : [toNumber(a, node), toNumber(b, node)];
  if (left.op === "constant" && right.op === "constant") {
    try {
      return constant(fold(left.value as number, right.value as number));
    } catch (error) {
      throw refusal(node, `${quote(node)} throws in JavaScript (${(error as Error).message}). Correct it.`);
    }
  }
  if (isComparison) return compare(operator, left, right, node);
  if (areBigints) {
    const operands = [shared(context, a, "left"), shared(context, b, "right")];
    return operation(operator === "**" ? "power" : (operator as Operator), BIGINT, operands, context.origin(node));
  }
  return (ON_NUMBERS[operator] as Binary)(context, left, right, node);
}

export function not(condition: Expression): Expression {
  if (condition.op === "constant") return constant(!condition.value);
  return condition.op === "!" ? (condition.operands[0] as Expression) : operation("!", BOOLEAN, [condition]);
}

export function unary(context: Context, operator: string, value: Expression, node: Node): Expression {
  if (operator === "+") return toNumber(value, node);
  if (operator === "~") return binary(context, "^", value, constant(value.kind === "bigint" ? -1n : -1), node);
  if (operator !== "-")
    throw refusal(node, `${operator} has no meaning on a device, where types are fixed. Remove it.`);
  const operand = value.kind === "bigint" ? value : toNumber(value, node);
  if (operand.op === "constant") return constant(-operand.value);
  if (operand.kind === "bigint")
    return operation("negate", BIGINT, [shared(context, operand, "operand")], context.origin(node));
  const { quotient } = operand;
  if (quotient) return divide(context, unary(context, "-", quotient[0], node), quotient[1], node);
  return arithmetic(context, "negate", [operand], node);
}
