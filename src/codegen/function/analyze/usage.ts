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

/** How much of a value is needed. Each level includes those before it. */
export const LOW_BITS = 1;
const ALL_BITS = 2;
const AS_REAL = 3;
type Need = typeof LOW_BITS | typeof ALL_BITS | typeof AS_REAL;

const MODULAR = new Set<Expression["op"]>(["+", "-", "*", "negate", "&", "|", "^", "select"]);

/** Whether the low bits of a result depend only on the low bits of the operands, leaving aside a shift's count. */
export function isModular({ op, operands }: Expression): boolean {
  return MODULAR.has(op) || (op === "<<" && fits(operands[1]?.range as Range, SHIFT_COUNTS));
}

function needOfOperand(expression: Expression, position: number, need: Need): Need {
  const { op, kind } = expression;
  const operand = expression.operands[position] as Expression;
  if (!isInteger(operand) || (op === "<<" && position === 1)) return ALL_BITS;
  if (op === "wrap") return kind === "whole" || operand.kind === "bigint" ? LOW_BITS : ALL_BITS;
  if (kind === "real") return AS_REAL;
  return kind === operand.kind && (need !== LOW_BITS || isModular(expression)) ? need : ALL_BITS;
}

/** A statement that sets a variable which nothing uses can be left out. */
export function variableSetBy(statement: Statement): Variable | undefined {
  if (statement.is === "declare" || statement.is === "assign") return statement.variable;
  if (statement.is !== "store" && statement.is !== "allocate") return undefined;
  const type = innermost(statement.is === "store" ? statement.place.type : statement.memory.type);
  return type.is === "inferred" ? type.elements : undefined;
}

export interface Usage {
  readonly variables: ReadonlyMap<Variable, Need>;
  /** The sites of products that may pass 64 bits on their way to a real, which could hold them. */
  readonly overflowing: ReadonlySet<string>;
}

export function findUsage({ body, results }: Tree): Usage {
  const variables = new Map<Variable, Need>();
  const overflowing = new Set<string>();
  const assignments = new Map<Variable, Expression[]>();
  /** Variables whose need has grown. The new need has yet to be passed on to the values that are assigned to them. */
  const pending: Variable[] = [];

  const use = (expression: Expression, need: Need): void => {
    const variable = variableOf(expression);
    if (variable && need > (variables.get(variable) ?? 0)) {
      variables.set(variable, need);
      pending.push(variable);
    }
    if (expression.op === "load") useWhole(expression.place);
    if (expression.op === "*" && need === AS_REAL && expression.overflows && expression.site)
      overflowing.add(expression.site);
    for (let position = 0; position < expression.operands.length; position++) {
      use(expression.operands[position] as Expression, needOfOperand(expression, position, need));
    }
  };
  const useWhole = (contents: Contents): void => {
    for (const expression of expressionsIn(contents)) use(expression, ALL_BITS);
  };
  const visit = (statement: Statement): void => {
    const target = variableSetBy(statement);
    if (target === undefined) operandsOf(statement).forEach(useWhole);
    else {
      if (statement.is === "store") useWhole(statement.place);
      const values = remember(assignments, target, () => []);
      if ("value" in statement && statement.value) values.push(...expressionsIn(statement.value));
    }
    for (const block of blocksIn(statement)) block.forEach(visit);
  };

  body.forEach(visit);
  for (const { value } of results) useWhole(value);
  for (let variable = pending.pop(); variable; variable = pending.pop()) {
    for (const value of assignments.get(variable) ?? []) use(value, variables.get(variable) as Need);
  }
  return { variables, overflowing };
}
