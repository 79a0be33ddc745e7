// The C types in which filter.cl moves one element of each of several columns.

import { inline } from "../../codegen/index.ts";
import { type ElementType, type NumericName, numericType, struct } from "../../layout/index.ts";
import { remember } from "../../memo.ts";

/** One column's member of a record. */
export interface Field {
  readonly type: string;
  readonly bytes: number;
  /** The names of a walk's arrays. Without `from`, the value is the index. */
  readonly from: string | undefined;
  readonly to: string;
  /** The condition reads this column too. */
  readonly isInCondition: boolean;
}

/** The type `name`, with a function that loads one and a function that stores one. */
export function recordSource(name: string, fields: readonly Field[]): string {
  // C has no empty structs.
  const members = fields.map(({ type, to }) => `  ${type} ${to};\n`).join("") || "  uchar unused;\n";
  const loads = fields.map(({ from }) => (from === undefined ? "index" : `load_${from}(place)`)).join(", ") || "0";
  const stores = fields.map(({ to }) => `store_${to}(place, record.${to});`);
  return [
    `typedef struct {\n${members}} ${name};\n`,
    inline(`${name} load_${name.toLowerCase()}(Place place, INDEX index)`, `return (${name}){${loads}};`),
    inline(`void store_${name.toLowerCase()}(Place place, ${name} record)`, ...stores),
  ].join("\n");
}

/** Unsigned types, from 1 byte up by doubling. */
const WORDS = ["uchar", "ushort", "uint", "ulong", "uint4", "uint8", "uint16", "ulong16"] as const;

const wordOf = (bytes: number): NumericName => WORDS[Math.log2(bytes)] as NumericName;

const structs = new Map<string, ElementType>();

/** A type with the size and alignment of this one, which any device can move bit for bit, with or without doubles. */
export function opaqueType(type: ElementType): ElementType {
  if (typeof type === "string") return wordOf(numericType("type", type).byteSize);
  const [word, count] = [wordOf(type.alignment), type.byteSize / type.alignment];
  const name = `Opaque_${count}_${word}`;
  return remember(structs, name, () => struct(name, { words: [word, count] }));
}
