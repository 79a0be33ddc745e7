// Samples of any type are read as reals, and results are rounded to their type as they are stored.

import { isFloat, sizeOf } from "../../algorithms/internal.ts";
import { SCALARS, type ScalarName } from "../../layout/index.ts";
import { type Device, hasDoubles } from "../../plan/index.ts";

export type Real = "float" | "double";

export type HeldByFloat = "char" | "uchar" | "short" | "ushort" | "half" | "float";

export const isHeldByFloat = (type: ScalarName): boolean => type === "float" || sizeOf(type) < 4;

/** The type to calculate in: `float` if that holds every value of these types, or if the device has no other. */
export function realFor(device: Device, ...types: ScalarName[]): Real {
  return hasDoubles(device) && !types.every(isHeldByFloat) ? "double" : "float";
}

/** The name of a vector type, or of the scalar for one lane. */
export function vectorOf(type: ScalarName, lanes: number): string {
  return lanes === 1 ? type : `${type}${lanes}`;
}

/**
 * OpenCL C for the variable `x`, which is a real or a vector of them, as the nearest value of `type`. Ties go to the even
 * integer, and NaN gives the integer 0. For a half it is the float to give vstore_half().
 */
export function rounded(x: string, real: Real, type: ScalarName, lanes = 1): string {
  const as = (to: ScalarName, text: string, how = "") => `convert_${vectorOf(to, lanes)}${how}(${text})`;
  if (isFloat(type)) return as(type === "half" ? "float" : type, x);
  const constant = (value: number | bigint) => `(${vectorOf(real, lanes)})(${value})`;
  // Processors differ in what saturation makes of NaN.
  if (sizeOf(type) >= 4) return as(type, `rint(${x} == ${x} ? ${x} : ${constant(0)})`, "_sat");
  const [low, high] = (SCALARS[type].range ?? []).map(constant);
  const clamped = `${x} > ${low} ? (${x} < ${high} ? ${x} : ${high}) : ${x} == ${x} ? ${low} : ${constant(0)}`;
  // Adding this leaves the nearest integer in the last bits. PoCL's rint() is several times as slow.
  const [shift, bits] = real === "float" ? ["0x1.8p23f", "int" as const] : ["0x1.8p52", "long" as const];
  return as(type, `as_${vectorOf(bits, lanes)}((${clamped}) + ${shift}) - as_${bits}(${shift})`);
}
