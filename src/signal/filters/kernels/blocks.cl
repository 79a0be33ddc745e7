// Puts the result together from blocks that each have `step` of its pixels, in their first corner. The input's axes are
// the batch and `blocks`, and then one block of `size`. NaN or an infinity spoils its whole block, so that asks for the
// fallback.

// The columns that a work-group has at a time.
#define SPAN (GROUP * LANES)

kernel GROUPED void join_blocks(PASS_PARAMETERS, int4 blocks, int4 step, global int* is_spoiled) {
  const Share share = share_of(get_group_id(0), result, run);
  const long row_of_blocks = ((long)share.volume * blocks.z + share.z / step.z) * blocks.y + share.top / step.y;
  global const IN* row = in + row_of_blocks * blocks.x * in_strides.w;
  row += share.z % step.z * in_strides.z + share.top % step.y * in_strides.y;
  const uint columns = step.x * size.w;
  V values[ROWS], probe = 0;
  EACH(r, ROWS) {
    const int column = share.left + r * SPAN + local_id() * LANES;
    values[r] = column < share.right ? load(row + (uint)column / columns * in_strides.w + (uint)column % columns) : 0;
  }
  EACH(r, ROWS) {
    const int column = share.left + r * SPAN + local_id() * LANES;
    if (column < share.right) put(RESULT_AT(share, share.top, column), values[r], share.right - column);
    probe += values[r] * 0;
  }
#if LANES == 1
  if (probe != probe) atomic_or(is_spoiled, 1);
#else
  if (any(probe != probe)) atomic_or(is_spoiled, 1);
#endif
}
