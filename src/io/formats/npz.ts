// NumPy's file of named arrays: a zip archive of .npy files. zip.js finds the members, which are then read in place.

import type { FileEntry } from "@zip.js/zip.js/lib/zip-core-custom.js";
import { invalid, isOpenCLError, show } from "../../errors.ts";
import { isSparse, savedRecord } from "../download.ts";
import { checkedReader, damaged, handled, inflatingReader, plainReader, type Reader } from "../readers.ts";
import { badFile, type Source } from "../source.ts";
import { savedMatrix } from "../sparse.ts";
import type { StoredArray } from "../stored.ts";
import { OR_THE_OTHERS, requireKind, uploadRecord } from "../upload.ts";
import type { Format } from "./format.ts";
import { notOfFormat, TELLING_BYTES } from "./mistaken.ts";
import { npyContents, readHeader, surplusError } from "./npy.ts";
import { loadSparse, membersOf, sparseFormatOf } from "./scipy.ts";

const [STORED, DEFLATED] = [0, 8];
/** Deflate cannot shrink anything by more. */
const MOST_RATIO = 1032;
const MOST_NAME_BYTES = 2 ** 16 - 1 - ".npy".length;
/** How much zlib inflates at a time, for a header and for the data. */
const [HEADER_CHUNK_BYTES, DATA_CHUNK_BYTES] = [2 ** 10, 2 ** 20];

/** The build without Workers or WebAssembly. */
const loadZip = () => import("@zip.js/zip.js/lib/zip-core-custom.js");

/** Our own errors and the system's pass through zip.js, and the rest are its findings. */
const isFinding = (error: unknown): error is Error => !isOpenCLError(error) && !("code" in (error as object));

async function entriesOf(source: Source): Promise<FileEntry[]> {
  const { ZipReader, Reader } = await loadZip();
  const { label, size } = source;
  const reader = Object.assign(new Reader(source), {
    size,
    readUint8Array: (start: number, length: number) => source.read(start, Math.max(0, Math.min(length, size - start))),
  });
  try {
    // No name becomes a path, so none is unsafe.
    const archive = new ZipReader(reader, { filenameValidation: "tolerant", checkLocalFilename: true });
    return (await archive.getEntries()) as FileEntry[];
  } catch (error) {
    if (!isFinding(error)) throw error;
    const problem = `it is cut short, or is no zip archive (${error.message}). Copy or save it again`;
    throw notOfFormat(label, "npz", await source.read(0, Math.min(size, TELLING_BYTES)), problem);
  }
}

/** Where a member's data starts. Its own header must agree with the directory, and no other may claim its bytes. */
async function locate(label: string, entry: FileEntry): Promise<number> {
  await entry.getData(new WritableStream(), { checkOverlappingEntryOnly: true }).catch((error) => {
    throw isFinding(error) ? damaged(label, error.message, error) : error;
  });
  return entry.localDirectory?.dataOffset as number;
}

/** The name of a member's array, if it has one. macOS adds a folder of its own to an archive. */
const arrayName = ({ filename }: FileEntry): string | undefined => /^(?!__MACOSX\/)(.*)\.npy$/s.exec(filename)?.[1];

async function describe(source: Source, name: string, entry: FileEntry, asText = false): Promise<StoredArray> {
  const label = `${show(name)} in ${source.label}`;
  const { compressionMethod: method, compressedSize, uncompressedSize: size } = entry;
  if (entry.encrypted || (method !== STORED && method !== DEFLATED)) {
    const problem = entry.encrypted
      ? "it is encrypted"
      : `it is compressed by zip's method ${method}, and not by deflate`;
    throw badFile(label, `${problem}. Write the file with np.savez or np.savez_compressed`);
  }
  if (method === STORED ? size !== compressedSize : size > MOST_RATIO * compressedSize) {
    throw damaged(label, `${compressedSize} bytes cannot hold the ${size} that the archive says`);
  }
  const start = await locate(label, entry);
  const open = (chunkSize: number): Reader => {
    const raw = plainReader(source, start);
    return method === STORED ? raw : inflatingReader(label, raw, compressedSize, chunkSize);
  };
  const forHeader = open(HEADER_CHUNK_BYTES);
  const header = await readHeader(label, forHeader, size, { otherFix: OR_THE_OTHERS, asText }).finally(forHeader.close);
  if (header.dataEnd !== size) throw surplusError(header, size);
  return {
    ...header,
    open() {
      const reader = checkedReader(label, open(Math.min(DATA_CHUNK_BYTES, size + 64)), size, entry.crc32 as number);
      // The checksum covers the header. If this read fails, so does the next.
      handled(reader.next(header.dataStart));
      return reader;
    },
  };
}

export const npz: Format = {
  holdsSparse: true,

  async load(source, loading) {
    const entries = await entriesOf(source);
    // Of two members with one name, the later counts, as in NumPy.
    const members = entries.flatMap((entry) => {
      const name = arrayName(entry);
      return name === undefined ? [] : [[name, (asText?: boolean) => describe(source, name, entry, asText)] as const];
    });
    if (members.length === 0 && entries[0]) {
      const problem = `it is a zip archive of files such as ${show(entries[0].filename)}, and none is a .npy`;
      throw badFile(source.label, `${problem}. Write it with np.savez`);
    }
    const byName = new Map(members);
    // Damage to a name must not make an array vanish.
    if (byName.size < entries.length && !loading.names) for (const entry of entries) await locate(source.label, entry);
    const format = loading.names ? undefined : await sparseFormatOf(byName);
    requireKind(source.label, format !== undefined, loading);
    return format !== undefined
      ? loadSparse(source.label, format, byName, loading)
      : uploadRecord(source.label, byName, loading);
  },

  save(given, saving) {
    const members = isSparse(given)
      ? membersOf(savedMatrix(given, saving))
      : savedRecord(given, saving).map(([name, array]) => [name, npyContents(array)] as const);
    const long = members.find(([name]) => Buffer.byteLength(name) > MOST_NAME_BYTES);
    if (long) throw invalid("A name", long[0], `at most ${MOST_NAME_BYTES} bytes`);
    return async (append) => {
      const { ZipWriter } = await loadZip();
      const archive = new ZipWriter(new WritableStream({ write: append }), { level: 0, useWebWorkers: false });
      for (const [name, contents] of members) {
        const chunks = contents.bytes();
        const readable = new ReadableStream({
          async pull(controller) {
            const { done, value } = await chunks.next();
            if (done) controller.close();
            else controller.enqueue(value);
          },
        });
        // The size says whether the member needs Zip64.
        const member = { readable, size: contents.byteSize };
        await archive.add(`${name}.npy`, member);
      }
      await archive.close();
    };
  },
};
