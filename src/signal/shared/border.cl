// The border is an argument, so that one program serves them all.

// The border that is a number, and where an index into it leads.
#define NUMBER 4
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

// The same, for a place that often lies outside. Near the array, every border but a number is a straight line.
INLINE int bounced(int i, int n, int border) {
  const int slope = border < 2 ? -1 : border == 3, last_before = border == 1 ? 1 : border == 3 ? n - 1 : 0;
  const int outside = i < 0 ? last_before + slope * (i + 1) : n - 1 - last_before + slope * (i - n);
  const int near = (uint)i < (uint)n ? i : border == NUMBER ? FILLED : outside;
  return (uint)near < (uint)n || border == NUMBER ? near : beyond(i, n, border);
}
