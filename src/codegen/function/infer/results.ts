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
import type { Contents, Kind, Stored } from "../tree.ts";
import type { Context } from "./context.ts";
import { commonType, isWholeValued } from "./kinds.ts";
import { type StoreCheck, toContents, unpack } from "./places.ts";
import { describe, scalar, type Value } from "./values.ts";

export interface Result extends Output {
  readonly stored: Stored;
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
  const value = given.is === "place" ? unpack(context, given, node) : given;
  const lanes = value.is === "tuple" ? [...value.parts.values()] : [value];
  if (lanes.length > 0 && lanes.every((lane) => lane.is === "scalar")) {
    const held = commonType(
      lanes.map((lane) => scalar(lane, node)),
      node,
    );
    const natural = held.kind === "real" && !held.standIn ? context.real : NATURAL[held.standIn ? "whole" : held.kind];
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
  fallback: ElementType | undefined,
  node: Node,
): Result {
  const type = asked ?? defaultType(context, value, fallback, node);
  const refuseCut: StoreCheck = (lane, { name: scalarName }) => {
    if (lane.kind !== "real" || isWholeValued(lane) || SCALARS[scalarName].range === undefined) return;
    const problem = `${name ?? "its result"} may have a fraction, which the type ${scalarName} would cut off`;
    throw refusal(node, `${problem}. Pass { type: "float" }, or round it, with Math.round or Math.trunc.`);
  };
  const stored = storedType(typeof type === "string" ? (type.replace("half", "float") as NumericName) : type);
  return { name, type, stored, value: toContents(context, value, stored, node, asked ? undefined : refuseCut) };
}

/** `node` is what to show if the value does not fit. */
export function resultsOf(
  context: Context,
  value: Value,
  { type, fallback, several }: WantedValue,
  node: Node,
): Result[] {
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
    return [result(context, undefined, value, askedFor(""), fallback, node)];
  return Array.from(value.parts, ([key, part]) => result(context, key, part, askedFor(key), fallback, node));
}
