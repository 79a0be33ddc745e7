import { hostView } from "../../check.ts";
import { invalid } from "../../errors.ts";
import {
  type ElementType,
  type InputOf,
  isStruct,
  NUMERIC_TYPES,
  type NumericName,
  type NumericType,
  numericArray,
  packOne,
  SCALARS,
  type Scalar,
  type ScalarArrays,
  type ScalarName,
  type ScalarOf,
  type Struct,
  storeNumeric,
  type TypedArray,
  type ValueOf,
} from "../../layout/index.ts";

/** A table, and not a computed type, so that a `DeviceArray<"float">` is a `DeviceArray`. */
type Views = { [Name in NumericName]: ScalarArrays[ScalarOf<Name>] };

/** How the host stores elements: flat for vectors, where 3 components take the room of 4, and as bytes for structs. */
export type ViewOf<Type extends ElementType> = Type extends NumericName ? Views[Type] : Uint8Array;

/** What reading an array gives: a typed array, or objects for a struct. */
export type ContentsOf<Type extends ElementType> = Type extends NumericName ? ViewOf<Type> : ValueOf<Type>[];

/** What can be written to an array: its kind of typed array, or a plain array of elements. */
export type DataOf<Type extends ElementType> = ViewOf<Type> | readonly InputOf<Type>[];

/** The element type that a typed array stands for. */
export type ElementOf<View extends TypedArray> = View extends Uint8ClampedArray
  ? "uchar"
  : { [Name in ScalarName]: View extends ScalarArrays[Name] ? Name : never }[ScalarName];

/** An element type at run time: how its values become bytes and back. */
export interface Element {
  readonly type: ElementType;
  readonly name: string;
  readonly byteSize: number;
  readonly alignment: number;
  /** The components of a vector, and otherwise 1. */
  readonly width: number;
  /** The scalar of its `ViewOf`. */
  readonly storage: Scalar;
  /** Checked data as a view of whole elements. A view is not copied. */
  encode(argument: string, data: unknown): TypedArray;
  encodeOne(argument: string, value: unknown): TypedArray;
  decode(view: TypedArray): unknown;
  /** What `decode` gave, as one plain value for each element. */
  valuesOf(contents: unknown): unknown[];
}

/** Bare bytes as a typed array of `scalar`, which copies nothing. Anything else stays as it is. */
function typed(argument: string, data: unknown, scalar: Scalar): unknown {
  if (!(data instanceof ArrayBuffer || data instanceof SharedArrayBuffer)) return data;
  if ((data as ArrayBuffer).detached) throw invalid(argument, data, "an ArrayBuffer that has not been transferred");
  if (data.byteLength % scalar.byteSize === 0) return new scalar.array(data);
  throw invalid(
    `${argument}.byteLength`,
    data.byteLength,
    `a multiple of ${scalar.byteSize}, the size of a ${scalar.name}`,
  );
}

function numericElement(type: NumericType): Element {
  const { name, byteSize, scalar, width, lanes } = type;
  return {
    type: name,
    name,
    byteSize,
    alignment: byteSize,
    width,
    storage: scalar,
    encode: (argument, data) => hostView(argument, numericArray(type, argument, typed(argument, data, scalar))),
    encodeOne(argument, value) {
      const view = new scalar.array(type.lanes);
      storeNumeric(type, view, 0, argument, value);
      return view;
    },
    decode: (view) => view,
    valuesOf(contents) {
      const flat = Array.from<unknown>(contents as TypedArray);
      if (width === 1) return flat;
      return Array.from({ length: flat.length / lanes }, (_, index) =>
        flat.slice(index * lanes, index * lanes + width),
      );
    },
  };
}

function structElement(type: Struct): Element {
  const { name, byteSize, alignment } = type;
  return {
    type,
    name,
    byteSize,
    alignment,
    width: 1,
    storage: SCALARS.uchar,
    encode(argument, given) {
      const data = typed(argument, given, SCALARS.uchar);
      if (Array.isArray(data)) return type.pack(data);
      if (data instanceof Uint8Array && data.length % byteSize === 0) return hostView(argument, data);
      throw invalid(argument, data, `an array of ${name} objects, or a Uint8Array of a multiple of ${byteSize} bytes`);
    },
    encodeOne: (argument, value) => packOne(type, argument, value),
    decode: (view) => type.unpack(view),
    valuesOf: (contents) => contents as unknown[],
  };
}

const numericElements = new Map([...NUMERIC_TYPES].map(([name, type]) => [name, numericElement(type)]));

export function elementOf(type: unknown): Element {
  const element = numericElements.get(type as string) ?? (isStruct(type) ? structElement(type) : undefined);
  if (element) return element;
  throw invalid("type", type, 'an OpenCL C scalar or vector type, such as "int" or "float4", or a struct()');
}
