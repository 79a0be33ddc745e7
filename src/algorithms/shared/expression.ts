// A formula that is given as an expression in OpenCL C.

import { type Code, type ExpressionInput, expressionCode, makeCode, type Site } from "../../codegen/index.ts";
import { type ComputeDevice, DeviceArray } from "../../compute/index.ts";
import { failure, invalid } from "../../errors.ts";
import { checkIdentifier, isScalar, SCALARS, type ScalarName } from "../../layout/index.ts";
import { Memo } from "../../memo.ts";
import { hasDoubles, valueType } from "../../plan/index.ts";
import { scalarAdvice } from "./advice.ts";
import { checkArray } from "./array-checks.ts";
import type { CheckedInputs } from "./inputs.ts";
import { arithmeticType, isFloat, scalarValue, sizeOf, wider } from "./scalars.ts";

/** Compilers recurse once for each operator, and Intel's overflows the stack of a thread at about 3,000. */
const MOST_OPERATORS = 2048;

export function checkExpression(name: string, given: unknown): string {
  if (typeof given !== "string" || given.trim() === "") {
    throw invalid(name, given, "a function, or an expression in OpenCL C");
  }
  if (given.length > MOST_OPERATORS && (given.match(/[-+*/%<>=!~&|^?,(]/g)?.length ?? 0) > MOST_OPERATORS) {
    const problem = `${name} has more than ${MOST_OPERATORS} operators, which can crash a driver's compiler`;
    throw failure("InvalidArgument", `${problem}. Split it over several calls, or write a function with a loop.`);
  }
  return given;
}

/** The element type that wins in mixed arithmetic among some arrays of scalars. */
export function widestOf({ gpu, entries, arrays }: CheckedInputs): ScalarName {
  let widest: ScalarName | undefined;
  for (const array of arrays) {
    const given = array.type;
    if (given === widest) continue;
    if (!isScalar(given)) checkArray(entries.find(([, value]) => value === array)?.[0] as string, array);
    const type = arithmeticType(gpu, "type", given);
    widest = wider(widest ?? type, type);
  }
  return widest ?? "char";
}

interface Parameter extends ExpressionInput {
  readonly type: ScalarName;
  /** It is a number that would lose digits as a `float`, and so has a wider type. */
  readonly isWidened?: boolean;
}

/** A `float` holds every whole number below this. */
const FLOAT_WHOLE_LIMIT = 2 ** 24;

const INDEX = /\bi\b/;

/** A plain number takes the type of the arithmetic around it, so that its value hardly ever forces a new program. */
function scalarInput(
  gpu: ComputeDevice,
  name: string,
  given: unknown,
  around: ScalarName,
  { returns }: Outcome,
): [ScalarName, number | bigint] {
  if (typeof given === "number" || typeof given === "bigint") {
    const least = typeof given === "bigint" ? "long" : isFloat(around) ? "float" : "int";
    const type = least === "long" && isFloat(around) ? least : wider(around, least);
    return [type, scalarValue(name, given, type, () => scalarAdvice(given, returns === undefined))];
  }
  return typedScalar(gpu, name, given);
}

export function typedScalar(gpu: ComputeDevice, name: string, given: unknown): [ScalarName, number | bigint] {
  if (Array.isArray(given)) checkArray(name, given);
  const [only, ...more] = typeof given === "object" && given !== null ? Object.entries(given) : [];
  if (only === undefined || more.length > 0) {
    throw invalid(name, given, "a DeviceArray, a number, a bigint or a typed scalar such as { uint: 7 }");
  }
  const type = arithmeticType(gpu, `The type of ${name}`, only[0]);
  const value = scalarValue(name, only[1], type);
  return [type, type === "half" ? Math.f16round(value as number) : value];
}

/**
 * The type for a large whole number that may meet integers, such as an id beside an array of scores. A `double` is
 * exact, and divides as the `float` would. A `long` is exact too, but not where the expression divides.
 */
function exactType({ gpu, arrays }: CheckedInputs, expression: string, result: ScalarName): ScalarName {
  const hasIntegers =
    !isFloat(result) || INDEX.test(expression) || arrays.some(({ type }) => !isFloat(type as ScalarName));
  if (!hasIntegers) return "float";
  return hasDoubles(gpu) ? "double" : expression.includes("/") ? "float" : "long";
}

/** What becomes of an expression's value. */
export interface Outcome {
  readonly type: ScalarName;
  /** The caller has named the type, so a value wraps into it. */
  readonly isNamed: boolean;
  /** The C type to give, if not the one that holds `type`. */
  readonly returns?: string | undefined;
}

const codes = new Memo<Code>();

/** The code of an expression over `inputs`, and the values of its scalars. Plain numbers follow the outcome's type. */
export function expressionFormula(inputs: CheckedInputs, expression: string, outcome: Outcome): [Code, unknown[]] {
  const { gpu, entries } = inputs;
  const { type: result, isNamed, returns } = outcome;
  const around = wider(result, widestOf(inputs));
  const numbers: unknown[] = [];
  const parameters: Parameter[] = [];
  let key = codes.key().and(expression).and(result).and(valueType(gpu, result)).and(isNamed).and(returns);
  for (const [name, given] of entries) {
    const isArray = given instanceof DeviceArray;
    const [natural, value] = isArray ? [given.type as ScalarName] : scalarInput(gpu, name, given, around, outcome);
    const losesDigits =
      natural === "float" && Number.isSafeInteger(given) && Math.abs(given as number) >= FLOAT_WHOLE_LIMIT;
    const held = natural === "half" && around !== "half" ? "float" : valueType(gpu, natural);
    const type = losesDigits ? exactType(inputs, expression, result) : held;
    const isWidened = losesDigits && type !== "float";
    if (!isArray) numbers.push(value);
    parameters.push({ name, type, role: isArray ? "element" : "scalar", isWidened });
    key = key.and(name).and(type).and(isArray).and(isWidened);
  }
  return [key.remember(() => formulaCode(gpu, parameters, expression, outcome)), numbers];
}

function formulaCode(gpu: ComputeDevice, given: readonly Parameter[], expression: string, outcome: Outcome): Code {
  for (const { name } of given) checkIdentifier("An input's name", name);
  const hasIndex = INDEX.test(expression) && given.every(({ name }) => name !== "i");
  const parameters: Parameter[] = hasIndex ? [...given, { name: "i", type: "long", role: "index" }] : [...given];
  const code = callersCode(gpu, parameters, expression, outcome);
  if (!parameters.some(({ isWidened }) => isWidened)) return code;
  // A call such as fmax(score, limit) needs both of one type, and there the number can only be meant as a float.
  const narrowed = parameters.map((each): Parameter => (each.isWidened ? { ...each, type: "float" } : each));
  const other = callersCode(gpu, narrowed, expression, outcome);
  return code.isUntrusted ? makeCode({ ...code, sources: [...code.sources, ...other.sources] }) : code;
}

export function callersCode(gpu: ComputeDevice, given: readonly Parameter[], text: string, outcome: Outcome): Code {
  const { type, isNamed, returns } = outcome;
  const resultType = returns ?? valueType(gpu, type);
  const isUntrusted = !isPlainArithmetic(text, given);
  // Sums and products of 32-bit integers would overflow in C itself, and mean the same in 64 bits.
  const wraps = isNamed && !isFloat(type) && sizeOf(type) <= 4;
  const widens =
    !wraps && !isUntrusted && /^[^/]*[-+*][^/]*$/.test(text) && given.every((input) => !isFloat(input.type));
  const inputs = given.map(
    (input): Parameter =>
      widens && sizeOf(input.type) === 4 ? { ...input, type: type === "ulong" ? type : "long" } : input,
  );
  if (isNamed || returns !== undefined || !mayNotFit(text, inputs, type)) {
    const through = type === "half" && returns === undefined ? (["rounded_to_odd"] as const) : undefined;
    return expressionCode({ inputs, resultType, text, through, isUntrusted });
  }
  const [least, most] = SCALARS[type].range as readonly [number | bigint, number | bigint];
  const problem = `The value of ${JSON.stringify(text)} does not fit the type ${type}, which it got from its inputs`;
  const fix = mayBeReal(text, inputs)
    ? `Pass { type: "${hasDoubles(gpu) ? "double" : "float"}" } to keep it, or { type: "${type}" } to convert it as C does`
    : `Pass { type: "long" } to keep it, or { type: "${type}" } to wrap it`;
  const sites: Site[] = [{ message: `${problem}. ${fix}.` }];
  return expressionCode({
    inputs,
    resultType,
    text,
    through: ["js_fit", `${BigInt(least) + 1n}l - 1`, `${most}ul`, "js_checked"],
    sites,
    isUntrusted,
  });
}

function mayBeReal(text: string, inputs: readonly Parameter[]): boolean {
  return inputs.some(({ type }) => isFloat(type)) || /\.\d|\d\.|\b\d+e[-+]?\d|float|double|M_|INFINITY|NAN/.test(text);
}

/** Whether C works an expression out in a wider type than `type`. What bitwise operators give may wrap. */
function mayNotFit(text: string, inputs: readonly Parameter[], type: ScalarName): boolean {
  if (isFloat(type) || /~|<</.test(text)) return false;
  if (mayBeReal(text, inputs)) return true;
  if (sizeOf(type) === 8) return false;
  if (inputs.some((input) => input.name === text.trim() && input.type === type)) return false;
  return sizeOf(type) < 4 || inputs.some((input) => sizeOf(input.type) === 8) || /long|\du?l|\d{10}/i.test(text);
}

const REAL_FUNCTIONS = /^(exp|exp2|log|log2|log1p|r?sqrt|fabs|floor|ceil|sin|cos|tan|tanh|erf)$/;
const TOKENS = /\d+\.\d*f?|(?:0|[1-9]\d{0,8})\b|\w+|\+\+|--|[<>=!]=|\S/g;

/**
 * Whether an expression is sure to compile, so that a scope need not build it alone to have its errors come from the
 * call. Each real becomes R, each integer N and each function F, and then the rules of arithmetic must leave one value.
 */
function isPlainArithmetic(text: string, inputs: readonly Parameter[]): boolean {
  let form = text.replace(TOKENS, (token) => {
    const type = inputs.find(({ name }) => name === token)?.type;
    if (type !== undefined) return isFloat(type) ? "R" : "N";
    if (/^(\d+\.\d*f?|0|[1-9]\d{0,8})$/.test(token)) return token.includes(".") ? "R" : "N";
    return REAL_FUNCTIONS.test(token) ? "F" : /^([-+*/()])$/.test(token) ? token : "?";
  });
  for (let before = ""; form !== before; ) {
    before = form;
    form = form
      .replace(/ /g, "")
      .replace(/F\(R\)|R[-+*/][RN]|N[-+*/]R/g, "R")
      .replace(/N[-+*/]N/g, "N");
    form = form.replace(/(?<![FRN)])(?:\(([RN])\)|-([RN]))/g, "$1$2");
  }
  return form === "R" || form === "N";
}
