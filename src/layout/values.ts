import type { ScalarName, VectorWidth } from "./elements.ts";

type Wide = "long" | "ulong";
type Scalar<Name> = Name extends Wide ? bigint : number;
type ScalarInput<Name> = Name extends Wide ? bigint | number : number;

type Tuple<Item, Length, Items extends Item[] = []> = Items["length"] extends Length
  ? Items
  : Items["length"] extends 16
    ? Item[]
    : Tuple<Item, Length, [...Items, Item]>;

type Values = { [S in ScalarName]: Scalar<S> } & {
  [Part in {
    [S in ScalarName]: { [W in VectorWidth]: [S, W] }[VectorWidth];
  }[ScalarName] as `${Part[0]}${Part[1]}`]: Tuple<Scalar<Part[0]>, Part[1]>;
};

// Vectors and arrays are not tuples here, because `const v = [1, 2]` is a number[]. Lengths are checked at run time.
type Inputs = { [S in ScalarName]: ScalarInput<S> } & {
  [S in ScalarName as `${S}${VectorWidth}`]: ArrayLike<ScalarInput<S>>;
};

/** What reading one element gives: a number, a bigint for 64-bit integers, a tuple for a vector, or an object. */
export type ValueOf<Type> = Type extends keyof Values
  ? Values[Type]
  : Type extends { readonly fields: infer Fields }
    ? string extends keyof Fields
      ? Record<string, unknown>
      : { -readonly [Field in keyof Fields]: ValueOf<Fields[Field]> }
    : Type extends readonly [infer Element, infer Length]
      ? number extends Length
        ? ValueOf<Element>[]
        : Tuple<ValueOf<Element>, Length>
      : never;

/** What is accepted for one element: its `ValueOf`, a number for a 64-bit integer, or any kind of array for a vector. */
export type InputOf<Type> = Type extends keyof Inputs
  ? Inputs[Type]
  : Type extends { readonly fields: infer Fields }
    ? string extends keyof Fields
      ? object
      : { readonly [Field in keyof Fields]: InputOf<Fields[Field]> }
    : Type extends readonly [infer Element, number]
      ? ArrayLike<InputOf<Element>>
      : never;
