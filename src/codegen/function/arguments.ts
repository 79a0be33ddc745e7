// How a caller's plain number reaches a translated function.

/** The least normal float. A smaller one may be flushed to zero. */
const LEAST_FLOAT = 2 ** -126;

/**
 * A real as three floats that add up to it, each the nearest to what the ones before it lack. Such triples compare, part
 * by part, as the reals do, with no doubles.
 */
export function splitReal(value: number): [nearest: number, rest: number, last: number] {
  const nearest = Math.fround(value);
  const rest = value - nearest || 0;
  if (Math.abs(rest) < LEAST_FLOAT) return [nearest, Math.sign(rest) * LEAST_FLOAT, 0];
  return [nearest, Math.fround(rest), Math.fround(rest - Math.fround(rest)) || 0];
}

/** What to pass for a caller's plain number, given the C type that the translation chose for it. */
export function numberArgument(value: number | bigint, type: string): number | bigint | readonly number[] {
  return type === "float" ? Math.fround(value as number) : type === "float3" ? splitReal(value as number) : value;
}
