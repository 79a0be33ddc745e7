// Takes a snapshot of a function and its `uses`, without parsing either. This runs at every call of an algorithm, so it
// only classifies the values: numbers become arguments, and everything else goes into the key of the translation.

import { failure, invalid } from "../../errors.ts";
import { isStruct } from "../../layout/index.ts";
import { LIMITS } from "./limits.ts";

/** Gives what a function needs from outside itself, as in `() => ({ gelu, gain })`. */
export type Uses = () => Readonly<Record<string, unknown>>;

/** All that the generated code may assume about a number that arrives as an argument. */
export type NumberClass = "int" | "whole" | "real" | "bigint" | "negativeBigint" | "largeBigint";

export interface Captured {
  /** How messages name the function, such as "map's function". */
  readonly label: string;
  readonly text: string;
  /** The text of `uses`, which has the names that the function knows the values by. */
  readonly usesText: string | undefined;
  readonly values: Readonly<Record<string, unknown>>;
  /** The present numbers in `uses`, nested ones included, in order. */
  readonly numbers: readonly (number | bigint)[];
  /** Short, and equal for two captures only if one translation serves both. */
  readonly key: string;
}

const MOST_TEXTS = 4096;

interface Text {
  readonly key: string;
  /** Positions in `numbers` of those that size an array, so that their values decide the code. */
  readonly sizes: number[];
}

const texts = new Map<string, Text>();
let nextText = 0;
const NO_VALUES = {};
const NO_NUMBERS: readonly number[] = [];
const textOf = Function.prototype.toString;

function intern(text: string): Text {
  let found = texts.get(text);
  if (found === undefined) {
    if (texts.size === MOST_TEXTS) texts.clear();
    found = { key: `f${nextText++}`, sizes: [] };
    texts.set(text, found);
  }
  return found;
}

export function classOfNumber(value: number | bigint): NumberClass {
  if (typeof value === "bigint") return value < 0n ? "negativeBigint" : value < 2n ** 63n ? "bigint" : "largeBigint";
  if (Object.is(value | 0, value)) return "int";
  return Number.isSafeInteger(value) && value !== 0 ? "whole" : "real";
}

function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

function tableKey(name: string, table: ArrayLike<unknown>, depth: number): string {
  if (table.length > LIMITS.tableNumbers || depth > LIMITS.usesDepth) {
    const most = `at most ${LIMITS.tableNumbers} numbers, in at most ${LIMITS.usesDepth} dimensions`;
    throw invalid(`${name} in uses`, table, `${most}. Pass a larger table as a DeviceArray`);
  }
  if (!Array.isArray(table)) return `${table.constructor.name}${Bun.hash(table as Uint8Array)}`;
  let key = "[";
  for (const entry of table) {
    if (typeof entry === "number") key += Object.is(entry, -0) ? "-0," : `${entry},`;
    else if (typeof entry === "bigint") key += `${entry}n,`;
    else if (isTable(entry)) key += tableKey(name, entry, depth + 1);
    else throw invalid(`An entry of ${name} in uses`, entry, "a number, a bigint, or an array of them");
  }
  return `${key}]`;
}

export function isTable(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView));
}

function valuesKey(values: Record<string, unknown>, numbers: (number | bigint)[], depth: number): string {
  let key = "";
  for (const name in values) {
    const value = values[name];
    // The text of `uses` has the outermost names.
    key += depth === 0 ? "," : `,${JSON.stringify(name)}`;
    if (typeof value === "number" || typeof value === "bigint") {
      numbers.push(value);
      key += classOfNumber(value);
    } else if (typeof value === "function") key += intern(textOf.call(value)).key;
    else if (typeof value === "boolean") key += value;
    else if (isTable(value)) key += `#${Bun.hash(tableKey(name, value, 1))}`;
    else if (isStruct(value)) key += intern(value.declaration).key;
    else if (isPlainObject(value) && depth < LIMITS.usesDepth) key += `{${valuesKey(value, numbers, depth + 1)}}`;
    else {
      const kinds = "a number, a bigint, a boolean, a function, an array of numbers, or a plain object of those";
      throw invalid(`${name} in uses`, value, `${kinds}. Pass a DeviceArray as an input`);
    }
  }
  return key;
}

export function capture(label: string, fn: unknown, uses?: Uses): Captured {
  if (typeof fn !== "function") throw invalid(label, fn, "a function");
  const text = textOf.call(fn);
  const own = intern(text);
  if (uses === undefined) {
    return { label, text, usesText: undefined, values: NO_VALUES, numbers: NO_NUMBERS, key: own.key };
  }
  const values = typeof uses === "function" ? uses() : undefined;
  if (!isPlainObject(values)) throw invalid("uses", uses, "a function that gives an object, such as () => ({ gain })");
  const usesText = textOf.call(uses);
  const numbers: (number | bigint)[] = [];
  let key = own.key + intern(usesText).key + valuesKey(values, numbers, 0);
  if (numbers.length > LIMITS.usedNumbers) {
    const problem = `uses has ${numbers.length} numbers, and the most is ${LIMITS.usedNumbers}`;
    throw failure("InvalidArgument", `${problem}. Put them in an array.`);
  }
  for (const position of own.sizes) key += `=${numbers[position]}`;
  return { label, text, usesText, values, numbers, key };
}

/** Notes that the code depends on the value of one of `numbers`. Later captures have that value in their key. */
export function markAsSize({ text }: Captured, position: number): void {
  const { sizes } = intern(text);
  if (!sizes.includes(position)) sizes.push(position);
}
