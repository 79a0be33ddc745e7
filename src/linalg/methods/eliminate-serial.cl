// Elimination in a workspace that one work-item has to itself, and the solution of triangular systems.

// From some rows of some columns, takes column k times that column's element in row k, over `divisor`.
INLINE void eliminate(Workspace w, uint k, T divisor, uint first_row, uint end_row, uint first_column, uint end_column) {
  EACH(j, first_column, end_column) {
    SPACE Pack *x = COLUMN(w, j), *multipliers = COLUMN(w, k);
    const T factor = AT(w, k, j) / divisor;
    SHARE_PACKS(p, first_row, end_row) {
      const Pack rest = x[p] - multipliers[p] * factor;
      x[p] = first_row > k ? from_row(first_row, p, rest, x[p]) : from_row(end_row, p, x[p], rest);
    }
  }
}

// The first n columns have an upper triangle, and `sides` right-hand sides follow. It gives false if there is a zero on
// the diagonal.
INLINE bool substitute_back(Workspace w, uint n, uint sides, Matrix x) {
  EACH(step, 1, n) eliminate(w, n - step, AT(w, n - step, n - step), 0, n - step, n, n + sides);
  SHARE_CELLS(i, n, j, sides) ELEMENT(x, i, j) = AT(w, i, n + j) / AT(w, i, i);
  bool is_regular = true;
  EACH(i, 0, n) is_regular &= AT(w, i, i) != 0;
  return is_regular;
}
