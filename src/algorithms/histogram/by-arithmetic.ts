// Bins integers by exact arithmetic (by-arithmetic.cl), which needs no table.

import { submit } from "../../compute/internal.ts";
import { SCALARS } from "../../layout/index.ts";
import { defineOperation } from "../../plan/index.ts";
import { sizeOf } from "../shared/scalars.ts";
import { type Counted, type Counting, planCount } from "./count.ts";

/**
 * The bin of `x` is exactly `floor((x - low) * bins / (high - low))`. Division is slow, so the kernel multiplies by a
 * fraction that is rounded up. With enough bits the excess stays below `1 / (high - low)`, and so reaches no other bin.
 * `top` is the greatest value that counts.
 */
export function countByArithmetic({ counts, x, weights }: Counted, low: bigint, high: bigint, top: bigint): void {
  const [least, most] = (SCALARS[x.type].range ?? []).map(BigInt) as [bigint, bigint];
  if (top < least || low > most) {
    counts.fill(0);
    return;
  }
  const clamp = (value: bigint) => (value < least ? least : value > most ? most : value);
  const [first, last] = [clamp(low), clamp(top)];

  const [span, perSpan] = [high - low, BigInt(counts.length)];
  let words = perSpan % span === 0n ? 0 : 1;
  while (words > 0 && (last - first + 1n) * span > 1n << BigInt(64 * words)) words++;
  const fixedPoint = (numerator: bigint): bigint[] => {
    const value = (((numerator << BigInt(64 * words)) + span - 1n) / span) << BigInt(64 * (3 - words));
    return [0n, 64n, 128n, 192n].map((shift) => BigInt.asUintN(64, value >> shift));
  };
  const numbers = [BigInt.asUintN(64, first), last - first, fixedPoint((first - low) * perSpan), fixedPoint(perSpan)];
  submit(
    x.gpu,
    BY_ARITHMETIC,
    { words, countsHigh: last === high },
    { reads: [x, weights], writes: [counts], numbers },
  );
}

const BY_ARITHMETIC = defineOperation(
  "histogram",
  (given: Counting, { words, countsHigh }: { words: number; countsHigh: boolean }) => {
    const { reads, number } = given;
    const OFFSET = sizeOf(reads[0].type) === 8 ? "ulong" : "uint";
    const defines = { OFFSET, FRACTION_WORDS: words, COUNTS_HIGH: countsHigh };
    const named = { first: number(), reach: number(), start: number(), slope: number() };
    return { plan: (planner) => planCount(planner, given, { by: "arithmetic", defines, named }) };
  },
);
