import type { ComputeDevice } from "../../compute/index.ts";
import { choices, failure, invalid } from "../../errors.ts";
import { expectedScalar, isScalar, SCALARS, type ScalarName, toScalar } from "../../layout/index.ts";
import { hasDoubles } from "../../plan/index.ts";

export type FloatName = "half" | "float" | "double";
export type ComplexName = "float2" | "double2";
type UnsignedName = "uchar" | "ushort" | "uint" | "ulong";

/** From the type that wins in mixed arithmetic to the one that loses. */
const RANKS = ["double", "float", "half", "ulong", "long", "uint", "int", "ushort", "short", "uchar", "char"] as const;

const RANK_OF = new Map(RANKS.map((type, rank) => [type, rank]));

type FirstIn<Types, Ranks> = Ranks extends readonly [infer First extends ScalarName, ...infer Rest]
  ? First extends Types
    ? First
    : FirstIn<Types, Rest>
  : never;

/** The member of a union of types that wins in mixed arithmetic. A half holds only 8-bit integers, so others make it a float. */
export type Widest<Types> = FirstIn<
  "half" extends Types
    ? [Exclude<Types, "half" | "uchar" | "char">] extends [never]
      ? Types
      : Types | "float"
    : Types,
  typeof RANKS
>;

export function wider(a: ScalarName, b: ScalarName): ScalarName {
  if (a === b) return a;
  if ((RANK_OF.get(a) as number) > (RANK_OF.get(b) as number)) return wider(b, a);
  return a === "half" && sizeOf(b) > 1 ? "float" : a;
}

export function isFloat(type: ScalarName): type is FloatName {
  return SCALARS[type].range === undefined;
}

export function isSigned(type: ScalarName): boolean {
  return !type.startsWith("u");
}

export function sizeOf(type: ScalarName): number {
  return SCALARS[type].byteSize;
}

/** The unsigned type of the same size. */
export function bitsOf(type: ScalarName): UnsignedName {
  return (["uchar", "ushort", "uint", "ulong"] as const)[Math.log2(sizeOf(type))] as UnsignedName;
}

/** The type that a caller named, if the device can work in it. */
export function arithmeticType(gpu: ComputeDevice, name: string, given: unknown): ScalarName {
  if (!isScalar(given)) throw invalid(name, given, `one of ${choices(Object.keys(SCALARS))}`);
  if (given === "double" && !hasDoubles(gpu)) {
    // `cast` would be refused too.
    const fix =
      "Use float. For an array of doubles, pass gpu.array(new Float32Array(x.readSync()), { shape: x.shape })";
    throw failure("Unsupported", `${gpu.info.name} cannot calculate in double: it lacks cl_khr_fp64. ${fix}.`);
  }
  return given;
}

/** The type of the two parts of a complex array's elements, if the device can work in it. */
export function partType({
  gpu,
  type,
}: {
  readonly gpu: ComputeDevice;
  readonly type: ComplexName;
}): "float" | "double" {
  return arithmeticType(gpu, "x.type", type.slice(0, -1)) as "float" | "double";
}

/** The type in which to add up elements for a result of `type`. A half is only rounded to, once, at the end. */
export function workingType(type: ScalarName, element: ScalarName): ScalarName {
  return type !== "half" ? type : element === "double" ? element : "float";
}

/** A caller's value, if `type` holds it. */
export function scalarValue(name: string, given: unknown, type: ScalarName, hint?: () => string): number | bigint {
  const value = toScalar(SCALARS[type], given);
  if (value === undefined) throw invalid(name, given, expectedScalar(SCALARS[type]) + (hint?.() ?? ""));
  return value;
}

/** The type that elements are added in by default, which is wide enough for the sum of very many. */
export type SumType<Element extends ScalarName> = Element extends "double"
  ? "double"
  : Element extends FloatName
    ? "float"
    : Element extends UnsignedName
      ? "ulong"
      : "long";

export function sumType(element: ScalarName): ScalarName {
  if (isFloat(element)) return element === "half" ? "float" : element;
  return isSigned(element) ? "long" : "ulong";
}
