import { type ElementType, type NumericName, numericType, struct } from "../../layout/index.ts";
import { remember } from "../../memo.ts";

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
