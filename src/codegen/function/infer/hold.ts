// Keeps a value as it is now, under a name: for a `const`, an argument, or an operand that is needed twice or later.

import { byteSizeOf } from "../stored.ts";
import { type Expression, type Memory, type Place, placeOf, read } from "../tree.ts";
import type { Context } from "./context.ts";
import { isCompound, mapParts, type Value } from "./values.ts";

/** A larger struct is read where it lies, field by field. */
const LARGEST_COPY_BYTES = 256;

function isFixed(value: Expression): boolean {
  return value.op === "constant" || (value.op === "variable" && !value.variable.isMutable);
}

/** A scalar that later effects cannot change, and that costs nothing to use twice. */
export function hold(context: Context, value: Expression, name: string): Expression {
  if (isFixed(value)) return value;
  const { kind, standIn, mayBeBoolean, quotient } = value;
  const variable = { name, type: { kind, standIn, mayBeBoolean }, isMutable: false, definition: value };
  context.emit({ is: "declare", variable, value });
  if (quotient === undefined) return read(variable);
  // Whichever form goes unused is left out of the C.
  return {
    ...read(variable),
    quotient: [hold(context, quotient[0], "dividend"), hold(context, quotient[1], "divisor")],
  };
}

/** The name of a part's variable, such as `pointX` or `point0`. */
export function partName(name: string, key: string): string {
  return name + key.charAt(0).toUpperCase() + key.slice(1);
}

/** `hold`, for any value. What the function changes in place stays shared, as in JavaScript. */
export function holdValue(context: Context, value: Value, name: string): Value {
  if (value.is === "scalar") return hold(context, value, name);
  if (value.is === "place") return holdPlace(context, value, name);
  if (value.is === "text") {
    return {
      is: "text",
      pieces: value.pieces.map((piece) => (typeof piece === "string" ? piece : hold(context, piece, name))),
    };
  }
  if (!isCompound(value) || value.isChanged || value.name !== undefined) return value;
  return { ...mapParts(value, (part, key) => holdValue(context, part, partName(name, key))), name };
}

/** The same place, whatever later happens to the variables in its indices. */
export function holdIndices(context: Context, place: Place): Place {
  const path = place.path.map((step) =>
    "index" in step ? { ...step, index: hold(context, step.index, "index") } : step,
  );
  return { ...place, path };
}

/** Naming a vector or a struct reads it, in one access. Arrays are never copied. */
export function holdPlace(context: Context, place: Place, name: string): Place {
  const { type, memory, path } = place;
  if (path.length === 0) return place;
  const copyOf = holdIndices(context, place);
  if (type.is === "array" || (!memory.isWritable && byteSizeOf(type) > LARGEST_COPY_BYTES)) return copyOf;
  const copy: Memory = { name, space: "private", type, isWritable: memory.isWritable, copyOf };
  context.emit({ is: "allocate", memory: copy, value: place });
  return placeOf(copy);
}
