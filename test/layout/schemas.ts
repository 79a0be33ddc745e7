import * as fc from "fast-check";
import { NUMERIC_TYPES, type NumericType } from "../../src/layout/elements.ts";
import { type FieldType, isStruct, type Struct, struct } from "../../src/layout/struct.ts";

let made = 0;

/** Random structs, with nested structs and arrays, of the given scalar and vector types. */
export function structs(names = [...NUMERIC_TYPES.keys()]): fc.Arbitrary<Struct> {
  const field = (depth: number): fc.Arbitrary<unknown> =>
    depth === 0
      ? fc.constantFrom(...names)
      : fc.oneof(field(0), field(0), fc.tuple(field(depth - 1), fc.integer({ min: 1, max: 3 })), record(depth - 1));
  const record = (depth: number) =>
    fc
      .array(field(depth), { minLength: 1, maxLength: 5 })
      .map((types) => struct(`S${made++}`, Object.fromEntries(types.map((type, i) => [`f${i}`, type as FieldType]))));
  return record(2);
}

/** A value of the type in which the numbers count up from `next`, and each number's path in OpenCL C. */
export function counting(type: FieldType, next: () => number, path = "", leaves: [string, number][] = []) {
  const part = (of: FieldType, step: string): unknown => counting(of, next, path + step, leaves).value;
  if (isStruct(type)) {
    const fields = Object.entries(type.fields).map(([name, field]) => [name, part(field, `.${name}`)]);
    return { value: Object.fromEntries(fields), leaves };
  }
  if (typeof type !== "string")
    return { value: Array.from({ length: type[1] }, (_, i) => part(type[0], `[${i}]`)), leaves };
  const { scalar, width } = NUMERIC_TYPES.get(type) as NumericType;
  if (width > 1)
    return { value: Array.from({ length: width }, (_, i) => part(scalar.name, `.s${i.toString(16)}`)), leaves };
  const number = next() % 127;
  leaves.push([path, number]);
  return { value: type.endsWith("long") ? BigInt(number) : number, leaves };
}
