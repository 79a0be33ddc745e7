// Folds a tall window of equal weights in a time that does not depend on its height, after van Herk, and Gil and Werman.
// The windows of a patch have all but their ends in common. That middle is some whole blocks of ROWS rows, whose totals
// are known, and fewer than ROWS more. Nothing is taken back out of a total, so neither NaN nor an error spreads.

// A row of blocks has room for whole values.
#define PITCH(result) ((result.x + LANES - 1) / LANES * LANES)

INLINE V fold_rows(V total, int count, T weight, const Plane* plane, const Columns* columns, int top) {
  V values[ROWS];
  fetch(values, count, plane, columns, top);
  EACH(r, ROWS) if (r < count) total = FOLD(total, values[r], weight);
  return total;
}

// Row `y` of `blocks` is the total of the block that follows the first ROWS rows of patch `y`.
kernel GROUPED void total_blocks(PASS_PARAMETERS, T weight, global T* blocks) {
  const Share share = share_of(get_global_id(0), result, run);
  EACH_PATCH_OF(1, share, y, column) {
    const Plane plane = PLANE(share, 0);
    Columns columns;
    find_columns(&columns, &plane, column);
    const V total = fold_rows(IDENTITY, ROWS, weight, &plane, &columns, (y + 1) * ROWS - before.y);
    VSTORE(total, blocks + (share.volume * result.y + y) * PITCH(result) + column);
  }
}

// A patch's middle has `count` rows of `blocks`, which has `height` for each volume.
kernel GROUPED void slide(PASS_PARAMETERS, T weight, global const T* blocks, int height, int count) {
  const Share share = share_of(get_global_id(0), result, run);
  EACH_PATCH(share, y, column) {
    const Plane plane = PLANE(share, 0);
    const int top = y - before.y, rest = window.y % ROWS;
    Columns columns;
    find_columns(&columns, &plane, column);
    V totals[ROWS], tail[ROWS];
    fetch(totals, ROWS, &plane, &columns, top);
    fetch(tail, ROWS - 1, &plane, &columns, top + window.y);
    V total = fold_rows(IDENTITY, rest, weight, &plane, &columns, top + window.y - rest);

    global const T* first = blocks + (share.volume * height + y / ROWS) * PITCH(result) + column;
    for (int k = 0; k < count; k++) {
      const V block = VLOAD(first + (long)k * PITCH(result));
      total = FOLD(total, block, 1);
    }
    EACH(r, ROWS) totals[ROWS - 1 - r] = total = FOLD(total, totals[ROWS - 1 - r], weight);
    total = IDENTITY;
    EACH(r, ROWS - 1) {
      total = FOLD(total, tail[r], weight);
      totals[r + 1] = FOLD(totals[r + 1], total, 1);
    }
    PUT_PATCH(totals, share, y, column);
  }
}
