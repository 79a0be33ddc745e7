import { callable } from "../../check.ts";
import type { Code, Index } from "../../codegen/index.ts";
import { DeviceArray } from "../../compute/index.ts";
import { ComputeDevice, submit } from "../../compute/internal.ts";
import { checkShape, type ElementType, type ScalarName, type ValueOf } from "../../layout/index.ts";
import { appliedOver, defineOperation } from "../../plan/index.ts";
import { checkApart } from "../shared/array-checks.ts";
import { checkFunctionOptions, formula } from "../shared/formula.ts";
import type { Arrays, ParameterForm } from "../shared/function.ts";
import {
  type CheckedInputs,
  checkInputs,
  type FunctionInputs,
  type Inputs,
  type Seen,
  type WidestOf,
} from "../shared/inputs.ts";
import { type NameOption, nameIn } from "../shared/name.ts";
import { askedTypes, type Operands, type Options, storing, withOutputs } from "./outputs.ts";
import type { Asked, MapFunctionOptions, Mapped, NoArrays, Returned, StructsIn } from "./types.ts";

/** Options of `map`. */
export interface MapOptions<Type extends ScalarName> extends NameOption {
  /** The type of the result. The default is that of `out`, or else of the widest array. */
  readonly type?: Type;
  /** Where to write. It may be one of the inputs. */
  readonly out?: DeviceArray<Type>;
}

/**
 * Calls a function at every index, in one kernel. The arrays broadcast together, and `i` counts in row-major order. A
 * function that returns an object gives an array for each key.
 *
 * @example map({ x, y, a: 2 }, ({ x, y, a }) => a * x + y)
 */
export function map<
  Given extends FunctionInputs,
  Result extends Returned,
  const Type extends Asked | undefined = undefined,
  Out extends DeviceArray | Arrays | undefined = undefined,
  Lookup extends Arrays = NoArrays,
>(
  inputs: Given,
  calculate: (values: Seen<Given, Lookup>, i: Index) => Result,
  options?: MapFunctionOptions<Type, Out, Lookup>,
): NoInfer<Mapped<Result, Type, Out, Given & Lookup>>;
/**
 * Calls a function for each element of one array. With `lookup`, those arrays come before the index.
 *
 * @example map(x, (x) => x * x)
 */
export function map<
  Element extends ElementType,
  Result extends Returned,
  const Type extends Asked | undefined = undefined,
  Out extends DeviceArray | Arrays | undefined = undefined,
  Lookup extends Arrays = NoArrays,
>(
  x: DeviceArray<Element>,
  calculate: (
    x: ValueOf<Element>,
    indexOrLookup: [keyof Lookup] extends [never] ? Index : Seen<unknown, Lookup>,
    i: [keyof Lookup] extends [never] ? never : Index,
  ) => Result,
  options?: MapFunctionOptions<Type, Out, Lookup>,
): NoInfer<Mapped<Result, Type, Out, { x: DeviceArray<Element> } & Lookup>>;
/**
 * Makes an array of a length or a shape from the index alone. It holds floats, unless `type` says otherwise.
 *
 * @example map(gpu, 1000, (i) => Math.sin(i / 10))
 */
export function map<
  Result extends Returned,
  const Type extends Asked | undefined = undefined,
  Out extends DeviceArray | Arrays | undefined = undefined,
  Lookup extends Arrays = NoArrays,
>(
  gpu: ComputeDevice,
  shape: number | readonly number[],
  calculate: (i: Index, lookup: Seen<unknown, Lookup>) => Result,
  options?: MapFunctionOptions<Type, Out, Lookup>,
): NoInfer<Mapped<Result, Type, Out, StructsIn<Lookup>>>;
/**
 * Evaluates an OpenCL C expression at every index, in one kernel. The expression names the keys of `inputs`, and the
 * index as `i`.
 *
 * @example map({ x, y, a: 2 }, "a * x + y")
 */
export function map<Given extends Inputs, Type extends ScalarName = WidestOf<Given>>(
  inputs: Given,
  expression: string,
  options?: MapOptions<Type>,
): DeviceArray<NoInfer<Type>>;
/** An expression over one array, which it calls `x`. */
export function map<Element extends ScalarName, Type extends ScalarName = Element>(
  x: DeviceArray<Element>,
  expression: string,
  options?: MapOptions<Type>,
): DeviceArray<NoInfer<Type>>;
export function map(first: unknown, second: unknown, third?: unknown, fourth: unknown = {}): unknown {
  if (first instanceof ComputeDevice) {
    const inputs = { gpu: first, shape: checkShape("shape", second), entries: [], arrays: [] };
    return mapInputs(inputs, "index", callable("The function after the shape", third), fourth as Options);
  }
  const isAlone = first instanceof DeviceArray || ArrayBuffer.isView(first);
  return mapInputs(
    checkInputs(isAlone ? { x: first } : first),
    isAlone ? "element" : "record",
    second,
    (third ?? {}) as Options,
  );
}

function mapInputs(inputs: CheckedInputs, parameters: ParameterForm, given: unknown, options: Options): unknown {
  const type = askedTypes(options, given);
  checkFunctionOptions(options, given);
  const name = typeof given === "function" ? "map's function" : "expression";
  const mapping = formula(inputs, given, { name, type, anyResult: true, options, parameters });
  const { code, reads, lookups, numbers, outputs } = mapping;
  return withOutputs(inputs, outputs, options.out, (writes, areSeveral) => {
    if (options.out !== undefined) {
      for (const array of writes) {
        checkApart(array, inputs.arrays, { inPlace: true });
        checkApart(array, lookups);
      }
    }
    submit(inputs.gpu, MAP, { code, areSeveral }, { reads, writes, numbers, name: nameIn(options) });
  });
}

const MAP = defineOperation("map", (given: Operands, { code, areSeveral }: { code: Code; areSeveral: boolean }) =>
  storing(appliedOver(code, given.reads, given.writes[0].shape, given), given, areSeveral),
);
