// Names: finds what one stands for, and binds those of a declaration or a parameter, destructuring as it goes.

import type { Identifier, MemberExpression, Node, Pattern, Expression as Syntax } from "acorn";
import { declarationOf } from "../parse/resolve.ts";
import { refusal } from "../refusal.ts";
import { constant } from "../tree.ts";
import type { Context, Frame } from "./context.ts";
import { globalValue } from "./globals.ts";
import { holdValue } from "./hold.ts";
import { findMember, type Key, member } from "./members.ts";
import { Slot } from "./slot.ts";
import { NOTHING, plainText, scalar, type Value } from "./values.ts";
import { fresh } from "./variables.ts";

export type Evaluate = (context: Context, node: Syntax) => Value;

export function bindingOf(context: Context, name: Identifier): Value | Slot {
  const declaration = declarationOf(name);
  if (declaration === undefined) {
    const { outside } = context.frame as Frame;
    const value = outside.find(name) ?? globalValue(context, name.name);
    if (value) return value;
    const problem = `${name.name} is outside it, where a device cannot see it`;
    const ifGlobal =
      name.name in globalThis
        ? " A device has Math, Number, BigInt, Atomics and console.log. If this is your own:"
        : "";
    const fix =
      outside.helper === undefined
        ? `List it in the options, as { uses: () => ({ ${name.name} }) }.`
        : `Give the helper its own uses where it is written, as deviceFunction(${outside.helper}, () => ({ ${name.name} })).`;
    throw refusal(name, `${problem}.${ifGlobal} ${fix}`);
  }
  for (let frame = context.frame; frame; frame = frame.outer) {
    const binding = frame.bindings.get(declaration);
    if (binding) return binding;
  }
  throw refusal(name, `${name.name} is used before its declaration has run. Declare it earlier.`);
}

export function valueOfName(context: Context, name: Identifier): Value {
  const binding = bindingOf(context, name);
  const value = binding.is === "slot" ? binding.read(name) : binding;
  if (value === undefined)
    throw refusal(name, `${name.name} is read before it has a value. Give it one where it is declared.`);
  return fresh(context, value);
}

export function keyOf(context: Context, key: Node, isComputed: boolean, evaluate: Evaluate): Key {
  const syntax = key as Syntax;
  if (!isComputed && syntax.type === "Identifier") return syntax.name;
  const value = evaluate(context, syntax);
  return plainText(value) ?? scalar(value, key);
}

/** Calls `take` with each name or member in a pattern, and its part of `value`. */
export function destructure(
  context: Context,
  pattern: Pattern,
  value: Value,
  evaluate: Evaluate,
  take: (target: Identifier | MemberExpression, value: Value) => void,
): void {
  if (pattern.type === "Identifier" || pattern.type === "MemberExpression") {
    take(pattern, value);
    return;
  }
  if (pattern.type === "AssignmentPattern") {
    destructure(
      context,
      pattern.left,
      value.is === "nothing" ? evaluate(context, pattern.right) : value,
      evaluate,
      take,
    );
    return;
  }
  // Parts are read one by one, and a default or a computed key between two of them could have an effect.
  const isPlain =
    pattern.type === "ArrayPattern" && pattern.elements.every((element) => element?.type === "Identifier");
  const whole = isPlain && value.is === "tuple" ? value : holdValue(context, value, "element", pattern);
  const takePart = (target: Pattern, key: Key, node: Node) => {
    const part =
      target.type === "AssignmentPattern" ? findMember(context, whole, key, node) : member(context, whole, key, node);
    destructure(context, target, part ?? NOTHING, evaluate, take);
  };
  if (pattern.type === "ArrayPattern") {
    for (const [index, element] of pattern.elements.entries()) if (element) takePart(element, constant(index), element);
  } else if (pattern.type === "ObjectPattern") {
    for (const property of pattern.properties) {
      if (property.type === "Property")
        takePart(property.value, keyOf(context, property.key, property.computed, evaluate), property);
    }
  }
}

/** Without a value, the name is a `let` that is assigned later. */
export function bind(context: Context, name: Identifier, value: Value | undefined): void {
  const declaration = declarationOf(name);
  // Minified, an unused function may be all that is left of a block: `if (c) var f = function …`.
  if (declaration === undefined) return;
  const { bindings } = context.frame as Frame;
  if (declaration.isReassigned) {
    const first = value && value.is !== "nothing" ? ([value, name] as const) : undefined;
    bindings.set(declaration, new Slot(context, context.site(name), name.name, first));
    return;
  }
  if (value?.is === "place") value.memory.name ??= name.name;
  const named = value?.is === "closure" && value.name === "" ? { ...value, name: name.name } : value;
  bindings.set(declaration, holdValue(context, named ?? NOTHING, name.name, name));
}

export function declare(context: Context, pattern: Pattern, value: Value, evaluate: Evaluate): void {
  destructure(context, pattern, value, evaluate, (name, part) => bind(context, name as Identifier, part));
}
