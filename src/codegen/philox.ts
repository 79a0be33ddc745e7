/// <reference path="../cl.d.ts" />

import { invalid } from "../errors.ts";
import { expectedScalar, SCALARS, toScalar } from "../layout/index.ts";
import source from "./philox.cl" with { type: "text" };

/** Defines `js_philox(counter_low, counter_high, key)`. */
export const PHILOX_SOURCE: string = source;

/** Options of whatever draws random numbers. */
export interface SeedOptions {
  /** Up to 64 bits. A seed gives the same numbers on every device. The default is a new one for each call. */
  readonly seed?: number | bigint | undefined;
  /** Up to 64 bits that choose among a seed's independent sequences, such as a step number. The default is 0. */
  readonly stream?: number | bigint | undefined;
}

export function seedAndStream({
  seed = crypto.getRandomValues(new BigUint64Array(1))[0],
  stream = 0,
}: SeedOptions): bigint[] {
  return Object.entries({ seed, stream }).map(([name, given]) => {
    const value = toScalar(SCALARS.ulong, given);
    if (value === undefined) throw invalid(name, given, expectedScalar(SCALARS.ulong));
    return BigInt(value);
  });
}

/** For `Math.random`, whose counter is taken up by the index and the draw. */
export function keyFor(options: SeedOptions): bigint {
  return Bun.hash.xxHash64(BigUint64Array.from(seedAndStream(options)));
}
