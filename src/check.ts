import { choices, failure, invalid, show } from "./errors.ts";

// Checks on callers' plain values. Each returns the value, or throws an InvalidArgument that names it.

export function integer(name: string, value: unknown, min = 0, max: number = Number.MAX_SAFE_INTEGER): number {
  if (Number.isInteger(value) && (value as number) >= min && (value as number) <= max) return value as number;
  throw invalid(name, value, `an integer from ${min} to ${max === Number.MAX_SAFE_INTEGER ? "2^53 - 1" : max}`);
}

/** The entry of `table` that a caller named. */
export function choice<T>(name: string, value: unknown, table: Readonly<Record<string, T>>): T {
  if (typeof value === "string" && Object.hasOwn(table, value)) return table[value] as T;
  throw invalid(name, value, `one of ${choices(Object.keys(table))}`);
}

/** A string that C will see whole. */
export function text(name: string, value: unknown): string {
  if (typeof value === "string" && !value.includes("\0")) return value;
  throw invalid(name, value, "a string without NUL characters");
}

/** A boolean option; false when absent. */
export function flag(name: string, value: unknown): boolean {
  if (value === undefined || typeof value === "boolean") return value === true;
  throw invalid(name, value, "true or false");
}

export function callable<F>(name: string, value: F): F {
  if (typeof value === "function") return value;
  throw invalid(name, value, "a function");
}

/** An array of at least `minLength` items, each passed through `item`. Holes count as undefined. */
export function listOf<T, U>(
  name: string,
  value: readonly T[],
  item: (value: T, name: string) => U,
  minLength = 0,
): U[] {
  if (!Array.isArray(value) || value.length < minLength) {
    throw invalid(name, value, minLength > 0 ? `an array of at least ${minLength}` : "an array");
  }
  const items: U[] = [];
  for (let index = 0; index < value.length; index++) items.push(item(value[index] as T, `${name}[${index}]`));
  return items;
}

/** Whether a value can be an object of names. Lists, typed arrays, promises, handles and device arrays cannot. */
export function isRecord(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Object.prototype || prototype === null) return true;
  return !Array.isArray(value) && !(Symbol.toStringTag in value) && !(Symbol.dispose in value);
}

/** Refuses arguments after the last that a function takes, which would otherwise be ignored in silence. */
export function noMore(call: string, extra: readonly unknown[], advice: string): void {
  if (extra.every((value) => value === undefined)) return;
  throw failure("InvalidArgument", `${call} was given an argument too many, ${show(extra[0])}. ${advice}.`);
}

/** An object of options. A misspelt one would otherwise be ignored in silence. */
export function checkKeys<T extends object>(name: string, value: T, keys: readonly (keyof T & string)[]): T {
  if (!isRecord(value)) {
    throw invalid(name, value, `an object with some of ${choices(keys)}`);
  }
  for (const key in value) {
    if (!keys.includes(key)) throw invalid(`A key of ${name}`, key, `one of ${choices(keys)}`);
  }
  return value;
}

/** Host memory for the length of one call. */
export function hostView<View extends ArrayBufferView>(name: string, value: View): View {
  if (!ArrayBuffer.isView(value)) throw invalid(name, value, "a typed array");
  const { buffer } = value;
  if ((buffer as ArrayBuffer).detached) {
    throw failure("InvalidArgument", `${name} is detached: it was transferred or unmapped. Pass a live typed array.`);
  }
  return value;
}

/** That `byteSize` bytes at `byteOffset` lie within `name`, which has `capacity` bytes. */
export function within(name: string, capacity: number, byteOffset: number, byteSize: number): void {
  if (byteOffset + byteSize <= capacity) return;
  throw failure(
    "InvalidArgument",
    `${byteSize} bytes at byte ${byteOffset} reach past the end of ${name}, which has ${capacity} bytes. ` +
      "Use a smaller count or offset, or more memory.",
  );
}

/** One to three integers, padded to three. */
export function triple(name: string, value: readonly number[], min: number): [number, number, number] {
  const [x = min, y = min, z = min, extra] = listOf(name, value, (entry, label) => integer(label, entry, min), 1);
  if (extra !== undefined) throw invalid(name, value, "an array of 1 to 3 integers");
  return [x, y, z];
}

/** Keys and values that an extension defines, passed to the driver as they are. */
export type Properties = readonly (readonly [key: number, value: number | bigint])[];

export function properties(value: Properties = []): (number | bigint)[] {
  return listOf("properties", value, (pair, name) => {
    if (!Array.isArray(pair) || pair.length !== 2) throw invalid(name, pair, "a [key, value] pair");
    return [integer(`${name}[0]`, pair[0], 1), typeof pair[1] === "bigint" ? pair[1] : integer(`${name}[1]`, pair[1])];
  }).flat();
}
