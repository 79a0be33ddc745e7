// Gaussian elimination with partial pivoting. A row never leaves its work-item: a swap changes only its `place`.

typedef struct {
  Pack pivot_row[PACKS];
  T pivots[COLUMNS];
  uint swaps[COLUMNS]; // the place that each step's pivot came from
} Shared;

// A GPU's division may be off in the last places. Then x / x is not 1, and equal rows would not cancel.
INLINE T quotient(T x, T divisor) {
  const T rough = x / divisor;
  return rough + fma(-rough, divisor, x) / divisor;
}

// Leaves U in the rows, and the multipliers below its diagonal.
INLINE void factor_rows(T own[HELD][COLUMNS], uint* place, local Shared* shared, local T* exchange) {
  UNROLLED(h, HELD) {
    place[h] = ROW(h);
    if (ROW(h) < COLUMNS) shared->swaps[ROW(h)] = UINT_MAX;
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); // a row may be stored where another was loaded
  for (uint k = 0; k < COLUMNS; k++) {
    T largest = 0;
    UNROLLED(h, HELD) largest = fmax(largest, place[h] < k ? 0 : fabs(own[h][0]));
    largest = total_of(exchange, largest, false, LANES);
    uint first = UINT_MAX;
    UNROLLED(h, HELD) if (place[h] >= k && !(fabs(own[h][0]) < largest)) first = min(first, place[h]);
    if (first < UINT_MAX) atomic_min(&shared->swaps[k], first);
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint other = shared->swaps[k];
    UNROLLED(h, HELD) {
      if (place[h] == other) write_row(shared->pivot_row, own[h]);
      place[h] = place[h] == other ? k : place[h] == k ? other : place[h];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED(h, HELD) if (ROW(h) < k) ((local T*)shared->pivot_row)[COLUMNS - 1 - ROW(h)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    T pivot_row[COLUMNS];
    read_row(pivot_row, shared->pivot_row);
    if (KERNEL != SOLVE && LANE == 0) shared->pivots[k] = other == k ? pivot_row[0] : -pivot_row[0];
    const T divisor = pivot_row[0] == 0 ? 1 : pivot_row[0];
    UNROLLED(h, HELD) {
      const T multiplier = quotient(place[h] > k ? own[h][0] : 0, divisor);
      advance(own[h], multiplier, pivot_row, place[h] > k ? multiplier : own[h][0]);
    }
  }
}

#define FACTOR(a, rows, columns)                                          \
  local Shared all_shared[TEAMS];                                         \
  local T exchange[GROUP];                                                \
  T own[HELD][COLUMNS];                                                   \
  uint place[HELD];                                                       \
  UNROLLED(h, HELD) load_row(own[h], a, ROW(h), rows, columns);           \
  factor_rows(own, place, all_shared + TEAM, exchange)

#if KERNEL == SOLVE

kernel GROUPED void solve(IN(a), IN(b), OUT(x), uint side, uint sides, ulong jobs FAULT_PARAMETERS) {
  local Column factors[TEAMS][COLUMNS];
  local uint sources[TEAMS][COLUMNS];
  const uint n = UNLESS_IDLE(side);
  FACTOR(MATRIX(a, OWN_JOB), n, n);
  UNROLLED(h, HELD) {
    sources[TEAM][place[h]] = ROW(h);
    UNROLLED(j, COLUMNS) ((local T*)factors[TEAM][j])[place[h]] = own[h][j];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (has_zero_on_diagonal(factors[TEAM], n)) FAULT(OWN_JOB);

  for (uint j = LANE; j < sides; j += LANES) {
    T column[COLUMNS];
    UNROLLED(i, COLUMNS) column[i] = i < n ? element_of(MATRIX(b, OWN_JOB), PART, min(sources[TEAM][i], n - 1), j) : 0;
    substitute_column(column, factors[TEAM], n, true, true);
    substitute_column(column, factors[TEAM], n, false, false);
    store_row(column, transposed(MATRIX(x, OWN_JOB)), j, sides, n);
  }
}

#else

// `pivots` gets U's diagonal, with a change of sign for each swap. A panel also gives its factors and its swaps.
kernel GROUPED void factor(OUT(a), OUT(pivots), global uint* swaps, uint rows, uint columns, ulong jobs) {
  FACTOR(MATRIX(a, OWN_JOB), UNLESS_IDLE(rows), columns);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint k = LANE; k < UNLESS_IDLE(columns); k += LANES) {
    ELEMENT(MATRIX(pivots, OWN_JOB), 0, k) = all_shared[TEAM].pivots[k];
    if (KERNEL == PANEL) swaps[OWN_JOB * columns + k] = all_shared[TEAM].swaps[k];
  }
  if (KERNEL == PANEL) UNROLLED(h, HELD) store_row(own[h], MATRIX(a, OWN_JOB), place[h], UNLESS_IDLE(rows), columns);
}

#endif
