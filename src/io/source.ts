// Where a file's bytes come from: the disk, a Blob, or memory.

import { open, stat } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { hostView, text } from "../check.ts";
import { failure, invalid, type OpenCLError } from "../errors.ts";

/** A path, a `file:` URL, a Blob such as `Bun.file` gives, or a file's bytes. */
export type FileSource = string | URL | Blob | Uint8Array | ArrayBufferLike;

export interface Source extends AsyncDisposable {
  /** What messages call it. */
  readonly label: string;
  readonly size: number;
  /** Exactly these bytes. They are in `buffer()`, unless they were in memory already. Reads may overlap in time. */
  read(start: number, length: number, buffer?: () => Uint8Array): Promise<Uint8Array>;
}

/** The error for a file that cannot be loaded. */
export function badFile(label: string, problem: string, options?: ErrorOptions): OpenCLError {
  return failure("InvalidArgument", `Cannot load ${label}: ${problem}.`, options);
}

/** The error for a file that ends too soon. */
export function cutShort(label: string, what: string, needed: number | bigint, found: number): OpenCLError {
  const problem = `it is cut short, or its header is wrong: ${what} needs ${needed} bytes, and there are ${found}`;
  return badFile(label, `${problem}. Copy or save it again`);
}

/** A caller's path or URL as a path. `elsewhere` is the advice for a URL that is not a file's. */
export function pathOf(name: string, given: unknown, elsewhere: string): string {
  if (!(given instanceof URL) && !/^(file|https?|s3):\/\//i.test(text(name, given))) return given as string;
  const url = new URL(given as string | URL);
  if (url.protocol === "file:") return fileURLToPath(url);
  throw invalid(name, url.href, `a path or a file: URL. ${elsewhere}`);
}

/** A caller's source, checked. A URL becomes a path, and a buffer its bytes. */
export function checkSource(given: unknown): string | Blob | Uint8Array {
  if (given instanceof Blob) return given;
  if (given instanceof Uint8Array) return hostView("source", given);
  if (given instanceof ArrayBuffer || given instanceof SharedArrayBuffer) {
    if (!(given as ArrayBuffer).detached) return new Uint8Array(given);
    throw invalid("source", given, "an ArrayBuffer that has not been transferred");
  }
  if (typeof given !== "string" && !(given instanceof URL)) {
    throw invalid("source", given, "a path, a file: URL, a Blob, a Uint8Array or an ArrayBuffer");
  }
  const path = pathOf("source", given, "Fetch the file, and pass await response.bytes() with the option format");
  // A file that is embedded in an executable cannot be opened.
  return /^(\/\$bunfs|B:[\\/]~BUN)[\\/]/.test(path) ? Bun.file(path) : path;
}

export function nameOf(source: string | Blob | Uint8Array): string | undefined {
  return typeof source === "string" ? source : (source as File).name || undefined;
}

export async function openSource(given: string | Blob | Uint8Array): Promise<Source> {
  const name = nameOf(given);
  const label = name === undefined ? "the file in memory" : JSON.stringify(name);
  const sourceOf = (size: number, read: Source["read"], close = async () => {}): Source => ({
    label,
    size,
    async read(start, length, buffer) {
      const bytes = await read(start, length, buffer);
      if (bytes.length === length) return bytes;
      throw badFile(label, "it shrank while it was read. Load it once nothing else changes it");
    },
    [Symbol.asyncDispose]: close,
  });

  if (given instanceof Uint8Array) {
    return sourceOf(given.length, async (start, length) => given.subarray(start, start + length));
  }
  if (given instanceof Blob) {
    // Bun gives a missing file the size 0, and only a read says why.
    if (given.size === 0) await given.bytes();
    // A file in S3 has NaN, and in Bun 1.4 a slice of a file with no end has about 2^52.
    if (!(given.size < 2 ** 51)) throw badFile(label, "its size is unknown. Pass await source.bytes()");
    return sourceOf(given.size, (start, length) => given.slice(start, start + length).bytes());
  }
  // Opening a pipe could wait for ever.
  if (!(await stat(given)).isFile()) throw badFile(label, "it is not a regular file. Pass a file, or a file's bytes");
  const file = await open(given);
  const read: Source["read"] = async (start, length, buffer = () => new Uint8Array(length)) => {
    const into = buffer();
    let filled = 0;
    for (let count = length; count > 0 && filled < length; filled += count) {
      count = (await file.read(into, filled, length - filled, start + filled)).bytesRead;
    }
    return into.subarray(0, filled);
  };
  return sourceOf((await file.stat()).size, read, () => file.close());
}
