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
