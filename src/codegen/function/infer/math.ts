// The functions of `Math`.

import type { Node } from "acorn";
import { refusal } from "../refusal.ts";
import { constant, type Expression, isWholeValued, type Origin, operation, read } from "../tree.ts";
import type { Context } from "./context.ts";
import { call, commonType, REAL, realType, toNumber, WHOLE, WHOLE_REAL, wrap } from "./kinds.ts";
import { binary, wholeDivision } from "./operators.ts";
import { scalar, type Value } from "./values.ts";

type MathFunction = (context: Context, args: Expression[], node: Node) => Expression;
type Pair = [Expression, Expression];

/** OpenCL has these under the same names, with the same answers for zeros, infinities and NaN. */
const SAME =
  "acos acosh asin asinh atan atan2 atanh cbrt cos cosh exp expm1 log log10 log1p log2 sin sinh sqrt tan tanh";

const whole = (op: Parameters<typeof operation>[0], ...operands: Expression[]) => operation(op, WHOLE, operands);

/** Each way to round: its function of a real, and what it makes of a quotient of whole numbers. */
const ROUNDINGS: Readonly<
  Record<string, readonly [string, (a: Expression, b: Expression, twice: Origin) => Expression]>
> = {
  floor: ["js_floor", (a, b) => whole("floorDivide", a, b)],
  trunc: ["js_trunc", (a, b) => whole("/", a, b)],
  ceil: ["js_ceil", (a, b) => whole("negate", whole("floorDivide", whole("negate", a), b))],
  round: [
    "js_round",
    (a, b, twice) =>
      whole("floorDivide", whole("+", operation("*", WHOLE, [constant(2), a], twice), b), whole("*", constant(2), b)),
  ],
};

function rounding([name, ofQuotient]: (typeof ROUNDINGS)[string]): MathFunction {
  return (context, args, node) => {
    const value = args[0] as Expression;
    if (isWholeValued(value)) return value;
    // Past 2^52, JavaScript's quotient may itself round to a half. So twice the dividend must not overflow.
    const twice = { site: `${context.site(node)}*`, node };
    if (value.quotient === undefined || context.facts.holdings.has(twice.site)) return call(name, [value], WHOLE_REAL);
    return wholeDivision(context, value.quotient, node, "js_as_quotient", (a, b) => ofQuotient(a, b, twice));
  };
}

function extreme(op: "min" | "max"): MathFunction {
  return (_context, args, node) => {
    const type = { ...commonType(args, node), mayBeBoolean: false };
    return args.reduce((a, b) => (type.kind === "whole" ? whole(op, a, b) : call(`js_${op}`, [a, b], type)));
  };
}

const FUNCTIONS: Readonly<Record<string, MathFunction>> = {
  ...Object.fromEntries(SAME.split(" ").map((name) => [name, (_: Context, args: Expression[]) => call(name, args)])),
  ...Object.fromEntries(Object.entries(ROUNDINGS).map(([name, ways]) => [name, rounding(ways)])),
  min: extreme("min"),
  max: extreme("max"),
  abs(_context, args) {
    const value = args[0] as Expression;
    return value.kind === "whole" ? whole("abs", value) : call("fabs", args, realType(args));
  },
  sign(_context, args) {
    const value = args[0] as Expression;
    if (value.kind === "whole") return whole("max", whole("min", value, constant(1)), constant(-1));
    return call("js_sign", args, WHOLE_REAL);
  },
  hypot: (_context, args) => (args.length === 1 ? call("fabs", args) : args.reduce((a, b) => call("hypot", [a, b]))),
  pow: (context, args, node) => binary(context, "**", ...(args as Pair), node),
  imul: (_context, args) => wrap(whole("*", ...args.map((value) => wrap(value, 32, true))), 32, true),
  clz32: (_context, args) => whole("clz", wrap(args[0] as Expression, 32, false)),
  fround: (_context, args) => call("js_fround", args, realType(args)),
  f16round: (_context, args) => call("js_f16round", args, realType(args)),
};

/** It counts as data that a float holds, so that arithmetic on it is fast. */
function random(context: Context, node: Node): Expression {
  if (!context.startGenerator()) {
    throw refusal(node, "Math.random goes by the index, and this function has none. Call it in map or in a kernel.");
  }
  const result = { name: "random", type: REAL, isMutable: false, hasNarrowData: true, isDrawn: true };
  context.emit({ is: "random", result });
  return read(result);
}

const ANY_COUNT = new Set(["min", "max", "hypot"]);

export function mathMember(context: Context, name: string): Value | undefined {
  if (!Object.hasOwn(Math, name)) return undefined;
  const native = Reflect.get(Math, name) as number | ((...args: number[]) => number);
  if (typeof native === "number") return constant(native);
  const call = (values: readonly Value[], node: Node): Value => {
    if (name === "random") return random(context, node);
    const translate = FUNCTIONS[name];
    if (translate === undefined) throw refusal(node, `a device has no Math.${name}. Add the numbers in a loop.`);
    if (!ANY_COUNT.has(name) && values.length !== native.length) {
      throw refusal(node, `Math.${name} is given ${values.length} arguments. Give it ${native.length}.`);
    }
    const args = values.map((value) => toNumber(scalar(value, node), node));
    const known = args.flatMap((value) => (value.op === "constant" ? [value.value as number] : []));
    return known.length === args.length ? constant(native(...known)) : translate(context, args, node);
  };
  return { is: "builtin", call };
}
