// The header's length in 8 bytes, the header as JSON, and then the arrays, with no gaps between them.

import { isRecord } from "../../check.ts";
import { invalid, show } from "../../errors.ts";
import { savedRecord } from "../download.ts";
import { plainReader } from "../readers.ts";
import { badFile, cutShort, type Source } from "../source.ts";
import { byteSizeOf, checkedByteSize, type Encoding, type StoredArray } from "../stored.ts";
import { OR_THE_OTHERS, uploadRecord } from "../upload.ts";
import type { Format } from "./format.ts";
import { notOfFormat, TELLING_BYTES } from "./mistaken.ts";

const METADATA = "__metadata__";
/** The format's own limit. */
const MOST_HEADER_BYTES = 100_000_000;

/** A sign, an exponent and `digits` bits of fraction. `special` gives the values that are not finite. */
function float8(digits: number, bias: number, special: (bits: number) => number | false): Encoding {
  const finite = (bits: number): number => {
    const [exponent, fraction] = [(bits & 127) >> digits, (bits % 2 ** digits) / 2 ** digits];
    return exponent === 0 ? fraction * 2 ** (1 - bias) : (1 + fraction) * 2 ** (exponent - bias);
  };
  return {
    type: "uchar",
    float(bits) {
      const value = special(bits);
      return (bits < 128 ? 1 : -1) * (value === false ? finite(bits) : value);
    },
  };
}

/** `save` takes the first that has an array's type. */
// biome-ignore format: a table
const DTYPES = new Map(Object.entries<Encoding>({
  I8: { type: "char" }, I16: { type: "short" }, I32: { type: "int" }, I64: { type: "long" },
  U8: { type: "uchar" }, U16: { type: "ushort" }, U32: { type: "uint" }, U64: { type: "ulong" },
  F16: { type: "half" }, F32: { type: "float" }, F64: { type: "double" }, C64: { type: "float2" },
  BOOL: { type: "uchar" },
  BF16: { type: "ushort", float: "bfloat16" },
  F8_E4M3: float8(3, 7, (bits) => (bits & 127) === 127 && NaN),
  F8_E5M2: float8(2, 15, (bits) => (bits & 127) >= 124 && (bits & 3 ? NaN : Infinity)),
  F8_E4M3FNUZ: float8(3, 8, (bits) => bits === 128 && NaN),
  F8_E5M2FNUZ: float8(2, 16, (bits) => bits === 128 && NaN),
  F8_E8M0: { type: "uchar", float: (bits) => (bits === 255 ? NaN : 2 ** (bits - 127)) },
}));

interface Entry {
  readonly dtype: string;
  readonly shape: readonly number[];
  readonly data_offsets: readonly [start: number, end: number];
}

const wrongHeader = (label: string, how: string) => badFile(label, `its header is wrong: ${how}. Save it again`);

async function readHeader(source: Source): Promise<[entries: [string, Entry][], dataStart: number]> {
  const { label, size } = source;
  const start = Buffer.from(await source.read(0, Math.min(size, TELLING_BYTES)));
  if (size <= 8 || !/^\s*(\{|$)/.test(start.toString("latin1", 8))) {
    throw notOfFormat(
      label,
      "safetensors",
      start,
      "it is cut short, or is no .safetensors file. Copy or save it again",
    );
  }
  const length = start.readBigUInt64LE();
  if (length > size - 8) throw cutShort(label, "the header", length, size - 8);
  if (length > MOST_HEADER_BYTES) throw wrongHeader(label, `it has ${length} bytes`);
  const bytes = await source.read(8, Number(length));
  try {
    const header = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
    return [Object.entries<Entry>(header).filter(([name]) => name !== METADATA), 8 + bytes.length];
  } catch {
    throw wrongHeader(label, "it is not JSON in UTF-8");
  }
}

/** Refuses a file unless each byte of its data belongs to exactly one array. */
function checkOffsets(label: string, entries: readonly [string, Entry][], dataBytes: number): void {
  const ranges = entries.map(([name, entry]) => {
    const range: unknown = isRecord(entry) && entry.data_offsets;
    if (
      Array.isArray(range) &&
      range.length === 2 &&
      range.every(Number.isInteger) &&
      0 <= range[0] &&
      range[0] <= range[1]
    ) {
      return { name, start: range[0] as number, end: range[1] as number };
    }
    throw wrongHeader(label, `${show(name)} has no valid data_offsets`);
  });
  const needed = ranges.reduce((most, { end }) => Math.max(most, end), 0);
  if (needed > dataBytes) throw cutShort(label, "the data", needed, dataBytes);
  let covered = 0;
  ranges.sort((a, b) => a.start - b.start || a.end - b.end).push({ name: "", start: dataBytes, end: dataBytes });
  for (const { name, start, end } of ranges) {
    if (start < covered) throw wrongHeader(label, `${show(name)} overlaps another array`);
    if (start > covered) {
      throw wrongHeader(label, `bytes ${covered} to ${start} of the data belong to no array, or a name occurs twice`);
    }
    covered = end;
  }
}

function describe(source: Source, dataStart: number, name: string, entry: Entry): StoredArray {
  const label = `${show(name)} in ${source.label}`;
  const { dtype, shape } = entry;
  const encoding = DTYPES.get(dtype);
  if (encoding === undefined) {
    const fix = `Save it as F32${OR_THE_OTHERS}`;
    throw badFile(label, `it holds the dtype ${show(dtype)}, which a device array cannot. ${fix}`);
  }
  const [start, end] = entry.data_offsets;
  const byteSize = checkedByteSize(label, shape, encoding);
  if (byteSize !== end - start) {
    throw wrongHeader(label, `the shape takes ${byteSize} bytes, and data_offsets has ${end - start}`);
  }
  return { label, encoding, shape, open: () => plainReader(source, dataStart + start) };
}

export const safetensors: Format = {
  hasMetadata: true,

  async load(source, loading) {
    const [entries, dataStart] = await readHeader(source);
    checkOffsets(source.label, entries, source.size - dataStart);
    const members = entries.map(([name, entry]) => [name, () => describe(source, dataStart, name, entry)] as const);
    return uploadRecord(source.label, new Map(members), loading);
  },

  save(given, saving) {
    // With the widest elements first, and the header padded, a reader can use each array where it lies.
    const arrays = savedRecord(given, saving).sort(([, a], [, b]) => byteSizeOf(b.type) - byteSizeOf(a.type));
    let end = 0;
    const entries = arrays.map(([name, { type, shape, byteSize }]): [string, Entry] => {
      if (name === METADATA) throw invalid("A name", name, "another, since the format keeps this one for itself");
      const dtype = DTYPES.keys().find((dtype) => DTYPES.get(dtype)?.type === type);
      if (dtype === undefined) {
        throw invalid(
          `arrays[${show(name)}].type`,
          type,
          "another, since safetensors lacks it; a .npz file can hold it",
        );
      }
      end += byteSize;
      return [name, { dtype, shape, data_offsets: [end - byteSize, end] }];
    });
    const json = Buffer.from(JSON.stringify({ [METADATA]: saving.metadata, ...Object.fromEntries(entries) }));
    if (json.length > MOST_HEADER_BYTES) {
      throw invalid("The header's size", json.length, `at most ${MOST_HEADER_BYTES} bytes; save less metadata`);
    }
    const header = Buffer.alloc(8 + Math.ceil(json.length / 8) * 8, " ");
    header.writeBigUInt64LE(BigInt(header.length - 8));
    header.set(json, 8);
    return async (append) => {
      await append(header);
      for (const [, array] of arrays) for await (const bytes of array.bytes()) await append(bytes);
    };
  },
};
