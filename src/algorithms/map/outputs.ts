// Where `map` and `stencil` put what a formula gives: in one array, or in several by name.

import { checkKeys, isRecord } from "../../check.ts";
import { type Output, valueTypeName } from "../../codegen/index.ts";
import { DeviceArray } from "../../compute/index.ts";
import { newArray, overlap, viewOf } from "../../compute/internal.ts";
import { choices, failure, invalid } from "../../errors.ts";
import { type ElementType, isStruct, requireBroadcast } from "../../layout/index.ts";
import { type Applied, type Description, type Given, type Operand, partOf, placed } from "../../plan/index.ts";
import { checkElements, checkWritable } from "../shared/array-checks.ts";
import { type Arrays, LOOKUP_KEYS } from "../shared/function.ts";
import type { CheckedInputs } from "../shared/inputs.ts";
import { disposableRecord } from "../shared/results.ts";
import type { Asked, MapFunctionOptions } from "./types.ts";

export type Options = MapFunctionOptions<Asked | undefined, DeviceArray | Arrays | undefined, Arrays>;

const KEYS = ["type", "out", "name", ...LOOKUP_KEYS] as const;

/** The type of each array in `out`, in the form that the option `type` has. */
function typesOf(out: unknown): ElementType | Record<string, ElementType> | undefined {
  if (out === undefined) return undefined;
  if (!isRecord(out)) return checkElements("out", out).type;
  return Object.fromEntries(
    Object.entries(out as object).map(([name, array]) => [name, checkElements(`out.${name}`, array).type]),
  );
}

const isByName = (types: unknown): boolean => isRecord(types) && !isStruct(types);

/** The types that the options name for a formula's results, directly or through `out`. */
export function askedTypes(options: Options, formula: unknown): unknown {
  const { type, out } = checkKeys("options", options, KEYS);
  const ofOut = typesOf(typeof formula === "function" || out === undefined ? out : checkElements("out", out));
  return isByName(type) && isByName(ofOut) ? { ...(ofOut as object), ...(type as object) } : (type ?? ofOut);
}

/** Has `fill` write an array for each output: the caller's, or a new one, which is freed if that fails. */
export function withOutputs(
  domain: Pick<CheckedInputs, "gpu" | "shape">,
  outputs: readonly Output[],
  out: Options["out"],
  fill: (arrays: DeviceArray[], areSeveral: boolean) => void,
): DeviceArray | Arrays {
  const areSeveral = outputs[0]?.name !== undefined;
  const made: DeviceArray[] = [];
  let arrays: DeviceArray[];
  try {
    arrays = arraysFor(domain, outputs, out, made);
    fill(arrays, areSeveral);
  } catch (error) {
    for (const array of made) array.dispose();
    throw error;
  }
  if (!areSeveral) return arrays[0] as DeviceArray;
  return disposableRecord(Object.fromEntries(arrays.map((array, at) => [outputs[at]?.name, array])));
}

/** Each new array is added to `made`. */
function arraysFor(
  domain: Pick<CheckedInputs, "gpu" | "shape">,
  outputs: readonly Output[],
  out: Options["out"],
  made: DeviceArray[],
): DeviceArray[] {
  const { gpu } = domain;
  if (out === undefined) {
    for (const { type } of outputs) made.push(newArray(gpu, type, domain.shape));
    return made;
  }
  const names = outputs.map(({ name }) => name as string);
  const areSeveral = names[0] !== undefined;
  if (areSeveral && out instanceof DeviceArray) throw invalid("out", out, `an object with some of ${choices(names)}`);
  const given = areSeveral
    ? names.map((name) => checkKeys("out", out as Arrays, names)[name])
    : [checkElements("out", out)];
  const first = given.find((array) => array !== undefined);
  const shape = first ? viewOf(first).shape : domain.shape;
  requireBroadcast(["The result", domain.shape], ["out", shape]);

  return outputs.map(({ name, type }, at) => {
    if (given[at] === undefined) return made[made.push(newArray(gpu, type, shape)) - 1] as DeviceArray;
    const array = checkWritable(name === undefined ? "out" : `out.${name}`, given[at], { gpu, type, shape });
    if (given.some((other, before) => before < at && other !== undefined && overlap(other, array))) {
      throw failure(
        "InvalidArgument",
        `out.${name} overlaps another array of out; expected arrays apart from each other.`,
      );
    }
    return array;
  });
}

export type Operands = Given<Operand[], [Operand, ...Operand[]]>;

/** The operation that stores a formula's value, or its parts, at each index of what it writes. */
export function storing(value: Applied, { writes }: Operands, areSeveral: boolean): Description {
  const { shape } = writes[0];
  const results = areSeveral
    ? writes.map(({ type }, at) => partOf(value, `out${at}`, valueTypeName(type, "float")))
    : [value];
  return {
    calculation: { shape, results, outputs: writes.map((array) => placed(array, shape)) },
    hasEffects: value.code.prints,
  };
}
