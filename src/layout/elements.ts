import { invalid } from "../errors.ts";

/** The typed array that holds each OpenCL C scalar. */
export interface ScalarArrays {
  char: Int8Array;
  uchar: Uint8Array;
  short: Int16Array;
  ushort: Uint16Array;
  int: Int32Array;
  uint: Uint32Array;
  long: BigInt64Array;
  ulong: BigUint64Array;
  half: Float16Array;
  float: Float32Array;
  double: Float64Array;
}

/** An OpenCL C scalar type. */
export type ScalarName = keyof ScalarArrays;
export type VectorWidth = 2 | 3 | 4 | 8 | 16;
/** An OpenCL C vector type, such as `"float4"`. */
export type VectorName = `${ScalarName}${VectorWidth}`;
/** An OpenCL C scalar or vector type. */
export type NumericName = ScalarName | VectorName;
/** The scalar that a scalar or vector type is made of. */
export type ScalarOf<Name extends NumericName> = {
  [S in ScalarName]: Name extends S | `${S}${VectorWidth}` ? S : never;
}[ScalarName];
/** Any array of numbers that can be sent to a device. */
export type TypedArray = ScalarArrays[ScalarName] | Uint8ClampedArray;

/** The largest ArrayBuffer. */
export const MAX_VIEW_BYTES = 2 ** 32;

interface TypedArrayClass<View extends TypedArray = TypedArray> {
  new (length: number): View;
  new (buffer: ArrayBufferLike, byteOffset?: number, length?: number): View;
  readonly BYTES_PER_ELEMENT: number;
  readonly name: string;
}

export interface Scalar {
  readonly name: ScalarName;
  readonly array: TypedArrayClass;
  readonly byteSize: number;
  /** The range of an integer type, as bigints for 64 bits. Floating types have none. */
  readonly range: readonly [min: number | bigint, max: number | bigint] | undefined;
  /** The smallest magnitude that a floating type rounds to infinity. */
  readonly overflow: number;
}

/** The memory layout of a scalar or vector type. Its alignment is its size. */
export interface NumericType {
  readonly name: NumericName;
  readonly scalar: Scalar;
  /** Components: 1 for a scalar. */
  readonly width: number;
  /** Scalars of storage: a 3-component vector takes the room of 4. */
  readonly lanes: number;
  readonly byteSize: number;
}

function scalar(name: ScalarName, array: TypedArrayClass, range?: Scalar["range"], overflow = Infinity): Scalar {
  return { name, array, byteSize: array.BYTES_PER_ELEMENT, range, overflow };
}

export const SCALARS: { readonly [Name in ScalarName]: Scalar } = {
  char: scalar("char", Int8Array, [-128, 127]),
  uchar: scalar("uchar", Uint8Array, [0, 255]),
  short: scalar("short", Int16Array, [-32768, 32767]),
  ushort: scalar("ushort", Uint16Array, [0, 65535]),
  int: scalar("int", Int32Array, [-(2 ** 31), 2 ** 31 - 1]),
  uint: scalar("uint", Uint32Array, [0, 2 ** 32 - 1]),
  long: scalar("long", BigInt64Array, [-(2n ** 63n), 2n ** 63n - 1n]),
  ulong: scalar("ulong", BigUint64Array, [0n, 2n ** 64n - 1n]),
  half: scalar("half", Float16Array, undefined, 65520),
  float: scalar("float", Float32Array, undefined, 2 ** 128 - 2 ** 103),
  double: scalar("double", Float64Array),
};

export const NUMERIC_TYPES: ReadonlyMap<string, NumericType> = new Map(
  Object.values(SCALARS).flatMap((scalar) =>
    [1, 2, 3, 4, 8, 16].map((width) => {
      const name = (width === 1 ? scalar.name : scalar.name + width) as NumericName;
      const lanes = width === 3 ? 4 : width;
      return [name, { name, scalar, width, lanes, byteSize: lanes * scalar.byteSize }];
    }),
  ),
);

/** The type that a caller named in the argument `argument`. */
export function numericType(argument: string, name: unknown): NumericType {
  const type = NUMERIC_TYPES.get(name as string);
  if (type === undefined) throw invalid(argument, name, 'an OpenCL C scalar or vector type, such as "int" or "float4"');
  return type;
}

/** The scalar that a typed array holds, or undefined for anything else. */
export function scalarOfArray(value: unknown): Scalar | undefined {
  if (value instanceof Uint8ClampedArray) return SCALARS.uchar;
  return Object.values(SCALARS).find((scalar) => value instanceof scalar.array);
}

/** `value` as a typed array of this scalar stores it, or undefined where storing would wrap, truncate or overflow it. */
export function toScalar({ range, byteSize, overflow }: Scalar, value: unknown): number | bigint | undefined {
  if (range === undefined) {
    return typeof value === "number" && (Math.abs(value) < overflow || !Number.isFinite(value)) ? value : undefined;
  }
  if (typeof value !== "bigint" && !Number.isSafeInteger(value)) return undefined;
  const integer = value as number | bigint;
  if (integer < range[0] || integer > range[1]) return undefined;
  return byteSize === 8 ? BigInt(integer) : Number(integer);
}

/** What `toScalar` accepts, for a message. */
export function expectedScalar({ name, range, byteSize }: Scalar): string {
  if (range === undefined) return `a number that a ${name} can hold, or Infinity`;
  return `an integer from ${range[0]} to ${range[1]} (${name}${byteSize === 8 ? "; a bigint past 2^53" : ""})`;
}

/** Stores one range-checked scalar or vector at `view[index]`. `view` is of the type's scalar. */
export function storeNumeric(
  type: NumericType,
  view: TypedArray,
  index: number,
  argument: string,
  value: unknown,
): void {
  const { scalar, width } = type;
  if (width > 1 && (typeof value !== "object" || (value as ArrayLike<unknown> | null)?.length !== width)) {
    throw invalid(argument, value, `an array of ${width} numbers (${type.name})`);
  }
  for (let lane = 0; lane < width; lane++) {
    const given = width === 1 ? value : (value as ArrayLike<unknown>)[lane];
    const stored = toScalar(scalar, given);
    if (stored === undefined) {
      throw invalid(width === 1 ? argument : `${argument}[${lane}]`, given, expectedScalar(scalar));
    }
    view[index + lane] = stored;
  }
}

/** The flat typed array for `values`: itself if it is one of this type's scalar, else its elements, range-checked. */
export function numericArray(type: NumericType, argument: string, values: unknown): TypedArray {
  const { scalar, lanes, name } = type;
  if (values instanceof scalar.array || scalarOfArray(values) === scalar) {
    const flat = values as TypedArray;
    if (flat.length % lanes === 0) return flat;
    throw invalid(argument, values, `a length that is a multiple of ${lanes}, the room that each ${name} takes`);
  }
  if (!Array.isArray(values)) throw invalid(argument, values, `${scalar.array.name} or a plain array, for ${name}`);
  const flat = new scalar.array(values.length * lanes);
  for (let index = 0; index < values.length; index++) {
    const stored = lanes === 1 ? toScalar(scalar, values[index]) : undefined;
    if (stored === undefined) storeNumeric(type, flat, index * lanes, `${argument}[${index}]`, values[index]);
    else flat[index] = stored;
  }
  return flat;
}

const WORDS = [
  [16, "uint4"],
  [8, "uint2"],
  [4, "uint"],
  [2, "ushort"],
  [1, "uchar"],
] as const;

/** For a kernel that only moves bytes: the widest type whose size divides all of these offsets and sizes. */
export function widestWord(multiples: readonly number[]): readonly [byteSize: number, type: NumericName] {
  // A size that is a power of two divides them all if none has a lower bit set.
  const lowBits = multiples.reduce((bits, bytes) => bits | bytes, 0);
  return WORDS.find((word) => lowBits % word[0] === 0) as (typeof WORDS)[number];
}

/** A typed array for a read to fill. Zeroing a large one first would take longer than the read does. */
export function uninitialized({ array, byteSize }: Scalar, length: number): TypedArray {
  return new array(Buffer.allocUnsafeSlow(length * byteSize).buffer);
}

export function isScalar(type: unknown): type is ScalarName {
  return typeof type === "string" && Object.hasOwn(SCALARS, type);
}
