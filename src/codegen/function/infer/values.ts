// What a JavaScript expression stands for while it is translated. Only scalars and places reach the typed tree.

import type { Function as FunctionNode, Identifier, Node } from "acorn";
import type { Struct } from "../../../layout/index.ts";
import { quote, refusal } from "../refusal.ts";
import type { Expression, Place } from "../tree.ts";
import type { Watch } from "./aliases.ts";
import type { Frame } from "./context.ts";

/** An object, or an array with the keys "0", "1" and so on. */
export interface Compound {
  readonly is: "object" | "tuple";
  readonly parts: ReadonlyMap<string, Value>;
  /** The site of the literal that made it. One without a site, such as an input, may not be changed. */
  readonly site?: string | undefined;
  /** The function changes it, so its numbers are variables, which every name for it shares. */
  readonly isChanged?: boolean;
  /** The first name that it was given. */
  readonly name?: string | undefined;
  /** Nothing else can reach it: it comes straight from a literal, or from the call that made it. */
  readonly isTemporary?: boolean | undefined;
  /** Each use keeps these alive. See aliases.ts. */
  readonly watches?: readonly Watch[] | undefined;
}

/** Finds what a function's `uses` has for a name in its text. */
export interface Outside {
  /** The name of the helper, or undefined for the function that was given. */
  readonly helper: string | undefined;
  readonly find: (name: Identifier) => Value | undefined;
}

/** An object from `uses`. Its fields are looked at only when the function reaches for them. */
export interface Namespace {
  readonly is: "namespace";
  readonly keys: readonly string[];
  readonly field: (key: string, node: Node) => Value | undefined;
}

export interface Closure {
  readonly is: "closure";
  readonly name: string;
  readonly node: FunctionNode;
  /** Where it finds the variables around it. */
  readonly frame: Frame | undefined;
  readonly outside: Outside;
}

/** A function that the compiler knows, such as `Math.abs`. */
export interface Builtin {
  readonly is: "builtin";
  readonly call: (args: readonly Value[], node: Node) => Value;
  /** What it has by name, as `Number` has `isNaN`. */
  readonly member?: (name: string) => Value | undefined;
  /** For a function that reaches for a member which it lacks. */
  readonly advice?: string;
}

export type Value =
  | Expression
  | Place
  | Compound
  | Namespace
  | Closure
  | Builtin
  /** A string, with the numbers of its template. */
  | { readonly is: "text"; readonly pieces: readonly (string | Expression)[] }
  | { readonly is: "struct"; readonly struct: Struct }
  /** A typed array's `buffer`. */
  | { readonly is: "bytes"; readonly of: Place }
  | { readonly is: "nothing" };

export const NOTHING: Value = { is: "nothing" };

export function tuple(items: readonly Value[]): Compound {
  const parts = new Map<string, Value>();
  for (const item of items) parts.set(String(parts.size), item);
  return { is: "tuple", parts };
}

export function object(fields: Iterable<readonly [string, Value]>): Compound {
  return { is: "object", parts: new Map(fields) };
}

export function isCompound(value: Value): value is Compound {
  return value.is === "object" || value.is === "tuple";
}

export function mapParts(compound: Compound, change: (part: Value, key: string) => Value): Compound {
  const parts = new Map<string, Value>();
  compound.parts.forEach((part, key) => {
    parts.set(key, change(part, key));
  });
  return { ...compound, parts };
}

/** The text of a string without numbers in it. */
export function plainText(value: Value | undefined): string | undefined {
  return value?.is === "text" && value.pieces.every((piece) => typeof piece === "string")
    ? value.pieces.join("")
    : undefined;
}

/** What a value is, for a message. */
export function describe(value: Value): string {
  switch (value.is) {
    case "scalar":
      return { boolean: "a boolean", whole: "a number", real: "a number", bigint: "a bigint" }[value.kind];
    case "place":
      return value.type.is === "struct"
        ? `a ${value.type.struct.name}`
        : value.type.is === "vector"
          ? "a vector"
          : "an array";
    case "tuple":
      return `an array of ${value.parts.size}`;
    case "object":
      return `an object with ${[...value.parts.keys()].join(", ") || "no fields"}`;
    case "namespace":
      return "an object from uses";
    default:
      return {
        closure: "a function",
        builtin: "a function",
        text: "a string",
        struct: "a type",
        bytes: "an ArrayBuffer",
        nothing: "undefined",
      }[value.is];
  }
}

/** `value`, which must be a number, a bigint or a boolean. */
export function scalar(value: Value | undefined, node: Node): Expression {
  if (value?.is === "scalar") return value;
  const advice =
    value?.is === "text"
      ? "A device has no strings, except to print with console.log."
      : value && (value.is === "place" || isCompound(value))
        ? "Work on its parts one at a time."
        : "Give it one.";
  throw refusal(node, `${quote(node)} needs a number, and has ${describe(value ?? NOTHING)}. ${advice}`);
}
