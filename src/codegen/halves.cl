// A half is stored from a float, so a double would be rounded twice, and the first rounding can land on a tie that was
// none. rounded_to_odd() gives a float whose nearest half is the double's: if it is inexact, it is cut towards zero and
// made odd, which no tie between halves is. For an argument that was a float, the compiler drops all of this.

#ifdef cl_khr_fp64
typedef double widest_real;
static inline __attribute__((always_inline)) float rounded_to_odd(double x) {
  const float near = x;
  return as_float((as_uint(near) - (fabs((double)near) > fabs(x))) | ((near < x) | (near > x)));
}
#else
typedef float widest_real;
static inline float rounded_to_odd(float x) { return x; }
#endif

// The nearest half, as a float. A fused kernel rounds with this where the half is never stored.
static inline __attribute__((always_inline)) float nearest_half(widest_real given) {
  const float x = rounded_to_odd(given);
  const uint bits = as_uint(x), size = bits & 0x7fffffff;
  const uint normal = (size + 0xfff + (size >> 13 & 1)) & ~0x1fff;
  const uint rounded = size < 0x38800000 ? as_uint(rint(fabs(x) * 0x1p24f) * 0x1p-24f) : size >= 0x477ff000 ? 0x7f800000 : normal;
  return size > 0x7f800000 ? x : as_float(rounded | (bits & 0x80000000));
}
