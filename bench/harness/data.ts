/** Seeded inputs, and the checks that outputs go through. */
import type { Check } from "./bench.ts";

/** Scrambles a counter, with the finalizer of MurmurHash3. */
export function scramble(counter: number): number {
  let bits = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

export function randomWords(length: number): Uint32Array {
  const words = new Uint32Array(length);
  for (let i = 0; i < length; i++) words[i] = scramble(i + 1);
  return words;
}

/** Uniform in [0, 1). */
export function randomFloats(length: number, seed = 0): Float32Array {
  const floats = new Float32Array(length);
  const first = Math.imul(seed, 0x9e3779b9) + 1;
  for (let i = 0; i < length; i++) floats[i] = (scramble((first + i) | 0) >>> 8) / 2 ** 24;
  return floats;
}

export const asFloats = (bytes: Uint8Array) => new Float32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
export const asWords = (bytes: Uint8Array) => new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** The check that an output is `expected`, bit for bit. */
export function equalTo(expected: ArrayBufferView): Check {
  const wanted = bytesOf(expected);
  return (output) => {
    if (output.length !== wanted.length) throw new Error(`it gave ${output.length} bytes; expected ${wanted.length}`);
    if (Buffer.compare(output, wanted) === 0) return;
    throw new Error(`its output is wrong from byte ${output.findIndex((byte, i) => byte !== wanted[i])}`);
  };
}

export function assertClose(what: string, actual: number | undefined, expected: number, tolerance: number): void {
  if (Math.abs((actual ?? Number.NaN) - expected) <= tolerance * Math.abs(expected)) return;
  throw new Error(`${what} is ${actual}; expected ${expected}`);
}
