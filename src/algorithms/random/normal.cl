// The Box-Muller transform, from BITS to REAL. Drivers differ in the last bits of log, sqrt, sin and
// even division, so this uses only what IEEE 754 fixes: sums, products and fma. Every device then agrees.

#pragma OPENCL FP_CONTRACT OFF

#if DRAW_BYTES == 8
#define CONSTANT(digits) digits
#define NEWTON_STEPS 4
#define SERIES_TERMS 10
#define INVERSE_ROOT_GUESS(x) as_double(0x5FE6EB50C7B537A9ul - (as_ulong(x) >> 1))
#else
#define CONSTANT(digits) digits##f
#define NEWTON_STEPS 3
#define SERIES_TERMS 5
#define INVERSE_ROOT_GUESS(x) as_float(0x5F375A86u - (as_uint(x) >> 1))
#endif

#define ONE_OVER(x) (CONSTANT(1.0) / (x)) // folded by the compiler, and so rounded correctly
constant REAL ODD_RECIPROCALS[] = {ONE_OVER(1),  ONE_OVER(3),  ONE_OVER(5),  ONE_OVER(7),  ONE_OVER(9),
                                   ONE_OVER(11), ONE_OVER(13), ONE_OVER(15), ONE_OVER(17), ONE_OVER(19)};
constant REAL SINE_RATIOS[] = {ONE_OVER(2 * 3),   ONE_OVER(4 * 5),   ONE_OVER(6 * 7),   ONE_OVER(8 * 9),
                               ONE_OVER(10 * 11), ONE_OVER(12 * 13), ONE_OVER(14 * 15), ONE_OVER(16 * 17),
                               ONE_OVER(18 * 19)};

INLINE REAL inverse_root(REAL x) {
  REAL y = INVERSE_ROOT_GUESS(x);
#pragma unroll
  for (int step = 0; step < NEWTON_STEPS; step++) y *= fma(CONSTANT(-0.5) * x * y, y, CONSTANT(1.5));
  return y;
}

INLINE REAL root(REAL x) { return x > 0 ? x * inverse_root(x) : 0; }

// With x = m * 2^e and m near 1, log x = e log 2 + 2 atanh((m - 1) / (m + 1)).
INLINE REAL logarithm(REAL x) {
  int e;
  REAL m = frexp(x, &e);
  if (m < CONSTANT(0.7071067811865476)) m *= 2, e--;
  const REAL y = inverse_root(m + 1), s = (m - 1) * y * y;
  REAL series = 0;
#pragma unroll
  for (int term = SERIES_TERMS - 1; term >= 0; term--) series = fma(series, s * s, ODD_RECIPROCALS[term]);
  return fma((REAL)e, CONSTANT(0.6931471805599453), 2 * s * series);
}

// For angles up to an eighth of a turn.
INLINE REAL sine(REAL angle) {
  REAL series = 1;
#pragma unroll
  for (int term = SERIES_TERMS - 2; term >= 0; term--) series = fma(-angle * angle * SINE_RATIOS[term], series, (REAL)1);
  return angle * series;
}

// Two independent standard normals. The lowest three of `turn_bits` mirror the angle into one of the eight octants.
INLINE VECTOR(REAL, 2) normal_pair(BITS radius_bits, BITS turn_bits) {
  const REAL scale = DRAW_BYTES == 8 ? 0x1p-64f : 0x1p-32f;
  const REAL radius = root(-2 * logarithm((REAL)(radius_bits | 1) * scale));
  const REAL s = sine((REAL)(turn_bits & ~(BITS)7) * scale * CONSTANT(0.7853981633974483));
  const REAL c = root(fma(-s, s, (REAL)1));
  const REAL x = radius * (turn_bits & 1 ? s : c), y = radius * (turn_bits & 1 ? c : s);
  return (VECTOR(REAL, 2))(turn_bits & 2 ? -x : x, turn_bits & 4 ? -y : y);
}
