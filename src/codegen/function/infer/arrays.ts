// The arrays and objects that a function makes. A literal is only a list of its parts, until the function changes it or
// reads it at a computed index. Then it needs variables, or memory.

import type { ArrayExpression, Node } from "acorn";
import { isElementType } from "../../../layout/index.ts";
import { LIMITS } from "../limits.ts";
import { quote, refusal } from "../refusal.ts";
import { arrayOf, byteSizeOf, fixedLength, innermost, storedType } from "../stored.ts";
import { constant, type Expression, type Memory, type Place, type Precision, placeOf, type Stored } from "../tree.ts";
import type { Context } from "./context.ts";
import { countedLoop } from "./control.ts";
import { holdValue, madeFrom } from "./hold.ts";
import { lengthArgument } from "./lengths.ts";
import { partOf, store, toContents, unpack } from "./places.ts";
import { type Compound, describe, isCompound, mapParts, NOTHING, plainText, tuple, type Value } from "./values.ts";
import { declareVariable, newVariable } from "./variables.ts";

function leavesOf(value: Value, node: Node, leaves: Expression[] = []): Expression[] {
  if (value.is === "scalar") leaves.push(value);
  else if (value.is === "tuple") for (const part of value.parts.values()) leavesOf(part, node, leaves);
  if (leaves.length > LIMITS.tableNumbers) {
    const problem = `an array with a computed index has more than ${LIMITS.tableNumbers} numbers`;
    throw refusal(node, `${problem}. Pass it as a DeviceArray, in lookup or to a kernel.`);
  }
  if (value.is === "scalar" || (value.is === "tuple" && value.parts.size > 0)) return leaves;
  const problem = `an array with a computed index must hold numbers, or arrays of them, and this has ${describe(value)}`;
  throw refusal(node, `${problem}. Use an array for each field.`);
}

/** Of the first row, which the others must match. */
function shapeOf(value: Value, leaf: Stored): Stored {
  return value.is === "tuple" ? arrayOf(shapeOf(value.parts.get("0") as Value, leaf), value.parts.size) : leaf;
}

/** A tuple in memory. With a `site`, the function may change it. */
function allocate(context: Context, list: Compound, node: Node, site?: string): Place {
  const leaves = leavesOf(list, node);
  const isTable = site === undefined && leaves.every(({ op }) => op === "constant");
  context.spend(isTable ? "tableNumbers" : "privateNumbers", leaves.length, node);
  const elements = newVariable(context, `${site ?? context.site(node)}[]`, "element", leaves, node);
  const type = shapeOf(list, { is: "inferred", elements });
  const memory: Memory = {
    name: list.name,
    space: isTable ? "constant" : "private",
    type,
    isWritable: site !== undefined,
    literal: site === undefined ? list.site : undefined,
    site,
  };
  const statement = { is: "allocate", memory, value: toContents(context, list, type, node) } as const;
  if (isTable) {
    context.hoisted.push(statement);
    context.tables.set(list.parts, placeOf(memory));
  } else context.emit(statement);
  const variables = leaves.flatMap((leaf) => (leaf.op === "variable" && leaf.variable.isMutable ? leaf.variable : []));
  if (site === undefined && variables.length > 0) madeFrom.set(memory, variables);
  return placeOf(memory);
}

/** Memory to read a tuple from. */
export function indexable(context: Context, list: Compound, node: Node): Place {
  return context.tables.get(list.parts) ?? allocate(context, list, node);
}

/** In memory, an array holds its rows itself. JavaScript's would share a row that has another name. */
function withOwnRows(context: Context, list: Compound, node: Node): Compound {
  return mapParts(list, (part, key) => {
    if (part.is === "scalar") return part;
    const syntax = (node as Partial<ArrayExpression>).elements?.[Number(key)];
    const row = unpack(context, part, node);
    if (row.is === "tuple" && syntax?.type === "ArrayExpression") return withOwnRows(context, row, syntax);
    throw refusal(
      node,
      "an array that is changed at a computed index must hold numbers, or rows written out in it. Use one flat array.",
    );
  });
}

export function literal(context: Context, made: Compound, node: Node): Value {
  const site = context.site(node);
  const { changed } = context.facts;
  const changes = changed.size > 0 ? changed.get(site) : undefined;
  context.spend("expressions", made.parts.size, node);
  const watches = [...new Set([...made.parts.values()].flatMap((part) => (isCompound(part) && part.watches) || []))];
  if (changes === undefined) return { ...made, site, isTemporary: true, watches };
  if (changes === "indexed") return allocate(context, withOwnRows(context, made, node), node, site);
  const variables = mapParts(made, (part, key) =>
    part.is === "scalar"
      ? declareVariable(context, `${site}.${key}`, made.is === "tuple" ? `part${key}` : key, part, node)
      : holdValue(context, part, key, node),
  );
  return { ...variables, site, isChanged: true, isTemporary: true, watches };
}

export function noteChange(
  context: Context,
  { site }: Partial<Compound>,
  changes: "parts" | "indexed",
  node: Node,
): void {
  if (site === undefined) {
    const problem = `${quote(node)} changes an input, or a value from uses`;
    throw refusal(node, `${problem}. Change a copy, made with [...array] or { ...object }.`);
  }
  context.noteChange(site, changes);
}

type Scalar = Extract<Stored, { is: "scalar" }>;

/** `new Uint32Array(floats.buffer)`, which shows the bits of some numbers as others. */
function viewOf(context: Context, { memory }: Place, element: Scalar, node: Node): Place {
  const names = [element, innermost(memory.type) as Scalar].map(({ name }) => name);
  const length = byteSizeOf(memory.type) / byteSizeOf(element);
  if (
    names.includes("half") ||
    !Number.isInteger(length) ||
    (context.facts.precision === "float" && (memory.wasDouble || names[0] === "double"))
  ) {
    throw refusal(
      node,
      `${quote(node)} needs a whole number of elements, no halves, and doubles only where reals are doubles. Use 32-bit types.`,
    );
  }
  return { ...placeOf(memory), type: { is: "array", element, length: constant(length), isView: true } };
}

/** `new Int32Array(8)` or `new Int32Array([1, 2])`. A Float64Array asks for doubles, as one among the inputs does. */
export function typedArray(context: Context, element: Scalar, args: readonly Value[], node: Node): Place {
  if (args.length !== 1) throw refusal(node, "a new array takes one argument. Give it a length, or an array.");
  const [given, wasDouble] = [unpack(context, args[0] as Value, node), element.name === "double"];
  if (wasDouble) context.facts.precision ??= "double";
  if (given.is === "bytes") return viewOf(context, given.of, element, node);
  const isList = given.is === "tuple";
  const length = lengthArgument(context, isList ? constant(given.parts.size) : given, node);
  context.spend("privateNumbers", length, node);
  const type = arrayOf(wasDouble ? { is: "scalar", name: context.facts.precision as Precision } : element, length);
  const memory: Memory = {
    name: undefined,
    space: "private",
    type,
    isWritable: true,
    isTypedArray: true,
    wasDouble,
    site: context.site(node),
  };
  context.emit({ is: "allocate", memory, value: isList ? toContents(context, given, type, node) : undefined });
  return placeOf(memory);
}

/** `new Array(8)`, which is of use only once it is filled. */
export function unfilledArray(context: Context, args: readonly Value[], node: Node): Value {
  if (args.length !== 1) return literal(context, tuple(args), node);
  const length = lengthArgument(context, args[0], node);
  context.spend("expressions", length, node);
  const fill = ([value = NOTHING]: readonly Value[], node: Node) =>
    literal(context, tuple(new Array<Value>(length).fill(holdValue(context, value, "fill", node))), node);
  const refuse = (): never => {
    throw refusal(node, "this array is full of undefined. Add .fill(0), or use a typed array.");
  };
  return {
    is: "builtin",
    call: refuse,
    member: (name) => (name === "fill" ? { is: "builtin", call: fill } : refuse()),
  };
}

/** `array.fill(value)`. */
export function fill(context: Context, array: Place, args: readonly Value[], node: Node): Value {
  const length = fixedLength(array.type);
  if (args.length !== 1 || length === undefined) {
    throw refusal(node, "fill takes one value, and an array of fixed length. Write a loop.");
  }
  const value = holdValue(context, args[0] as Value, "fill", node);
  countedLoop(context, constant(length), node, [], (index) =>
    store(context, partOf(context, array, index, node) as Place, value, node),
  );
  return array;
}

/** `item.localArray(type, length)`. */
export function localArray(context: Context, [given, length]: readonly Value[], node: Node): Place {
  const element = given?.is === "struct" ? given.struct : plainText(given);
  if (!isElementType(element)) {
    throw refusal(node, 'localArray needs an element type first. Give one such as "float", or a struct() from uses.');
  }
  const type = arrayOf(storedType(element), lengthArgument(context, length, node));
  const memory: Memory = { name: undefined, space: "local", type, isWritable: true, site: context.site(node) };
  context.hoisted.push({ is: "allocate", memory, value: undefined });
  return placeOf(memory);
}
