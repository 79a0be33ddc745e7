// A formula that is given as an expression in OpenCL C.

import { type Code, expressionFunction, makeCode } from "../../codegen/index.ts";
import { type ComputeDevice, DeviceArray } from "../../compute/index.ts";
import { failure, invalid } from "../../errors.ts";
import { checkIdentifier, type ScalarName } from "../../layout/index.ts";
import { Memo } from "../../memo.ts";
import { checkArray } from "./array-checks.ts";
import type { CheckedInputs } from "./inputs.ts";
import { arithmeticType, hasDoubles, isFloat, scalarValue, valueType, wider } from "./scalars.ts";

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
export function widestOf({ gpu, entries }: CheckedInputs): ScalarName {
  let widest: ScalarName = "char";
  for (const [name, value] of entries) {
    if (value instanceof DeviceArray && value.type !== widest)
      widest = wider(widest, arithmeticType(gpu, "type", checkArray(name, value).type));
  }
  return widest;
}

/** One input of the C function. */
interface Parameter {
  readonly name: string;
  readonly type: ScalarName;
  readonly isArray: boolean;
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
): [ScalarName, number | bigint] {
  if (typeof given === "number" || typeof given === "bigint") {
    const least = typeof given === "bigint" ? "long" : isFloat(around) ? "float" : "int";
    const type = least === "long" && isFloat(around) ? least : wider(around, least);
    return [type, scalarValue(name, given, type, () => `, or a typed scalar such as { float: ${given} }`)];
  }
  return typedScalar(gpu, name, given);
}

export function typedScalar(gpu: ComputeDevice, name: string, given: unknown): [ScalarName, number | bigint] {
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

const codes = new Memo<Code>();

/**
 * The code of an expression over `inputs`, and the values of its scalars. Plain numbers follow `result`, and the C
 * function gives `returns`.
 */
export function expressionCode(
  inputs: CheckedInputs,
  expression: string,
  result: ScalarName,
  returns: string,
): [Code, unknown[]] {
  const { gpu, entries } = inputs;
  const around = wider(result, widestOf(inputs));
  const values: unknown[] = [];
  const parameters: Parameter[] = [];
  const through = result === "half" && returns === valueType(gpu, result) ? "rounded_to_odd" : "";
  let key = codes.key().and(expression).and(returns).and(through);
  for (const [name, given] of entries) {
    const isArray = given instanceof DeviceArray;
    const [natural, value] = isArray ? [given.type as ScalarName] : scalarInput(gpu, name, given, around);
    const losesDigits =
      natural === "float" && Number.isSafeInteger(given) && Math.abs(given as number) >= FLOAT_WHOLE_LIMIT;
    const type = losesDigits ? exactType(inputs, expression, result) : valueType(gpu, natural);
    const isWidened = losesDigits && type !== "float";
    if (!isArray) values.push(value);
    parameters.push({ name, type, isArray, isWidened });
    key = key.and(name).and(type).and(isArray).and(isWidened);
  }
  return [key.remember(() => codeFor(parameters, expression, returns, through)), values];
}

function codeFor(parameters: readonly Parameter[], expression: string, resultType: string, through: string): Code {
  for (const { name } of parameters) checkIdentifier("An input's name", name);
  const index = INDEX.test(expression) && parameters.every(({ name }) => name !== "i") ? ["long i"] : [];
  const source = (typeOf: (parameter: Parameter) => string): string => {
    const list = [...index, ...parameters.map((parameter) => `${typeOf(parameter)} ${parameter.name}`)];
    return expressionFunction(resultType, "expression", list.join(", "), expression, through);
  };
  const sources = [source(({ type }) => type)];
  // A call such as fmax(score, limit) needs both of one type, and there the number can only be meant as a float.
  if (parameters.some(({ isWidened }) => isWidened))
    sources.push(source(({ type, isWidened }) => (isWidened ? "float" : type)));
  let [arrays, scalars] = [0, 0];
  const names = parameters.map(({ isArray }) => (isArray ? `in${arrays++}` : `scalar${scalars++}`));
  return makeCode({
    sources,
    name: "expression",
    resultType,
    arguments: [...index.map(() => "index"), ...names],
    parameters: parameters.flatMap(({ type, isArray }, at) => (isArray ? [] : [[type, names[at] as string] as const])),
  });
}
