import { checkKeys } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { submit } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import type { ScalarName } from "../../layout/index.ts";
import {
  applied,
  type Calculation,
  defineOperation,
  type Given,
  load,
  placed,
  type ScalarOperand,
} from "../../plan/index.ts";
import { checkApart, checkArray, withOutput } from "../shared/array-checks.ts";
import { ownCode } from "../shared/own-code.ts";
import { arithmeticType, bitsOf, isFloat, workingType } from "../shared/scalars.ts";

/** Options of `cast`. */
export interface CastOptions<From extends ScalarName, Type extends ScalarName> {
  /** Says that the `ushort` elements are the bits of bfloat16 numbers. */
  readonly from?: From extends "ushort" ? "bfloat16" : never;
  /** Where to write. It may be the same memory as `x`, if the types are of one size. */
  readonly out?: DeviceArray<Type>;
}

/**
 * The elements as another type. A float result is the nearest one. From a float to an integer, the fraction is dropped,
 * a value out of range gives the nearest end of it, and NaN gives 0. Between integer types, values wrap.
 */
export function cast<From extends ScalarName, Type extends ScalarName>(
  x: DeviceArray<From>,
  type: Type,
  options: CastOptions<NoInfer<From>, NoInfer<Type>> = {},
): DeviceArray<Type> {
  const { gpu, shape, type: stored } = checkArray("x", x);
  arithmeticType(gpu, "type", type);
  arithmeticType(gpu, "x.type", stored);
  const { from } = checkKeys("options", options, ["from", "out"]);
  if (from !== undefined && from !== "bfloat16") throw invalid("from", from, '"bfloat16", or none');
  if (from !== undefined && stored !== "ushort") {
    throw invalid("x.type", stored, '"ushort", to hold bfloat16; x.as("ushort") views the same bytes so');
  }
  return withOutput(options.out, { gpu, type, shape }, (out) => {
    checkApart(out, [x], { inPlace: true });
    submit(gpu, CAST, { isBfloat16: from !== undefined }, { reads: [x], writes: [out] });
  });
}

const CAST = defineOperation(
  "cast",
  (
    { reads: [x], writes: [out] }: Given<[ScalarOperand], [ScalarOperand]>,
    { isBfloat16 }: { isBfloat16: boolean },
  ) => ({
    calculation: conversion(x, out, isBfloat16),
  }),
);

/** What `cast` calculates. */
export function conversion(x: ScalarOperand, out: ScalarOperand, isBfloat16 = false): Calculation {
  const { shape } = out;
  const held = x.type === "half" ? "float" : x.type;
  // A half is rounded as it is stored.
  const type = workingType(out.type, x.type);
  const text = isBfloat16 ? converted("as_float((uint)x << 16)", "float", type) : converted("x", held, type);
  return {
    shape,
    results: [applied(ownCode({ x: held }, type, text), [load(x, shape)])],
    outputs: [placed(out, shape)],
  };
}

/** An expression for `x` as another type. */
function converted(x: string, from: ScalarName, to: ScalarName): string {
  if (isFloat(to)) return `(${to})${x}`;
  if (!isFloat(from)) return `as_${to}((${bitsOf(to)})${x})`;
  // Saturation should make NaN 0 as well, but processors differ there, so that is not left to the driver.
  return `convert_${to}_sat(${x} == ${x} ? ${x} : 0)`;
}
