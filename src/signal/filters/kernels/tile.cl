// A window of any shape, on a GPU. The result is cut into strips of ROWS rows, and each work-item has one column of a
// strip. Every strip has `halo` more columns that are only read, and so has every work-group. A work-group may reach over
// several strips, so narrow pictures leave no work-items idle. A wide window comes a `piece` of pixels at a time.
//
// With IS_SEPARABLE, the taps are only those downwards, and the totals are then folded along the rows.

// A tile has two such halves, which is enough for HALF rows of taps.
#define HALF (ROWS - 1)

#if IS_SEPARABLE
#define ALONG_PARAMETERS , global const T* along, long along_first, int step
#else
#define ALONG_PARAMETERS
#endif

// Reads `count` rows of a column, from `top` down, into `room` values.
INLINE void stage_column(local T* own, int room, int count, const Plane* plane, int column, int top) {
  const int begin = clamp(-top, 0, count), end = column == FILLED ? begin : clamp(plane->height - top, begin, count);
  stage(own, room, plane->first + top * plane->per_row + column, plane->per_row, begin, end);
  if (plane->border == NUMBER) EACH_OUTSIDE(r, begin, end, count) own[r * GROUP] = plane->fill;
  else EACH_OUTSIDE(r, begin, end, count)
    own[r * GROUP] = load(plane->first + bordered(top + r, plane->height, plane->border) * plane->per_row + column);
}

kernel GROUPED void fold_tile(PASS_PARAMETERS, TAP_PARAMETERS, int runs, int halo, int piece ALONG_PARAMETERS) {
  local T tile[2 * HALF * GROUP];
  if (!(IS_NEEDED)) return;
  local T* own = tile + local_id();
  Share share = share_of((ulong)get_group_id(0) * (runs - halo) + local_id(), result, run);
  const bool has_result = share.volume < batch && share.left < result.x && local_id() < runs - halo;
  share.volume = min(share.volume, batch - 1);
  const int rows = share.bottom - share.top;
  T totals[ROWS];
  EACH(r, ROWS) totals[r] = IDENTITY;

  for (int z = 0; z < (IS_SEPARABLE ? 1 : window.z); z++) {
    const Plane plane = PLANE(share, share.z - before.z + z);
    for (int x = 0; x < (IS_SEPARABLE ? 1 : window.x); x += IS_SEPARABLE ? 1 : piece) {
      Columns columns;
      find_columns(&columns, &plane, share.left + (long)(x - before.x) * size.w);
      for (int y = 0; y < window.y; y += HALF) {
        const int top = share.top - before.y + y, count = min(HALF, window.y - y);
        const int needed = min(rows + window.y - y - 1, 2 * HALF);
        if (y == 0) stage_column(own, 2 * HALF, needed, &plane, columns.at[0], top);
        else {
          EACH(r, HALF) own[r * GROUP] = own[(HALF + r) * GROUP];
          stage_column(own + HALF * GROUP, HALF, max(needed - HALF, 0), &plane, columns.at[0], top + HALF);
        }

        global const T* first = taps + taps_first + z * tap_strides.z + y * tap_strides.y + x * tap_strides.x;
#if IS_SEPARABLE
        fold_run(totals, own, GROUP, count, first, tap_strides.y);
#else
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; has_result && k < min(piece, window.x - x); k++)
          fold_run(totals, own + k * size.w, GROUP, count, first + k * tap_strides.x, tap_strides.y);
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
      }
    }
  }

#if IS_SEPARABLE
  // The rows make one line. A window that reaches from one into the next belongs to the halo, and nothing comes of it.
  barrier(CLK_LOCAL_MEM_FENCE);
  if (local_id() < runs) EACH(r, ROWS) own[r * runs] = totals[r];
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(r, ROWS) totals[r] = IDENTITY;
  fold_run(totals, tile + start_of_run(size.w), size.w, window.x, along + along_first, step);
  trade(totals, tile, runs, size.w);
#endif
  if (has_result) put_totals(RESULT_AT(share, share.top, share.left), out_strides.y, rows, 1, totals, scale);
}
