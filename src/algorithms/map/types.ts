// How tsc finds the type of what `map` gives, from its function and its options. It mirrors shared/formula.ts.

import type { DeviceArray } from "../../compute/index.ts";
import type { ElementType, NumericName, ScalarName, Struct } from "../../layout/index.ts";
import type { Arrays, LookupOptions } from "../shared/function.ts";
import type { StructsOf, WidestIn } from "../shared/inputs.ts";
import type { NameOption } from "../shared/name.ts";
import type { DisposableRecord } from "../shared/results.ts";

/** What a function may return: a number, a vector as a tuple, a struct as an object, or several outputs by name. */
export type Returned =
  number | bigint | boolean | Tuple | { readonly [name: string]: Tuple | NonNullable<unknown> } | object;

/** Its place in a constraint makes tsc see `[x, y]` as a pair, and not as a list of any length. */
type Tuple = readonly [unknown, ...unknown[]];

export type NoArrays = Record<never, never>;

/** One type for every output, or a type for some by name. */
export type Asked = ElementType | { readonly [name: string]: ElementType };

/** Options of `map` with a function. */
export interface MapFunctionOptions<
  Type extends Asked | undefined,
  Out extends DeviceArray | Arrays | undefined,
  Lookup extends Arrays,
> extends LookupOptions<Lookup>,
    NameOption {
  /** The type of the result, or of several by name. The default is that of `out`, or else of the widest array. */
  readonly type?: Type;
  /** Where to write the result, or several by name. It may be among the inputs. */
  readonly out?: Out;
}

/** An `Index` is both a number and a tuple. As a result it is the number. */
type OneType<Value, Scalar> = Value extends number
  ? Scalar
  : Value extends readonly unknown[]
    ? Extract<`${Extract<Scalar, ScalarName>}${Value["length"]}`, NumericName>
    : Scalar;

type ArrayOf<Type> = DeviceArray<Extract<Type, ElementType>>;

type Several<Result, Type, Out, Scalar> = {
  readonly [Name in keyof Result]: Name extends keyof Out
    ? Out[Name]
    : ArrayOf<Type extends ElementType ? Type : Name extends keyof Type ? Type[Name] : OneType<Result[Name], Scalar>>;
} & DisposableRecord;

/** The struct of the inputs, if they have nothing else and `Result` has its fields. */
type OwnStruct<Result, Given, Own = WidestIn<Given, StructsOf<Given>>> =
  Own extends Struct<string, infer Fields>
    ? [keyof Fields, keyof Result] extends [keyof Result, keyof Fields]
      ? Own
      : never
    : never;

/** Without strictNullChecks, `undefined` extends every type, so an option that was left out becomes `false`. */
type OrFalse<Option> = [Option] extends [undefined] ? false : Option;

export type Mapped<Result, Type, Out, Given> = Outputs<Result, OrFalse<Type>, OrFalse<Out>, Given>;

type Outputs<Result, Type, Out, Given> = [Out] extends [DeviceArray]
  ? Out
  : [Result] extends [number | bigint | boolean | readonly unknown[]]
    ? ArrayOf<Type extends ElementType ? Type : OneType<Result, WidestIn<Given>>>
    : [Type] extends [Struct]
      ? ArrayOf<Type>
      : [OwnStruct<Result, Given>] extends [never]
        ? Several<Result, Type, Out, WidestIn<Given>>
        : ArrayOf<OwnStruct<Result, Given>>;

/** The arrays of structs among some. Only those in `lookup` have a say in the type of a `map` from a shape. */
export type StructsIn<Given> = [WidestIn<Given, never>] extends [never] ? Given : unknown;
