// js_fit() gives `value`, which should be a whole number from `least` to `most`. Only the compiler knows the type of a
// caller's expression, so there is one for each type.
#ifndef JS_FIT
#define JS_FIT(T, fits) \
  static inline __attribute__((overloadable)) T js_fit(T value, long least, ulong most, js_checks* checks) { \
    js_check(fits, checks, 0); \
    return value; \
  }
// Compared with its bounds, a product is optimized to an instruction that Oclgrind lacks.
JS_FIT(int, value == clamp((long)value, least, (long)(most & LONG_MAX)))
JS_FIT(long, value == clamp(value, least, (long)(most & LONG_MAX)))
JS_FIT(uint, value == min((ulong)value, most))
JS_FIT(ulong, value == min(value, most))
JS_FIT(float, value >= least && value < (float)most + 1 && value == trunc(value))
#ifdef cl_khr_fp64
JS_FIT(double, value >= least && value < (double)most + 1 && value == trunc(value))
#endif
#endif
