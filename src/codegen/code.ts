// The one calling convention. A caller's expression or function becomes a C function, and each of its parameters says
// where its argument comes from. Algorithms, kernels and rings all call it by that list.

import { isStruct, type Struct } from "../layout/index.ts";
import { defineLines } from "./assemble.ts";
import type { Site } from "./faults.ts";
import { numberArgument } from "./function/arguments.ts";

/** `input` counts the inputs in order, with a record's fields in its place. */
export type Source =
  | { readonly is: "value"; readonly input: number }
  /** One of `Captured.numbers`. */
  | { readonly is: "used"; readonly position: number }
  /** An array carries its buffer, its offset in bytes and its length. */
  | { readonly is: "buffer" | "offset" | "length"; readonly input: number }
  /** It carries the size and the stride of an axis too, if the function needs them. */
  | { readonly is: "size" | "stride"; readonly input: number; readonly axis: number };

export interface Parameter {
  /** The C type. For a buffer, that of its elements. */
  readonly type: string;
  readonly source: Source;
  /** For a buffer: what the function does with it. */
  readonly isRead?: boolean;
  readonly isWritten?: boolean;
}

/** An array as an argument. Its buffer and its offset may be symbolic. */
export interface ArrayArgument {
  readonly buffer: unknown;
  readonly byteOffset: unknown;
  readonly length: number;
  readonly shape: readonly number[];
  readonly strides: readonly number[];
}

export function partOfArray(array: ArrayArgument, source: Source): unknown {
  if (source.is === "size" || source.is === "stride")
    return (source.is === "size" ? array.shape : array.strides)[source.axis];
  return source.is === "length" ? array.length : source.is === "offset" ? array.byteOffset : array.buffer;
}

export function argumentFor(
  { type, source }: Parameter,
  inputs: readonly unknown[],
  used: readonly (number | bigint)[],
): unknown {
  const input = source.is === "used" ? used[source.position] : inputs[source.input];
  if (source.is !== "used" && source.is !== "value") return partOfArray(input as ArrayArgument, source);
  return typeof input === "number" ? numberArgument(input, type) : input;
}

export function parameterType({ type, source, isWritten }: Parameter): string {
  return source.is === "buffer" ? `global ${isWritten ? "" : "const "}${type}*` : type;
}

/** What an input is to a kernel that calls the function at each index. */
export type Role = "element" | "index" | "scalar" | "lookup";

/** Stands for a function's name until a kernel gives it one, since a fused kernel may have several. */
export const UNNAMED = "$";

/** A C function that a generated kernel calls. */
export interface Code {
  /** Different for each Code, so that a key can hold it in place of the other fields. */
  readonly id: number;
  /** The function under a name, with what it needs. If the first does not compile, the next is tried. */
  readonly sources: readonly ((name: string) => string)[];
  /** With several outputs, it is a struct with the fields out0, out1 and so on, whose name starts with UNNAMED. */
  readonly resultType: string;
  readonly roles: readonly Role[];
  readonly parameters: readonly Parameter[];
  /** If there are any, a `js_checks*` follows the parameters. See faults.cl. */
  readonly sites: readonly Site[];
  /** About how many instructions a call takes. */
  readonly cost: number;
  /** It prints, so it must run exactly once at each index. */
  readonly prints?: boolean;
  /** It has the caller's own OpenCL C, which may not compile. */
  readonly isUntrusted?: boolean;
}

let codesMade = 0;

export function makeCode(code: Omit<Code, "id">): Code {
  return { ...code, id: codesMade++ };
}

/** Whether a parameter's argument is a number that may change from call to call. */
export function takesNumber({ roles }: Code, { source }: Parameter): boolean {
  return source.is === "used" || roles[source.input] === "scalar";
}

/** What a template calls a caller's struct, whose own name may be taken, by the template or by another struct. */
export function structAlias({ name, declaration }: Struct): string {
  return `caller_${name}_${Bun.hash(declaration).toString(36).slice(0, 6)}`;
}

/** Some structs with all those inside them. */
export function withNested(structs: Iterable<Struct>): Set<Struct> {
  const all = new Set(structs);
  for (const { fields } of all) {
    for (const field of Object.values(fields).flat(Infinity as 1)) if (isStruct(field)) all.add(field);
  }
  return all;
}

/** A source in which these structs go under their aliases. */
export function withStructAliases(source: string, structs: Iterable<Struct>): string {
  const aliases = Object.fromEntries(Array.from(withNested(structs), (struct) => [struct.name, structAlias(struct)]));
  return `${defineLines(aliases)}${source}\n${Object.keys(aliases)
    .map((name) => `#undef ${name}\n`)
    .join("")}`;
}
