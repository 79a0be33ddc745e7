// Keeps a value as it is now, under a name: for a `const`, an argument, or an operand that is needed twice or later.

import type { Node } from "acorn";
import { quote, refusal } from "../refusal.ts";
import { byteSizeOf } from "../stored.ts";
import { type Expression, type Memory, type Place, placeOf, read, rootOf } from "../tree.ts";
import type { Watch, Writes } from "./aliases.ts";
import type { Context } from "./context.ts";
import { isCompound, mapParts, type Value } from "./values.ts";

/** A larger struct is read where it lies, field by field, if that gives the same. */
const LARGEST_COPY_BYTES = 256;

function isFixed(value: Expression): boolean {
  return value.op === "constant" || (value.op === "variable" && !value.variable.isMutable);
}

/** A scalar that later effects cannot change, and that costs nothing to use twice. */
export function hold(context: Context, value: Expression, name: string): Expression {
  if (isFixed(value)) return value;
  const { kind, isWhole, mayBeBoolean, quotient } = value;
  const variable = { name, type: { kind, isWhole, mayBeBoolean }, isMutable: false, definition: value };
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
  return (name + key.charAt(0).toUpperCase() + key.slice(1)).slice(-LONGEST_NAME);
}

const LONGEST_NAME = 40;

/** `hold`, for any value. What the function changes in place stays shared, as in JavaScript. */
export function holdValue(context: Context, value: Value, name: string, node: Node): Value {
  if (value.is === "scalar") return hold(context, value, name);
  if (value.is === "place") return holdPlace(context, value, name, node);
  if (value.is === "text") {
    context.spend("expressions", value.pieces.length, node);
    return {
      is: "text",
      pieces: value.pieces.map((piece) => (typeof piece === "string" ? piece : hold(context, piece, name))),
    };
  }
  if (!isCompound(value) || value.isChanged || value.name !== undefined) return value;
  context.spend("expressions", value.parts.size, node);
  return { ...mapParts(value, (part, key) => holdValue(context, part, partName(name, key), node)), name };
}

/** The same place, whatever later happens to the variables in its indices. */
export function holdIndices(context: Context, place: Place): Place {
  const path = place.path.map((step) =>
    // The indices that an element's place is made from are held already.
    "index" in step && !step.checks ? { ...step, index: hold(context, step.index, "index") } : step,
  );
  return { ...place, path };
}

const watches = new WeakMap<Memory, Watch>();

/** Notes an access through a place, which keeps alive any names that it goes through. */
export function touch(context: Context, { memory }: Place): void {
  const watch = watches.get(memory);
  if (watch) context.aliases.noteUse(watch);
  if (memory.aliasOf) touch(context, memory.aliasOf);
}

/** Has a name for a row of `memory` refused if one of the variables that it was made from changes meanwhile. */
export const madeFrom = new WeakMap<Memory, readonly object[]>();

/** Naming a vector or a struct reads it in one access, unless it is changed while the name is in use. */
export function holdPlace(context: Context, place: Place, name: string, node: Node): Place {
  const { type, path } = place;
  if (path.length === 0) return place;
  const [aliasOf, bytes] = [holdIndices(context, place), byteSizeOf(type)];
  const root = rootOf(aliasOf);
  const memory: Memory = { name, space: "private", type, isWritable: root.memory.isWritable, aliasOf };
  const originals = madeFrom.get(root.memory);
  const settle = ({ isChanged, isReplaced }: Writes): void => {
    if (isReplaced && (isChanged || type.is === "array" || originals)) {
      const problem = `${quote(node)} names a part of an array that is ${originals ? "changed" : "replaced"} while the name is in use`;
      throw refusal(
        node,
        `${problem}. Index the array at each use, or name a copy, made with [...array] or { ...object }.`,
      );
    }
    memory.isCopy = isReplaced || (!isChanged && type.is !== "array" && bytes <= LARGEST_COPY_BYTES);
    if (memory.isCopy && bytes > LARGEST_COPY_BYTES) context.spend("privateNumbers", bytes / 4, node);
  };
  touch(context, place);
  context.emit({ is: "allocate", memory, value: aliasOf });
  const targets = originals?.map((owner) => [owner, []] as const) ?? [[root.memory, root.path] as const];
  watches.set(memory, context.aliases.watch(targets, settle));
  return placeOf(memory);
}
