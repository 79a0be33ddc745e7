// Gaussian elimination with partial pivoting, on a CPU.

// The row, from k on, where column k is greatest.
INLINE uint pivot_row(Workspace w, uint k, uint rows) {
  const T largest = largest_in(w, k, k, rows), none = -(T)rows;
  Pack negated = none;
  TEAM_PACKS(p, k, rows) negated = greater(negated, from_row(k, p, fabs(COLUMN(w, k)[p]) == largest ? -rows_of(p) : none, none));
  const uint row = -team_max(w, negated);
  return row < rows ? row : k;
}

INLINE void swap_rows(Workspace w, uint k, uint other, uint rows, uint columns) {
  EACH(j, 0, columns) {
    const T own = AT(w, k, j);
#if IN_PRIVATE
    EACH(i, k + 1, rows) {
      const T x = AT(w, i, j);
      AT(w, k, j) = i == other ? x : AT(w, k, j);
      AT(w, i, j) = i == other ? own : x;
    }
#else
    AT(w, k, j) = AT(w, other, j);
    AT(w, other, j) = own;
#endif
  }
}

// Leaves the multipliers below the diagonal of column k, and gives the row that was swapped with row k.
INLINE uint eliminate_column(Workspace w, uint k, uint rows, uint columns) {
  const uint row = pivot_row(w, k, rows);
  swap_rows(w, k, row, rows, columns);
  const T pivot = AT(w, k, k);
  TEAM_PACKS(p, k + 1, rows) {
    const Pack x = COLUMN(w, k)[p];
    COLUMN(w, k)[p] = from_row(k + 1, p, x / (pivot == 0 ? 1 : pivot), x);
  }
  eliminate(w, k, 1, k + 1, rows, k + 1, columns);
  return row;
}

#if KERNEL == SOLVE

kernel GROUPED void solve(IN(a), IN(b), OUT(x), uint side, uint sides, TEAM_PARAMETERS FAULT_PARAMETERS) {
  WORKSPACE(w);
  const uint n = SIZE(side, SIDE), r = SIZE(sides, SIDES);
  EACH_JOB(job) {
    load(w, 0, MATRIX(a, job), WHOLE, n, n);
    load(w, n, MATRIX(b, job), PART, n, r);
    EACH(k, 0, n - 1) eliminate_column(w, k, n, n + r);
    if (!substitute_back(w, n, r, MATRIX(x, job))) FAULT(job);
  }
}

#else

// `pivots` gets U's diagonal, with a change of sign for each swap. A panel also gives its factors and its swaps.
kernel GROUPED void factor(OUT(a), OUT(pivots), global uint* swaps, uint rows, uint columns, TEAM_PARAMETERS) {
  WORKSPACE(w);
  const uint m = SIZE(rows, ROWS), n = SIZE(columns, COLUMNS);
  EACH_JOB(job) {
    load(w, 0, MATRIX(a, job), WHOLE, m, n);
    EACH(k, 0, n) {
      const uint row = eliminate_column(w, k, m, n);
      ELEMENT(MATRIX(pivots, job), 0, k) = row == k ? AT(w, k, k) : -AT(w, k, k);
      if (KERNEL == PANEL) swaps[job * n + k] = row;
    }
    if (KERNEL == PANEL) store(w, MATRIX(a, job), m, n);
  }
}

#endif
