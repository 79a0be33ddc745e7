// The functions of `Math`.

import type { Node } from "acorn";
import { refusal } from "../refusal.ts";
import { constant, type Expression, operation } from "../tree.ts";
import type { Context } from "./context.ts";
import { hold } from "./hold.ts";
import {
  call,
  commonType,
  convert,
  demandIfRounded,
  exactQuotient,
  isWholeValued,
  REAL,
  standInFor,
  toNumber,
  WHOLE,
  wrap,
} from "./kinds.ts";
import { binary, wholeDivision } from "./operators.ts";
import { scalar, type Value } from "./values.ts";

type MathFunction = (context: Context, args: Expression[], node: Node) => Expression;
type Pair = [Expression, Expression];

/** OpenCL has these under the same names, with the same answers for zeros, infinities and NaN. */
const SAME =
  "acos acosh asin asinh atan atan2 atanh cbrt cos cosh exp expm1 log log10 log1p log2 sin sinh sqrt tan tanh";

const whole = (op: Parameters<typeof operation>[0], ...operands: Expression[]) => operation(op, WHOLE, operands);

/** Each way to round: its function of a real, and what it makes of a quotient of whole numbers. */
const ROUNDINGS: Readonly<Record<string, readonly [string, (context: Context, ...operands: Pair) => Expression]>> = {
  floor: ["floor", (_, a, b) => whole("floorDivide", a, b)],
  trunc: ["trunc", (_, a, b) => whole("/", a, b)],
  ceil: ["ceil", (_, a, b) => whole("negate", whole("floorDivide", whole("negate", a), b))],
  round: [
    "js_round",
    (context, a, b) => {
      const divisor = hold(context, b, "divisor");
      return whole("floorDivide", whole("+", whole("*", constant(2), a), divisor), whole("*", constant(2), divisor));
    },
  ],
};

function rounding([name, ofQuotient]: (typeof ROUNDINGS)[string]): MathFunction {
  return (context, args, node) => {
    const value = args[0] as Expression;
    if (isWholeValued(value)) {
      // A power is whole only if its exponent is not negative, which is looked into once it has to be exact.
      demandIfRounded(context, value);
      return value;
    }
    const quotient = exactQuotient(context, value);
    if (quotient) {
      const ifZero = (a: Expression) => operation("*", REAL, [convert(a, REAL), constant(Infinity)]);
      return wholeDivision(context, quotient, node, (a, b) => ofQuotient(context, a, b), ifZero);
    }
    if (context.real === "double")
      return call(name, [value], { kind: "real", standIn: { sources: [], mayRound: false } });
    return fromReal(context, name, value, node);
  };
}

/** A function that takes a real to a whole number, or to NaN. */
function fromReal(context: Context, name: string, value: Expression, node: Node): Expression {
  const site = context.site(node);
  context.roundings.add(site);
  return context.facts.exact.has(site)
    ? convert(call(name, [value]), WHOLE)
    : call(name, [value], standInFor(site, false));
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
    return value.kind === "whole" ? whole("abs", value) : call("fabs", args, { kind: "real", standIn: value.standIn });
  },
  sign(context, args, node) {
    const value = args[0] as Expression;
    if (value.kind === "whole") return whole("max", whole("min", value, constant(1)), constant(-1));
    return fromReal(context, "js_sign", value, node);
  },
  hypot: (_context, args) => (args.length === 1 ? call("fabs", args) : args.reduce((a, b) => call("hypot", [a, b]))),
  pow: (context, args, node) => binary(context, "**", ...(args as Pair), node),
  imul: (context, args) => wrap(context, whole("*", ...args.map((value) => wrap(context, value, 32, true))), 32, true),
  clz32: (context, args) => whole("clz", wrap(context, args[0] as Expression, 32, false)),
  fround: (_context, args) => call("js_fround", args),
  f16round: (_context, args) => call("js_f16round", args),
};

const ANY_COUNT = new Set(["min", "max", "hypot"]);

export function mathMember(context: Context, name: string): Value | undefined {
  if (!Object.hasOwn(Math, name)) return undefined;
  const native = Reflect.get(Math, name) as number | ((...args: number[]) => number);
  if (typeof native === "number") return constant(native);
  const call = (values: readonly Value[], node: Node): Value => {
    const translate = FUNCTIONS[name];
    if (translate === undefined) {
      const advice = name === "random" ? "Fill an array with random(), and pass that." : "Add the numbers in a loop.";
      throw refusal(node, `a device has no Math.${name}. ${advice}`);
    }
    if (!ANY_COUNT.has(name) && values.length !== native.length) {
      throw refusal(node, `Math.${name} is given ${values.length} arguments. Give it ${native.length}.`);
    }
    const args = values.map((value) => toNumber(scalar(value, node), node));
    const known = args.flatMap((value) => (value.op === "constant" ? [value.value as number] : []));
    return known.length === args.length ? constant(native(...known)) : translate(context, args, node);
  };
  return { is: "builtin", call };
}
