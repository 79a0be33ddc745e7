// NumPy's file of one array: a magic string, a version, the header's length, the header as a Python dict, and the data.

import { isRecord } from "../../check.ts";
import { invalid, show } from "../../errors.ts";
import type { Shape } from "../../layout/index.ts";
import { type SavedArray, savedArray } from "../download.ts";
import { plainReader, type Reader } from "../readers.ts";
import { badFile, cutShort } from "../source.ts";
import { byteSizeOf, checkedByteSize, type Encoding, type StoredArray, type StoredType } from "../stored.ts";
import { upload } from "../upload.ts";
import type { Format } from "./format.ts";
import { notOfFormat, TELLING_BYTES } from "./mistaken.ts";

const MAGIC = Buffer.from("\x93NUMPY", "latin1");
/** NumPy starts the data at a multiple of this. */
const ALIGNMENT = 64;
const MOST_HEADER_BYTES = 2 ** 20;

// biome-ignore format: a table
const CODES: Record<StoredType, string> = {
  char: "i1", short: "i2", int: "i4", long: "i8", uchar: "u1", ushort: "u2", uint: "u4", ulong: "u8",
  half: "f2", float: "f4", double: "f8", float2: "c8", double2: "c16",
};

const TYPES = new Map<string, StoredType>([
  ...Object.entries(CODES).map(([type, code]) => [code, type as StoredType] as const),
  // Booleans, dates and durations.
  ["b1", "uchar"],
  ["M8", "long"],
  ["m8", "long"],
]);

/** By the letter of a dtype: what a device cannot hold, and what to save instead. */
const UNFIT: Record<string, readonly [contents: string, fix: string]> = {
  O: ["Python objects", "Save numbers, as np.array(x, dtype=float) gives"],
  U: ["strings", "Save numbers for them, as np.unique(x, return_inverse=True)[1] gives"],
  S: ["byte strings", "Save numbers for them, as np.unique(x, return_inverse=True)[1] gives"],
  V: ["raw bytes of an unnamed type, as NumPy writes for bfloat16", "Save x.astype(np.float32)"],
  f: ["long doubles", "Save x.astype(np.float64)"],
  c: ["complex long doubles", "Save x.astype(np.complex128)"],
  "[": ["structured records", "Save each field as an array of a .npz"],
};

/** What a header says, and where the data lies. */
export interface NpyHeader extends Omit<StoredArray, "open"> {
  readonly dataStart: number;
  readonly dataEnd: number;
}

function encodingOf(label: string, descr: string, otherFix: string): Encoding {
  const [, order, code = ""] = /^([<>|=]?)(.*?)(?:\[\w+\])?$/s.exec(descr) ?? [];
  const type = TYPES.get(code);
  if (type !== undefined) return { type, isBigEndian: order === ">" && byteSizeOf(type) > 1 };
  const unfit = /^(O\d*|[USV]\d+|f1[26]|c24|c32|\[)$/.test(code) ? UNFIT[code.charAt(0)] : undefined;
  const [contents, fix] = unfit ?? [`the unknown dtype ${show(descr)}`, "Save it with a type of numbers"];
  throw badFile(label, `it holds ${contents}, which a device array cannot. ${fix}${otherFix}`);
}

/**
 * Reads and checks the header of a file of `size` bytes. `otherFix` is added to the advice for an unfit dtype. With
 * `asText`, strings are taken, as their bytes.
 */
export async function readHeader(
  label: string,
  reader: Reader,
  size: number,
  { otherFix = "", asText = false } = {},
): Promise<NpyHeader> {
  const start = Buffer.from(await reader.next(Math.min(size, TELLING_BYTES)));
  if (size === 0 || !start.subarray(0, MAGIC.length).equals(MAGIC.subarray(0, size))) {
    throw notOfFormat(label, "npy", start, "it does not start as a .npy file does. Write it with np.save");
  }
  const [major = 1] = start.subarray(MAGIC.length);
  if (major < 1 || major > 3) throw badFile(label, `its version is ${major}, and only 1 to 3 are known. Save it again`);
  const textStart = major === 1 ? 10 : 12;
  const dataStart = textStart + (size < textStart ? 0 : start.readUIntLE(8, textStart - 8));
  if (dataStart > size) throw cutShort(label, "the header", dataStart, size);
  if (dataStart > MOST_HEADER_BYTES)
    throw badFile(label, `its header is wrong: it has ${dataStart} bytes. Save it again`);
  const all = Buffer.concat([start, await reader.next(Math.max(0, dataStart - start.length))]);
  // Only the names of fields differ between Latin-1 and UTF-8, and those are refused.
  const text = all.toString("latin1", textStart, dataStart);

  const entry = (key: string, value: string): string => {
    const found = new RegExp(`['"]${key}['"]\\s*:\\s*(?:${value})`).exec(text);
    if (found === null) throw badFile(label, `its header is wrong: it gives no ${key}. Save it again`);
    return (found[1] ?? found[2]) as string;
  };
  const descr = entry("descr", `(\\[)|u?['"]([^'"]*)['"]`);
  if (asText && /^.[SU]\d+$/.test(descr)) {
    return { label, encoding: { type: "uchar" }, shape: [size - dataStart], isText: true, dataStart, dataEnd: size };
  }
  const encoding = encodingOf(label, descr, otherFix);
  const isColumnMajor = entry("fortran_order", "(True|False)") === "True";
  const sizes = entry("shape", "\\(([^()]*)\\)").trim().replace(/,$/, "");
  // Python 2 wrote 3L for a long integer.
  const shape = sizes === "" ? [] : sizes.split(",").map((size) => Number(/^(\d+)L?$/.exec(size.trim())?.[1]));
  const byteSize = checkedByteSize(label, shape, encoding);
  if (dataStart + byteSize > size) throw cutShort(label, "the data", byteSize, size - dataStart);
  return { label, encoding, shape, isColumnMajor, dataStart, dataEnd: dataStart + byteSize };
}

export function surplusError({ label, dataStart, dataEnd }: NpyHeader, size: number): Error {
  const problem = `its header is wrong: the shape takes ${dataEnd - dataStart} bytes, and there are ${size - dataStart}`;
  return badFile(label, `${problem}. Save it again`);
}

export function headerFor(descr: string, shape: Shape): Uint8Array {
  const sizes = shape.length === 1 ? `${shape[0]},` : shape.join(", ");
  const text = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${sizes}), }`;
  const header = Buffer.alloc(Math.ceil((10 + text.length + 1) / ALIGNMENT) * ALIGNMENT, " ");
  header.set([...MAGIC, 1, 0]);
  header.writeUInt16LE(header.length - 10, 8);
  header.write(text, 10);
  header.write("\n", header.length - 1);
  return header;
}

/** A whole .npy file. */
export type NpyContents = Pick<SavedArray, "byteSize" | "bytes">;

export function npyContents(array: SavedArray): NpyContents {
  const header = headerFor(`${byteSizeOf(array.type) === 1 ? "|" : "<"}${CODES[array.type]}`, array.shape);
  return {
    byteSize: header.length + array.byteSize,
    async *bytes() {
      yield header;
      yield* array.bytes();
    },
  };
}

export const npy: Format = {
  async load(source, loading) {
    if (loading.names) throw invalid("names", loading.names, "none, since a .npy file holds one array");
    const { label, size } = source;
    const header = await readHeader(label, plainReader(source, 0), size);
    // np.save can add to an open file, and np.load then gives the first array.
    const next = await source.read(header.dataEnd, Math.min(size - header.dataEnd, MAGIC.length));
    if (next.length > 0 && !MAGIC.equals(next)) throw surplusError(header, size);
    return (await upload([{ ...header, open: () => plainReader(source, header.dataStart) }], loading))[0];
  },

  save(given, saving) {
    if (isRecord(given)) throw invalid("arrays", given, "one DeviceArray; several go in a .npz or .safetensors file");
    const contents = npyContents(savedArray("The array", given, saving));
    return async (append) => {
      for await (const bytes of contents.bytes()) await append(bytes);
    };
  },
};
