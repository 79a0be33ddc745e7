// A separable window, in one pass. A work-group folds ROWS rows downwards into lines of local memory, and then folds
// along those. Its share and the pixels around that must fit in a line.

// Counting the turns shows a GPU's compiler that there is only one.
#define EACH_OWN(at, count) \
  for (int turn = 0, at = local_id() * LANES; turn < LINE / SPAN && at < (count); turn++, at += SPAN)

kernel GROUPED void fold_twice(PASS_PARAMETERS, global const T* down, long down_first, global const T* along,
                               long along_first, int step) {
  local T lines[ROWS * LINE];
  const Share share = share_of(get_group_id(0), result, run);
  const Plane plane = PLANE(share, share.z);
  const int length = share.right - share.left;
  V totals[ROWS];
  EACH_OWN(at, length + (window.x - 1) * size.w) {
    EACH(r, ROWS) totals[r] = IDENTITY;
    const long column = share.left + at - (long)before.x * size.w;
    fold_down(totals, &plane, column, share.top - before.y, window.y, down + down_first, 1);
    EACH(r, ROWS) VSTORE(totals[r], lines + r * LINE + at);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH_OWN(at, length) {
    EACH(r, ROWS) totals[r] = IDENTITY;
    fold_along(totals, lines + at, LINE, window.x, size.w, along + along_first, step);
    const int column = share.left + at;
    PUT_PATCH(totals, share, share.top, column);
  }
}
