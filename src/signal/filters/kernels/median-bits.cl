// The median of a large window, found a bit at a time: it is the greatest key that at most half of the others are below.
// The input is keys, with the border around them.

#if LANES == 1
#define COUNT int
#else
#define COUNT VECTOR(int, LANES)
#endif
#define CONVERT(type) PASTE(convert_, type)

#define EACH_KEY(statement)                                                                   \
  for (int z = 0; z < window.z; z++) {                                                        \
    for (int y = 0; y < window.y; y++) {                                                      \
      global const IN* first = corner + z * in_strides.z + y * in_strides.y;                  \
      _Pragma("unroll 4") for (int x = 0; x < window.x; x++) {                                \
        const V key = load(first + x * size.w);                                               \
        statement;                                                                            \
      }                                                                                       \
    }                                                                                         \
  }

kernel GROUPED void median_by_bits(PASS_PARAMETERS) {
  const Share share = share_of(get_global_id(0), result, run);
  const int rank = window.x * window.y * window.z / 2;
  EACH_PATCH(share, row, column) {
    global const IN* corner = in + (long)share.volume * in_strides.w + share.z * in_strides.z + row * in_strides.y + column;
    V median = IDENTITY, highest = IDENTITY;
    for (int bit = 8 * sizeof(T) - 1; bit >= 0; bit--) {
      const V trial = median ^ (V)((T)(1ul << bit));
      COUNT below = 0;
      EACH_KEY(below += CONVERT(COUNT)(key < trial) & 1);
      median = CONVERT(MASK)(below <= rank) ? trial : median;
    }
    EACH_KEY(highest = FOLD(highest, key, 0));
    put(RESULT_AT(share, row, column), IS_NAN(highest) ? highest : median, share.right - column);
  }
}
