// The border is an argument, so that one program serves them all.

#define FILLED -1

static __attribute__((noinline)) int beyond(int i, int n, int border) {
  switch (border) {
    case 0: return js_reflect_int(i, n);
    case 1: return js_mirror_int(i, n);
    case 2: return js_nearest_int(i, n);
    case 3: return js_wrap_int(i, n);
    default: return FILLED;
  }
}

// Where the index `i` leads on an axis of `n` elements. It is FILLED where the border is a number.
INLINE int bordered(int i, int n, int border) { return (uint)i < (uint)n ? i : beyond(i, n, border); }
