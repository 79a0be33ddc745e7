// The length of an array that a function makes, which C must know before it runs.

import type { Node } from "acorn";
import { remember } from "../../../memo.ts";
import { refusal } from "../refusal.ts";
import type { Expression } from "../tree.ts";
import type { Context } from "./context.ts";
import type { Value } from "./values.ts";

const ARITHMETIC: Readonly<Partial<Record<Expression["op"], (a: number, b: number) => number>>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  convert: (a) => a,
};

/** NaN if it is not known. `values` spares working out a constant again for each use. */
function valueNow(context: Context, expression: Expression, values: Map<Expression, number>): number {
  if (expression.op === "constant") return typeof expression.value === "number" ? expression.value : Number.NaN;
  if (expression.op === "variable") {
    const { definition } = expression.variable;
    if (definition === undefined) return context.fixedValue(expression.variable) ?? Number.NaN;
    return remember(values, definition, () => valueNow(context, definition, values));
  }
  const calculate = ARITHMETIC[expression.op];
  if (calculate === undefined) return Number.NaN;
  return calculate(...(expression.operands.map((operand) => valueNow(context, operand, values)) as [number, number]));
}

export function lengthArgument(context: Context, value: Value | undefined, node: Node): number {
  const length = value?.is === "scalar" ? valueNow(context, value, new Map()) : Number.NaN;
  if (Number.isSafeInteger(length) && length > 0) return length;
  const fix = "Make it a positive whole number from constants and numbers in uses, with only +, - and *.";
  throw refusal(node, `an array's length must be known before it runs. ${fix}`);
}
