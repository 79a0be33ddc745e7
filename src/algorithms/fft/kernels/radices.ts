// Chooses the stages of a pass. Each stage has a radix, which is the size of its butterflies, and the radices multiply
// to the size of the pass.

import { lengthOf } from "../../../layout/index.ts";
import { primeFactors } from "../numbers.ts";

const LARGEST_RADIX = 16;

/** The CPU's program has a stage for each of these, so they are few. 16 vectors would not fit in its registers. */
export const SERIAL_RADICES = [13, 11, 8, 7, 5, 4, 3, 2] as const;

/** Whether butterflies can make up this length. */
export function isSmooth(length: number): boolean {
  return primeFactors(length).every((prime) => prime <= LARGEST_RADIX);
}

export function serialRadices(size: number): number[] {
  const radix = SERIAL_RADICES.find((radix) => size % radix === 0);
  return radix === undefined ? [] : [radix, ...serialRadices(size / radix)];
}

/** Every way to write `size` as falling radices, of which none is above `largest`. */
function* factorings(size: number, largest: number): Generator<number[]> {
  if (size === 1) yield [];
  for (let radix = largest; radix > 1; radix--) {
    if (size % radix === 0) for (const rest of factorings(size / radix, radix)) yield [radix, ...rest];
  }
}

/**
 * In stages, of which one counts for more if it leaves work-items idle. A line that few work-items share is moved in
 * short pieces: that costs a little below 8 of them, and over a stage for each halving below `leastItems`.
 */
function costOf(radices: readonly number[], leastItems: number): number {
  const [size, largest = 1] = [lengthOf(radices), ...radices];
  const stages = radices.reduce((sum, radix) => sum + (Math.ceil(largest / radix) * radix) / largest, 0);
  const items = size / largest;
  return stages + Math.max(0, 2 / items - 1 / 4) + 1.1 * Math.max(0, Math.log2(leastItems / items));
}

/** For a GPU, from the largest. */
export function parallelRadices(size: number, leastItems: number): number[] {
  if (size === 1) return [1];
  const cost = (radices: readonly number[]): number => costOf(radices, leastItems);
  return factorings(size, LARGEST_RADIX).reduce((best, next) => (cost(next) < cost(best) ? next : best));
}
