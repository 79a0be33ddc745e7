// A stretch of a file, from its start to its end: as it lies there, inflated, or checked against a checksum.

import { badFile, type Source } from "./source.ts";

export interface Reader {
  /** The next bytes, as `Source.read` gives them. A call need not wait for the one before. */
  next(length: number, buffer?: () => Uint8Array): Promise<Uint8Array>;
  /** Stops any reading ahead, before the end. */
  close?(): void;
}

const DEFLATED_CHUNK_BYTES = 2 ** 18;

export function plainReader(source: Source, start: number): Reader {
  let position = start;
  return {
    next(length, buffer) {
      position += length;
      return source.read(position - length, length, buffer);
    },
  };
}

/** Makes a function's calls run one after another. After one has failed, they all do. */
function inTurn<Args extends unknown[], T>(work: (...args: Args) => Promise<T>): (...args: Args) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  return (...args) => {
    const turn = last.then(() => work(...args));
    last = turn;
    return turn;
  };
}

export const damaged = (label: string, sign: string, cause?: unknown) =>
  badFile(label, `it is damaged: ${sign}. Copy or save it again`, { cause });

/** What `byteSize` bytes inflate to. zlib works on another thread, and only as far ahead as its buffer goes. */
export function inflatingReader(label: string, deflated: Reader, byteSize: number, chunkSize: number): Reader {
  const { pipeline } = process.getBuiltinModule("node:stream");
  const inflate = process.getBuiltinModule("node:zlib").createInflateRaw({ chunkSize });
  async function* input() {
    const step = Math.min(chunkSize, DEFLATED_CHUNK_BYTES);
    for (let left = byteSize; left > 0; left -= step) yield await deflated.next(Math.min(left, step));
  }
  // An error reaches the reader through the chunks.
  const chunks = pipeline(input, inflate, () => {})[Symbol.asyncIterator]();
  let rest: Uint8Array = new Uint8Array();
  return {
    close: () => inflate.destroy(),
    next: inTurn(async (length, buffer = () => new Uint8Array(length)) => {
      const into = buffer().subarray(0, length);
      for (let filled = 0; filled < length; ) {
        if (rest.length === 0) {
          const { done, value } = await chunks.next().catch((error) => {
            throw error.code?.startsWith("Z_") ? damaged(label, `zlib says "${error.message}"`, error) : error;
          });
          if (done) throw damaged(label, "it inflates to fewer bytes than the archive says");
          rest = value;
        }
        const part = rest.subarray(0, length - filled);
        into.set(part, filled);
        filled += part.length;
        rest = rest.subarray(part.length);
      }
      return into;
    }),
  };
}

/** Fails the read of the last of `byteSize` bytes, unless they have this CRC-32. */
export function checkedReader(label: string, reader: Reader, byteSize: number, crc32: number): Reader {
  let [left, sum] = [byteSize, 0];
  const check = inTurn(async (reading: Promise<Uint8Array>) => {
    const bytes = await reading;
    sum = Bun.hash.crc32(bytes, sum);
    left -= bytes.length;
    if (left === 0 && sum !== crc32) throw damaged(label, "its checksum is wrong");
    return bytes;
  });
  return { next: (length, buffer) => check(handled(reader.next(length, buffer))) };
}

/** A promise that may fail before anyone awaits it. */
export function handled<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}
