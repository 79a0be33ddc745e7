// `object.field` and `array[index]`, to read and to assign to.

import type { Node } from "acorn";
import { quote, refusal } from "../refusal.ts";
import { constant, type Expression, type Place, type Variable } from "../tree.ts";
import { fill, indexable, noteChange } from "./arrays.ts";
import { axesMember } from "./axes.ts";
import type { Context } from "./context.ts";
import { arrayMethod } from "./methods.ts";
import { lengthOf, partOf, valueAt } from "./places.ts";
import { describe, isCompound, type Value } from "./values.ts";
import { fresh } from "./variables.ts";

/** A field's name, or an index. */
export type Key = string | Expression;

function fixedKey(key: Key): string | undefined {
  return typeof key === "string" ? key : key.op === "constant" ? String(key.value) : undefined;
}

function adviceFor(object: Value, key: Key): string {
  if (object.is === "builtin" && object.advice) return object.advice;
  if (object.is === "text") return "A device has no strings, except to print with console.log.";
  if (object.is === "scalar" && typeof key !== "string")
    return "Write a.get(y, x) for a[y][x], and get the axes of an index with a pattern such as [y, x] in its place.";
  if (object.is === "object" || object.is === "namespace" || (object.is === "place" && object.type.is === "struct"))
    return "Name one of its fields.";
  if (object.is !== "tuple" && object.is !== "place") return "See docs/functions.md for what there is.";
  if (typeof key !== "string") return "Correct the index.";
  if (/^[xyzw]$/.test(key)) return `Write [${"xyzw".indexOf(key)}].`;
  return "It has elements, and a length that cannot change. Write a loop in place of this method.";
}

function missing(object: Value, key: Key, node: Node): Error {
  const part = typeof key === "string" ? key : `element ${fixedKey(key) ?? "by index"}`;
  const problem =
    object.is === "builtin" ? `a device has no ${quote(node)}` : `${describe(object)} has no ${part} to use here`;
  return refusal(node, `${problem}. ${adviceFor(object, key)}`);
}

/** Undefined if there is no such member. */
export function findMember(context: Context, object: Value, key: Key, node: Node): Value | undefined {
  const name = fixedKey(key);
  if (object.is === "builtin") return object.member?.(name ?? "");
  if (object.is === "namespace") return name === undefined ? undefined : object.field(name, node);
  const method = arrayMethod(context, object, name, (array, index) => member(context, array, constant(index), node));
  if (method) return method;
  if (object.is === "place") {
    const part = partOf(context, object, key, node);
    if (part) return valueAt(context, part);
    if (name === "buffer" && object.memory.isTypedArray) return { is: "bytes", of: object };
    if (name === "fill") return { is: "builtin", call: (args, node) => fill(context, object, args, node) };
    return name === "length" ? lengthOf(object) : axesMember(context, object, name);
  }
  if (object.is === "tuple") {
    if (name === undefined) return findMember(context, indexable(context, object, node), key, node);
    if (name === "length") return constant(object.parts.size);
    if (name === "fill") noteChange(context, object, "indexed", node);
  }
  const part = isCompound(object) && name !== undefined ? object.parts.get(name) : undefined;
  return part && fresh(context, part);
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
  if (object.is === "namespace") noteChange(context, {}, "parts", node);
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
