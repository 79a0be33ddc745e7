// What a CPU's kernels share. The taps of one column or row are `step` apart.

// Folds `count` rows into each total of a patch, starting one row lower for each. A row is read once for them all.
INLINE void fold_down(V* totals, const Plane* plane, long column, int top, int count, global const T* taps, int step) {
  Columns columns;
  find_columns(&columns, plane, column);
  V values[2 * ROWS - 1];
  EACH(r, 2 * ROWS - 1) values[r] = IDENTITY;
  fetch(values, ROWS - 1, plane, &columns, top);
  for (int done = 0; done < count; done += ROWS) {
    fetch(values + ROWS - 1, count - done, plane, &columns, top + done + ROWS - 1);
    EACH(k, ROWS) if (done + k < count) {
      const T tap = TAP(taps, (done + k) * step);
      EACH(r, ROWS) totals[r] = FOLD(totals[r], values[k + r], tap);
    }
    EACH(r, ROWS - 1) values[r] = values[r + ROWS];
  }
}

// Folds `count` pixels of local memory into each total, starting `pitch` further on for each.
INLINE void fold_along(V* totals, local const T* first, int pitch, int count, int channels, global const T* taps, int step) {
  for (int k = 0; k < count; k++) {
    const T tap = TAP(taps, k * step);
    EACH(r, ROWS) {
      const V value = VLOAD(first + k * channels + r * pitch);
      totals[r] = FOLD(totals[r], value, tap);
    }
  }
}
