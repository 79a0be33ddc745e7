// Finds how each expression and variable is used (needs.ts), from the results and the effects backwards. What is not
// used at all is left out.

import { remember } from "../../../memo.ts";
import {
  blocksIn,
  type Contents,
  type Expression,
  expressionsIn,
  isInteger,
  isWholeValued,
  type Operation,
  operandsOf,
  type Range,
  type Statement,
  type Tree,
  type Variable,
  variableOf,
  variableSetBy,
} from "../tree.ts";
import { fits, OPPOSITES, SHIFT_COUNTS } from "./intervals.ts";
import {
  AS_INDEX,
  AS_INTEGER,
  AS_OPERAND,
  AS_REAL,
  DIGITS,
  LOW_BITS,
  ROUNDED,
  SIGN,
  STEP,
  VALUE,
  WHOLE_USES,
} from "./needs.ts";
import { needsDoubles, roleOf, sourcesOf } from "./reals.ts";

const MODULAR = new Set<Expression["op"]>(["+", "-", "*", "negate", "&", "|", "^", "select"]);
/** Through these, what becomes of the result says what becomes of the operands. */
const TRANSPARENT = new Set<Expression["op"]>(["+", "-", "*", "negate", "select", "min", "max", "abs"]);

const EXACTLY = VALUE | DIGITS | STEP | AS_INTEGER;
/** A rounded float compares with a constant up to this size as the exact whole number would. */
const SMALL = 2 ** 23;

/** Whether the low bits of a result depend only on the low bits of the operands, leaving aside a shift's count. */
export function isModular(expression: Expression): boolean {
  const { op, kind, operands, risks } = expression as Operation;
  if (kind === "whole" && risks?.has("overflow")) return false;
  return MODULAR.has(op) || (op === "<<" && fits(operands[1]?.range as Range, SHIFT_COUNTS));
}

/** Nothing but its low bits is used. */
export function isTruncated({ need = 0, declared, type }: Variable): boolean {
  return declared === undefined && isInteger(type) && (need & ~AS_OPERAND) === LOW_BITS;
}

const negativeZeros = new WeakMap<Expression, boolean>();

function mayBeNegativeZero(value: Expression): boolean {
  return remember(negativeZeros, value, () => {
    const variable = variableOf(value);
    if (value.op === "constant") return Object.is(value.value, -0);
    if (variable?.definition) return mayBeNegativeZero(variable.definition);
    if (variable?.isMutable) return true;
    if (value.op === "+") return value.operands.every(mayBeNegativeZero);
    if (value.op === "-" || value.op === "convert") return mayBeNegativeZero(value.operands[0] as Expression);
    if (value.kind !== "whole") return value.kind === "real";
    const passesOn = TRANSPARENT.has(value.op) || value.op === "divided" || value.op === "power";
    return (value as Operation).risks?.has("negativeZero") || (passesOn && value.operands.some(mayBeNegativeZero));
  }) as boolean;
}

function needInComparison(operand: Expression, other: Expression): number {
  if (!isWholeValued(operand) || !isWholeValued(other)) return VALUE | DIGITS | STEP;
  return other.op === "constant" && Math.abs(Number(other.value)) <= SMALL ? VALUE | STEP : EXACTLY;
}

function needInInteger(expression: Expression, position: number, need: number): number {
  const { op, kind, operands } = expression;
  const operand = operands[position] as Expression;
  if (op === "wrap") {
    if (operand.kind === "real") return LOW_BITS | VALUE | DIGITS | STEP | ROUNDED;
    return kind === "whole" || operand.kind === "bigint" ? LOW_BITS : EXACTLY;
  }
  if (op === "convert") return operand.kind === "real" ? EXACTLY | AS_INDEX : EXACTLY;
  if (op === "mad" || op === "border") return EXACTLY | AS_INDEX;
  if (op === "divided" && position === 0) return VALUE;
  if (op === "select") return need;
  if (isModular(expression) && !TRANSPARENT.has(op)) return op === "<<" && position === 1 ? EXACTLY : need & ~SIGN;
  if (!TRANSPARENT.has(op)) return EXACTLY | (op === "divided" || op === "power" ? need & SIGN : 0);
  return need | AS_OPERAND | (isModular(expression) ? 0 : VALUE);
}

function needInReal(real: Expression, operand: Expression, need: number): number {
  if (real.op === "convert") return need | VALUE | AS_REAL;
  const role = roleOf(real);
  if (role === "holder") return sourcesOf(real).includes(operand) ? need : VALUE | (need & SIGN);
  if (real.op === "call" && real.name === "js_fround") return VALUE | SIGN;
  if (real.op === "call" && real.name === "js_as_half") return VALUE | SIGN | DIGITS;
  const wholeUses = need & WHOLE_USES;
  if (role === "exact")
    return (
      VALUE |
      DIGITS |
      STEP |
      ROUNDED |
      (need & SIGN) |
      (real.op === "call" && real.name === "js_modulo" ? wholeUses && AS_INTEGER : 0)
    );
  const passedOn = real.op === "call" || real.op === "/" ? SIGN : need & (SIGN | ROUNDED);
  return VALUE | AS_OPERAND | passedOn | wholeUses | (needsDoubles(real) ? DIGITS : 0);
}

function needOfOperand(expression: Expression, position: number, need: number): number {
  const { op, kind, operands } = expression;
  const operand = operands[position] as Expression;
  if (operand.kind === "boolean") return VALUE;
  if (Object.hasOwn(OPPOSITES, op)) return needInComparison(operand, operands[1 - position] as Expression);
  if (kind === "boolean") return VALUE | DIGITS | STEP;
  return kind === "real" ? needInReal(expression, operand, need) : needInInteger(expression, position, need);
}

/** Sets `need` throughout the tree. */
export function findUsage({ body, hoisted, results, precision }: Tree): void {
  const assignments = new Map<Variable, Expression[]>();
  /** Variables whose need has grown. The new need has yet to be passed on to the values that are assigned to them. */
  const pending: Variable[] = [];

  const use = (expression: Expression, given: number): void => {
    let added = expression.kind === "real" && !expression.isWhole ? given & ~WHOLE_USES : given;
    if (!mayBeNegativeZero(expression)) added &= ~SIGN;
    if (precision === "double" && expression.kind === "real") added |= DIGITS;
    const need = (expression.need ?? 0) | added;
    if (need === expression.need) return;
    expression.need = need;
    const variable = variableOf(expression);
    if (variable && need & ~(variable.need ?? 0)) {
      variable.need = (variable.need ?? 0) | need;
      pending.push(variable);
    }
    if (expression.op === "load") useIndices(expression.place);
    for (const [position, operand] of expression.operands.entries())
      use(operand, needOfOperand(expression, position, need));
  };
  const useIndices = (place: Contents): void => {
    for (const expression of expressionsIn(place)) use(expression, EXACTLY | AS_INDEX);
  };
  const useWhole = (contents: Contents, need = VALUE | SIGN): void => {
    if (contents.is === "scalar") use(contents, need | (contents.kind === "real" ? 0 : AS_INTEGER));
    else if (contents.is === "parts") for (const part of contents.parts) useWhole(part, need);
    else useIndices(contents);
  };
  const visit = (statement: Statement): void => {
    const target = variableSetBy(statement);
    if (target === undefined) {
      const need = statement.is === "fit" ? EXACTLY | AS_INDEX : statement.is === "print" ? VALUE | DIGITS : undefined;
      for (const operand of operandsOf(statement)) useWhole(operand, need);
    } else {
      if (statement.is === "store") useIndices(statement.place);
      const values = remember(assignments, target, () => []);
      if ("value" in statement && statement.value)
        for (const value of expressionsIn(statement.value)) values.push(value);
    }
    for (const block of blocksIn(statement)) block.forEach(visit);
  };

  [...hoisted, ...body].forEach(visit);
  for (const { value } of results) useWhole(value);
  for (let variable = pending.pop(); variable; variable = pending.pop()) {
    for (const value of assignments.get(variable) ?? []) use(value, variable.need as number);
  }
}
