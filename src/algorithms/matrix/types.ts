// The types of sums of products, which `matmul` and `einsum` share.

import type { DeviceArray } from "../../compute/index.ts";
import { invalid } from "../../errors.ts";
import { isScalar, type ScalarName, type ScalarOf } from "../../layout/index.ts";
import { checkElements } from "../shared/array-checks.ts";
import {
  arithmeticType,
  type ComplexName,
  type FloatName,
  isFloat,
  isSigned,
  type SumType,
  type Widest,
  wider,
} from "../shared/scalars.ts";

/** What can be multiplied: a scalar or a complex number. */
export type FactorName = ScalarName | ComplexName;

/** The type of a sum of products of these types, unless the caller names another. */
export type ProductType<Types extends FactorName> = Extract<
  [Extract<Types, ComplexName>] extends [never]
    ? [Extract<Types, FloatName>] extends [never]
      ? "long" extends SumType<ScalarOf<Types>>
        ? "long"
        : "ulong"
      : Widest<Types>
    : "double" extends ScalarOf<Types>
      ? "double2"
      : "float2",
  FactorName
>;

/** Options of `matmul` and `einsum`. */
export interface ProductOptions<Type extends FactorName> {
  /** The type of the result, in which integers wrap. The default is that of `out`, or else follows from the operands. */
  readonly type?: Type;
  /** Where to write: an array apart from the operands. */
  readonly out?: DeviceArray<Type>;
}

export const isComplex = (type: unknown): type is ComplexName => type === "float2" || type === "double2";
export const isInteger = (type: FactorName): boolean => !isComplex(type) && !isFloat(type);

/** The type of a complex number's parts. A scalar is its own. */
export function partType(type: FactorName): ScalarName {
  return type === "float2" ? "float" : type === "double2" ? "double" : type;
}

/** What products that are not whole numbers are added in. `types` has the factors' and the result's. */
export function precisionOf(types: readonly FactorName[]): "float" | "double" {
  return types.some((type) => partType(type) === "double") ? "double" : "float";
}

export function productType(factors: readonly FactorName[]): FactorName {
  if (factors.some(isComplex)) return `${precisionOf(factors)}2`;
  const scalars = factors as readonly ScalarName[];
  return scalars.some(isFloat) ? scalars.reduce(wider) : scalars.some(isSigned) ? "long" : "ulong";
}

function checkType(name: string, { gpu }: DeviceArray, type: unknown): FactorName {
  if (!isScalar(type) && !isComplex(type))
    throw invalid(name, type, 'a scalar type, or "float2" or "double2" for complex numbers');
  arithmeticType(gpu, name, partType(type));
  return type;
}

/** A live array that can be multiplied, on the same device as `first`. */
export function checkFactor(name: string, given: unknown, first?: DeviceArray): DeviceArray<FactorName> {
  const array = checkElements(name, given, { gpu: first?.gpu });
  checkType(`${name}.type`, array, array.type);
  return array as DeviceArray<FactorName>;
}

/** The type that the options name, directly or through `out`. It must be of a kind that can stand for `natural`. */
export function namedType(
  first: DeviceArray,
  natural: FactorName,
  options: ProductOptions<FactorName>,
): FactorName | undefined {
  const { out, type: given = out === undefined ? undefined : checkElements("out", out).type } = options;
  if (given === undefined) return undefined;
  const name = options.type === undefined ? "out.type" : "type";
  const type = checkType(name, first, given);
  if (isComplex(natural)) {
    if (!isComplex(type)) throw invalid(name, type, '"float2" or "double2", since an operand is complex');
  } else if (isComplex(type)) throw invalid(name, type, "a scalar type, since no operand is complex");
  else if (isInteger(type) && !isInteger(natural)) {
    throw invalid(
      name,
      type,
      '"half", "float" or "double", since an operand is no integer; cast() converts the result',
    );
  }
  return type;
}
