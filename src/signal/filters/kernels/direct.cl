// A window of any shape, on a CPU, one column of it at a time.

kernel GROUPED void fold_window(PASS_PARAMETERS, TAP_PARAMETERS) {
  if (!(IS_NEEDED)) return;
  const Share share = share_of(get_global_id(0), result, run);
  EACH_PATCH(share, y, column) {
    V totals[ROWS];
    EACH(r, ROWS) totals[r] = IDENTITY;
    for (int z = 0; z < window.z; z++) {
      const Plane plane = PLANE(share, share.z - before.z + z);
      for (int x = 0; x < window.x; x++) {
        global const T* own = taps + taps_first + z * tap_strides.z + x * tap_strides.x;
        fold_down(totals, &plane, column + (long)(x - before.x) * size.w, y - before.y, window.y, own, tap_strides.y);
      }
    }
    PUT_PATCH(totals, share, y, column);
  }
}
