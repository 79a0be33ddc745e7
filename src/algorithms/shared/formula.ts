// What to calculate from a call's inputs at each index: a TypeScript function, or an expression in OpenCL C.

import { isRecord } from "../../check.ts";
import type { Code, Output, Wanted } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { elementOf } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import { type ElementType, isStruct, type NumericName, type ScalarName } from "../../layout/index.ts";
import { checkExpression, expressionCode, widestOf } from "./expression.ts";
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
import { arithmeticType, isScalar, typeKey, valueType } from "./scalars.ts";
import type { WalkedArray } from "./walk.ts";

/** A formula with the inputs of one call. */
export interface Formula {
  readonly code: Code;
  readonly arrays: readonly WalkedArray[];
  /** The arrays that it reads at indices of its own. */
  readonly lookups: readonly DeviceArray[];
  /** For the code's parameters. */
  readonly values: readonly unknown[];
  /** One without a name, unless a function returns several. The type is as asked, or else that of the widest array. */
  readonly outputs: readonly Output[];
}

export interface FormulaOptions {
  /** What errors call it. */
  readonly name: string;
  /** The type that the caller asked for, unchecked. */
  readonly type?: unknown;
  /** What the C function gives, if not a value of `type`. `"bool"` makes it a condition. */
  readonly returns?: NumericName | "bool";
  /** For a function. The default is `"record"`. */
  readonly parameters?: ParameterForm;
  /** A function may return a vector, a struct or several outputs, and `type` may name a type for each. */
  readonly anyResult?: boolean;
  /** The caller's options, for `uses`, `lookup` and `checked`. */
  readonly options?: LookupOptions<Arrays>;
}

const names: Record<WalkedArray["role"], string[]> = { read: [], write: [] };

/** A formula's arrays under the names that its code knows them by: in0, in1... or out0, out1... */
export function numbered(role: WalkedArray["role"], arrays: readonly DeviceArray[]): WalkedArray[] {
  const [known, walked] = [names[role], [] as WalkedArray[]];
  for (const array of arrays) {
    // Made once, since strings that are the same object compare fastest.
    known[walked.length] ??= `${role === "read" ? "in" : "out"}${walked.length}`;
    walked.push({ name: known[walked.length] as string, array, role });
  }
  return walked;
}

export function formula(inputs: CheckedInputs, given: unknown, request: FormulaOptions): Formula {
  const arrays = numbered("read", inputs.arrays);
  if (typeof given === "function") return fromFunction(inputs, given, request, arrays);
  const { gpu } = inputs;
  const expression = checkExpression(request.name, given);
  if (request.options?.lookup !== undefined)
    throw invalid("lookup", request.options.lookup, `none, or a function as ${request.name}`);
  const type = request.type === undefined ? widestOf(inputs) : arithmeticType(gpu, "type", request.type);
  const [code, values] = expressionCode(inputs, expression, type, request.returns ?? valueType(gpu, type));
  return { code, values, arrays, lookups: [], outputs: [{ name: undefined, type }] };
}

/** The type of a formula that gives one scalar. */
export function scalarResult({ outputs }: Formula): ScalarName {
  const type = outputs[0]?.type;
  if (isScalar(type)) return type;
  throw invalid("The type of the function's result", type, "a scalar; return a number");
}

/** Refuses the options of a function when there is none among `given`. */
export function checkFunctionOptions(options: LookupOptions<Arrays>, ...given: unknown[]): void {
  if ((options.uses ?? options.precision ?? options.checked ?? options.lookup) === undefined) return;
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

function fromFunction(
  inputs: CheckedInputs,
  fn: unknown,
  request: FormulaOptions,
  arrays: readonly WalkedArray[],
): Formula {
  const { name: label, parameters = "record", anyResult: several, options = {} } = request;
  const named = checkLookups(inputs, options.lookup);
  const lookups = named.map(([, array]) => array);
  const translateFor = (result: Wanted, resultKey: readonly unknown[]): Formula => {
    const { code, values, outputs } = functionFormula(
      inputs,
      fn,
      { label, parameters, result, resultKey, lookups: named },
      options,
    );
    return { code, values, arrays, lookups, outputs };
  };
  if (request.returns === "bool") return translateFor({ kind: "condition" }, []);

  const [type, key] = askedTypes(inputs, request);
  const withFallback = (fallback: ElementType) =>
    translateFor({ kind: "value", type, fallback, several }, [key, typeKey(fallback), several]);
  const widest = fallbackType(inputs.arrays.concat(lookups));
  const fallback = parameters === "index" && !isStruct(widest) ? "float" : widest;
  const first = withFallback(fallback);
  // Structs alone say nothing of the type of a number, and tsc must be able to tell what it is.
  return isStruct(fallback) && !isStruct(first.outputs[0]?.type) ? withFallback("float") : first;
}
