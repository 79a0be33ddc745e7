// Triangular systems, in which each work-item has one right-hand side in its registers.

// A column of a triangle. The padding puts neighbours in different banks of local memory.
typedef Pack Column[PACKS | 1];

INLINE bool has_zero_on_diagonal(local const Column* columns, uint n) {
  bool has_zero = false;
  for (uint k = LANE; k < n; k += LANES) has_zero |= ((local const T*)columns[k])[k] == 0;
  return has_zero;
}

// Solves for the upper triangle of the first n columns, or for the lower one. `is_unit` takes the diagonal to be ones.
INLINE void substitute_column(T* x, local const Column* columns, uint n, bool is_lower, bool is_unit) {
  UNROLLED(step, COLUMNS) {
    const uint k = is_lower ? step : COLUMNS - 1 - step;
    if (k >= n) continue;
    T column[COLUMNS];
    read_row(column, columns[k]);
    if (!is_unit) x[k] /= column[k];
    UNROLLED(i, COLUMNS) if (is_lower ? i > k : i < k) x[i] -= column[i] * x[k];
  }
}
