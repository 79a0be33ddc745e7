// JavaScript's operators on scalars, as expressions of the typed tree.

import type { Node } from "acorn";
import { quote, refusal } from "../refusal.ts";
import { type Comparison, constant, type Expression, type Operator, operation, type Type } from "../tree.ts";
import type { Context } from "./context.ts";
import { hold } from "./hold.ts";
import {
  arithmeticType,
  BIGINT,
  BOOLEAN,
  call,
  commonType,
  convert,
  demandExact,
  demandIfRounded,
  isSmallConstant,
  isWholeValued,
  REAL,
  standInFor,
  toBoolean,
  toNumber,
  WHOLE,
  wrap,
} from "./kinds.ts";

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

function inType(op: Operator, type: Type, operands: readonly Expression[], site?: string): Expression {
  return operation(
    op,
    type,
    operands.map((operand) => convert(operand, type)),
    site,
  );
}

/** A sum or a comparison of whole numbers depends on their last digits, unless one is a small constant. */
function demandDigits(context: Context, a: Expression, b: Expression, isSum: boolean): void {
  if (!isWholeValued(a) || !isWholeValued(b)) return;
  for (const [value, other] of [
    [a, b],
    [b, a],
  ] as const) {
    // A float that counts would stop at 2^24.
    const counts = isSum && value.op === "variable" && value.variable.isMutable;
    if (!value.standIn?.mayRound || (isSmallConstant(other) && !counts)) continue;
    demandExact(context, value, other.kind !== "whole" || other.op === "constant");
  }
}

function sum(op: "+" | "-"): Binary {
  return (context, a, b) => {
    demandDigits(context, a, b, true);
    return inType(op, arithmeticType([a, b]), [a, b]);
  };
}

const multiply: Binary = (context, a, b, node) => {
  const type = arithmeticType([a, b]);
  if (type.kind === "real") return inType("*", type, [a, b]);
  const site = context.site(node);
  const { unbounded, exact } = context.facts;
  if (exact.has(site)) return inType("*", WHOLE, [a, b]);
  return inType("*", unbounded.has(site) ? standInFor(site) : WHOLE, [a, b], site);
};

const divide: Binary = (_context, a, b) => {
  if (a.op === "constant" && a.value === 1 && b.op === "call" && b.name === "sqrt") return call("rsqrt", b.operands);
  const quotient = isWholeValued(a) && isWholeValued(b) ? ([a, b] as const) : undefined;
  return Object.assign(inType("/", REAL, [a, b]), { quotient });
};

/**
 * A remainder or a rounded quotient of whole numbers. For a divisor of zero JavaScript gives NaN or Infinity, which
 * `ifZero` makes. Only a stand-in can hold that; the true whole number is 0.
 */
export function wholeDivision(
  context: Context,
  operands: readonly Expression[],
  node: Node,
  exact: (a: Expression, b: Expression) => Expression,
  ifZero: (a: Expression) => Expression,
): Expression {
  const [dividend, divisor] = operands as [Expression, Expression];
  const site = context.site(node);
  if ((divisor.op === "constant" && divisor.value !== 0) || context.facts.exact.has(site))
    return exact(dividend, divisor);
  const [a, b] = [hold(context, dividend, "dividend"), hold(context, divisor, "divisor")];
  return operation("select", standInFor(site), [toBoolean(b), convert(exact(a, b), REAL), ifZero(a)]);
}

const remainder: Binary = (context, a, b, node) => {
  const type = arithmeticType([a, b]);
  if (type.kind === "whole") {
    return wholeDivision(
      context,
      [a, b],
      node,
      (...both) => operation("%", WHOLE, both),
      () => constant(NaN),
    );
  }
  if (!type.standIn) return call("fmod", [a, b]);
  // A remainder of reals is exact, if they are.
  const { standIn } = commonType([a, b], node);
  if (standIn?.mayRound) demandExact(context, type);
  return call("fmod", [a, b], { kind: "real", standIn });
};

const power: Binary = (context, a, b, node) => {
  if (b.op === "constant" && b.kind === "whole" && (b.value as number) >= 1 && (b.value as number) <= MOST_FACTORS) {
    const factor = hold(context, a, "base");
    let product = factor;
    for (let count = 1; count < (b.value as number); count++) product = multiply(context, product, factor, node);
    return product;
  }
  const site = context.site(node);
  const type = arithmeticType([a, b]);
  const isWhole = isWholeValued(type) && !context.facts.unbounded.has(site);
  if (isWhole && type.kind === "whole" && context.facts.exact.has(site)) return operation("power", WHOLE, [a, b], site);
  // Without a source that can make its operands whole, this can never be.
  const canBeExact = isWhole && [a, b].every(({ standIn }) => standIn?.sources.length !== 0);
  const standIn = canBeExact ? { sources: [site, ...(type.standIn?.sources ?? [])], mayRound: true } : undefined;
  return call("js_pow", [a, b], { kind: "real", standIn });
};

function bitwise(op: "&" | "|" | "^"): Binary {
  return (context, a, b) => {
    const [left, right] = [wrap(context, a, 32, true), wrap(context, b, 32, true)];
    return op !== "&" && right.op === "constant" && right.value === 0 ? left : operation(op, WHOLE, [left, right]);
  };
}

function shift(op: "<<" | ">>", isSigned: boolean): Binary {
  return (context, a, b, node) => {
    const value = wrap(context, a, 32, isSigned);
    const count = binary(context, "&", b, constant(31), node);
    if (count.op === "constant" && count.value === 0) return value;
    const shifted = operation(op, WHOLE, [value, count]);
    return op === "<<" ? wrap(context, shifted, 32, true) : shifted;
  };
}

const ON_NUMBERS: Readonly<Record<string, Binary>> = {
  "+": sum("+"),
  "-": sum("-"),
  "*": multiply,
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

function compare(context: Context, operator: string, a: Expression, b: Expression, node: Node): Expression {
  const op = operator.slice(0, 2) as Comparison;
  if (operator.length === 3) {
    const typeOf = ({ kind }: Expression) => (kind === "real" ? "whole" : kind);
    if (typeOf(a) !== typeOf(b) || a.mayBeBoolean || b.mayBeBoolean) {
      const problem = `the two sides of ${quote(node)} may differ in type, and then are never equal`;
      throw refusal(node, `${problem}. Convert one, with Number(), BigInt() or Boolean().`);
    }
  }
  demandDigits(context, a, b, false);
  const kinds = [a.kind, b.kind];
  const type = kinds.includes("real") ? REAL : kinds.includes("bigint") ? BIGINT : WHOLE;
  if (kinds.includes("bigint")) for (const operand of [a, b]) demandIfRounded(context, operand);
  return operation(op, BOOLEAN, [convert(a, type), convert(b, type)]);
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
  if (isComparison) return compare(context, operator, left, right, node);
  if (areBigints) return operation(operator === "**" ? "power" : (operator as Operator), BIGINT, [a, b]);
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
  const quotient = operand.quotient && ([unary(context, "-", operand.quotient[0], node), operand.quotient[1]] as const);
  return Object.assign(operation("negate", { kind: operand.kind, standIn: operand.standIn }, [operand]), {
    quotient,
  });
}
