// Chooses the types of what a function returns, and converts it to them.

import type { Node } from "acorn";
import { choices } from "../../../errors.ts";
import {
  type ElementType,
  isElementType,
  isStruct,
  NUMERIC_TYPES,
  type NumericName,
  SCALARS,
} from "../../../layout/index.ts";
import { refusal } from "../refusal.ts";
import { storedType } from "../stored.ts";
import type { Output, Wanted } from "../translate.ts";
import { type Contents, type Expression, isWholeValued, type Kind } from "../tree.ts";
import { isBitwise } from "./bitwise.ts";
import type { Context } from "./context.ts";
import { hold } from "./hold.ts";
import { commonType } from "./kinds.ts";
import { type StoreCheck, toContents, unpack } from "./places.ts";
import { describe, scalar, type Value } from "./values.ts";
import { fresh } from "./variables.ts";

export interface Result extends Output {
  readonly value: Contents;
}

type WantedValue = Extract<Wanted, { kind: "value" }>;

const NATURAL: Readonly<Record<Kind, NumericName>> = { boolean: "uchar", whole: "int", real: "float", bigint: "long" };

function isShapedLike(value: Value, type: ElementType | undefined): boolean {
  if (!isStruct(type) || value.is !== "object") return false;
  const fields = Object.keys(type.fields);
  return fields.length === value.parts.size && fields.every((field) => value.parts.has(field));
}

function defaultType(context: Context, given: Value, fallback: ElementType | undefined, node: Node): ElementType {
  if (given.is === "place" && given.type.is === "struct") return given.type.struct;
  if (fallback && isShapedLike(given, fallback)) return fallback;
  const value = unpack(context, given, node);
  const lanes = value.is === "tuple" ? [...value.parts.values()] : [value];
  if (lanes.length > 0 && lanes.every((lane) => lane.is === "scalar")) {
    const held = commonType(
      lanes.map((lane) => scalar(lane, node)),
      node,
    );
    const natural = NATURAL[held.kind === "real" && held.isWhole ? "whole" : held.kind];
    const name = NUMERIC_TYPES.get(fallback as string)?.scalar.name ?? natural;
    const type = value.is === "tuple" ? `${name}${lanes.length}` : name;
    if (NUMERIC_TYPES.has(type)) return type as NumericName;
  }
  const advice =
    value.is === "object" ? "Pass its struct() as type." : "Return a number, or an array of 2, 3, 4, 8 or 16.";
  throw refusal(node, `it returns ${describe(value)}. ${advice}`);
}

function result(
  context: Context,
  name: string | undefined,
  value: Value,
  asked: ElementType | undefined,
  { fallback, wraps }: WantedValue,
  node: Node,
): Result {
  const type = asked ?? defaultType(context, value, fallback, node);
  const keepWhole: StoreCheck = (lane, { name: scalarName }) => {
    if (SCALARS[scalarName].range === undefined || lane.kind === "boolean") return lane;
    if (lane.kind === "real" && !isWholeValued(lane)) {
      const problem = `${name ?? "its result"} may have a fraction, which the type ${scalarName} would cut off`;
      // A float would round what 32 bits hold.
      const real = SCALARS[scalarName].byteSize > 2 && context.facts.precision !== "float" ? "double" : "float";
      throw refusal(node, `${problem}. Pass { type: "${real}" }, or round it, with Math.round or Math.trunc.`);
    }
    if (wraps || isBitwise(lane, scalarName, context.statements)) return lane;
    const value = hold(context, lane, name ?? "result");
    context.emit({ is: "fit", value, type: scalarName, name: name ?? "the result" });
    return fresh(context, value) as Expression;
  };
  return { name, type, value: toContents(context, value, storedType(type), node, asked ? undefined : keepWhole) };
}

/** `node` is what to show if the value does not fit. */
export function resultsOf(context: Context, value: Value, wanted: WantedValue, node: Node): Result[] {
  const { type, fallback, several } = wanted;
  const isStructValue = isShapedLike(value, isElementType(type) ? type : type ? undefined : fallback);
  const named = isElementType(type) ? {} : (type ?? {});
  const keys = value.is === "object" && several && !isStructValue && !isStruct(type) ? [...value.parts.keys()] : [];
  const stray = Object.keys(named).find((key) => !keys.includes(key));
  if (stray !== undefined) {
    throw refusal(
      node,
      `the options name the output ${stray}, but it returns ${keys.length > 0 ? choices(keys) : describe(value)}. Make them agree.`,
    );
  }
  const askedFor = (key: string) => (isElementType(type) ? type : Object.hasOwn(named, key) ? named[key] : undefined);
  if (value.is !== "object" || keys.length === 0)
    return [result(context, undefined, value, askedFor(""), wanted, node)];
  return Array.from(value.parts, ([key, part]) => result(context, key, part, askedFor(key), wanted, node));
}
