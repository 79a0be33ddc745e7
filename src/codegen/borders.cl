// Where an index outside an axis of `n` elements leads, for each of SciPy's borders. `n` is at least 1.

#ifndef JS_BORDERS
#define JS_BORDERS

// For an axis that repeats after `period`. Past `n` it runs backwards, from the index `turn - n`.
static long js_far_border(long i, long n, long period, long turn) {
  const long at = period == 0 ? 0 : (i % period + period) % period;
  return at < n ? at : turn - at;
}

// One bounce is nearly always enough, and takes no division.
#define JS_BORDER(name, T, before, after, period, turn)                          \
  static inline T js_##name##_##T(T i, T n) {                                    \
    const u##T near = i < 0 ? before : i >= n ? after : i;                       \
    return __builtin_expect(near < n, 1) ? near : js_far_border(i, n, period, turn); \
  }

#define JS_BORDERS_OF(T)                                                                  \
  static inline T js_nearest_##T(T i, T n) { return i < 0 ? 0 : i < n ? i : n - 1; }      \
  JS_BORDER(reflect, T, ~i, n - 1 - (i - n), 2l * n, 2l * n - 1)                          \
  JS_BORDER(mirror, T, -(u##T)i, n - 2 - (i - n), 2l * n - 2, 2l * n - 2)                 \
  JS_BORDER(wrap, T, i + n, i - n, n, 0)

JS_BORDERS_OF(int)
JS_BORDERS_OF(long)

#endif
