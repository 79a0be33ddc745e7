// The named arrays and scalars that a caller gives a formula.

import { isRecord } from "../../check.ts";
import type { ReadonlyElements } from "../../codegen/index.ts";
import { type ComputeDevice, DeviceArray } from "../../compute/index.ts";
import { viewOf } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import {
  broadcastShapes,
  type NamedShape,
  type NumericName,
  type ScalarName,
  type ScalarOf,
  type Shape,
  type ValueOf,
} from "../../layout/index.ts";
import { checkElements } from "./array-checks.ts";
import type { Widest } from "./scalars.ts";

/** A scalar with its type spelt out, such as `{ uint: 7 }`. */
export type TypedScalar = { [Type in ScalarName]: { readonly [Key in Type]: number | bigint } }[ScalarName];

/** The values that an expression may name: arrays whose shapes broadcast together, and scalars. */
export type Inputs = { readonly [name: string]: DeviceArray<ScalarName> | number | bigint | TypedScalar };

/** The values that a function may be given. Its arrays may hold vectors and structs too. */
export type FunctionInputs = { readonly [name: string]: DeviceArray | Numbers };

/** A number, a typed scalar or vector, or a few numbers in lists and objects. A tuple's place here keeps tsc from widening it. */
type Numbers =
  number | bigint | readonly [Numbers, ...Numbers[]] | readonly Numbers[] | { readonly [name: string]: Numbers };

type SeenInput<Given> = Given extends DeviceArray<infer Type> ? ValueOf<Type> : SeenNumbers<Given>;

type SeenNumbers<Given> = Given extends number | bigint
  ? Given extends bigint
    ? bigint
    : number
  : Given extends readonly unknown[]
    ? { readonly [Key in keyof Given]: SeenNumbers<Given[Key]> }
    : [keyof Given] extends [NumericName]
      ? ValueOf<keyof Given>
      : { readonly [Key in keyof Given]: SeenNumbers<Given[Key]> };

/** What a function sees of its inputs at one index, and of the arrays in `lookup`. */
export type Seen<Given, Lookup = unknown> = {
  readonly [Name in keyof Given]: SeenInput<Given[Name]>;
} & { readonly [Name in keyof Lookup]: Lookup[Name] extends DeviceArray<infer Type> ? ReadonlyElements<Type> : never };

type TypesOf<Given> = {
  [Name in keyof Given]: Given[Name] extends { readonly type: infer Type } ? Type : never;
}[keyof Given];
type ScalarsOf<Types> = Types extends NumericName ? ScalarOf<Types> : never;

/** The structs among the arrays of `Given`. */
export type StructsOf<Given> = Exclude<TypesOf<Given>, NumericName>;

/** The widest scalar in the arrays of `Given`, vectors included, or `Otherwise` if there is none. */
export type WidestIn<Given, Otherwise = "float"> = [ScalarsOf<TypesOf<Given>>] extends [never]
  ? Otherwise
  : Widest<ScalarsOf<TypesOf<Given>>>;

/** The widest element type among the arrays of `Given`. */
export type WidestOf<Given> = Widest<TypesOf<Given>>;

/** Inputs whose arrays are alive, on one device, and of shapes that go together. */
export interface CheckedInputs {
  readonly gpu: ComputeDevice;
  /** What the arrays broadcast to. */
  readonly shape: Shape;
  readonly entries: readonly (readonly [name: string, value: unknown])[];
  readonly arrays: readonly DeviceArray[];
}

export function checkInputs(inputs: unknown): CheckedInputs {
  const entries: [string, unknown][] = [];
  const arrays: DeviceArray[] = [];
  const shapes: NamedShape[] = [];
  const names = isRecord(inputs) ? Object.keys(inputs as object) : [];
  let gpu: ComputeDevice | undefined;
  for (let at = 0; at < names.length; at++) {
    const name = names[at] as string;
    const value = (inputs as Record<string, unknown>)[name];
    entries.push([name, value]);
    if (!(value instanceof DeviceArray || ArrayBuffer.isView(value))) continue;
    const array = checkElements(name, value, { gpu });
    gpu ??= array.gpu;
    arrays.push(array);
    shapes.push([name, viewOf(array).shape]);
  }
  if (gpu !== undefined) return { gpu, shape: broadcastShapes(shapes), entries, arrays };
  for (const [name, value] of entries) if (Array.isArray(value)) checkElements(name, value);
  throw invalid("inputs", inputs, "an object with a DeviceArray in it, such as { x }");
}

/** `checkInputs({ x })`, for an array that has been checked. */
export function onlyInput(x: DeviceArray): CheckedInputs {
  return { gpu: x.gpu, shape: viewOf(x).shape, entries: [["x", x]], arrays: [x] };
}
