// Reads and writes memory: arrays on the device, the vectors and structs in them, and arrays that a function makes.

import type { Node } from "acorn";
import { SCALARS, sameStruct } from "../../../layout/index.ts";
import { quote, refusal } from "../refusal.ts";
import { elementType, fixedLength, kindOfScalar, partsOf, storedType } from "../stored.ts";
import {
  type Axes,
  type Bounded,
  type Contents,
  constant,
  type Expression,
  expression,
  operation,
  type Place,
  read,
  rootOf,
  type Step,
  type Stored,
} from "../tree.ts";
import type { Context } from "./context.ts";
import { hold, holdPlace, touch } from "./hold.ts";
import { BIGINT, call, convert, REAL, toNumber, toWhole, WHOLE, WHOLE_REAL, wrap } from "./kinds.ts";
import { describe, isCompound, object, scalar, tuple, type Value } from "./values.ts";
import { admit, fresh } from "./variables.ts";

/** A checked access writes its index twice, so one that is larger than this gets a name. */
const LARGEST_INLINE_INDEX = 9;

/** A scalar's value. Anything larger stays a place until its parts are needed. */
export function valueAt(context: Context, place: Place): Value {
  const { type } = place;
  touch(context, place);
  if (type.is !== "scalar" && type.is !== "inferred") return place;
  const held = type.is === "scalar" ? { kind: kindOfScalar(type.name) } : type.elements.type;
  return Object.assign(expression("load", held), { place, size: LARGEST_INLINE_INDEX + 1 });
}

export function lengthOf({ type }: Place): Expression | undefined {
  return type.is === "array" ? { ...type.length } : type.is === "vector" ? constant(type.width) : undefined;
}

/** The element of an array on the device that has these indices, one for each axis. Each must cost nothing to use twice. */
export function elementAt(array: Place, indices: readonly Expression[], checks: readonly Bounded[]): Place {
  const [axes, again] = [
    array.memory.axes as Axes,
    (index: Expression) => (index.op === "variable" ? read(index.variable) : index),
  ];
  const [first, ...others] = indices.map(again) as [Expression, ...Expression[]];
  const mad = (...operands: Expression[]) => operation("mad", WHOLE, operands);
  const index =
    axes.stridedRank === undefined
      ? others.reduce((rows, index, at) => mad(rows, axes.size(at + 1), index), first)
      : [first, ...others].reduce((sum, index, axis) => mad(index, axes.stride(axis), sum), constant(0));
  return {
    ...array,
    path: [{ index, length: lengthOf(array) as Expression, of: array.type, checks }],
    type: elementType(array.type) as Stored,
  };
}

/** The index on each axis of the element that is `index` in row-major order. */
function unravelled(context: Context, { memory }: Place, index: Expression, rank: number): Expression[] {
  const indices: Expression[] = [];
  let left = index;
  for (let axis = rank - 1; axis > 0; axis--) {
    const divided = (op: "/" | "%") =>
      hold(
        context,
        operation(op, WHOLE, [fresh(context, left) as Expression, (memory.axes as Axes).size(axis)]),
        "index",
      );
    indices.unshift(divided("%"));
    left = divided("/");
  }
  return [left, ...indices];
}

/** A field or an element. Undefined if there is no such field. */
export function partOf(context: Context, place: Place, key: string | Expression, node: Node): Place | undefined {
  const { type, path } = place;
  if (typeof key === "string") {
    const field = type.is === "struct" && Object.hasOwn(type.struct.fields, key) ? type.struct.fields[key] : undefined;
    return field && { ...place, path: [...path, { field: key }], type: storedType(field) };
  }
  const element = elementType(type);
  if (element === undefined) return undefined;
  if (key.kind === "boolean" || key.mayBeBoolean)
    throw refusal(node, "an index cannot be a boolean. Convert it, with Number().");
  const whole = toWhole(context, key, node);
  const length = fixedLength(type);
  if (
    whole.op === "constant" &&
    length !== undefined &&
    ((whole.value as number) < 0 || (whole.value as number) >= length)
  ) {
    throw refusal(node, `${quote(node)} is out of range, since the length is ${length}. Correct the index.`);
  }
  const rank = path.length === 0 ? place.memory.axes?.stridedRank : undefined;
  const index = whole.size > LARGEST_INLINE_INDEX || rank ? hold(context, whole, "index") : whole;
  if (rank)
    return elementAt(place, unravelled(context, place, index, rank), [
      { index, length: lengthOf(place) as Expression },
    ]);
  return { ...place, path: [...path, { index, length: lengthOf(place) as Expression, of: type }], type: element };
}

/** The parts of a place or of an object from `uses`. Any other value, and an array of unknown length, stays as it is. */
export function unpack(context: Context, place: Value, node: Node): Value {
  if (place.is === "namespace") return object(place.keys.map((key) => [key, place.field(key, node) as Value]));
  if (place.is !== "place") return place;
  const held = holdPlace(context, place, "element", node);
  const part = (key: string | Expression) => valueAt(context, partOf(context, held, key, node) as Place);
  if (held.type.is === "struct") return object(Object.keys(held.type.struct.fields).map((key) => [key, part(key)]));
  const length = fixedLength(held.type);
  if (length === undefined) return held;
  context.spend("expressions", length, node);
  return tuple(Array.from({ length }, (_, index) => part(constant(index))));
}

function isSameStored(a: Stored, b: Stored): boolean {
  if (a.is === "struct" && b.is === "struct") return sameStruct(a.struct, b.struct);
  return a.is === "vector" && b.is === "vector" && a.scalar === b.scalar && a.width === b.width;
}

/** Each scalar that is stored passes through this, before it is converted. */
export type StoreCheck = (value: Expression, type: Extract<Stored, { is: "scalar" }>) => Expression;

/** From 0 to 255, with a half going to the even side. NaN stays, to be wrapped to 0. */
function clamped(value: Expression): Expression {
  if (value.kind === "whole")
    return operation("min", WHOLE, [operation("max", WHOLE, [value, constant(0)]), constant(255)]);
  return call("js_rint", [call("js_min", [call("js_max", [value, constant(0)]), constant(255)])], WHOLE_REAL);
}

/** `value` as `type` stores it. Scalars convert as they do for a typed array. */
export function toContents(context: Context, value: Value, type: Stored, node: Node, check?: StoreCheck): Contents {
  if (type.is === "inferred") return admit(context, type.elements, scalar(value, node), node);
  if (type.is === "scalar") {
    const given = check ? check(scalar(value, node), type) : scalar(value, node);
    const { range, byteSize } = SCALARS[type.name];
    if (type.name === "half") return call("js_as_half", [given]);
    if (range === undefined) return convert(given, REAL);
    if (type.clamps) return wrap(clamped(toNumber(given, node)), 8, false);
    return wrap(given, 8 * byteSize, range[0] < 0, byteSize === 8 ? BIGINT : WHOLE);
  }
  if (value.is === "place" && isSameStored(value.type, type)) {
    touch(context, value);
    return value;
  }
  const given = unpack(context, value, node);
  const wanted = partsOf(type);
  context.spend("expressions", type.is === "array" ? 0 : wanted.length, node);
  if (!isCompound(given) || given.parts.size !== wanted.length || !wanted.every(([key]) => given.parts.has(key))) {
    const shape =
      type.is === "struct" ? `an object with ${wanted.map(([key]) => key).join(", ")}` : `an array of ${wanted.length}`;
    throw refusal(node, `${quote(node)} gives ${describe(given)}. Give ${shape}.`);
  }
  const parts = wanted.map(([key, part]) => toContents(context, given.parts.get(key) as Value, part, node, check));
  return { is: "parts", type, parts };
}

export function markWritten(context: Context, place: Place, node: Node): void {
  const { memory } = rootOf(place);
  if (memory.literal !== undefined) context.noteChange(memory.literal, "indexed");
  if (!memory.isWritable) {
    throw refusal(
      node,
      `${quote(node)} writes to what can only be read here. Change a copy, made with [...array] or { ...object }.`,
    );
  }
  memory.isWritten = true;
}

function isSameStep(a: Step, b: Step | undefined): boolean {
  if ("field" in a || b === undefined || "field" in b) return "field" in a && a.field === (b as typeof a)?.field;
  if (a.index.op === "constant") return b.index.op === "constant" && a.index.value === b.index.value;
  return a.index.op === "variable" && b.index.op === "variable" && a.index.variable === b.index.variable;
}

function isSamePlace(a: Place, b: Place): boolean {
  return (
    a.memory === b.memory && a.path.length === b.path.length && a.path.every((step, at) => isSameStep(step, b.path[at]))
  );
}

export function store(context: Context, place: Place, value: Value, node: Node): void {
  markWritten(context, place, node);
  if (place.type.is === "array") throw refusal(node, "a whole array cannot be replaced. Assign to its elements.");
  context.emit({ is: "store", place, value: toContents(context, value, place.type, node) });
  // `bodies[i] = body` replaces nothing where `body` already names that element.
  if (value.is !== "place" || !isSamePlace(rootOf(place), rootOf(value))) noteStore(context, place);
}

/** A write through a name comes while that name is in use. */
export function noteStore(context: Context, place: Place): void {
  const { memory, path } = rootOf(place);
  context.aliases.noteWrite(memory, path);
  touch(context, place);
}
