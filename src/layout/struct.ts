import { isRecord, noMore } from "../check.ts";
import { failure, invalid } from "../errors.ts";
import { checkIdentifier } from "./c-text.ts";
import { NUMERIC_TYPES, type NumericName } from "./elements.ts";
import { type Layout, packAll, type StructLayout, unpackAll } from "./struct-codec.ts";
import type { InputOf, ValueOf } from "./values.ts";

/** What an array on the device can hold: a scalar, a vector or a struct. */
export type ElementType = NumericName | Struct;

/** The type of a struct's field. `["float", 4]` is an array of four floats, and arrays nest. */
export type FieldType = ElementType | readonly [element: FieldType, length: number];

/** A struct's fields by name, in the order that they have in memory. */
export interface StructFields {
  readonly [name: string]: FieldType;
}

/** The shape of `Struct.declaration`. It tells the type checker that pasting one into a source adds no kernel. */
export type StructDeclaration = `\n#ifndef BUN_OPENCL_STRUCT_${string}\n#endif\n`;

/** An OpenCL C struct: its declaration, its memory layout and its TypeScript type. Made by `struct()`. */
export interface Struct<Name extends string = string, Fields extends StructFields = StructFields> {
  readonly name: Name;
  readonly fields: Fields;
  /** `sizeof` on the device, padding included. */
  readonly byteSize: number;
  /** The multiple of bytes at which one starts. */
  readonly alignment: number;
  /** Where each field starts, in bytes. */
  readonly offsets: { readonly [Field in keyof Fields]: number };
  /** The typedef in OpenCL C, after those of nested structs. Pasting it more than once is harmless. */
  readonly declaration: StructDeclaration;
  /** The values as the device stores them. Every number is range-checked, and padding is zero. */
  pack(values: readonly { readonly [Field in keyof Fields]: InputOf<Fields[Field]> }[]): Uint8Array;
  /** The values that these bytes hold. */
  unpack(bytes: ArrayBufferView | ArrayBufferLike): { -readonly [Field in keyof Fields]: ValueOf<Fields[Field]> }[];
}

const LARGEST_BYTE_SIZE = 2 ** 31 - 1;
const MOST_DIMENSIONS = 32;

const layouts = new WeakMap<object, StructLayout>();
/** One for each distinct struct, by the macro that guards its typedef. */
const byGuard = new Map<string, Struct>();

/**
 * Describes a struct once, for both the kernel and the host.
 * @example struct("Body", { position: "float3", mass: "float", trail: ["float3", 8] })
 */
export function struct<const Name extends string, const Fields extends StructFields>(
  name: Name,
  fields: Fields,
): Struct<Name, Fields>;
export function struct(name: string, fields: StructFields, ...extra: unknown[]): Struct {
  noMore("struct", extra, "A struct always has C's natural layout");
  const layout = layOutStruct(name, fields);
  const made = Object.freeze({
    name,
    fields: Object.freeze(Object.fromEntries(layout.members.map((member) => [member.name, snapshot(member.type)]))),
    byteSize: layout.byteSize,
    alignment: layout.alignment,
    offsets: Object.freeze(Object.fromEntries(layout.members.map((member) => [member.name, member.offset]))),
    declaration: `\n${[...layout.typedefs.values()].join("")}`,
    pack: (values: unknown) => packAll(layout, values),
    unpack: (bytes: unknown) => unpackAll(layout, bytes),
    [Symbol.for("nodejs.util.inspect.custom")]: () => `struct ${name} (${layout.byteSize} bytes)`,
  });
  layouts.set(made, layout);
  byGuard.set(guardsIn(made.declaration).at(-1) as string, made as unknown as Struct);
  return made as unknown as Struct;
}

function guardsIn(source: string): string[] {
  return source.match(/(?<=^#define )BUN_OPENCL_STRUCT_\w+/gm) ?? [];
}

/** The structs whose declarations were pasted into a source. */
export function structsDeclaredIn(source: string): Struct[] {
  return guardsIn(source).flatMap((guard) => byGuard.get(guard) ?? []);
}

export function layoutOf(type: Struct): StructLayout {
  return layouts.get(type) as StructLayout;
}

/** Whether `struct()` made this value. */
export function isStruct(value: unknown): value is Struct {
  return layouts.has(value as object);
}

export function isElementType(value: unknown): value is ElementType {
  return NUMERIC_TYPES.has(value as string) || isStruct(value);
}

/** Whether two structs have the same name and the same fields, in the same order. */
export function sameStruct(a: Struct, b: Struct): boolean {
  return a === b || a.declaration === b.declaration;
}

/** One value's bytes. Unlike in `pack`, errors call the value `argument`, as in `body.position[1]`. */
export function packOne(type: Struct, argument: string, value: unknown): Uint8Array {
  return packAll(layoutOf(type), [value], () => argument);
}

function layOutStruct(name: string, fields: StructFields): StructLayout {
  checkIdentifier("The struct's name", name);
  const entries = isRecord(fields) ? Object.entries(fields) : [];
  if (entries.length === 0) {
    throw invalid(`The second argument of struct ${name}`, fields, 'at least one field, as in { mass: "float" }');
  }
  let end = 0;
  let alignment = 1;
  const members = entries.map(([field, type]) => {
    checkIdentifier(`A field name of struct ${name}`, field);
    const layout = layOut(`${name}.${field}`, type, 0);
    const offset = roundUp(end, layout.alignment);
    end = offset + layout.byteSize;
    alignment = Math.max(alignment, layout.alignment);
    return { name: field, type, layout, offset };
  });
  const byteSize = roundUp(end, alignment);
  if (byteSize > LARGEST_BYTE_SIZE) throw invalid(`The size of struct ${name}`, byteSize, "less than 2 GiB");
  return { kind: "struct", name, members, byteSize, alignment, typedefs: typedefsOf(name, members) };
}

function layOut(path: string, type: unknown, dimensions: number): Layout {
  const nested = layouts.get(type as object);
  if (nested !== undefined) return nested;
  const numeric = NUMERIC_TYPES.get(type as string);
  if (numeric !== undefined) return { kind: "numeric", ...numeric, alignment: numeric.byteSize };
  if (!Array.isArray(type) || type.length !== 2) {
    throw invalid(path, type, 'a scalar or vector type such as "float4", a struct, or an array such as ["float", 4]');
  }
  if (dimensions === MOST_DIMENSIONS) throw invalid(path, type, `an array of at most ${MOST_DIMENSIONS} dimensions`);
  const length: number = type[1];
  if (!Number.isSafeInteger(length) || length < 1) throw invalid(`The length of ${path}`, length, "a positive integer");
  const element = layOut(path, type[0], dimensions + 1);
  return { kind: "array", element, length, byteSize: length * element.byteSize, alignment: element.alignment };
}

function typedefsOf(name: string, members: StructLayout["members"]): Map<string, string> {
  const typedefs = new Map<string, string>();
  const add = (struct: string, typedef: string) => {
    if ((typedefs.get(struct) ?? typedef) !== typedef) {
      throw failure("InvalidArgument", `Struct ${name} involves two different structs named ${struct}; rename one.`);
    }
    typedefs.set(struct, typedef);
  };
  let body = "";
  for (let { name: declarator, layout } of members) {
    for (; layout.kind === "array"; layout = layout.element) declarator += `[${layout.length}]`;
    if (layout.kind === "struct") for (const [nested, typedef] of layout.typedefs) add(nested, typedef);
    body += `  ${layout.name} ${declarator};\n`;
  }
  // With the fields in the guard, a different struct of the same name is a build error and not a wrong layout.
  const guard = `BUN_OPENCL_STRUCT_${name}_${Bun.hash.crc32(body).toString(16)}`;
  add(name, `#ifndef ${guard}\n#define ${guard}\ntypedef struct ${name} {\n${body}} ${name};\n#endif\n`);
  return typedefs;
}

/** A copy that later changes to the caller's arrays do not reach. */
function snapshot(type: unknown): unknown {
  return Array.isArray(type) ? Object.freeze([snapshot(type[0]), type[1]]) : type;
}

function roundUp(bytes: number, alignment: number): number {
  return Math.ceil(bytes / alignment) * alignment;
}

/** A string that tells any element type from the others. */
export function typeKey(type: ElementType | undefined): string | undefined {
  return typeof type === "object" ? type.declaration : type;
}
