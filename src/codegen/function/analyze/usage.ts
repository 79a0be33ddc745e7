// Finds how much of each variable is ever used. One that is not used is left out, and one of which only the low bits
// are used, as in a hash, needs no more whatever its range: 32 for a number, and 64 for a bigint.

import { remember } from "../../../memo.ts";
import {
  blocksIn,
  type Contents,
  type Expression,
  expressionsIn,
  isInteger,
  operandsOf,
  type Range,
  type Statement,
  type Tree,
  type Variable,
} from "../tree.ts";
import { fits, SHIFT_COUNTS } from "./intervals.ts";

export type Usage = ReadonlyMap<Variable, "lowBits" | "all">;

const MODULAR = new Set<Expression["op"]>(["+", "-", "*", "negate", "&", "|", "^", "select"]);

/** Whether the low bits of a result depend only on the low bits of the operands, leaving aside a shift's count. */
export function isModular({ op, operands }: Expression): boolean {
  return MODULAR.has(op) || (op === "<<" && fits(operands[1]?.range as Range, SHIFT_COUNTS));
}

export function findUsage({ body, results }: Tree): Usage {
  const usage = new Map<Variable, "lowBits" | "all">();
  const assignments = new Map<Variable, Expression[]>();
  /** Variables whose usage has grown, which their values have yet to hear. */
  const pending: Variable[] = [];

  const use = (expression: Expression, part: "lowBits" | "all"): void => {
    const isLow = part === "lowBits" && isInteger(expression);
    if (expression.op === "variable") {
      const { variable } = expression;
      const wanted = isLow ? "lowBits" : "all";
      if (usage.get(variable) === "all" || usage.get(variable) === wanted) return;
      usage.set(variable, wanted);
      pending.push(variable);
    } else if (expression.op === "load") useAll(expression.place);
    else {
      for (const [position, operand] of expression.operands.entries()) {
        const passesLow =
          expression.op === "wrap"
            ? expression.kind === "whole" || operand.kind === "bigint"
            : isLow && isModular(expression) && !(expression.op === "<<" && position === 1);
        use(operand, passesLow ? "lowBits" : "all");
      }
    }
  };
  const useAll = (contents: Contents): void => {
    for (const expression of expressionsIn(contents)) use(expression, "all");
  };
  const visit = (statement: Statement): void => {
    if (statement.is !== "declare" && statement.is !== "assign") operandsOf(statement).forEach(useAll);
    else if (statement.value) remember(assignments, statement.variable, () => []).push(statement.value);
    for (const block of blocksIn(statement)) block.forEach(visit);
  };

  body.forEach(visit);
  for (const { value } of results) useAll(value);
  for (let variable = pending.pop(); variable; variable = pending.pop()) {
    for (const value of assignments.get(variable) ?? []) use(value, usage.get(variable) ?? "all");
  }
  return usage;
}
