// Finds how much of each variable is ever used. One that is not used is left out, and one of which only the low bits
// are used, as in a hash, needs no more whatever its range: 32 for a number, and 64 for a bigint.

import { remember } from "../../../memo.ts";
import { innermost } from "../stored.ts";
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
  variableOf,
} from "../tree.ts";
import { fits, SHIFT_COUNTS } from "./intervals.ts";

export type Usage = ReadonlyMap<Variable, "lowBits" | "all">;

const MODULAR = new Set<Expression["op"]>(["+", "-", "*", "negate", "&", "|", "^", "select"]);

/** Whether the low bits of a result depend only on the low bits of the operands, leaving aside a shift's count. */
export function isModular({ op, operands }: Expression): boolean {
  return MODULAR.has(op) || (op === "<<" && fits(operands[1]?.range as Range, SHIFT_COUNTS));
}

/** A statement that sets a variable which nothing uses can be left out. */
export function variableSetBy(statement: Statement): Variable | undefined {
  if (statement.is === "declare" || statement.is === "assign") return statement.variable;
  if (statement.is !== "store" && statement.is !== "allocate") return undefined;
  const type = innermost(statement.is === "store" ? statement.place.type : statement.memory.type);
  return type.is === "inferred" ? type.elements : undefined;
}

export function findUsage({ body, results }: Tree): Usage {
  const usage = new Map<Variable, "lowBits" | "all">();
  const assignments = new Map<Variable, Expression[]>();
  /** Variables whose usage has grown, which their values have yet to hear. */
  const pending: Variable[] = [];

  const note = (variable: Variable, part: "lowBits" | "all"): void => {
    if (usage.get(variable) === "all" || usage.get(variable) === part) return;
    usage.set(variable, part);
    pending.push(variable);
  };
  const use = (expression: Expression, part: "lowBits" | "all"): void => {
    const isLow = part === "lowBits" && isInteger(expression);
    const variable = variableOf(expression);
    if (variable) note(variable, isLow ? "lowBits" : "all");
    if (expression.op === "load") useAll(expression.place);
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
    const target = variableSetBy(statement);
    if (target === undefined) operandsOf(statement).forEach(useAll);
    else {
      if (statement.is === "store") useAll(statement.place);
      const values = remember(assignments, target, () => []);
      if ("value" in statement && statement.value) values.push(...expressionsIn(statement.value));
    }
    for (const block of blocksIn(statement)) block.forEach(visit);
  };

  body.forEach(visit);
  for (const { value } of results) useAll(value);
  for (let variable = pending.pop(); variable; variable = pending.pop()) {
    for (const value of assignments.get(variable) ?? []) use(value, usage.get(variable) ?? "all");
  }
  return usage;
}
