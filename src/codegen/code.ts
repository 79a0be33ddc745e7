// The one calling convention. A caller's expression or function becomes a C function, and each of its parameters says
// where its argument comes from. Algorithms, kernels and rings all call it by that list.

import { failure } from "../errors.ts";
import { isStruct, type Struct, showShape } from "../layout/index.ts";
import { defineLines } from "./assemble.ts";
import type { Site } from "./faults.ts";
import { numberArgument } from "./function/arguments.ts";
import type { Captured } from "./function/capture.ts";
import { TableArgument } from "./function/tables.ts";
import { keyFor, type SeedOptions } from "./philox.ts";

/** `input` counts the inputs in order, with a record's fields in its place. */
export type Source =
  | { readonly is: "value"; readonly input: number }
  /** One of `Captured.numbers`, or of `Captured.tables`. */
  | { readonly is: "used" | "table"; readonly position: number }
  /** The key of `Math.random`. */
  | { readonly is: "seed" }
  /** One axis of an index. */
  | { readonly is: "axis"; readonly input: number; readonly axis: number }
  | ArraySource;

/** An array carries its buffer, its offset in bytes and its length, and what the function needs of its axes. */
export interface ArraySource {
  readonly is: "buffer" | "offset" | "length" | "rank" | "size" | "stride";
  readonly input: number;
  readonly axis?: number;
  /** What errors call the array, and how many axes the function's calls of `get` and its kin take it to have. */
  readonly array?: { readonly label: string; rank?: number };
}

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

export function partOfArray(array: ArrayArgument, { is, axis = 0, array: wanted }: ArraySource): unknown {
  if (is === "buffer" || is === "offset" || is === "length")
    return is === "length" ? array.length : is === "offset" ? array.byteOffset : array.buffer;
  const { shape } = array;
  if (is === "rank") return shape.length;
  const rank = wanted?.rank ?? Math.max(axis + 1, shape.length);
  if (rank === shape.length && axis < rank) return (is === "size" ? shape : array.strides)[axis];
  const problem = `${wanted?.label} has the shape ${showShape(shape)}, but the function takes it to have ${Math.max(rank, axis + 1)} axes`;
  throw failure("InvalidArgument", `${problem}. Use one index for each axis, or reshape() the array.`);
}

/** What a call brings besides its inputs. */
export interface Surroundings {
  readonly captured: Pick<Captured, "numbers" | "tables">;
  readonly options: SeedOptions;
}

/** For any parameter but an index. */
export function argumentFor({ type, source }: Parameter, inputs: readonly unknown[], around?: Surroundings): unknown {
  switch (source.is) {
    case "used":
      return numberArgument(around?.captured.numbers[source.position] as number, type);
    case "table":
      return new TableArgument(around?.captured.tables[source.position] ?? [], type);
    case "seed":
      return keyFor(around?.options ?? {});
    case "value":
    case "axis": {
      const input = inputs[source.input];
      return typeof input === "number" ? numberArgument(input, type) : input;
    }
    default:
      return partOfArray(inputs[source.input] as ArrayArgument, source);
  }
}

export function parameterType({ type, source, isWritten }: Parameter): string {
  return source.is === "buffer" || source.is === "table" ? `global ${isWritten ? "" : "const "}${type}*` : type;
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
  /**
   * The positions of the parameters that `NAME_is_interior` takes, if there is such a function. The code's own then
   * ends with a `bool`, which may be false where that one holds. It then needs no borders, and fewer checks.
   */
  readonly interior?: readonly number[] | undefined;
  /** It is long and has no calls, or it reads neighbours. A CPU's compiler can vectorize it in a loop, but not in copies side by side. */
  readonly vectorizesInLoop?: boolean;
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
  return !("input" in source) || roles[source.input] === "scalar";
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
