// A result of the bitwise operators is a pattern of bits, whose sign means nothing. So it alone may wrap into a type
// that the caller did not name, as a hash of uints must.

import { SCALARS, type ScalarName, toScalar } from "../../../layout/index.ts";
import { type Expression, flattened, type Statement, type Variable } from "../tree.ts";

const BITWISE = new Set<Expression["op"]>(["&", "|", "^", "<<", ">>", "wrap"]);

/** A result that goes through more is checked like any other. */
const MOST_VARIABLES = 16;

function sets(statement: Statement, variable: Variable): statement is Extract<Statement, { variable: Variable }> {
  return (statement.is === "declare" || statement.is === "assign") && statement.variable === variable;
}

function valuesOf(variable: Variable, statements: readonly Statement[]): Expression[] {
  return flattened(statements).flatMap((each) => (sets(each, variable) && each.value) || []);
}

/** Adds the values that a variable may have at the end of some statements. Gives whether none from before remain. */
function addLastValues(variable: Variable, statements: readonly Statement[], values: Expression[]): boolean {
  return statements.toReversed().some((statement) => {
    if (statement.is === "group" && statement.exit === undefined)
      return addLastValues(variable, statement.body, values);
    values.push(...valuesOf(variable, [statement]));
    return sets(statement, variable);
  });
}

/** Whether all that `result` can be, after `statements`, is bits, or else something that `type` is sure to hold. */
export function isBitwise(result: Expression, type: ScalarName, statements: readonly Statement[]): boolean {
  const pending = [result];
  const seen = new Set<Variable>();
  let hasBits = false;
  for (const value of pending) {
    if (BITWISE.has(value.op)) hasBits = true;
    else if (value.op === "select") pending.push(...value.operands.slice(1));
    else if (value.op === "convert" && value.kind === "real") pending.push(...value.operands);
    else if (value.op === "variable") {
      const { variable } = value;
      if (seen.has(variable) || variable.declared === type) continue;
      const known = pending.length;
      // Only the result itself is read at the end. Another variable may have been read at any time.
      if (seen.add(variable).size === 1) addLastValues(variable, statements, pending);
      else pending.push(...valuesOf(variable, statements));
      if (pending.length === known || seen.size > MOST_VARIABLES) return false;
    } else if (value.op !== "constant" || toScalar(SCALARS[type], value.value) === undefined) return false;
  }
  return hasBits;
}
