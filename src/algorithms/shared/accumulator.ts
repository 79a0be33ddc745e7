// A vector or a struct as the accumulator of `reduce` or `scan`. The caller asks for one by the form of the identity.

import { isRecord } from "../../check.ts";
import { type Code, expressionCode, valueTypeName } from "../../codegen/index.ts";
import { type ComputeDevice, DeviceArray } from "../../compute/index.ts";
import { elementOf, sameType } from "../../compute/internal.ts";
import { failure, invalid } from "../../errors.ts";
import {
  type ElementType,
  type FieldType,
  isScalar,
  isStruct,
  NUMERIC_TYPES,
  type NumericName,
  numericType,
  SCALARS,
  type ScalarName,
  type Struct,
  type ValueOf,
  type VectorName,
} from "../../layout/index.ts";
import { Memo, remember } from "../../memo.ts";
import type { Operator } from "../../plan/index.ts";
import { checkElements } from "./array-checks.ts";
import { checkExpression } from "./expression.ts";
import { checkFunctionOptions, type Formula, formula } from "./formula.ts";
import { type Arrays, fallbackType, functionOperator, type LookupOptions } from "./function.ts";
import { guarded, scalarsIn } from "./guard.ts";
import { type CheckedInputs, checkInputs, type Seen, type StructsOf, type WidestIn } from "./inputs.ts";
import { operatorOf } from "./operator.ts";
import { ownCode } from "./own-code.ts";
import { arithmeticType } from "./scalars.ts";

/** The identity of a vector, as a tuple, or of a struct, as an object. */
export type Identity = readonly [unknown, ...unknown[]] | { readonly [field: string]: unknown };

type ArraysIn<Given> = Given extends DeviceArray ? { x: Given } : Given;

type VectorOf<Scalar, Tuple extends readonly unknown[]> = `${Extract<Scalar, ScalarName>}${Tuple["length"]}`;

/** How tsc finds the type of an accumulator. It mirrors `accumulation`. */
export type AccumulatorType<Given, Lookup, Start, Type, Out> = Extract<
  [Out] extends [never]
    ? [Type] extends [never]
      ? Start extends readonly unknown[]
        ? VectorOf<WidestIn<ArraysIn<Given> & Lookup>, Start>
        : StructsOf<ArraysIn<Given>>
      : [Type, Start] extends [ScalarName, infer Tuple extends readonly unknown[]]
        ? VectorOf<Type, Tuple>
        : Type
    : Out,
  ElementType
>;

/** What a function may return for an accumulator of this type. */
type Returned<Type> = Readonly<ValueOf<Type>>;

/** The options that give `reduce` or `scan` a vector or a struct as its accumulator. */
export interface AccumulatorOptions<Given, Lookup extends Arrays, Start, Type, Accumulator>
  extends LookupOptions<Lookup> {
  /** An associative operator. OpenCL C will do for vectors. */
  readonly op: string | ((a: ValueOf<Accumulator>, b: ValueOf<Accumulator>) => Returned<Accumulator>);
  /** The value that `op` leaves the other operand unchanged by: a tuple for a vector, and an object for a struct. */
  readonly identity: Start;
  /** Makes an accumulator of each element. It is needed unless the one array holds those already. */
  readonly map?: string | ((values: NoInfer<ElementsOf<Given, Lookup>>, i: number) => Returned<Accumulator>);
  /** A struct, a vector type, or the type of a tuple's numbers. The default is the arrays' struct, or their widest scalar. */
  readonly type?: Type;
}

/** What a function sees of one array, or of several by name. */
export type ElementsOf<Given, Lookup> = Given extends DeviceArray<infer Type> ? ValueOf<Type> : Seen<Given, Lookup>;

/** Every work-item of a group has one in local memory, and a slot that the host watches has room for this much. */
const MOST_BYTES = 64;

type Options = LookupOptions<Arrays> & { readonly [Key in "op" | "identity" | "map" | "type" | "out"]?: unknown };

export interface Accumulation {
  readonly inputs: CheckedInputs;
  /** Gives the terms. */
  readonly formula: Pick<Formula, "code" | "reads" | "lookups" | "numbers">;
  readonly operator: Operator;
  /** The operator's. */
  readonly numbers: unknown[];
  /** Of the result. */
  readonly type: ElementType;
}

/** Whether a call's options, which may be anything, ask for a vector or a struct. */
export function hasCompoundIdentity(options: unknown): boolean {
  const identity = (options as Options | null | undefined)?.identity;
  return typeof identity === "object" && identity !== null;
}

/** An array by itself goes by the name `x`. A function then gets its element, and otherwise an object of them. */
export function inputsOf(given: unknown): [CheckedInputs, parameters: "element" | "record"] {
  const isAlone = given instanceof DeviceArray || ArrayBuffer.isView(given);
  return [checkInputs(isAlone ? { x: given } : given), isAlone ? "element" : "record"];
}

export function accumulation(given: unknown, options: Options): Accumulation {
  const { op, identity, map, out } = options;
  checkFunctionOptions(options, op, map);
  const [inputs, parameters] = inputsOf(given);
  const { gpu, arrays } = inputs;
  const asked = options.type ?? (out === undefined ? undefined : checkElements("out", out).type);
  const named = asked === undefined ? undefined : checkType(gpu, elementOf(asked).type, identity);

  let terms: Accumulation["formula"];
  let type: Compound;
  if (typeof map === "function") {
    const request = { name: "map", type: named, anyResult: true, parameters, options };
    const mapping = formula(inputs, map, request);
    const [{ name, type: returned }] = mapping.outputs as [Formula["outputs"][number]];
    if (name !== undefined) throw invalid("type", undefined, "the struct() of the objects that map returns");
    if (isScalar(returned)) throw invalid("The type of map's result", returned, "a tuple or an object, as identity is");
    [terms, type] = [mapping, checkType(gpu, returned, identity)];
  } else if (map === undefined && parameters === "element") {
    const [x] = arrays as [DeviceArray];
    type = named ?? checkType(gpu, x.type, identity);
    terms = { code: conversion(x.type, type), reads: [x], lookups: [], numbers: [] };
  } else {
    type = named ?? checkType(gpu, fallbackType(arrays), identity);
    if (isStruct(type)) throw invalid("map", map, "a function, since the accumulator is a struct");
    const scalar = numericType("type", type).scalar.name;
    terms = formula(inputs, map, { name: "map", type: scalar, returns: heldAs(type) as NumericName, options });
  }
  const [operator, numbers] = compoundOperator(gpu, type, options, named !== undefined);
  return { inputs, formula: terms, operator, numbers, type };
}

type Compound = VectorName | Struct;

/** Vectors of halves are held as floats. */
const heldAs = (type: ElementType): ElementType =>
  isStruct(type) ? type : (valueTypeName(type, "float") as NumericName);

/** The accumulator's type, if the device can work in it. A scalar stands for a vector as long as the identity. */
function checkType(gpu: ComputeDevice, given: ElementType, identity: unknown): Compound {
  if (isScalar(given) && isRecord(identity)) throw invalid("type", given, "a struct(), since identity is an object");
  const type = (isScalar(given) ? `${given}${(identity as unknown[]).length}` : given) as Compound;
  if (typeof type === "string" && !NUMERIC_TYPES.has(type))
    throw invalid("identity", identity, "2, 3, 4, 8 or 16 numbers; for any other count, pass a struct() as type");
  const { name, byteSize } = elementOf(heldAs(type));
  if (byteSize > MOST_BYTES) {
    const problem = `An accumulator may take ${MOST_BYTES} bytes, and a ${name} takes ${byteSize}`;
    throw failure("InvalidArgument", `${problem}. Use narrower numbers, or split it over several calls.`);
  }
  for (const [, scalar] of scalarsIn(type)) arithmeticType(gpu, "type", scalar);
  return type;
}

/** Makes accumulators of an array's own elements. */
function conversion(from: ElementType, to: Compound): Code {
  const [x, result] = [heldAs(from), heldAs(to)];
  if (sameType(x, result)) return ownCode({ x }, result, "x");
  const [fromWidth, toWidth] = [from, to].map((type) => NUMERIC_TYPES.get(type as string)?.width);
  if (fromWidth !== undefined && fromWidth === toWidth) return ownCode({ x }, result, `convert_${result}(x)`);
  throw invalid("map", undefined, `a function that makes a ${elementOf(to).name} of each ${elementOf(from).name}`);
}

/** For an integer, an infinity in the identity stands for that end of its range. */
function withinRanges(type: FieldType, given: unknown): unknown {
  if (isScalar(type)) return (SCALARS[type].range ?? [])[[-Infinity, Infinity].indexOf(given as number)] ?? given;
  if (typeof given !== "object" || given === null) return given;
  if (isStruct(type)) {
    const fields = Object.entries(given).map(([name, value]) => {
      return [name, Object.hasOwn(type.fields, name) ? withinRanges(type.fields[name] as FieldType, value) : value];
    });
    return Object.fromEntries(fields);
  }
  const element = typeof type === "string" ? numericType("type", type).scalar.name : type[0];
  return "length" in given ? Array.from(given as unknown[], (value) => withinRanges(element, value)) : given;
}

const expressions = new Memo<Code>();
const guards = new WeakMap<Code, Code>();

function compoundOperator(
  gpu: ComputeDevice,
  type: Compound,
  options: Options,
  isNamed: boolean,
): [Operator, unknown[]] {
  const held = heldAs(type);
  const values = withinRanges(type, options.identity);
  const bytes = elementOf(held).encodeOne("identity", values) as Uint8Array;
  const identity = isStruct(type) ? bytes : (values as number[]);
  const { code, numbers } = callersOperator(gpu, type, options, isNamed);

  // Kernels join two identities where they have no elements. A weighted mean would then divide 0 by 0.
  const skipping = remember(guards, code, () =>
    guarded(code, (call, [a, b]) => {
      const isIdentity = scalarsIn(type).map(([path]) => `(${a}${path} == identity${path})`);
      return `if (${isIdentity.join(" & ")}) return ${b}; return ${call};`;
    }),
  );
  return [operatorOf(held, skipping, identity), [...numbers, identity]];
}

function callersOperator(gpu: ComputeDevice, type: Compound, options: Options, isNamed: boolean) {
  const { op } = options;
  if (typeof op === "function") return functionOperator(gpu, type, op, options, isNamed);
  if (isStruct(type)) throw invalid("op", op, "a function, since the accumulator is a struct");
  const [text, resultType] = [checkExpression("op", op), heldAs(type) as string];
  const inputs = ["a", "b"].map((name) => ({ name, type: resultType }));
  const key = expressions.key().and(resultType).and(text);
  return { code: key.remember(() => expressionCode({ inputs, resultType, text, isUntrusted: true })), numbers: [] };
}
