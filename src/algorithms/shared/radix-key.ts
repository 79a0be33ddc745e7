import type { ScalarName } from "../../layout/index.ts";
import { bitsOf, type FloatName, isFloat, isSigned, sizeOf } from "./scalars.ts";

/** An order on the elements of a type, in terms of their bits, so that it needs no floating-point support. */
export interface RadixKey {
  /** An unsigned expression in an element's bits that rises along the order. Every NaN has the highest rank. */
  readonly rank: string;
  /** The same, for an element that is no NaN. */
  readonly ofNumber: string;
  /** Bits that have the highest rank. */
  readonly last: string;
}

const INFINITIES: Record<FloatName, bigint> = { half: 0x7c00n, float: 0x7f800000n, double: 0x7ff0000000000000n };

/** Ascending, this is the order of a typed array's own sort: -0 comes before 0, and NaN last. `x` names the bits. */
export function radixKeyOf(type: ScalarName, descending: boolean, x = "x"): RadixKey {
  const sign = 1n << BigInt(8 * sizeOf(type) - 1);
  const all = 2n * sign - 1n;
  const flip = descending ? all : 0n;
  const bits = (value: bigint) => `(${bitsOf(type)})0x${value.toString(16)}ul`;
  if (!isFloat(type)) {
    const mask = (isSigned(type) ? sign : 0n) ^ flip;
    return { rank: `${x} ^ ${bits(mask)}`, ofNumber: `${x} ^ ${bits(mask)}`, last: bits(all ^ mask) };
  }
  // A float is a sign and a magnitude, so the bits of negative ones run backwards.
  const number = `${x} ^ (${x} & ${bits(sign)} ? ${bits(all ^ flip)} : ${bits(sign ^ flip)})`;
  return {
    rank: `(${x} & ${bits(sign - 1n)}) > ${bits(INFINITIES[type])} ? ${bits(all)} : ${number}`,
    ofNumber: number,
    last: bits(all),
  };
}
