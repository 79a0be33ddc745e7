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
  NARROW_SIZES,
  NUMBER_CLASSES,
  type NumberClass,
  type Request,
  type Role,
  type SeedOptions,
  structAlias,
  type Translation,
  takesNumber,
  translate,
  UNNAMED,
  type Wanted,
  withStructAliases,
} from "../../codegen/index.ts";
import { type ComputeDevice, DeviceArray } from "../../compute/index.ts";
import {
  elementOf,
  FUNCTION_KEYS,
  type FunctionOptions,
  isWide,
  requireElements,
  requireExtensions,
  settingsOf,
  stridedRankOf,
} from "../../compute/internal.ts";
import { invalid, show } from "../../errors.ts";
import { type ElementType, isScalar, lengthOf, NUMERIC_TYPES, type ScalarName, typeKey } from "../../layout/index.ts";
import { type Key, Memo } from "../../memo.ts";
import { checkElements } from "./array-checks.ts";
import { typedScalar } from "./expression.ts";
import type { CheckedInputs } from "./inputs.ts";
import { wider } from "./scalars.ts";

/** Arrays by name. */
export type Arrays = { readonly [name: string]: DeviceArray };

export { FUNCTION_KEYS, type FunctionOptions };

/** Options of an algorithm whose function is called at each index. */
export interface LookupOptions<Lookup extends Arrays> extends FunctionOptions, SeedOptions {
  /** Arrays that the function gets whole, beside the inputs, and may read at any index. */
  readonly lookup?: Lookup | undefined;
}

export const LOOKUP_KEYS = [...FUNCTION_KEYS, "lookup", "seed", "stream"] as const;

/** A function's code, and the numbers of one call. */
export interface Translated {
  readonly code: Code;
  readonly numbers: unknown[];
  readonly outputs: Translation["outputs"];
  readonly footprint: Translation["footprint"];
}

type Remembered = Pick<Translation, "outputs" | "footprint" | "extensions"> & { readonly code: Code };

const translations = new Memo<Remembered>();

/**
 * Translates a function, or finds its translation under `key`. `describe` runs only for a new key, so the key must hold
 * everything that it depends on. `scalars` has the values of the inputs that are numbers, at their positions.
 */
function translated(
  gpu: ComputeDevice,
  captured: Captured,
  options: FunctionOptions & SeedOptions,
  key: Key<Remembered>,
  scalars: readonly unknown[],
  describe: () => [Omit<Request, "name">, readonly Role[]],
): Translated {
  const settings = settingsOf(gpu, options);
  const whole = key
    .and(captured.key)
    .and(settings.checked)
    .and(settings.precision)
    .and(settings.lacksDoubles)
    .and(settings.usesOwnMath)
    .and(Object.is(settings.border, -0) ? "-0" : settings.border);
  const { code, outputs, footprint, extensions } = whole.remember(() => {
    const [request, roles] = describe();
    const translation = translate(captured, { ...request, ...settings, name: NAME });
    return { ...translation, code: codeOf(translation, roles) };
  });
  requireExtensions(gpu.info, captured.label, extensions);
  const numbers: unknown[] = [];
  for (const parameter of code.parameters)
    if (takesNumber(code, parameter)) numbers.push(argumentFor(parameter, scalars, { captured, options }));
  return { code, numbers, outputs, footprint };
}

/** Stands in the source for the name that a kernel will give the function. */
const NAME = "js_unnamed_formula";

function codeOf(translation: Translation, roles: readonly Role[]): Code {
  const { structs, parameters, resultType, outputs, sites, cost, prints, interior, vectorizesInLoop } = translation;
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
    interior,
    vectorizesInLoop,
  });
}

/** `(a, b) => ...` on two values of a type. It wraps only into a type that the caller has named. */
export function functionOperator(
  gpu: ComputeDevice,
  type: ElementType,
  op: unknown,
  options: FunctionOptions,
  isNamed: boolean,
): Translated {
  const key = translations.key().and("op").and(typeKey(type)).and(isNamed);
  const input: Input = { kind: "value", type };
  const operator = translated(gpu, capture("op", op, options.uses), options, key, [], () => [
    // A real is never cut to an integer here, even to one that the caller has named.
    { inputs: [input, input], result: { kind: "value", fallback: type, wraps: isNamed } },
    ["element", "element"],
  ]);
  const returned = operator.outputs[0]?.type;
  if (typeKey(returned) === typeKey(type)) return operator;
  const fix = isScalar(type) ? "a number" : "what it is given";
  throw invalid("The type of op's result", returned, `${show(type)}; return ${fix}`);
}

export function checkLookups({ gpu, entries }: CheckedInputs, lookup: unknown): [name: string, DeviceArray][] {
  if (lookup === undefined) return [];
  if (!isRecord(lookup)) throw invalid("lookup", lookup, "an object of arrays, such as { table }");
  return Object.entries(lookup as object).map(([name, given]) => {
    const array = checkElements(`lookup.${name}`, given, { gpu });
    if (entries.some(([other]) => other === name)) throw invalid("A name in lookup", name, "one that no input has");
    return [name, array];
  });
}

/** The type of a result that nobody named: the widest scalar in any of the arrays, or else the first struct. */
export function fallbackType(arrays: readonly DeviceArray[]): ElementType {
  let widest: ScalarName | undefined;
  for (let at = 0; at < arrays.length; at++) {
    const scalar = NUMERIC_TYPES.get(arrays[at]?.type as string)?.scalar.name;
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
  /** The function sees each array's neighbours, and not one element. All the arrays have the inputs' shape. */
  readonly isStencil?: boolean | undefined;
}

/** An input of more numbers belongs in an array. */
const MOST_NUMBERS = 16;

/** The typed scalar or vector that an input is, such as `{ uint: 7 }` or `{ float2: [1, 2] }`. */
function typedValue(gpu: ComputeDevice, name: string, given: object): [ElementType, unknown] | undefined {
  const [[type = "", value] = [], ...more] = Object.entries(given);
  if (more.length > 0 || !NUMERIC_TYPES.has(type)) return undefined;
  if (isScalar(type)) return typedScalar(gpu, name, given);
  const { encodeOne, valuesOf } = elementOf(type);
  return [type as ElementType, valuesOf(encodeOne(name, value))[0]];
}

/** What the compiler is told of one input. Each number in it is added to `scalars`, and a gap for an array. */
function inputFor(gpu: ComputeDevice, name: string, given: unknown, scalars: unknown[], depth = 0): Input {
  if (typeof given === "number" || typeof given === "bigint") {
    scalars.push(given);
    return NUMBERS[classOfNumber(given)];
  }
  if (!(given instanceof DeviceArray) || depth > 0) return compoundInput(gpu, name, given, scalars, depth);
  scalars.push(undefined);
  return { kind: "value", type: given.type };
}

/** `inputFor`, for a typed scalar or vector, a list or an object. */
function compoundInput(gpu: ComputeDevice, name: string, given: unknown, scalars: unknown[], depth: number): Input {
  const [type, value] = (isRecord(given) && typedValue(gpu, name, given as object)) || [];
  if (type !== undefined) {
    scalars.push(value);
    return { kind: "value", type };
  }
  const first = scalars.length;
  const partOf = (key: string | number, part: unknown): Input => {
    const input = inputFor(
      gpu,
      typeof key === "number" ? `${name}[${key}]` : `${name}.${key}`,
      part,
      scalars,
      depth + 1,
    );
    if (scalars.length - first <= MOST_NUMBERS) return input;
    throw invalid(
      name,
      given,
      `at most ${MOST_NUMBERS} numbers; pass more as gpu.array(values), in lookup if the function indexes them`,
    );
  };
  if (depth < 4 && Array.isArray(given))
    return { kind: "tuple", items: Array.from(given, (item, at) => partOf(at, item)) };
  if (depth < 4 && isRecord(given))
    return {
      kind: "record",
      fields: Object.fromEntries(Object.entries(given as object).map(([key, part]) => [key, partOf(key, part)])),
    };
  throw invalid(
    name,
    given,
    `${depth === 0 ? "a DeviceArray, " : ""}a number, a bigint, a typed scalar such as { uint: 7 }, or a list or an object of numbers`,
  );
}

const NUMBERS = Object.fromEntries(NUMBER_CLASSES.map((name) => [name, { kind: "number", class: name }])) as Record<
  NumberClass,
  Input
>;

function keyOf(input: Input): unknown {
  if (input.kind === "value") return typeKey(input.type);
  if (input.kind === "neighbours") return `${typeKey(input.type)} ${input.rank} ${input.stridedRank}`;
  return input.kind === "number" ? input : JSON.stringify(input);
}

/** A function that is called at each index of some inputs. */
export function functionFormula(
  inputs: CheckedInputs,
  fn: unknown,
  request: FunctionRequest,
  options: FunctionOptions & SeedOptions,
): Translated {
  const { gpu, entries, shape } = inputs;
  const { label, parameters, result, lookups, isStencil } = request;
  const wide =
    lengthOf(shape) >= NARROW_SIZES ||
    lookups.some(([, array]) => isWide(array)) ||
    (isStencil === true && inputs.arrays.some(isWide));
  const scalars: unknown[] = [];
  let key = translations.key().and(label).and(parameters).andEach(request.resultKey).and(wide);

  const named: (readonly [string, Input])[] = [];
  for (const [name, given] of entries) {
    let input = inputFor(gpu, name, given, scalars);
    if (isStencil && given instanceof DeviceArray)
      input = { kind: "neighbours", type: given.type, rank: shape.length, stridedRank: stridedRankOf(given) };
    named.push([name, input]);
    key = key
      .and(name)
      .and(given instanceof DeviceArray)
      .and(keyOf(input));
  }
  for (const [name, array] of lookups) {
    if (lengthOf(shape) > 0) requireElements(`lookup.${name}`, array, options);
    const [{ type }, stridedRank] = [array, stridedRankOf(array)];
    named.push([name, { kind: "array", type, stridedRank }]);
    key = key.and(name).and("lookup").and(typeKey(type)).and(stridedRank);
  }

  return translated(gpu, capture(label, fn, options.uses), options, key, scalars, () => {
    const alone = named.splice(0, parameters === "element" ? 1 : 0).map(([, input]) => input);
    // An object lists keys that are numbers first, which would put the fields out of step with the arguments.
    for (const [name] of named) if (/^\d+$/.test(name)) throw invalid("An input's name", name, "one that is no number");
    const record: Input[] = named.length > 0 ? [{ kind: "record", fields: Object.fromEntries(named) }] : [];
    const roles = [
      ...scalars.map((value): Role => (value !== undefined ? "scalar" : isStencil ? "lookup" : "element")),
      ...lookups.map((): Role => "lookup"),
    ];
    const index: Input = { kind: "index" };
    if (parameters === "index") return [{ inputs: [index, ...record], result, wide }, ["index", ...roles]];
    return [{ inputs: [...alone, ...record, index], result, wide }, [...roles, "index"]];
  });
}
