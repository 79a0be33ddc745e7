// Variables that are assigned to. One's type must hold all that it is ever given, which may take further passes to find.

import type { Node } from "acorn";
import { type Expression, read, type Variable } from "../tree.ts";
import type { Context } from "./context.ts";
import { commonType, convert, isSameType } from "./kinds.ts";
import { isCompound, type Value } from "./values.ts";

export function newVariable(
  context: Context,
  site: string,
  name: string,
  first: readonly Expression[],
  node: Node,
): Variable {
  const known = context.facts.types.get(site);
  return { name, type: commonType(known ? [known, ...first] : first, node), isMutable: true, site };
}

/** `value` in the variable's type, which is widened first if it must be. */
export function admit(context: Context, variable: Variable, value: Expression, node: Node): Expression {
  const type = commonType([variable.type, value], node);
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

/**
 * A value that is read from a name, or from a part of another. Each use of a variable gets a new node, since the range
 * analysis notes on it what holds just there.
 */
export function fresh(context: Context, value: Value): Value {
  if (isCompound(value)) for (const watch of value.watches ?? []) context.aliases.noteUse(watch);
  if (isCompound(value) || value.is === "place") return value.isTemporary ? { ...value, isTemporary: false } : value;
  if (value.is !== "scalar" || value.op !== "variable") return value;
  const { quotient } = value;
  if (quotient === undefined) return read(value.variable);
  return { ...value, quotient: [fresh(context, quotient[0]), fresh(context, quotient[1])] as [Expression, Expression] };
}
