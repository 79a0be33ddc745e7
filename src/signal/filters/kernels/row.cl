// A window of any length along a row. A work-group has ROWS spans of one row, and a work-item has a value in each. The
// taps come a piece at a time, as many as local memory has the pixels for.

kernel GROUPED void fold_row(PASS_PARAMETERS, TAP_PARAMETERS) {
  local T line[ROWS * SPAN + HALO];
  const Share share = share_of(get_group_id(0), result, run);
  const Plane plane = PLANE(share, share.z - before.z);
  const int y = share.top - before.y, own = local_id() * LANES;
  const int piece = HALO / size.w + 1, pieces = IS_NEEDED ? (window.x - 1) / piece + 1 : 0;
  V totals[ROWS];
  EACH(r, ROWS) totals[r] = IDENTITY;
  for (int next = 0; next < pieces; next++) {
    const int done = next * piece, count = min(piece, window.x - done);
    const int length = share.right - share.left + (count - 1) * size.w;
    const long start = share.left + (long)(done - before.x) * size.w;
    if (!plane.is_filled && (uint)y < size.y && start >= 0 && start + length + LANES <= size.x * size.w) {
      global const IN* first = plane.first + y * plane.per_row + start;
#pragma unroll 4
      for (int at = own; at < length; at += SPAN) VSTORE(load(first + at), line + at);
    } else {
      for (int at = own; at < length; at += SPAN) VSTORE(value_at(&plane, y, start + at), line + at);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    // A piece has totals of its own, since one running sum of very many small products would lose the later ones.
    V parts[ROWS];
    EACH(r, ROWS) parts[r] = IDENTITY;
    fold_along(parts, line + own, SPAN, count, size.w, taps + taps_first + done * tap_strides.x, tap_strides.x);
    EACH(r, ROWS) totals[r] = FOLD(totals[r], parts[r], 1);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  EACH(r, ROWS) {
    const int column = share.left + r * SPAN + own;
    const int room = pieces > 0 ? share.right - column : 0;
    if (room > 0) put(RESULT_AT(share, share.top, column), SCALED(totals[r]), room);
  }
}
