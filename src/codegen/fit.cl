// js_fit() gives `value`, which should be a whole number from `least` to `most`. Only the compiler knows the type of a
// caller's expression, so there is one for each type.
#ifndef JS_FIT
#define JS_FIT(T, fits) \
  static inline __attribute__((overloadable)) T js_fit(T value, long least, ulong most, js_checks* checks) { \
    js_check(fits, checks, 0); \
    return value; \
  }
JS_FIT(int, value < 0 ? value >= least : value <= most)
JS_FIT(long, value < 0 ? value >= least : value <= most)
JS_FIT(uint, value <= most)
JS_FIT(ulong, value <= most)
JS_FIT(float, value == trunc(value) && value >= least && value < (float)most + 1)
#ifdef cl_khr_fp64
JS_FIT(double, value == trunc(value) && value >= least && value < (double)most + 1)
#endif
#endif
