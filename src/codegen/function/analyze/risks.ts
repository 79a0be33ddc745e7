// Where JavaScript's answer for integers in some ranges may be one that no integer holds.

import type { Operation, Range, Risk } from "../tree.ts";
import { has } from "./intervals.ts";

export function isSquare({ op, operands: [a, b] }: Operation): boolean {
  return op === "*" && a?.op === "variable" && b?.op === "variable" && a.variable === b.variable;
}

function mayGiveNegativeZero(operation: Operation, [a, b, divisor]: readonly [Range, Range, Range]): boolean {
  switch (operation.op) {
    case "negate":
      return has(a, 0n);
    case "*":
      return !isSquare(operation) && ((has(a, 0n) && b[0] < 0n) || (has(b, 0n) && a[0] < 0n));
    case "divided":
      return has(a, 0n) && (b[0] < 0n || (divisor[0] < 0n && operation.operands[0]?.op !== "%"));
    default:
      return false;
  }
}

export function risksOf(operation: Operation, operands: readonly Range[], mayOverflow: boolean): Risk[] {
  const { op, kind } = operation;
  const last = operands.at(-1) as Range;
  const risks: Risk[] = mayOverflow ? ["overflow"] : [];
  if ((op === "divided" || op === "/" || op === "%") && has(last, 0n)) risks.push("zeroDivisor");
  if (op === "power" && last[0] < 0n) risks.push("negativeExponent");
  if (kind === "whole" && mayGiveNegativeZero(operation, operands as [Range, Range, Range])) risks.push("negativeZero");
  return risks;
}
