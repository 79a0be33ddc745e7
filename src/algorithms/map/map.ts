import { callable, checkKeys, isRecord } from "../../check.ts";
import { type Code, type Index, valueTypeName } from "../../codegen/index.ts";
import { DeviceArray } from "../../compute/index.ts";
import { ComputeDevice, newArray, overlap, submit, viewOf } from "../../compute/internal.ts";
import { choices, failure, invalid } from "../../errors.ts";
import {
  checkShape,
  type ElementType,
  isStruct,
  requireBroadcast,
  type ScalarName,
  type ValueOf,
} from "../../layout/index.ts";
import { appliedOver, defineOperation, type Operand, partOf, placed, type Given as Symbols } from "../../plan/index.ts";
import { checkApart, checkElements, checkWritable } from "../shared/array-checks.ts";
import { checkFunctionOptions, type Formula, formula } from "../shared/formula.ts";
import { type Arrays, LOOKUP_KEYS, type ParameterForm } from "../shared/function.ts";
import {
  type CheckedInputs,
  checkInputs,
  type FunctionInputs,
  type Inputs,
  type Seen,
  type WidestOf,
} from "../shared/inputs.ts";
import { type NameOption, nameIn } from "../shared/name.ts";
import { disposableRecord } from "../shared/results.ts";
import type { Asked, MapFunctionOptions, Mapped, Returned, StructsIn } from "./types.ts";

/** Options of `map`. */
export interface MapOptions<Type extends ScalarName> extends NameOption {
  /** The type of the result. The default is that of `out`, or else of the widest array. */
  readonly type?: Type;
  /** Where to write. It may be one of the inputs. */
  readonly out?: DeviceArray<Type>;
}

type Options = MapFunctionOptions<Asked | undefined, DeviceArray | Arrays | undefined, Arrays>;
type NoArrays = Record<never, never>;

const KEYS = ["type", "out", "name", ...LOOKUP_KEYS] as const;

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

/** The type of each array in `out`, in the form that the option `type` has. */
function typesOf(out: unknown): ElementType | Record<string, ElementType> | undefined {
  if (out === undefined) return undefined;
  if (!isRecord(out)) return checkElements("out", out).type;
  return Object.fromEntries(
    Object.entries(out as object).map(([name, array]) => [name, checkElements(`out.${name}`, array).type]),
  );
}

const isByName = (types: unknown): boolean => isRecord(types) && !isStruct(types);

function mapInputs(inputs: CheckedInputs, parameters: ParameterForm, given: unknown, options: Options): unknown {
  const { type, out } = checkKeys("options", options, KEYS);
  checkFunctionOptions(options, given);
  const ofOut = typesOf(typeof given === "function" || out === undefined ? out : checkElements("out", out));
  const areByName = isByName(type) && isByName(ofOut);
  const asked = areByName ? { ...(ofOut as object), ...(type as object) } : (type ?? ofOut);
  const name = typeof given === "function" ? "map's function" : "expression";
  const mapping = formula(inputs, given, {
    name,
    type: asked,
    anyResult: true,
    options,
    parameters,
  });

  const areSeveral = mapping.outputs[0]?.name !== undefined;
  const made: DeviceArray[] = [];
  let outs: DeviceArray[];
  try {
    outs = outputsFor(inputs, mapping, out, made);
    const { code, reads, numbers } = mapping;
    submit(inputs.gpu, MAP, { code, areSeveral }, { reads, writes: outs, numbers, name: nameIn(options) });
  } catch (error) {
    for (const array of made) array.dispose();
    throw error;
  }
  if (!areSeveral) return outs[0];
  return disposableRecord(Object.fromEntries(outs.map((array, at) => [mapping.outputs[at]?.name, array])));
}

/** An array for each of the formula's outputs: the caller's, or a new one, which is added to `made`. */
function outputsFor(
  inputs: CheckedInputs,
  { outputs, lookups }: Formula,
  out: Options["out"],
  made: DeviceArray[],
): DeviceArray[] {
  const { gpu } = inputs;
  if (out === undefined) {
    for (const { type } of outputs) made.push(newArray(gpu, type, inputs.shape));
    return made;
  }
  const names = outputs.map(({ name }) => name as string);
  const areSeveral = names[0] !== undefined;
  if (areSeveral && out instanceof DeviceArray) throw invalid("out", out, `an object with some of ${choices(names)}`);
  const given = areSeveral
    ? names.map((name) => checkKeys("out", out as Arrays, names)[name])
    : [checkElements("out", out)];
  const first = given.find((array) => array !== undefined);
  const shape = first ? viewOf(first).shape : inputs.shape;
  requireBroadcast(["The result", inputs.shape], ["out", shape]);

  return outputs.map(({ name, type }, at) => {
    if (given[at] === undefined) return made[made.push(newArray(gpu, type, shape)) - 1] as DeviceArray;
    const array = checkWritable(name === undefined ? "out" : `out.${name}`, given[at], { gpu, type, shape });
    checkApart(array, inputs.arrays, { inPlace: true });
    checkApart(array, lookups);
    if (given.some((other, before) => before < at && other !== undefined && overlap(other, array))) {
      throw failure(
        "InvalidArgument",
        `out.${name} overlaps another array of out; expected arrays apart from each other.`,
      );
    }
    return array;
  });
}

const MAP = defineOperation(
  "map",
  (given: Symbols<Operand[], [Operand, ...Operand[]]>, { code, areSeveral }: { code: Code; areSeveral: boolean }) => {
    const { reads, writes } = given;
    const { shape } = writes[0];
    const value = appliedOver(code, reads, shape, given);
    const results = areSeveral
      ? writes.map(({ type }, at) => partOf(value, `out${at}`, valueTypeName(type, "float")))
      : [value];
    return {
      calculation: { shape, results, outputs: writes.map((array) => placed(array, shape)) },
      hasEffects: code.prints,
    };
  },
);
