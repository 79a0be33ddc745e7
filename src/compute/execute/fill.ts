// Drivers store one pattern at a time. So a long fill of a short pattern is done in words that repeat it, which on NVIDIA
// is seven times as quick for bytes.

import type { TypedArray } from "../../index.ts";
import { isSerial, type Target } from "../../plan/index.ts";

const WORD_BYTES = 16;
/** A longer pattern is as quick as a word already. */
const SHORT_BYTES = 4;
/** Fewer patterns than this take no longer to store than to enqueue. */
const SHORT_FILL = 2 ** 14;
/** From this many patterns, words save more than the fills of the two ends cost. */
export const LONG_FILL = 2 ** 22;

/** Its offset and count are in patterns. */
type Fill = [pattern: TypedArray, offset: number, count: number];

/** The fills that together do the given one soonest. */
export function fillsFor(target: Target, ...whole: Fill): Fill[] {
  const [pattern, offset, count] = whole;
  if (count < SHORT_FILL) return [whole];
  const bytes = new Uint8Array(pattern.buffer, pattern.byteOffset, pattern.byteLength);
  // A CPU's driver has memset for single bytes, which serves zeros of any type.
  if (isSerial(target) && bytes.every((byte) => byte === bytes[0]))
    return [[bytes.slice(0, 1), offset * bytes.length, count * bytes.length]];
  if (bytes.length > SHORT_BYTES || count < LONG_FILL) return [whole];
  const word = new Uint8Array(WORD_BYTES).map((_, at) => bytes[at % bytes.length] as number);
  const repeats = WORD_BYTES / bytes.length;
  const [first, end] = [Math.ceil(offset / repeats), Math.floor((offset + count) / repeats)];
  const fills: Fill[] = [
    [pattern, offset, first * repeats - offset],
    [word, first, end - first],
    [pattern, end * repeats, offset + count - end * repeats],
  ];
  return fills.filter(([, , length]) => length > 0);
}
