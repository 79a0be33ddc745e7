// A window of any length along a row, on a GPU. A work-group has `runs` runs of one row, whose values lie `stride` apart.
// The taps come a `piece` at a time, as many as a line has the pixels for. A window that SLIDES has equal weights, and is
// one piece.

#define LINE (ROWS * GROUP + HALO)

#if SLIDES
// As in slide.cl, with runs for blocks. `blocks` has the total of each run of the line.
INLINE void slide_run(T* totals, local const T* first, int stride, int count, T weight, local const T* blocks) {
  T total = IDENTITY;
#pragma unroll 4
  for (int k = 1; k < count / ROWS; k++) total = FOLD(total, blocks[k * stride], 1);
#pragma unroll 4
  for (int k = count - count % ROWS; k < count; k++) total = FOLD(total, first[k * stride], weight);
  EACH(r, ROWS) totals[ROWS - 1 - r] = total = FOLD(total, first[(ROWS - 1 - r) * stride], weight);
  total = IDENTITY;
  EACH(r, ROWS - 1) {
    total = FOLD(total, first[(count + r) * stride], weight);
    totals[r + 1] = FOLD(totals[r + 1], total, 1);
  }
}
#endif

// How many of a work-item's values lie among the first `count` of a line.
INLINE int own_among(int count) { return (count + GROUP - 1 - local_id()) / GROUP; }

// Reads `length` columns of the row `y`, from `start` on.
INLINE void stage_line(local T* line, int length, const Plane* plane, int y, int start) {
  const int row = plane->is_filled ? FILLED : bordered(y, plane->height, plane->border), column = start + local_id();
  const int begin = own_among(clamp(-start, 0, length));
  const int end = row == FILLED ? begin : own_among(clamp(plane->width * plane->channels - start, 0, length));
  global const IN* first = plane->first + row * plane->per_row;
  local T* own = line + local_id();
  stage(own, LINE / GROUP, first + column, GROUP, begin, end);
  if (plane->border == NUMBER) EACH_OUTSIDE(r, begin, end, own_among(length)) own[r * GROUP] = plane->fill;
  else EACH_OUTSIDE(r, begin, end, own_among(length))
    own[r * GROUP] = load(first + column_beyond(column + r * GROUP, plane->width, plane->channels, plane->border));
}

kernel GROUPED void fold_line(PASS_PARAMETERS, TAP_PARAMETERS, int runs, int piece, int stride, T weight) {
  local T line[LINE], blocks[SLIDES ? 2 * GROUP : 1];
  if (!(IS_NEEDED)) return;
  const Share share = share_of(get_group_id(0), result, run);
  const Plane plane = PLANE(share, share.z - before.z);
  const int columns = share.right - share.left, start = start_of_run(stride);
  const bool has_run = local_id() < runs && start < columns;
  T totals[ROWS];
  EACH(r, ROWS) totals[r] = IDENTITY;

  for (int done = 0; done < (SLIDES ? 1 : window.x); done += SLIDES ? 1 : piece) {
    const int count = min(piece, window.x - done), length = columns + (count - 1) * stride;
    barrier(CLK_LOCAL_MEM_FENCE);
    stage_line(line, length, &plane, share.top - before.y, share.left + (done - before.x) * size.w);
    barrier(CLK_LOCAL_MEM_FENCE);
#if SLIDES
    const int end = local_id() < runs ? length - (ROWS - 1) * stride : 0;
    for (int block = local_id(), at = start; at < end; block += runs, at += ROWS * runs) {
      T total = IDENTITY;
      EACH(r, ROWS) total = FOLD(total, line[at + r * stride], weight);
      blocks[block] = total;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (has_run) slide_run(totals, line + start, stride, count, weight, blocks + local_id());
#else
    // A piece has totals of its own, since one running sum of very many small products would lose the later ones.
    T parts[ROWS];
    EACH(r, ROWS) parts[r] = IDENTITY;
    if (has_run) fold_run(parts, line + start, stride, count, taps + taps_first + done * tap_strides.x, tap_strides.x);
    EACH(r, ROWS) totals[r] = FOLD(totals[r], parts[r], 1);
#endif
  }

  trade(totals, line, runs, stride);
  global OUT* first = RESULT_AT(share, share.top, share.left + local_id());
  if (local_id() < runs) put_totals(first, runs, columns - local_id(), runs, totals, scale);
}
