// Reads and writes memory: arrays on the device, the vectors and structs in them, and arrays that a function makes.

import type { Node } from "acorn";
import { SCALARS, sameStruct } from "../../../layout/index.ts";
import { quote, refusal } from "../refusal.ts";
import { elementType, fixedLength, kindOfScalar, partsOf, storedType } from "../stored.ts";
import { type Contents, constant, type Expression, expression, type Place, type Stored } from "../tree.ts";
import type { Context } from "./context.ts";
import { hold, holdPlace } from "./hold.ts";
import { BIGINT, convert, REAL, toWhole, WHOLE, wrap } from "./kinds.ts";
import { describe, isCompound, object, scalar, tuple, type Value } from "./values.ts";
import { admit } from "./variables.ts";

/** A checked access writes its index twice, so one that is larger than this gets a name. */
const LARGEST_INLINE_INDEX = 9;

/** A scalar's value. Anything larger stays a place until its parts are needed. */
export function valueAt(place: Place): Value {
  const { type } = place;
  if (type.is !== "scalar" && type.is !== "inferred") return place;
  const held = type.is === "scalar" ? { kind: kindOfScalar(type.name) } : type.elements.type;
  return Object.assign(expression("load", held), { place, size: LARGEST_INLINE_INDEX + 1 });
}

export function lengthOf({ type }: Place): Expression | undefined {
  return type.is === "array" ? { ...type.length } : type.is === "vector" ? constant(type.width) : undefined;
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
  const index = whole.size > LARGEST_INLINE_INDEX ? hold(context, whole, "index") : whole;
  return { ...place, path: [...path, { index, length: lengthOf(place) as Expression, of: type }], type: element };
}

/** The parts of a place, as a tuple or an object. An array of unknown length stays as it is. */
export function unpack(context: Context, place: Place, node: Node): Value {
  const held = holdPlace(context, place, "element");
  const part = (key: string | Expression) => valueAt(partOf(context, held, key, node) as Place);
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

/** Hears of each scalar that is stored, before it is converted. */
export type StoreCheck = (value: Expression, type: Extract<Stored, { is: "scalar" }>) => void;

/** `value` as `type` stores it. Scalars convert as they do for a typed array. */
export function toContents(context: Context, value: Value, type: Stored, node: Node, check?: StoreCheck): Contents {
  if (type.is === "inferred") return admit(context, type.elements, scalar(value, node), node);
  if (type.is === "scalar") {
    const given = scalar(value, node);
    check?.(given, type);
    const { range, byteSize } = SCALARS[type.name];
    if (range === undefined) return convert(given, REAL);
    return wrap(context, given, 8 * byteSize, range[0] < 0, byteSize === 8 ? BIGINT : WHOLE);
  }
  if (value.is === "place" && isSameStored(value.type, type)) return value;
  const given = value.is === "place" ? unpack(context, value, node) : value;
  const wanted = partsOf(type);
  if (!isCompound(given) || given.parts.size !== wanted.length || !wanted.every(([key]) => given.parts.has(key))) {
    const shape =
      type.is === "struct" ? `an object with ${wanted.map(([key]) => key).join(", ")}` : `an array of ${wanted.length}`;
    throw refusal(node, `${quote(node)} gives ${describe(given)}. Give ${shape}.`);
  }
  const parts = wanted.map(([key, part]) => toContents(context, given.parts.get(key) as Value, part, node, check));
  return { is: "parts", type, parts };
}

export function markWritten(context: Context, { memory }: Place, node: Node): void {
  if (memory.literal !== undefined) context.noteChange(memory.literal, "indexed");
  if (!memory.isWritable) {
    throw refusal(
      node,
      `${quote(node)} writes to what can only be read here. Change a copy, made with [...array] or { ...object }.`,
    );
  }
  memory.isWritten = true;
}

export function store(context: Context, place: Place, value: Value, node: Node): void {
  markWritten(context, place, node);
  if (place.type.is === "array") throw refusal(node, "a whole array cannot be replaced. Assign to its elements.");
  context.emit({ is: "store", place, value: toContents(context, value, place.type, node) });
  const { copyOf } = place.memory;
  if (copyOf)
    store(context, { ...copyOf, path: [...copyOf.path, ...place.path], type: place.type }, valueAt(place), node);
}
