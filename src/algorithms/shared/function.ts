// A formula or an operator that is given as a TypeScript function. codegen/function/ translates it; this file says what
// its parameters stand for, and finds the arguments of each call.

import { isRecord } from "../../check.ts";
import {
  argumentFor,
  type Captured,
  type Code,
  capture,
  classOfNumber,
  type Input,
  makeCode,
  type Request,
  type Role,
  structAlias,
  type Translation,
  takesNumber,
  translate,
  UNNAMED,
  type Wanted,
  withStructAliases,
} from "../../codegen/index.ts";
import { type ComputeDevice, DeviceArray } from "../../compute/index.ts";
import { FUNCTION_KEYS, type FunctionOptions, requireExtensions, settingsOf } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import { type ElementType, lengthOf, NUMERIC_TYPES, type ScalarName, typeKey } from "../../layout/index.ts";
import { type Key, Memo } from "../../memo.ts";
import { checkElements } from "./array-checks.ts";
import { typedScalar } from "./expression.ts";
import type { CheckedInputs } from "./inputs.ts";
import { wider } from "./scalars.ts";

/** Arrays by name. */
export type Arrays = { readonly [name: string]: DeviceArray };

export { FUNCTION_KEYS, type FunctionOptions };

/** Options of an algorithm whose function is called at each index. */
export interface LookupOptions<Lookup extends Arrays> extends FunctionOptions {
  /** Contiguous arrays that the function gets whole, beside the inputs, and may read at any index. */
  readonly lookup?: Lookup | undefined;
}

export const LOOKUP_KEYS = [...FUNCTION_KEYS, "lookup"] as const;

/** A function's code, and the numbers of one call. */
export interface Translated {
  readonly code: Code;
  readonly numbers: unknown[];
  readonly outputs: Translation["outputs"];
}

type Remembered = Pick<Translation, "outputs" | "extensions"> & { readonly code: Code };

const translations = new Memo<Remembered>();

/**
 * Translates a function, or finds its translation under `key`. `describe` runs only for a new key, so the key must hold
 * everything that it depends on. `scalars` has the values of the inputs that are numbers, at their positions.
 */
function translated(
  gpu: ComputeDevice,
  captured: Captured,
  options: FunctionOptions,
  key: Key<Remembered>,
  scalars: readonly unknown[],
  describe: () => [Omit<Request, "name">, readonly Role[]],
): Translated {
  const settings = settingsOf(gpu.info, options);
  const whole = key.and(captured.key).and(settings.checked).and(settings.precision).and(settings.lacksDoubles);
  const { code, outputs, extensions } = whole.remember(() => {
    const [request, roles] = describe();
    const translation = translate(captured, { ...request, ...settings, name: NAME });
    return { ...translation, code: codeOf(translation, roles) };
  });
  requireExtensions(gpu.info, captured.label, extensions);
  const numbers: unknown[] = [];
  for (const parameter of code.parameters)
    if (takesNumber(code, parameter)) numbers.push(argumentFor(parameter, scalars, captured.numbers));
  return { code, numbers, outputs };
}

/** Stands in the source for the name that a kernel will give the function. */
const NAME = "js_unnamed_formula";

function codeOf(translation: Translation, roles: readonly Role[]): Code {
  const { structs, parameters, resultType, outputs, sites, cost, prints } = translation;
  const aliased = (type: string) => structs.filter(({ name }) => name === type).map(structAlias)[0] ?? type;
  const source = withStructAliases(translation.source, structs);
  return makeCode({
    sources: [(name) => source.replaceAll(NAME, name)],
    resultType: outputs[0]?.name === undefined ? aliased(resultType) : `${UNNAMED}_result`,
    roles,
    parameters: parameters.map((parameter) => ({ ...parameter, type: aliased(parameter.type) })),
    sites,
    cost,
    prints,
  });
}

/** `(a, b) => ...` on two values of a type. It wraps only into a type that the caller has named. */
export function functionOperator(
  gpu: ComputeDevice,
  type: ScalarName,
  op: unknown,
  options: FunctionOptions,
  isNamed: boolean,
): Translated {
  const key = translations.key().and("op").and(type).and(isNamed);
  const input: Input = { kind: "value", type };
  return translated(gpu, capture("op", op, options.uses), options, key, [], () => [
    // A real is never cut to an integer here, even to one that the caller has named.
    { inputs: [input, input], result: { kind: "value", fallback: type, wraps: isNamed } },
    ["element", "element"],
  ]);
}

export function checkLookups({ gpu, entries }: CheckedInputs, lookup: unknown): [name: string, DeviceArray][] {
  if (lookup === undefined) return [];
  if (!isRecord(lookup)) throw invalid("lookup", lookup, "an object of arrays, such as { table }");
  return Object.entries(lookup as object).map(([name, given]) => {
    const array = checkElements(`lookup.${name}`, given, { gpu });
    if (!array.isContiguous) throw invalid(`lookup.${name}`, array, "a contiguous array; pass a copy() of this view");
    if (entries.some(([other]) => other === name)) throw invalid("A name in lookup", name, "one that no input has");
    return [name, array];
  });
}

/** The type of a result that nobody named: the widest scalar in any of the arrays, or else the first struct. */
export function fallbackType(arrays: readonly DeviceArray[]): ElementType {
  let widest: ScalarName | undefined;
  for (const { type } of arrays) {
    const scalar = NUMERIC_TYPES.get(type as string)?.scalar.name;
    if (scalar !== undefined) widest = wider(widest ?? scalar, scalar);
  }
  return widest ?? arrays[0]?.type ?? "float";
}

/** How a function's parameters are laid out. */
export type ParameterForm =
  /** `({ x, y }, i)` */
  | "record"
  /** `(x, { others }, i)`, or `(x, i)` if there are no others */
  | "element"
  /** `(i, { lookups })` */
  | "index";

export interface FunctionRequest {
  readonly label: string;
  readonly parameters: ParameterForm;
  readonly result: Wanted;
  /** Stands for `result` in the key of the translation, so two results that differ must differ here. */
  readonly resultKey: readonly unknown[];
  readonly lookups: readonly (readonly [name: string, DeviceArray])[];
}

/** What the compiler is told of one input. A scalar's value is added to `scalars`, and a gap for an array. */
function inputFor(
  gpu: ComputeDevice,
  name: string,
  given: unknown,
  scalars: unknown[],
): Input & { readonly type?: ElementType } {
  if (typeof given === "number" || typeof given === "bigint") {
    scalars.push(given);
    return { kind: "number", class: classOfNumber(given) };
  }
  const [type, value] = given instanceof DeviceArray ? [given.type] : typedScalar(gpu, name, given);
  scalars.push(value);
  return { kind: "value", type };
}

/** A function that is called at each index of some inputs. */
export function functionFormula(
  inputs: CheckedInputs,
  fn: unknown,
  request: FunctionRequest,
  options: FunctionOptions,
): Translated {
  const { gpu, entries, shape } = inputs;
  const { label, parameters, result, lookups } = request;
  const wide = lengthOf(shape) >= 2 ** 31 || lookups.some(([, { length }]) => length >= 2 ** 31);
  const scalars: unknown[] = [];
  let key = translations.key().and(label).and(parameters).andEach(request.resultKey).and(wide);

  const described: Input[] = [];
  for (const [name, given] of entries) {
    const input = inputFor(gpu, name, given, scalars);
    described.push(input);
    key = key
      .and(name)
      .and(given instanceof DeviceArray)
      .and(input.kind === "number" ? input.class : "")
      .and(typeKey(input.type));
  }
  for (const [name, { type }] of lookups) key = key.and(name).and("lookup").and(typeKey(type));

  return translated(gpu, capture(label, fn, options.uses), options, key, scalars, () => {
    const named = [
      ...entries.map(([name], at) => [name, described[at] as Input] as const),
      ...lookups.map(([name, { type }]) => [name, { kind: "array", type } as Input] as const),
    ];
    const alone = named.splice(0, parameters === "element" ? 1 : 0).map(([, input]) => input);
    // An object lists keys that are numbers first, which would put the fields out of step with the arguments.
    for (const [name] of named) if (/^\d+$/.test(name)) throw invalid("An input's name", name, "one that is no number");
    const record: Input[] = named.length > 0 ? [{ kind: "record", fields: Object.fromEntries(named) }] : [];
    const roles = [
      ...scalars.map((value): Role => (value === undefined ? "element" : "scalar")),
      ...lookups.map((): Role => "lookup"),
    ];
    const index: Input = { kind: "index" };
    if (parameters === "index") return [{ inputs: [index, ...record], result, wide }, ["index", ...roles]];
    return [{ inputs: [...alone, ...record, index], result, wide }, [...roles, "index"]];
  });
}
