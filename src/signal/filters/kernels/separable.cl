// A separable window in one pass, on a CPU. It folds ROWS rows downwards into lines of local memory, and then folds along
// those. A share and the pixels around it must fit in a line.

kernel GROUPED void fold_twice(PASS_PARAMETERS, TAP_PARAMETERS, global const T* along, long along_first, int step) {
  local T lines[ROWS * LINE];
  const Share share = share_of(get_group_id(0), result, run);
  const Plane plane = PLANE(share, share.z);
  const int length = share.right - share.left;
  V totals[ROWS];
  for (int at = 0; at < length + (window.x - 1) * size.w; at += LANES) {
    EACH(r, ROWS) totals[r] = IDENTITY;
    const long column = share.left + at - (long)before.x * size.w;
    fold_down(totals, &plane, column, share.top - before.y, window.y, taps + taps_first, tap_strides.y);
    EACH(r, ROWS) VSTORE(totals[r], lines + r * LINE + at);
  }
  for (int at = 0; at < length; at += LANES) {
    EACH(r, ROWS) totals[r] = IDENTITY;
    fold_along(totals, lines + at, LINE, window.x, size.w, along + along_first, step);
    const int column = share.left + at;
    PUT_PATCH(totals, share, share.top, column);
  }
}
