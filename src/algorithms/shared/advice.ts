// What to tell a caller whose array or number has the wrong type. Following it must lose no digits, and meet no other error.

import type { ComputeDevice } from "../../compute/index.ts";
import {
  type ElementType,
  type FieldType,
  isScalar,
  NUMERIC_TYPES,
  SCALARS,
  type ScalarName,
  toScalar,
} from "../../layout/index.ts";
import { hasDoubles } from "../../plan/index.ts";
import { isFloat, sizeOf } from "./scalars.ts";

function holds(wide: ScalarName, narrow: ScalarName): boolean {
  const [outer, inner] = [SCALARS[wide].range, SCALARS[narrow].range];
  if (outer) return inner !== undefined && outer[0] <= inner[0] && inner[1] <= outer[1];
  return isFloat(narrow) ? sizeOf(wide) >= sizeOf(narrow) : sizeOf(wide) > sizeOf(narrow);
}

/** For two arrays that must have one type. Casting to either one's may cut the other's values. */
export function castAdvice(gpu: ComputeDevice, a: ElementType, b: ElementType): string {
  if (!isScalar(a) || !isScalar(b)) return "";
  const common = [a, b, "int", "long", "float"] as const;
  const type = common.find((each) => holds(each, a) && holds(each, b)) ?? (hasDoubles(gpu) ? "double" : "float");
  return `; cast() each that differs to "${type}"`;
}

/** For vectors or structs where scalars are needed. `as` would show their padding, and mix a struct's fields. */
export function partAdvice(type: ElementType): string {
  let [path, part] = ["x", type as FieldType];
  while (!isScalar(part)) {
    const [field, first] = Object.entries(typeof part === "object" && "fields" in part ? part.fields : {})[0] ?? [];
    path += field === undefined ? "[0]" : `.${field}`;
    part = first ?? NUMERIC_TYPES.get(part as string)?.scalar.name ?? (part as readonly [FieldType, number])[0];
  }
  return `; map takes one part of each element, as in map({ x }, ({ x }) => ${path}, { type: "${part}" })`;
}

/** For a number that the arithmetic around it cannot hold. A result keeps its arrays' type, unless another is named. */
export function scalarAdvice(given: number | bigint, isStored: boolean): string {
  const type = (["long", "ulong", "float"] as const).find((each) => toScalar(SCALARS[each], given) !== undefined);
  const scalar = type ? `{ ${type}: ${given}${typeof given === "bigint" ? "n" : ""} }` : `{ double: ${Number(given)} }`;
  return `, or the typed scalar ${scalar}${isStored ? ` with the option { type: "${type ?? "double"}" }` : ""}`;
}
