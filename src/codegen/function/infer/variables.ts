// Variables that are assigned to. One's type must hold all that it is ever given, which may take further passes to find.

import type { Node } from "acorn";
import { type Expression, read, type Variable } from "../tree.ts";
import type { Context } from "./context.ts";
import { commonType, convert, isSameType } from "./kinds.ts";
import type { Value } from "./values.ts";

export function newVariable(
  context: Context,
  site: string,
  name: string,
  first: readonly Expression[],
  node: Node,
): Variable {
  return { name, type: commonType(first, node, context.facts.types.get(site)), isMutable: true, site };
}

/** `value` in the variable's type, which is widened first if it must be. */
export function admit(context: Context, variable: Variable, value: Expression, node: Node): Expression {
  const type = commonType([value], node, variable.type);
  if (!isSameType(type, variable.type)) {
    variable.type = type;
    context.facts.types.set(variable.site as string, type);
    context.isStale = true;
  }
  return convert(value, type);
}

export function declareVariable(
  context: Context,
  site: string,
  name: string,
  value: Expression,
  node: Node,
): Expression {
  const variable = newVariable(context, site, name, [value], node);
  context.emit({ is: "declare", variable, value: convert(value, variable.type) });
  return read(variable);
}

export function assignVariable(context: Context, variable: Variable, value: Expression, node: Node): void {
  context.emit({ is: "assign", variable, value: admit(context, variable, value, node) });
}

/** A new node for each use of a variable, since the range analysis notes on it what holds just there. */
export function fresh(value: Value): Value {
  if (value.is !== "scalar" || value.op !== "variable") return value;
  return value.quotient ? { ...value } : read(value.variable);
}
