// The arrays of numbers in `uses`. Their numbers are arguments, so new ones compile nothing. Only a frozen one, or one
// too irregular for memory, is part of the code.

import { numericType, type ScalarName, scalarOfArray, type TypedArray } from "../../layout/index.ts";
import { LIMITS } from "./limits.ts";

export function isTable(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView));
}

/** What a table's code may depend on. */
export interface TableForm {
  readonly count: number;
  /** Undefined if its rows differ in length. */
  readonly shape: readonly number[] | undefined;
  /** The integer type that holds all its numbers, "whole" past 32 bits, or "real". Undefined if none of those does. */
  readonly holds: ScalarName | "whole" | "real" | undefined;
  readonly isFrozen: boolean;
}

function holding(numbers: readonly (number | bigint)[]): TableForm["holds"] {
  if (numbers.every((each) => typeof each === "bigint")) {
    return (["long", "ulong"] as const).find((type) =>
      numbers.every((each) => each === BigInt[type === "long" ? "asIntN" : "asUintN"](64, each)),
    );
  }
  if (!numbers.every((each) => typeof each === "number")) return undefined;
  if (numbers.every((each) => Object.is(each | 0, each))) return "int";
  if (numbers.every((each) => Object.is(each >>> 0, each))) return "uint";
  return numbers.every((each) => Number.isSafeInteger(each) && !Object.is(each, -0)) ? "whole" : "real";
}

/** Undefined for a table that is too large, or that holds anything but numbers. */
export function formOf(table: ArrayLike<unknown>): TableForm | undefined {
  const scalar = scalarOfArray(table);
  const count = table.length;
  if (count > LIMITS.tableNumbers) return undefined;
  if (scalar) return { count, shape: [count], holds: scalar.range ? scalar.name : "real", isFrozen: false };
  let [level, shape, isFrozen] = [[table] as unknown[], [] as number[] | undefined, true];
  for (let depth = 0; level.some(isTable); depth++) {
    const size = isTable(level[0]) ? level[0].length : -1;
    const next = level.reduce((sum: number, row) => sum + (isTable(row) ? Math.max(row.length, 1) : 1), 0);
    if (depth === LIMITS.usesDepth || next > LIMITS.tableNumbers) return undefined;
    if (!level.every((row) => isTable(row) && row.length === size)) shape = undefined;
    shape?.push(size);
    isFrozen &&= level.every((row) => !isTable(row) || (Array.isArray(row) && Object.isFrozen(row)));
    level = level.flatMap((row) => (isTable(row) ? Array.from(row) : [row]));
  }
  if (!level.every((each) => typeof each === "number" || typeof each === "bigint")) return undefined;
  return { count: level.length, shape, holds: holding(level), isFrozen };
}

export function numbersIn(table: ArrayLike<unknown>): ArrayLike<number | bigint> {
  return Array.isArray(table) && isTable(table[0])
    ? table.flatMap((row) => Array.from(numbersIn(row)))
    : (table as number[]);
}

/** A table as an argument: its numbers as they were at the call, for the device to keep in a buffer. */
export class TableArgument {
  readonly contents: TypedArray;
  /** The same for the same bytes. */
  readonly key: string;

  constructor(table: ArrayLike<unknown>, type: string) {
    const { array, byteSize, range } = numericType("type", type).scalar;
    const numbers = numbersIn(table);
    this.contents = new array(numbers.length);
    this.contents.set((range && byteSize === 8 ? Array.from(numbers, BigInt) : numbers) as never);
    this.key = `uses ${this.contents.byteLength} ${Bun.hash(this.contents as Uint8Array)}`;
  }
}
