// What to calculate from a call's inputs at each index: a TypeScript function, or an expression in OpenCL C.

import { isRecord } from "../../check.ts";
import type { Code, Footprint, Output, Wanted } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { elementOf } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import {
  type ElementType,
  isScalar,
  isStruct,
  type NumericName,
  type ScalarName,
  typeKey,
} from "../../layout/index.ts";
import { checkExpression, expressionFormula, widestOf } from "./expression.ts";
import {
  type Arrays,
  checkLookups,
  fallbackType,
  functionFormula,
  LOOKUP_KEYS,
  type LookupOptions,
  type ParameterForm,
} from "./function.ts";
import type { CheckedInputs } from "./inputs.ts";
import { arithmeticType } from "./scalars.ts";

/** A formula with the inputs of one call. An operation makes a value of its code with `appliedOver`. */
export interface Formula {
  readonly code: Code;
  /** The inputs' arrays, and then `lookups`. */
  readonly reads: readonly DeviceArray[];
  /** The arrays that it reads at indices of its own. */
  readonly lookups: readonly DeviceArray[];
  readonly numbers: unknown[];
  /** One without a name, unless a function returns several. The type is as asked, or else that of the widest array. */
  readonly outputs: readonly Output[];
  /** Of a stencil. */
  readonly footprint?: Footprint | undefined;
}

export interface FormulaOptions {
  /** What errors call it. */
  readonly name: string;
  /** The type that the caller asked for, unchecked. */
  readonly type?: unknown;
  /** Makes the type that nobody asked for from that of the widest array. */
  readonly widen?: ((widest: ScalarName) => ScalarName) | undefined;
  /** What the C function gives, if not a value of `type`. `"bool"` makes it a condition. */
  readonly returns?: NumericName | "bool";
  /** For a function. The default is `"record"`. */
  readonly parameters?: ParameterForm;
  /** A function may return a vector, a struct or several outputs, and `type` may name a type for each. */
  readonly anyResult?: boolean;
  /** A function sees the neighbours in each array. */
  readonly isStencil?: boolean | undefined;
  /** The caller's options, for `uses`, `lookup` and `checked`. */
  readonly options?: LookupOptions<Arrays>;
}

export function formula(inputs: CheckedInputs, given: unknown, request: FormulaOptions): Formula {
  if (typeof given === "function") return fromFunction(inputs, given, request);
  const { name, returns, widen, options } = request;
  const expression = checkExpression(name, given);
  if (options?.lookup !== undefined) throw invalid("lookup", options.lookup, `none, or a function as ${name}`);
  const isNamed = request.type !== undefined;
  const type = isNamed
    ? arithmeticType(inputs.gpu, "type", request.type)
    : (widen?.(widestOf(inputs)) ?? widestOf(inputs));
  const [code, numbers] = expressionFormula(inputs, expression, { type, isNamed, returns });
  return { code, numbers, reads: inputs.arrays, lookups: [], outputs: [{ name: undefined, type }] };
}

/** The type of a formula that gives one scalar. */
export function scalarResult({ outputs }: Formula): ScalarName {
  const type = outputs[0]?.type;
  if (isScalar(type)) return type;
  throw invalid(
    "The type of the function's result",
    type,
    "a scalar; return a number, or give op and a tuple as identity",
  );
}

/** Refuses the options of a function when there is none among `given`. */
export function checkFunctionOptions(options: LookupOptions<Arrays>, ...given: unknown[]): void {
  const { uses, precision, checked, lookup, border, seed, stream } = options;
  if ((uses ?? precision ?? checked ?? lookup ?? border ?? seed ?? stream) === undefined) return;
  if (given.some((code) => typeof code === "function")) return;
  for (const key of LOOKUP_KEYS) {
    if (options[key] !== undefined)
      throw invalid(key, options[key], "none, since it is for a function, and not for OpenCL C");
  }
}

function askedTypes(
  { gpu }: CheckedInputs,
  { type, anyResult }: FormulaOptions,
): [Extract<Wanted, { kind: "value" }>["type"], key: string | undefined] {
  if (type === undefined) return [undefined, ""];
  if (!anyResult) return [arithmeticType(gpu, "type", type), type as string];
  if (!isRecord(type) || isStruct(type)) return [elementOf(type).type, typeKey(type as ElementType)];
  const entries = Object.entries(type as object).map(([name, one]) => [name, elementOf(one).type] as const);
  return [Object.fromEntries(entries), JSON.stringify(entries.map(([name, one]) => [name, typeKey(one)]))];
}

function fromFunction(inputs: CheckedInputs, fn: unknown, request: FormulaOptions): Formula {
  const { name: label, parameters = "record", anyResult: several, widen, isStencil, options = {} } = request;
  const named = checkLookups(inputs, options.lookup);
  const lookups = named.map(([, array]) => array);
  const reads = lookups.length > 0 ? inputs.arrays.concat(lookups) : inputs.arrays;
  const translateFor = (result: Wanted, resultKey: readonly unknown[]): Formula => {
    const { code, numbers, outputs, footprint } = functionFormula(
      inputs,
      fn,
      { label, parameters, result, resultKey, lookups: named, isStencil },
      options,
    );
    return { code, numbers, reads, lookups, outputs, footprint };
  };
  if (request.returns === "bool") return translateFor({ kind: "condition" }, []);

  const [type, key] = askedTypes(inputs, request);
  const withFallback = (fallback: ElementType) =>
    translateFor({ kind: "value", type, fallback, several }, [key, typeKey(fallback), several]);
  const widest = fallbackType(reads);
  const fallback = !isScalar(widest) ? widest : parameters === "index" ? "float" : (widen?.(widest) ?? widest);
  const first = withFallback(fallback);
  // Structs alone say nothing of the type of a number, and tsc must be able to tell what it is.
  return isStruct(fallback) && !isStruct(first.outputs[0]?.type) ? withFallback("float") : first;
}
