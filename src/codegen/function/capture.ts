// Takes a snapshot of a function and its `uses`, without parsing either. This runs at every call of an algorithm, so it
// only classifies the values: numbers become arguments, and everything else goes into the key of the translation.

import { callable } from "../../check.ts";
import { invalid, type OpenCLError } from "../../errors.ts";
import { isStruct, type Struct } from "../../layout/index.ts";
import { LIMITS } from "./limits.ts";
import { formOf, isTable, type TableForm } from "./tables.ts";

/** Gives what a function needs from outside itself, as in `() => ({ gelu, gain })`. */
export type Uses = () => Readonly<Record<string, unknown>>;

/** All that the generated code may assume about a number that arrives as an argument. */
export type NumberClass = (typeof NUMBER_CLASSES)[number];

export const NUMBER_CLASSES = ["int", "whole", "real", "bigint", "negativeBigint", "largeBigint"] as const;

/** An object in `uses`, or the one that `uses` itself gives. */
export interface UsedObject {
  readonly is: "object";
  readonly object: object;
  readonly fields: readonly (readonly [key: string, Used])[];
}

/** A function, with what each of its `uses` gave. A name in its text can mean nothing but these. */
export interface UsedFunction {
  readonly is: "function";
  readonly text: string;
  /** The text of `uses` has the names that the function knows the values by. */
  readonly uses: { readonly text: string; readonly values: UsedObject }[];
}

export type Used =
  | UsedObject
  | UsedFunction
  /** One of `Captured.numbers`. */
  | { readonly is: "number"; readonly position: number }
  | { readonly is: "boolean"; readonly value: boolean }
  /** Its numbers are part of the code, unless it is one of `Captured.tables`, or a list of some of `numbers`. */
  | {
      readonly is: "table";
      readonly table: ArrayLike<unknown>;
      readonly form: TableForm;
      readonly position?: number;
      readonly items?: readonly Used[];
    }
  | { readonly is: "struct"; readonly struct: Struct }
  /** An enum or a module has much that a device cannot take, which is an error only if the function reaches for it. */
  | { readonly is: "unusable"; readonly error: () => OpenCLError };

export interface Captured {
  /** How messages name the function, such as "map's function". */
  readonly label: string;
  readonly function: UsedFunction;
  /** The present numbers in `uses`, those of objects and helpers included. */
  readonly numbers: readonly (number | bigint)[];
  /** The arrays in `uses` that go to the device in buffers. */
  readonly tables: readonly ArrayLike<unknown>[];
  /** Short, and equal for two captures only if one translation serves both. */
  readonly key: string;
}

const ownUses = new WeakMap<object, Uses>();

/**
 * Gives a function its own `uses`, so that a device can call it wherever it goes. It is still an ordinary function.
 *
 * @example const scale = (k: number) => deviceFunction((x: number) => k * x, () => ({ k }));
 */
export function deviceFunction<F extends (...args: never[]) => unknown>(fn: F, uses?: Uses): F {
  callable("The first argument", fn);
  if (uses !== undefined) ownUses.set(fn, checkUses(uses));
  return fn;
}

const USES_FORM = "a function that gives an object, such as () => ({ gain })";

function checkUses(uses: Uses): Uses {
  if (typeof uses === "function") return uses;
  throw invalid("uses", uses, USES_FORM);
}

const MOST_TEXTS = 4096;

interface Text {
  readonly key: string;
  /** Positions in `numbers` of those that size an array, so that their values decide the code. */
  readonly sizes: number[];
}

const texts = new Map<string, Text>();
let nextText = 0;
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
  if ((value | 0) === value && (value !== 0 || 1 / value > 0)) return "int";
  return Number.isSafeInteger(value) && value !== 0 ? "whole" : "real";
}

/** A module's namespace counts as one. */
function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Reflect.get(value, Symbol.toStringTag) === "Module";
}

/** A table of more numbers than the first goes in a buffer. So does any, once `uses` has given as many as the second. */
const [SMALL_TABLE, ROOM_FOR_TABLES] = [16, 32];

function textOfTable(table: ArrayLike<unknown>): string {
  const textOf = (entry: unknown) =>
    isTable(entry) ? textOfTable(entry) : Object.is(entry, -0) ? "-0" : `${entry}${(typeof entry)[0]}`;
  return `[${Array.from(table, textOf)}]`;
}

const AS_ARRAY = "A DeviceArray goes in the option lookup, or among a kernel's parameters";
const TABLE = `at most ${LIMITS.tableNumbers} numbers or bigints, in at most ${LIMITS.usesDepth} dimensions. ${AS_ARRAY}`;
const KINDS = `a number, a bigint, a boolean, a function, an array of numbers, or a plain object of those. ${AS_ARRAY}`;

class Snapshot {
  key = "";
  readonly numbers: (number | bigint)[] = [];
  readonly tables: ArrayLike<unknown>[] = [];
  /** Helpers may share a helper, or name each other. Each is taken once. */
  #helpers: Map<object, [UsedFunction, order: number]> | undefined;

  function(fn: object, uses?: Uses): UsedFunction {
    const text = textOf.call(fn);
    const used: UsedFunction = { is: "function", text, uses: [] };
    const own = ownUses.get(fn);
    this.key += intern(text).key;
    if (own) {
      this.#helpers ??= new Map();
      this.#helpers.set(fn, [used, this.#helpers.size]);
      this.#addUses(used, own);
    }
    if (uses !== undefined) this.#addUses(used, checkUses(uses));
    return used;
  }

  #addUses(used: UsedFunction, uses: Uses): void {
    const [text, given] = [textOf.call(uses), uses()];
    if (!isPlainObject(given)) throw invalid("uses", uses, USES_FORM);
    this.key += intern(text).key;
    const values = this.#object(given, 0);
    for (const [, value] of values.fields) if (value.is === "unusable") throw value.error();
    used.uses.push({ text, values });
  }

  #object(object: Record<string, unknown>, depth: number): UsedObject {
    const fields: [string, Used][] = [];
    this.key += "{";
    for (const name of Object.keys(object)) {
      // The text of `uses` has the outermost names.
      this.key += depth === 0 ? "," : `,${JSON.stringify(name)}`;
      fields.push([name, this.#value(name, object[name], depth)]);
    }
    this.key += "}";
    return { is: "object", object, fields };
  }

  #value(name: string, value: unknown, depth: number): Used {
    if (typeof value === "number" || typeof value === "bigint") {
      this.key += classOfNumber(value);
      return { is: "number", position: this.numbers.push(value) - 1 };
    }
    if (typeof value === "function") {
      const [known, order] = this.#helpers?.get(value) ?? [];
      if (known) this.key += `^${order}`;
      return known ?? this.function(value);
    }
    if (typeof value === "boolean") {
      this.key += value;
      return { is: "boolean", value };
    }
    if (isStruct(value)) {
      this.key += intern(value.declaration).key;
      return { is: "struct", struct: value };
    }
    if (isPlainObject(value) && depth < LIMITS.usesDepth) return this.#object(value, depth + 1);
    const form = isTable(value) ? formOf(value) : undefined;
    if (form) return this.#table(name, value as ArrayLike<unknown>, form);
    return { is: "unusable", error: () => invalid(`${name} in uses`, value, isTable(value) ? TABLE : KINDS) };
  }

  #table(name: string, table: ArrayLike<unknown>, form: TableForm): Used {
    const { count, shape, holds, isFrozen } = form;
    if (!isFrozen && count <= SMALL_TABLE && (count === 0 || this.numbers.length + count <= ROOM_FOR_TABLES)) {
      this.key += "[";
      const items = Array.from(table, (item) => this.#value(name, item, 0));
      this.key += "]";
      return { is: "table", table, form, items };
    }
    const isInBuffer = !isFrozen && shape !== undefined && holds !== undefined;
    this.key += isInBuffer ? `[${shape} ${holds}]` : `#${Bun.hash(textOfTable(table))}`;
    return isInBuffer
      ? { is: "table", table, form, position: this.tables.push(table) - 1 }
      : { is: "table", table, form };
  }
}

export function capture(label: string, fn: unknown, uses?: Uses): Captured {
  if (typeof fn !== "function") throw invalid(label, fn, "a function");
  const snapshot = new Snapshot();
  const used = snapshot.function(fn, uses);
  let { key, numbers, tables } = snapshot;
  if (numbers.length > 0) for (const position of intern(used.text).sizes) key += `=${numbers[position]}`;
  return { label, function: used, numbers, tables, key };
}

/** Notes that the code depends on the value of one of `numbers`. Later captures have that value in their key. */
export function markAsSize(captured: Captured, position: number): void {
  const { sizes } = intern(captured.function.text);
  if (!sizes.includes(position)) sizes.push(position);
}
