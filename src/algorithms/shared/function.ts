// A formula or an operator that is given as a TypeScript function. codegen/function/ translates it; this file says what
// its parameters stand for, and finds the arguments of each call.

import { isRecord } from "../../check.ts";
import {
  type Captured,
  type Code,
  capture,
  classOfNumber,
  faultParameters,
  type Input,
  makeCode,
  numberArgument,
  type ParameterCode,
  type Request,
  type Translation,
  translate,
  type Wanted,
  withStructAliases,
} from "../../codegen/index.ts";
import { type ComputeDevice, DeviceArray } from "../../compute/index.ts";
import {
  FUNCTION_KEYS,
  type FunctionOptions,
  requireExtensions,
  runtimeOf,
  settingsOf,
} from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import { type ElementType, lengthOf, NUMERIC_TYPES, type ScalarName } from "../../layout/index.ts";
import { type Key, Memo } from "../../memo.ts";
import { checkElements } from "./array-checks.ts";
import { typedScalar } from "./expression.ts";
import type { CheckedInputs } from "./inputs.ts";
import { typeKey, wider } from "./scalars.ts";

/** Arrays by name. */
export type Arrays = { readonly [name: string]: DeviceArray };

export { FUNCTION_KEYS, type FunctionOptions };

/** Options of an algorithm whose function is called at each index. */
export interface LookupOptions<Lookup extends Arrays> extends FunctionOptions {
  /** Contiguous arrays that the function gets whole, beside the inputs, and may read at any index. */
  readonly lookup?: Lookup | undefined;
}

export const LOOKUP_KEYS = [...FUNCTION_KEYS, "lookup"] as const;

/** A function's code, and the values of its parameters at one call. */
export interface Translated {
  readonly code: Code;
  readonly values: unknown[];
  readonly outputs: Translation["outputs"];
}

/** One thing that a function is given: what the compiler is told, and the C that stands for it in a kernel. */
interface Given {
  readonly name: string;
  readonly input: Input;
  /** The kernel's parameters for it, and the function's arguments, from the C type that the compiler chose. */
  inKernel(type: string): [parameters: ParameterCode[], args: string[]];
}

type Remembered = Omit<Translated, "values"> & Pick<Translation, "sites" | "extensions" | "numbers">;

const translations = new Memo<Remembered>();

/**
 * Translates a function, or finds its translation under `key`. `describe` runs only for a new key, so the key must hold
 * everything that it depends on. `values` comes with the inputs' arguments, and gets those for `uses` and the checks.
 */
function translated(
  gpu: ComputeDevice,
  captured: Captured,
  options: FunctionOptions,
  key: Key<Remembered>,
  values: unknown[],
  describe: () => [Request, readonly Given[]],
): Translated {
  const settings = settingsOf(gpu.info, options);
  const whole = key.and(captured.key).and(settings.checked).and(settings.precision).and(settings.lacksDoubles);
  const { code, outputs, sites, extensions, numbers } = whole.remember(() => {
    const [request, given] = describe();
    const translation = translate(captured, { ...request, ...settings });
    return { ...translation, code: codeOf(request, given, translation) };
  });
  requireExtensions(gpu.info, captured.label, extensions);
  for (const { position } of numbers) values.push(captured.numbers[position]);
  for (let at = 0; at < values.length; at++) {
    if (typeof values[at] === "number")
      values[at] = numberArgument(values[at] as number, code.parameters[at]?.[0] as string);
  }
  if (sites.length > 0) {
    const { faults } = runtimeOf(gpu);
    values.push(faults.arm(), faults.sites(sites));
  }
  return { code, values, outputs };
}

function codeOf({ name, result }: Request, given: readonly Given[], translation: Translation): Code {
  const { inputTypes, numbers, sites, outputs } = translation;
  const [source, nameOf] = withStructAliases(translation.source);
  const parts = given.map(({ inKernel }, at) => inKernel(nameOf(inputTypes[at] as string)));
  const hidden = numbers.map(({ type }, at): ParameterCode => [type, `${name}_number${at}`]);
  return makeCode({
    sources: [source],
    name,
    resultType: result.kind === "condition" ? "bool" : nameOf(translation.resultType),
    arguments: [...parts.flatMap(([, args]) => args), ...hidden.map(([, parameter]) => parameter)],
    parameters: [
      ...parts.flatMap(([parameters]) => parameters),
      ...hidden,
      ...(sites.length > 0 ? faultParameters(name) : []),
    ],
    reportsFaults: sites.length > 0,
    hasSeveralOutputs: outputs[0]?.name !== undefined,
  });
}

const passed = (name: string, input: Input, argument = name): Given => ({
  name,
  input,
  inKernel: () => [[], [argument]],
});

const INDEX = passed("index", { kind: "index" });

/** `(a, b) => ...` on two values of a type. It wraps only into a type that the caller has named. */
export function functionOperator(
  gpu: ComputeDevice,
  type: ScalarName,
  op: unknown,
  options: FunctionOptions,
  isNamed: boolean,
): Translated {
  return translated(
    gpu,
    capture("op", op, options.uses),
    options,
    translations.key().and("op").and(type).and(isNamed),
    [],
    () => {
      const given = ["a", "b"].map((name) => passed(name, { kind: "value", type }));
      const inputs = given.map(({ input }) => input);
      // A real is never cut to an integer here, even to one that the caller has named.
      return [{ name: "operation", inputs, result: { kind: "value", fallback: type, wraps: isNamed } }, given];
    },
  );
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

/** What the compiler is told of one input. A scalar's value is added to `values`. */
function inputFor(
  gpu: ComputeDevice,
  name: string,
  given: unknown,
  values: unknown[],
): Input & { readonly type?: ElementType } {
  if (given instanceof DeviceArray) return { kind: "value", type: given.type };
  if (typeof given === "number" || typeof given === "bigint") {
    values.push(given);
    return { kind: "number", class: classOfNumber(given) };
  }
  const [type, value] = typedScalar(gpu, name, given);
  values.push(value);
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
  const values: unknown[] = [];
  let key = translations.key().and(label).and(parameters).andEach(request.resultKey).and(wide);

  const described: Input[] = [];
  for (const [name, given] of entries) {
    const input = inputFor(gpu, name, given, values);
    described.push(input);
    key = key
      .and(name)
      .and(given instanceof DeviceArray)
      .and(input.kind === "number" ? input.class : "")
      .and(typeKey(input.type));
  }
  for (const [name, { type, buffer, byteOffset, length }] of lookups) {
    values.push(buffer, byteOffset, length);
    key = key.and(name).and("lookup").and(typeKey(type));
  }

  return translated(gpu, capture(label, fn, options.uses), options, key, values, () => {
    let arrays = 0;
    const given = [
      ...entries.map(([name, value], at): Given => {
        const input = described[at] as Input;
        if (value instanceof DeviceArray) return passed(name, input, `in${arrays++}`);
        return { name, input, inKernel: (type) => [[[type, `scalar${at}`]], [`scalar${at}`]] };
      }),
      ...lookups.map(([name, { type }], at) => lookedUp(name, type, `lookup${at}`)),
    ];
    const alone = parameters === "element" ? given.slice(0, 1) : [];
    const named = given.slice(alone.length);
    // An object lists keys that are numbers first, which would put the fields out of step with the arguments.
    for (const { name } of named)
      if (/^\d+$/.test(name)) throw invalid("An input's name", name, "one that is no number");
    const record: Input[] =
      named.length > 0
        ? [{ kind: "record", fields: Object.fromEntries(named.map(({ name, input }) => [name, input])) }]
        : [];
    const [before, after] = parameters === "index" ? [[INDEX], []] : [alone, [INDEX]];
    const list = [...before.map(({ input }) => input), ...record, ...after.map(({ input }) => input)];
    return [{ name: "expression", inputs: list, result, wide }, [...before, ...named, ...after]];
  });
}

function lookedUp(name: string, type: ElementType, parameter: string): Given {
  const [offset, length] = [`${parameter}_offset`, `${parameter}_length`];
  return {
    name,
    input: { kind: "array", type },
    inKernel: (element) => [
      [
        ["global const uchar*", parameter],
        ["long", offset],
        ["long", length],
      ],
      [`(global const ${element}*)(${parameter} + ${offset})`, length],
    ],
  };
}
