// The global names of JavaScript that a function may use.

import type { Node } from "acorn";
import { SCALARS } from "../../../layout/index.ts";
import { quote, refusal } from "../refusal.ts";
import { constant, type Expression, operation } from "../tree.ts";
import { typedArray, unfilledArray } from "./arrays.ts";
import { atomicsMember } from "./atomics.ts";
import type { Context } from "./context.ts";
import { hold } from "./hold.ts";
import { BIGINT, BOOLEAN, call, convert, toBoolean, toNumber, toWhole, WHOLE, WHOLE_REAL, wrap } from "./kinds.ts";
import { mathMember } from "./math.ts";
import { unpack } from "./places.ts";
import { type Builtin, describe, isCompound, NOTHING, plainText, scalar, tuple, type Value } from "./values.ts";

function ofOne(translate: (value: Expression, node: Node) => Expression, member?: Builtin["member"]): Builtin {
  const call: Builtin["call"] = (args, node) => {
    if (args.length !== 1) throw refusal(node, `${quote(node)} has ${args.length} arguments. Give it one.`);
    return translate(scalar(args[0], node), node);
  };
  return { is: "builtin", call, member };
}

function namespace(member: Builtin["member"]): Builtin {
  const call: Builtin["call"] = (_args, node) => {
    throw refusal(node, "this is not a function. Call one of its members.");
  };
  return { is: "builtin", call, member };
}

/** The tests of `Number`, with their functions of a real. */
const TESTS = { isNaN: "isnan", isFinite: "isfinite", isInteger: "js_is_integer", isSafeInteger: "js_is_safe_integer" };

function test(context: Context, name: keyof typeof TESTS, value: Expression): Expression {
  if (value.op === "constant") return constant(Number[name](value.value));
  if (value.kind !== "real" && value.kind !== "whole") return constant(false);
  // A quotient of floats may round to a whole number though there is a remainder.
  const [dividend, given] = (name.endsWith("Integer") && value.quotient) || [];
  if (dividend && given) {
    const divisor = hold(context, given, "divisor");
    const divides = operation("==", BOOLEAN, [operation("%", WHOLE, [dividend, divisor]), constant(0)]);
    return operation("&&", BOOLEAN, [operation("!=", BOOLEAN, [divisor, constant(0)]), divides]);
  }
  return call(TESTS[name], [value], BOOLEAN);
}

function number(context: Context): Builtin {
  const member = (name: string): Value | undefined => {
    if (Object.hasOwn(TESTS, name)) return ofOne((value) => test(context, name as keyof typeof TESTS, value));
    const value = Reflect.get(Number, name);
    return typeof value === "number" && name !== "length" ? constant(value) : undefined;
  };
  return ofOne((value, node) => {
    if (value.kind !== "bigint") return { ...toNumber(value, node), mayBeBoolean: false };
    if (value.op === "constant") return constant(Number(value.value));
    const origin = context.origin(node);
    return context.facts.holdings.has(origin.site)
      ? convert(value, WHOLE_REAL)
      : operation("convert", WHOLE, [value], origin);
  }, member);
}

function bigint(context: Context): Builtin {
  const lowBits =
    (isSigned: boolean): Builtin["call"] =>
    ([count, given], node) => {
      const bits =
        count?.is === "scalar" && count.op === "constant" && count.kind === "whole" ? (count.value as number) : 0;
      const value = scalar(given, node);
      if (bits >= 1 && bits <= 64 && value.kind === "bigint") return wrap(value, bits, isSigned, BIGINT);
      throw refusal(node, "this needs a constant from 1 to 64, and a bigint. Give it those.");
    };
  return ofOne(
    (value, node) => (value.kind === "bigint" ? value : convert(toWhole(context, value, node), BIGINT)),
    (name) =>
      name === "asIntN" || name === "asUintN" ? { is: "builtin", call: lowBits(name === "asIntN") } : undefined,
  );
}

function printed(context: Context, given: Value, node: Node): readonly (string | Expression)[] {
  const value = unpack(context, given, node);
  if (value.is === "text") return value.pieces;
  if (value.is === "scalar") return value.kind === "bigint" ? [value, "n"] : [value];
  if (!isCompound(value))
    throw refusal(node, `console.log cannot print ${describe(value)} on a device. Print numbers.`);
  context.spend("expressions", value.parts.size, node);
  const parts = [...value.parts].flatMap(([key, part], index) => [
    `${index === 0 ? "" : ", "}${value.is === "object" ? `${key}: ` : ""}`,
    ...printed(context, part, node),
  ]);
  return value.is === "object" ? ["{ ", ...parts, " }"] : ["[ ", ...parts, " ]"];
}

/** NVIDIA's printf takes no more. */
const MOST_PRINTED = 32;

function consoleLog(context: Context): Builtin {
  const call: Builtin["call"] = (args, node) => {
    const pieces = args.flatMap((value, index) => [index === 0 ? "" : " ", ...printed(context, value, node)]);
    if (pieces.filter((piece) => typeof piece !== "string").length > MOST_PRINTED) {
      throw refusal(node, `console.log prints at most ${MOST_PRINTED} numbers on a device. Split it.`);
    }
    context.emit({ is: "print", pieces });
    return NOTHING;
  };
  return { is: "builtin", call };
}

/** With `--keep-names`, Bun gives each inner function its name in this way. */
const KEEPING_NAMES = namespace((name) => {
  const call: Builtin["call"] = ([target, key], node) => {
    if (target?.is === "closure" && plainText(key) === "name") return target;
    throw refusal(node, "a device cannot define a property. Write it in the object's literal.");
  };
  return name === "defineProperty" ? { is: "builtin", call } : undefined;
});

function typedArrays(element: Parameters<typeof typedArray>[1]): (context: Context) => Builtin {
  return (context) => ({
    is: "builtin",
    call: (args, node) => typedArray(context, element, args, node),
    member: (name) =>
      name === "of"
        ? { is: "builtin", call: (args, node) => typedArray(context, element, [tuple(args)], node) }
        : undefined,
  });
}

const GLOBALS: Readonly<Record<string, (context: Context) => Value>> = {
  undefined: () => NOTHING,
  NaN: () => constant(NaN),
  Infinity: () => constant(Infinity),
  isNaN: (context) => ofOne((value, node) => test(context, "isNaN", toNumber(value, node))),
  isFinite: (context) => ofOne((value, node) => test(context, "isFinite", toNumber(value, node))),
  Math: (context) => namespace((name) => mathMember(context, name)),
  Atomics: (context) => namespace((name) => atomicsMember(context, name)),
  console: (context) => namespace((name) => (name === "log" ? consoleLog(context) : undefined)),
  Object: () => KEEPING_NAMES,
  Reflect: () => KEEPING_NAMES,
  Number: number,
  BigInt: bigint,
  Boolean: () => ofOne(toBoolean),
  Array: (context) => ({ is: "builtin", call: (args, node) => unfilledArray(context, args, node) }),
  Uint8ClampedArray: typedArrays({ is: "scalar", name: "uchar", clamps: true }),
  ...Object.fromEntries(
    Object.values(SCALARS).map(({ name, array }) => [array.name, typedArrays({ is: "scalar", name })]),
  ),
};

export function globalValue(context: Context, name: string): Value | undefined {
  return Object.hasOwn(GLOBALS, name) ? GLOBALS[name]?.(context) : undefined;
}
