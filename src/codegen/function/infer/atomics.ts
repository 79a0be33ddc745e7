// The functions of `Atomics`.

import { refusal } from "../refusal.ts";
import { elementType, kindOfScalar } from "../stored.ts";
import { constant, type Expression, type Place, read, rootOf } from "../tree.ts";
import type { Context } from "./context.ts";
import { hold } from "./hold.ts";
import { markWritten, noteStore, partOf, toContents } from "./places.ts";
import { type Builtin, scalar, type Value } from "./values.ts";

/** Each one's name in OpenCL, and how many values it takes. OpenCL 1.2 has no atomic load or store of its own. */
const OPERATIONS: Readonly<Record<string, readonly [name: string, values: number]>> = {
  add: ["add", 1],
  sub: ["sub", 1],
  and: ["and", 1],
  or: ["or", 1],
  xor: ["xor", 1],
  exchange: ["xchg", 1],
  compareExchange: ["cmpxchg", 2],
  store: ["xchg", 1],
  load: ["add", 0],
};

const INTEGERS = ["int", "uint", "long", "ulong"];
const REALS = ["float", "double"];

export function atomicsMember(context: Context, member: string): Builtin | undefined {
  if (!Object.hasOwn(OPERATIONS, member)) return undefined;
  const [name, count] = OPERATIONS[member] as (typeof OPERATIONS)[string];
  const call: Builtin["call"] = ([array, index, ...given], node): Value => {
    const isShared = array?.is === "place" && /global|local/.test(rootOf(array).memory.space);
    const type = isShared && array.type.is === "array" ? elementType(array.type) : undefined;
    const allowed = member === "add" ? [...INTEGERS, ...REALS] : INTEGERS;
    if (type?.is !== "scalar" || !allowed.includes(type.name) || given.length !== count) {
      const values = ["", ", and a value", ", and two values"][count];
      throw refusal(
        node,
        `Atomics.${member} takes a device or local array of ${allowed.join(", ")}; an index${values}. Give it those.`,
      );
    }
    const place = partOf(context, array as Place, scalar(index, node), node) as Place;
    markWritten(context, place, node);
    // A store gives back the value that it was given.
    const stored = member === "store" ? hold(context, scalar(given[0], node), "value") : undefined;
    const values = stored ? [stored] : count === 0 ? [constant(0)] : given;
    const operands = values.map((value) => toContents(context, value, type, node) as Expression);
    const result = { name: "old", type: { kind: kindOfScalar(type.name) }, isMutable: false, declared: type.name };
    context.emit({ is: "atomic", name, place, operands, result });
    noteStore(context, place);
    return stored ?? read(result);
  };
  return { is: "builtin", call };
}
