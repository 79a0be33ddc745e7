// A window of any length along a row, on a CPU. A share is ROWS values of one row. The taps come a piece at a time, as
// many as local memory has the pixels for.

kernel GROUPED void fold_row(PASS_PARAMETERS, TAP_PARAMETERS) {
  local T line[ROWS * LANES + HALO];
  if (!(IS_NEEDED)) return;
  const Share share = share_of(get_group_id(0), result, run);
  const Plane plane = PLANE(share, share.z - before.z);
  const int y = share.top - before.y;
  const int piece = HALO / size.w + 1;
  V totals[ROWS];
  EACH(r, ROWS) totals[r] = IDENTITY;
  for (int done = 0; done < window.x; done += piece) {
    const int count = min(piece, window.x - done);
    const int length = share.right - share.left + (count - 1) * size.w;
    const long start = share.left + (long)(done - before.x) * size.w;
    if (!plane.is_filled && (uint)y < size.y && start >= 0 && start + length + LANES <= size.x * size.w) {
      global const IN* first = plane.first + y * plane.per_row + start;
#pragma unroll 4
      for (int at = 0; at < length; at += LANES) VSTORE(load(first + at), line + at);
    } else {
      for (int at = 0; at < length; at += LANES) VSTORE(value_at(&plane, y, start + at), line + at);
    }
    // A piece has totals of its own, since one running sum of very many small products would lose the later ones.
    V parts[ROWS];
    EACH(r, ROWS) parts[r] = IDENTITY;
    fold_along(parts, line, LANES, count, size.w, taps + taps_first + done * tap_strides.x, tap_strides.x);
    EACH(r, ROWS) totals[r] = FOLD(totals[r], parts[r], 1);
  }
  EACH(r, ROWS) {
    const int column = share.left + r * LANES;
    if (column < share.right) put(RESULT_AT(share, share.top, column), SCALED(totals[r]), share.right - column);
  }
}
