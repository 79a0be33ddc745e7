// Bins integers by exact arithmetic (by-arithmetic.cl), which needs no table.

import { SCALARS, type ScalarName } from "../../layout/index.ts";
import { sizeOf } from "../shared/scalars.ts";
import type { Binning } from "./by-edges.ts";

/**
 * The bin of `x` is exactly `floor((x - low) * bins / (high - low))`. Division is slow, so the kernel multiplies by a
 * fraction that is rounded up. With enough bits the excess stays below `1 / (high - low)`, and so reaches no other bin.
 * `top` is the greatest value that counts. It gives nothing if no value of the type does.
 */
export function byArithmetic(
  type: ScalarName,
  bins: number,
  low: bigint,
  high: bigint,
  top: bigint = high,
): Binning | undefined {
  const [least, most] = (SCALARS[type].range ?? []).map(BigInt) as [bigint, bigint];
  if (top < least || low > most) return undefined;
  const clamp = (value: bigint) => (value < least ? least : value > most ? most : value);
  const [first, last] = [clamp(low), clamp(top)];

  const [span, perSpan] = [high - low, BigInt(bins)];
  let words = perSpan % span === 0n ? 0 : 1;
  while (words > 0 && (last - first + 1n) * span > 1n << BigInt(64 * words)) words++;
  const fixedPoint = (numerator: bigint): bigint[] => {
    const value = (((numerator << BigInt(64 * words)) + span - 1n) / span) << BigInt(64 * (3 - words));
    return [0n, 64n, 128n, 192n].map((shift) => BigInt.asUintN(64, value >> shift));
  };
  return {
    defines: { OFFSET: sizeOf(type) === 8 ? "ulong" : "uint", FRACTION_WORDS: words, COUNTS_HIGH: last === high },
    named: {
      first: BigInt.asUintN(64, first),
      reach: last - first,
      start: fixedPoint((first - low) * perSpan),
      slope: fixedPoint(perSpan),
    },
  };
}
