import { isOpenCLError } from "../../errors.ts";
import { decodeString, decodeWord, decodeWords, type QueryName, query, type Subject } from "../../ffi/index.ts";

// Each object's queries are one table, from which its info type derives.

type Decoder<T = unknown> = (bytes: Uint8Array) => T;

/** A field with a version is absent on older drivers, and wherever the driver declines to answer. */
type Field = readonly [parameter: number, decode: Decoder, since?: number];
type InfoTable = Readonly<Record<string, Field>>;

export type Info<Table extends InfoTable> = {
  readonly [Name in keyof Table as Table[Name]["length"] extends 2 ? Name : never]: ReturnType<Table[Name][1]>;
} & {
  readonly [Name in keyof Table as Table[Name]["length"] extends 2 ? never : Name]?: ReturnType<Table[Name][1]>;
};

export function readInfo<Name extends QueryName, Table extends InfoTable>(
  name: Name,
  subject: Subject<Name>,
  table: Table,
  version: number,
): Info<Table> {
  const info: Record<string, unknown> = {};
  for (const [field, [parameter, decode, since]] of Object.entries(table)) {
    if (since !== undefined && version < since) continue;
    try {
      info[field] = decode(query(name, subject, parameter));
    } catch (thrown) {
      if (since === undefined || !isOpenCLError(thrown)) throw thrown;
    }
  }
  return info as Info<Table>;
}

/** 1.2 from "OpenCL 1.2 CUDA". */
export function versionIn(text: string): number {
  return Number(/\d+\.\d+/.exec(text)?.[0] ?? 1);
}

/** Any unsigned integer: the answer's length tells 32 bits from 64. */
export const number: Decoder<number> = decodeWord;
export const signed: Decoder<number> = (bytes) => number(bytes) | 0;
export const numbers: Decoder<number[]> = decodeWords;
export const boolean: Decoder<boolean> = (bytes) => number(bytes) !== 0;
export const string: Decoder<string> = (bytes) => decodeString(bytes).trim();
/** NVIDIA's clock counts from 1970, which is past 2^53 nanoseconds. */
export const nanoseconds: Decoder<bigint> = (bytes) => new DataView(bytes.buffer).getBigUint64(0, true);
export const spaced: Decoder<string[]> = (bytes) => string(bytes).split(/\s+/).filter(Boolean);
export const separated: Decoder<string[]> = (bytes) =>
  string(bytes)
    .split(/\s*;\s*/)
    .filter(Boolean);

/** A cl_version, as "major.minor.patch". */
export const packedVersion: Decoder<string> = (bytes) => {
  const packed = number(bytes);
  return `${packed >>> 22}.${(packed >>> 12) & 0x3ff}.${packed & 0xfff}`;
};

const NAME_VERSION_BYTES = 68;

/** An array of cl_name_version. */
export const namedVersions: Decoder<{ name: string; version: string }[]> = (bytes) =>
  Array.from({ length: bytes.length / NAME_VERSION_BYTES }, (_, index) => {
    const entry = bytes.subarray(index * NAME_VERSION_BYTES, (index + 1) * NAME_VERSION_BYTES);
    return { name: string(entry.subarray(4)), version: packedVersion(entry.subarray(0, 4)) };
  });

export function nameOf<Name extends string>(table: Readonly<Record<Name, number>>, value: number): Name | undefined {
  return (Object.keys(table) as Name[]).find((name) => table[name] === value);
}

/** An enumeration, by its names in `table`. A vendor's own value is "other". */
export function oneOf<Name extends string>(table: Readonly<Record<Name, number>>): Decoder<Name | "other"> {
  return (bytes) => nameOf(table, signed(bytes)) ?? "other";
}

/** A bit field, as the names in `table` whose bits are set. */
export function someOf<Name extends string>(table: Readonly<Record<Name, number>>): Decoder<Name[]> {
  return (bytes) => (Object.keys(table) as Name[]).filter((name) => number(bytes) & table[name]);
}
