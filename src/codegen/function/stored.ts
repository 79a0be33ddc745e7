// The types of memory, made from the package's element types.

import {
  type FieldType,
  isStruct,
  NUMERIC_TYPES,
  type NumericType,
  SCALARS,
  type ScalarName,
} from "../../layout/index.ts";
import { constant, type Kind, type Range, type Stored } from "./tree.ts";

export function storedType(type: FieldType): Stored {
  if (isStruct(type)) return { is: "struct", struct: type };
  if (typeof type !== "string") return arrayOf(storedType(type[0]), type[1]);
  const { scalar, width } = NUMERIC_TYPES.get(type) as NumericType;
  return width === 1 ? { is: "scalar", name: scalar.name } : { is: "vector", scalar: scalar.name, width };
}

export function arrayOf(element: Stored, length: number): Stored {
  return { is: "array", element, length: constant(length) };
}

export function kindOfScalar(name: ScalarName): Kind {
  const { range, byteSize } = SCALARS[name];
  return range === undefined ? "real" : byteSize === 8 ? "bigint" : "whole";
}

export function rangeOfScalar(name: ScalarName): Range | undefined {
  const { range } = SCALARS[name];
  return range && [BigInt(range[0]), BigInt(range[1])];
}

/** How many elements a vector or an array has, if that is known before it runs. */
export function fixedLength(type: Stored): number | undefined {
  if (type.is === "vector") return type.width;
  return type.is === "array" && type.length.op === "constant" ? (type.length.value as number) : undefined;
}

/** The type of a vector's or an array's elements. */
export function elementType(type: Stored): Stored | undefined {
  if (type.is === "vector") return { is: "scalar", name: type.scalar };
  return type.is === "array" ? type.element : undefined;
}

/** The type of the elements of an array of any depth, or else the type itself. */
export function innermost(type: Stored): Stored {
  return type.is === "array" ? innermost(type.element) : type;
}

/** The keys and the types of a struct's fields, or of the elements of a vector or an array of fixed length. */
export function partsOf(type: Stored): [key: string, type: Stored][] {
  if (type.is === "struct") return Object.entries(type.struct.fields).map(([key, field]) => [key, storedType(field)]);
  return Array.from({ length: fixedLength(type) ?? 0 }, (_, index) => [String(index), elementType(type) as Stored]);
}

/** Each scalar type in a type, however deep. */
export function scalarsIn(type: Stored): ScalarName[] {
  if (type.is === "struct") return partsOf(type).flatMap(([, field]) => scalarsIn(field));
  if (type.is === "array") return scalarsIn(type.element);
  return type.is === "inferred" ? [] : [type.is === "vector" ? type.scalar : type.name];
}

/** A plain array's elements are taken to be of the largest scalar. */
export function byteSizeOf(type: Stored): number {
  switch (type.is) {
    case "scalar":
      return SCALARS[type.name].byteSize;
    case "inferred":
      return 8;
    case "vector":
      return SCALARS[type.scalar].byteSize * (type.width === 3 ? 4 : type.width);
    case "struct":
      return type.struct.byteSize;
    case "array":
      return byteSizeOf(type.element) * (fixedLength(type) ?? 0);
  }
}
