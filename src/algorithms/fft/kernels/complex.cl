// Complex arithmetic, on one number or on LANES of them at once. Either way `.lo` is the real part and `.hi` the
// imaginary one, so a GPU and a CPU share these functions and the butterflies.

#define UNROLL _Pragma("unroll")

#define real2 VECTOR(real, 2)
#if LANES == 1
#define LANES_OF(type) type
#else
#define LANES_OF(type) VECTOR(type, LANES)
#endif
#define part LANES_OF(real)
#define to_part LANES_OF(VECTOR(convert_, real))

INLINE complex in_all_lanes(real2 z) { return (complex)((part)z.x, (part)z.y); }
INLINE complex conjugate(complex z) { return (complex)(z.lo, -z.hi); }
INLINE complex times_minus_i(complex z) { return (complex)(z.hi, -z.lo); }
INLINE complex product(complex a, complex b) { return (complex)(a.lo * b.lo - a.hi * b.hi, a.lo * b.hi + a.hi * b.lo); }
INLINE complex times(complex z, real2 factor) { return product(z, in_all_lanes(factor)); }

// exp(-2πi power / order), for a power below the order. `angle` is π / 2 / order. Whole quarter turns come off in
// integers, which loses nothing however large the order is, and leaves an angle that a short series is exact for.
INLINE complex root_of_unity(LANES_OF(uint) power, uint order, real angle) {
  const LANES_OF(uint) quarters = LANES_OF(convert_uint)(to_part(power) * (angle * (real)(8 * M_1_PI_F)) + (real)0.5f);
  const part x = to_part(LANES_OF(as_int)(4 * power - quarters * order)) * angle, square = x * x;
  // For 0 to 4 quarters, `turn` is 1, -i, -1, i and 1.
  const part middle = to_part(quarters) - 2, away = fabs(middle);
  const complex turn = (complex)(away - 1, middle * (2 - away));
  return product((complex)(1 + square * COSINE_TAIL(square), -x - x * square * SINE_TAIL(square)), turn);
}

// 2n reals are transformed as n complex numbers. This takes points k and n - k of that transform to twice point k of
// the reals' own, and on conjugates it also leads back. `root` is exp(-πi k / n).
INLINE complex untangle(complex point, complex opposite, real2 root) {
  return point + conjugate(opposite) + times_minus_i(times(point - conjugate(opposite), root));
}
