// `map`, `reduce` and `forEach` of an array whose length is fixed. The callback is inlined once for each element.

import type { Node } from "acorn";
import { quote, refusal } from "../refusal.ts";
import { fixedLength } from "../stored.ts";
import { constant } from "../tree.ts";
import { literal, typedArray } from "./arrays.ts";
import type { Context } from "./context.ts";
import { holdValue } from "./hold.ts";
import { type Builtin, NOTHING, tuple, type Value } from "./values.ts";
import { fresh } from "./variables.ts";

/** `elementOf` reads an element at the time when JavaScript would. */
export function arrayMethod(
  context: Context,
  given: Value,
  name: string | undefined,
  elementOf: (array: Value, index: number) => Value,
): Builtin | undefined {
  const length = given.is === "tuple" ? given.parts.size : given.is === "place" ? fixedLength(given.type) : undefined;
  if (length === undefined || (name !== "map" && name !== "reduce" && name !== "forEach")) return undefined;
  const call: Builtin["call"] = ([callback, ...initial], node) => {
    if (callback?.is !== "closure" || initial.length > Number(name === "reduce")) {
      throw refusal(
        node,
        `${name} takes a function that is written out, as in ${name === "reduce" ? "reduce((a, b) => a + b, 0)" : `${name}((x) => f(x))`}. Give it one.`,
      );
    }
    const array = holdValue(context, given, "items", node);
    const callAt = (index: number, ...before: Value[]): Value => {
      // Each call has sites of its own, so that its variables may have types of their own.
      const turn = { ...node, end: node.end + (index + 1) / (length + 1) } as Node;
      const args = [...before, elementOf(fresh(context, array), index), constant(index), fresh(context, array)];
      return holdValue(
        context,
        context.inline(context, callback, args, turn, name === "forEach" ? "effect" : "value"),
        name,
        node,
      );
    };
    const indices = Array.from({ length }, (_, index) => index);
    if (name === "reduce")
      return reduced(
        context,
        indices,
        initial[0] ?? (length > 0 ? elementOf(array, indices.shift() as number) : undefined),
        callAt,
        node,
      );
    const results = tuple(indices.map((index) => callAt(index)));
    if (name === "forEach") return NOTHING;
    const element =
      array.is === "place" && array.memory.isTypedArray && array.type.is === "array" ? array.type.element : undefined;
    return element?.is === "scalar" ? typedArray(context, element, [results], node) : literal(context, results, node);
  };
  return { is: "builtin", call };
}

function reduced(
  context: Context,
  indices: readonly number[],
  first: Value | undefined,
  callAt: (index: number, total: Value) => Value,
  node: Node,
): Value {
  if (first === undefined) throw refusal(node, `${quote(node)} has nothing to start from. Give it a first value.`);
  return fresh(
    context,
    indices.reduce((total, index) => callAt(index, fresh(context, total)), holdValue(context, first, "total", node)),
  );
}
