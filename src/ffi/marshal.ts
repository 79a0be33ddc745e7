import { ptr, toArrayBuffer } from "bun:ffi";
import type { Address } from "./symbols.ts";

// Between JavaScript values and C memory. Bun runs on 64-bit little-endian machines only, so a word (a pointer, a
// size_t or a cl_ulong) is two 32-bit halves, low first. Halves spare the hot paths a bigint for each value.
//
// A view that is passed as an argument stays put for that call. Nothing here lets the driver keep one for longer.

const HALF = 2 ** 32;

/** Room for `count` words, for the driver to fill. */
export function wordCells(count: number): Uint32Array {
  return new Uint32Array(2 * count);
}

function storeWord(cells: Uint32Array, index: number, value: number): void {
  cells[2 * index] = value;
  cells[2 * index + 1] = value / HALF;
}

export function loadWord(cells: Uint32Array, index = 0): number {
  return (cells[2 * index] as number) + (cells[2 * index + 1] as number) * HALF;
}

/** A C array of pointers or sizes. An empty one is NULL, as OpenCL demands. */
export function words(values: readonly number[]): Uint32Array | null {
  if (values.length === 0) return null;
  const cells = wordCells(values.length);
  for (let index = 0; index < values.length; index++) storeWord(cells, index, values[index] as number);
  return cells;
}

const scratchWord = wordCells(1);

/** One word, valid until the next call. */
export function word(value: number): Uint32Array {
  storeWord(scratchWord, 0, value);
  return scratchWord;
}

/** A zero-terminated list of keys and values. */
export function propertyList(values: readonly (number | bigint)[]): BigInt64Array {
  return BigInt64Array.from([...values, 0], BigInt);
}

export function decodeWords(bytes: Uint8Array): number[] {
  const cells = new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length >> 2);
  return Array.from({ length: bytes.length >> 3 }, (_, index) => loadWord(cells, index));
}

/** The word that `bytes` start with, or the narrower integer that they are. A small array is slow to give its `.buffer`. */
export function decodeWord(bytes: Uint8Array): number {
  let value = 0;
  for (let at = Math.min(bytes.length, 8) - 1; at >= 0; at--) value = 256 * value + (bytes[at] as number);
  return value;
}

export function addressesIn(bytes: Uint8Array): Address[] {
  return decodeWords(bytes) as Address[];
}

export function cString(text: string): Uint8Array {
  return Buffer.from(`${text}\0`);
}

export function decodeString(bytes: Uint8Array): string {
  const end = bytes.indexOf(0);
  return new TextDecoder().decode(end < 0 ? bytes : bytes.subarray(0, end));
}

/** The same memory, as bytes. */
export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** A C array of pointers into `views`, which live as long as it does. An empty view is NULL. */
export function pointersTo(views: readonly ArrayBufferView[]): Uint32Array | null {
  // A small typed array moves until its `.buffer` has been read, which `bytesOf` does.
  const pinned = views.map(bytesOf);
  const cells = words(pinned.map((bytes) => (bytes.length > 0 ? ptr(bytes) : 0)));
  return cells && Object.assign(cells, { pinned });
}

export function offsetAddress(address: Address, byteOffset: number): Address {
  return (address + byteOffset) as Address;
}

/** Native memory, without a copy. The caller detaches it, or keeps it to itself, before that memory goes. */
export function nativeMemory(address: Address, byteSize: number): ArrayBuffer {
  return toArrayBuffer(address, 0, byteSize);
}

/** cl_image_desc. The pitches stay 0: host pixels are tightly packed. */
export function imageDescriptor(type: number, extent: readonly number[], layers: number, buffer: Address | undefined) {
  const [width = 1, height = 1, depth = 1] = extent;
  return words([type, width, height, depth, layers, 0, 0, 0, buffer ?? 0]);
}

/** The argument block of a native kernel: one pointer for each buffer, then `data`; and where those pointers are. */
export function nativeKernelBlock(buffers: readonly Address[], data: Uint8Array) {
  const block = new Uint8Array(8 * buffers.length + data.length);
  const slots = buffers.map((buffer, index) => {
    block.set(bytesOf(word(buffer)), 8 * index);
    return block.subarray(8 * index);
  });
  block.set(data, 8 * buffers.length);
  return { block: block.length > 0 ? block : null, byteSize: block.length, locations: pointersTo(slots) };
}
