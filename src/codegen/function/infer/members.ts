// `object.field` and `array[index]`, to read and to assign to.

import type { Node } from "acorn";
import { quote, refusal } from "../refusal.ts";
import { constant, type Expression, type Place, type Variable } from "../tree.ts";
import { fill, indexable, noteChange } from "./arrays.ts";
import type { Context } from "./context.ts";
import { lengthOf, partOf, valueAt } from "./places.ts";
import { describe, isCompound, type Value } from "./values.ts";
import { fresh } from "./variables.ts";

/** A field's name, or an index. */
export type Key = string | Expression;

function fixedKey(key: Key): string | undefined {
  return typeof key === "string" ? key : key.op === "constant" ? String(key.value) : undefined;
}

function missing(object: Value, key: Key, node: Node): Error {
  const name = fixedKey(key);
  const isList = object.is === "tuple" || (object.is === "place" && object.type.is !== "struct");
  const advice = isList
    ? "An array here has only its elements, by index, and its length. Write a loop in place of a method."
    : object.is === "text"
      ? "A device has no strings, except to print with console.log."
      : "Correct the name.";
  const subject = object.is === "builtin" ? "this" : describe(object);
  return refusal(node, `${subject} has no ${name ?? "elements"} on a device. ${advice}`);
}

/** Undefined if there is no such member. */
export function findMember(context: Context, object: Value, key: Key, node: Node): Value | undefined {
  const name = fixedKey(key);
  if (object.is === "builtin") return object.member?.(name ?? "");
  if (object.is === "place") {
    const part = partOf(context, object, key, node);
    if (part) return valueAt(part);
    if (name === "fill") return { is: "builtin", call: (args, node) => fill(context, object, args, node) };
    return name === "length" ? lengthOf(object) : undefined;
  }
  if (object.is === "tuple") {
    if (name === undefined) return findMember(context, indexable(context, object, node), key, node);
    if (name === "length") return constant(object.parts.size);
    if (name === "fill") noteChange(context, object, "indexed", node);
  }
  const part = isCompound(object) && name !== undefined ? object.parts.get(name) : undefined;
  return part && fresh(part);
}

export function member(context: Context, object: Value, key: Key, node: Node): Value {
  const found = findMember(context, object, key, node);
  if (found === undefined) throw missing(object, key, node);
  return found;
}

/** What an assignment to a member writes. Undefined in a pass that has only now learnt that the object changes. */
export function memberTarget(context: Context, object: Value, key: Key, node: Node): Place | Variable | undefined {
  if (object.is === "place") {
    const part = partOf(context, object, key, node);
    if (part) return part;
  }
  if (!isCompound(object)) throw missing(object, key, node);
  const name = fixedKey(key);
  const part = name === undefined ? undefined : object.parts.get(name);
  if (part === undefined && (name !== undefined || object.is === "object")) throw missing(object, key, node);
  if (part === undefined || !object.isChanged) {
    noteChange(context, object, part === undefined ? "indexed" : "parts", node);
    return undefined;
  }
  if (part.is === "scalar" && part.op === "variable") return part.variable;
  throw refusal(node, `${quote(node)} is ${describe(part)}, which cannot be replaced. Assign to its parts.`);
}
