// The median of a small window of DEPTH by HEIGHT by WIDTH, by the network that NETWORK stands for.

// Whole fetches of the rows that a patch's windows cover.
#define COVERED (HEIGHT + ROWS - 1)
#define FETCHES ((COVERED + ROWS - 1) / ROWS)

// A GPU keeps the values in registers. For a CPU, unrolling would only make the build slow.
#if GROUP == 1
#define EACH_FETCH(index, count) _Pragma("nounroll") for (int index = 0; index < (count); index++)
#else
#define EACH_FETCH EACH
#endif

#define LESSER(a, b) (a < b ? a : b)
#define GREATER(a, b) (a < b ? b : a)

kernel GROUPED void median_by_network(PASS_PARAMETERS) {
  const Share share = share_of(get_global_id(0), result, run);
  EACH_PATCH(share, row, column) {
    V values[DEPTH * WIDTH][FETCHES * ROWS], medians[ROWS], highest[ROWS];
    EACH_FETCH(z, DEPTH) {
      const Plane plane = PLANE(share, share.z - DEPTH / 2 + z);
      EACH_FETCH(x, WIDTH) {
        Columns columns;
        find_columns(&columns, &plane, column + (long)(x - WIDTH / 2) * size.w);
        EACH_FETCH(k, FETCHES) {
          const int done = k * ROWS;
          fetch(values[z * WIDTH + x] + done, COVERED - done, &plane, &columns, row - HEIGHT / 2 + done);
        }
      }
    }
    NETWORK
    EACH(r, ROWS) medians[r] = IS_NAN(highest[r]) ? highest[r] : medians[r];
    PUT_PATCH(medians, share, row, column);
  }
}
