// The arguments that the functions of signals and images have in common.

import { arithmeticType, checkArray, checkElements, type ScalarArray } from "../../algorithms/internal.ts";
import { listOf } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { failure, invalid } from "../../errors.ts";
import { checkAxes, NUMERIC_TYPES, type ScalarName, type Shape } from "../../layout/index.ts";
import { hasDoubles } from "../../plan/index.ts";
import { isHeldByFloat } from "./samples.ts";

/** The options that say what a result is stored as. */
export interface ResultOptions<Type extends ScalarName> {
  /** The type of the result, if `out` does not say it. An integer is the nearest one that the type holds. */
  readonly type?: Type | undefined;
  /** Where to write: any view apart from the inputs. */
  readonly out?: DeviceArray<Type> | undefined;
}

/** An array of scalars that the device can calculate with. */
export function checkSamples(name: string, given: unknown): ScalarArray {
  const { type, shape } = checkElements(name, given);
  const { scalar, width = 1, lanes } = NUMERIC_TYPES.get(type as string) ?? {};
  if (width > 1) {
    const channels = `${name}.reshape([${[...shape, 1].join(", ")}]).as("${scalar?.name}")`;
    throw invalid(`${name}.type`, type, `a scalar type; ${channels} views the ${lanes} parts as a last axis`);
  }
  const array = checkArray(name, given);
  arithmeticType(array.gpu, `${name}.type`, array.type);
  return array;
}

/** The type that the options name, directly or through `out`, or else the usual one. With `copies`, nothing is calculated. */
export function resultType(
  { gpu }: ScalarArray,
  { type, out }: ResultOptions<ScalarName>,
  usual: ScalarName,
  copies = false,
): ScalarName {
  const isDefault = type === undefined && out === undefined;
  if (isDefault && !copies && !isHeldByFloat(usual) && !hasDoubles(gpu)) {
    const problem = `${gpu.info.name} has no doubles, and a float keeps only 24 bits of these integers`;
    throw failure("Unsupported", `${problem}. To have them rounded, pass { type: "float" }.`);
  }
  return arithmeticType(gpu, "type", type ?? (out === undefined ? usual : checkArray("out", out).type));
}

/** The option `axes`, in the caller's order. Without it they are the last `count`, which by default is all. */
export function chosenAxes(given: unknown, shape: Shape, count: number = shape.length): number[] {
  if (given !== undefined) return checkAxes("axes", given, shape);
  const all = shape.map((_, axis) => axis);
  return count < all.length ? all.slice(all.length - count) : all;
}

/** One value for all of the axes, or a list with one for each. */
export function perAxis<Value>(
  name: string,
  given: unknown,
  axes: readonly number[],
  check: (value: unknown, name: string) => Value,
): Value[] {
  if (!Array.isArray(given)) {
    const value = check(given, name);
    return axes.map(() => value);
  }
  if (given.length === axes.length) return listOf(name, given, check);
  throw invalid(
    name,
    given,
    `one number, or a list of ${axes.length}, with one for each of the axes [${axes.join(", ")}]`,
  );
}
