// Which reals may be floats. JavaScript has only doubles, and the one licence is that arithmetic on *narrow* data, which
// a float holds exactly, is done in float. Whatever merely holds or picks a value keeps all its digits that are needed.

import { SCALARS, type ScalarName } from "../../../layout/index.ts";
import type { Budget } from "../budget.ts";
import {
  type Expression,
  expressionsIn,
  type Findings,
  flattened,
  isInteger,
  isWholeValued,
  operandsOf,
  type Precision,
  type Range,
  type Tree,
  variableOf,
  variableSetBy,
} from "../tree.ts";
import { FLOAT_SAFE, fits } from "./intervals.ts";
import { DIGITS, ROUNDED, STEP } from "./needs.ts";

const HOLDERS = new Set(
  "variable load constant convert select negate fabs js_min js_max js_as_remainder js_as_quotient".split(" "),
);
const EXACT = new Set("js_rint js_floor js_ceil js_trunc js_round js_sign js_fround js_f16round js_as_half".split(" "));

/** A holder gives one of its operands. An exact function's result fits the type of its operands. Arithmetic rounds. */
export function roleOf(real: Expression): "holder" | "exact" | "arithmetic" {
  const name = real.op === "call" ? real.name : real.op;
  if (HOLDERS.has(name)) return "holder";
  return EXACT.has(name) || (name === "js_modulo" && real.isWhole) ? "exact" : "arithmetic";
}

/** The operands that a value comes from, and that are not just asked about. */
export function sourcesOf(expression: Expression): readonly Expression[] {
  const { op, operands } = expression;
  if (op === "select") return operands.slice(1);
  return op === "divided" || (op === "call" && expression.name.startsWith("js_as_")) ? operands.slice(0, 1) : operands;
}

const isNarrow = ({ hasNarrowData, isWide }: Findings): boolean => hasNarrowData === true && !isWide;

/** In floats, `Math.floor(10 + Math.random() * n)` would favour some numbers, and now and then reach `10 + n`. */
const picksAtRandom = ({ isDrawn, need = 0 }: Findings): boolean => isDrawn === true && (need & ROUNDED) !== 0;

/** Whether some arithmetic must be in double. Whole numbers stay exact wherever their digits matter. */
export function needsDoubles(arithmetic: Expression): boolean {
  const { op, operands, isWhole, need = 0 } = arithmetic;
  if (!operands.some(isNarrow) || picksAtRandom(arithmetic)) return true;
  return isWhole ? (need & DIGITS) !== 0 : op === "/" && (need & STEP) !== 0 && operands.every(isWholeValued);
}

/** The type of the data that an expression reads, if it reads any itself. */
function dataTypeOf(expression: Expression): ScalarName | undefined {
  if (expression.op === "load") return expression.place.type.is === "scalar" ? expression.place.type.name : undefined;
  return expression.op === "variable" && !expression.variable.isArgument ? expression.variable.declared : undefined;
}

/** Sets a finding on every expression, from its operands, and raises it on the variables that they are assigned to. */
function spread<Key extends "hasNarrowData" | "isWide" | "isDrawn" | "precision">(
  { hoisted, body, results }: Tree,
  budget: Budget,
  key: Key,
  raised: Findings[Key],
  find: (expression: Expression) => Findings[Key],
): void {
  const statements = flattened([...hoisted, ...body]);
  const visit = (expression: Expression): void => {
    budget.spend(1 / 4);
    (expression.op === "load" ? expressionsIn(expression.place) : expression.operands).forEach(visit);
    (expression as Findings)[key] = find(expression);
  };
  for (let hasRisen = true; hasRisen; ) {
    hasRisen = false;
    for (const statement of statements) {
      for (const operand of operandsOf(statement)) expressionsIn(operand).forEach(visit);
      const variable: Findings | undefined = variableSetBy(statement);
      if (variable === undefined || variable[key] === raised || !("value" in statement && statement.value)) continue;
      if (!expressionsIn(statement.value).some((value) => value[key] === raised)) continue;
      variable[key] = raised;
      hasRisen = true;
    }
  }
  for (const { value } of results) expressionsIn(value).forEach(visit);
}

/** Finds what is narrow. The ranges must be known. */
export function findSources(tree: Tree, budget: Budget): void {
  spread(tree, budget, "hasNarrowData", true, (expression) => {
    const type = dataTypeOf(expression);
    if (type) return type === "float" || SCALARS[type].byteSize <= 2;
    const sources: readonly Findings[] = [variableOf(expression) ?? sourcesOf(expression)].flat();
    return expression.kind !== "boolean" && sources.some(({ hasNarrowData }) => hasNarrowData);
  });
  spread(tree, budget, "isWide", true, (expression) => {
    const variable = variableOf(expression);
    if (isInteger(expression)) return !variable?.isArgument && !fits(expression.range as Range, FLOAT_SAFE);
    if (expression.kind === "boolean" || variable) return variable?.isWide === true;
    const sources = sourcesOf(expression);
    return sources.some(({ isWide }) => isWide) && !(roleOf(expression) === "arithmetic" && sources.some(isNarrow));
  });
  if (tree.generator === undefined) return;
  spread(tree, budget, "isDrawn", true, (expression) => {
    const sources: readonly Findings[] = [variableOf(expression) ?? sourcesOf(expression)].flat();
    return expression.kind === "real" && !expression.isWhole && sources.some(({ isDrawn }) => isDrawn);
  });
}

/** The type that holds all the digits of a real. */
function exactPrecision(real: Expression): Precision {
  const variable = variableOf(real);
  const [first] = real.operands;
  if (variable?.isArgument) return "double";
  if (variable ?? dataTypeOf(real)) return dataTypeOf(real) === "double" ? "double" : (variable?.precision ?? "float");
  if (real.op === "constant") return Object.is(Math.fround(real.value as number), real.value) ? "float" : "double";
  if (real.op === "convert") return first?.range === undefined || fits(first.range, FLOAT_SAFE) ? "float" : "double";
  if (real.op === "call" && /^js_(fround|as_half)$/.test(real.name)) return "float";
  return sourcesOf(real).some(({ precision }) => precision === "double") ? "double" : "float";
}

/** Chooses the type of each real. The needs must be known. */
export function findPrecisions(tree: Tree, budget: Budget): void {
  for (const statement of flattened(tree.body))
    if (statement.is === "random" && picksAtRandom(statement.result)) statement.result.precision = "double";
  const precisionOf = (real: Expression): Precision => {
    if (roleOf(real) === "arithmetic") return needsDoubles(real) ? "double" : "float";
    return roleOf(real) === "exact" || (real.need ?? 0) & DIGITS ? exactPrecision(real) : "float";
  };
  spread(tree, budget, "precision", "double", (each) => (each.kind === "real" ? precisionOf(each) : undefined));
}
