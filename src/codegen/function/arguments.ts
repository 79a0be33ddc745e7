// How a caller's plain number reaches a translated function.

/** The least normal float. A smaller one may be flushed to zero. */
const LEAST_FLOAT = 2 ** -126;

/** A real as the nearest float and what that lacks. Two such pairs compare as the reals do, with no doubles. */
export function splitReal(value: number): [nearest: number, rest: number] {
  const nearest = Math.fround(value);
  const rest = value - nearest || 0;
  if (rest === 0 || !Number.isFinite(rest)) return [nearest, rest];
  // Rounding to odd keeps the rest from passing for a whole number that it is only close to.
  const unit = Math.max(2 ** (Math.floor(Math.log2(Math.abs(rest))) - 23), LEAST_FLOAT);
  const units = Math.abs(rest) / unit;
  return [nearest, Math.sign(rest) * (Number.isInteger(units) ? units : Math.floor(units) | 1) * unit];
}

/** What to pass for a caller's plain number, given the C type that the translation chose for it. */
export function numberArgument(value: number | bigint, type: string): number | bigint | readonly number[] {
  return type === "float" ? Math.fround(value as number) : type === "float2" ? splitReal(value as number) : value;
}
