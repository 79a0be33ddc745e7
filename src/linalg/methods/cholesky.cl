// Factors a panel: a block on the diagonal, of `side` rows, and the rows below it. Each of a matrix's `chunks` takes some
// of those, and factors the block for itself, so no team waits for another.

kernel GROUPED void cholesky(IN(a), OUT(l), uint side, uint all_rows, uint chunks, ulong jobs FAULT_PARAMETERS) {
  // By symmetry, the block's first column is also the row that the others take a multiple of. Steps use the two in turn.
  local Pack pivot_rows[TEAMS][2][PACKS];
  const ulong index = OWN_JOB / chunks;
  const uint chunk = OWN_JOB % chunks, rows = UNLESS_IDLE(all_rows), skipped = chunk * (HELD * LANES - COLUMNS);
  T own[HELD][COLUMNS];
  UNROLLED(h, HELD) load_row(own[h], MATRIX(a, index), ROW(h) + (ROW(h) < COLUMNS ? 0 : skipped), rows, side);

  // Each step waits for the last, so the square roots come after them all.
  bool is_definite = true;
  T root[HELD] = {0};
  for (uint k = 0; k < COLUMNS; k++) {
    local Pack* shared = pivot_rows[TEAM][k % 2];
    UNROLLED(h, HELD) if (ROW(h) < COLUMNS) ((local T*)shared)[(ROW(h) - k) % COLUMNS] = ROW(h) < k ? 0 : own[h][0];
    barrier(CLK_LOCAL_MEM_FENCE);
    T pivot_row[COLUMNS];
    read_row(pivot_row, shared);
    const T pivot = k < side ? pivot_row[0] : 1;
    is_definite &= pivot > 0;
    UNROLLED(h, HELD) {
      const T x = ROW(h) < k ? 0 : own[h][0];
      if (ROW(h) == k) root[h] = pivot;
      advance(own[h], x / pivot, pivot_row, x);
    }
  }
  local T* scales = (local T*)pivot_rows[TEAM][0];
  UNROLLED(h, HELD) if (ROW(h) < COLUMNS) scales[ROW(h)] = 1 / (root[h] = sqrt(root[h]));
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLLED(h, HELD) UNROLLED(j, COLUMNS) own[h][j] = ROW(h) == j ? root[h] : own[h][j] * scales[j];

  if (!is_definite && rows > 0 && LANE == 0) FAULT(index);
  UNROLLED(h, HELD) if (chunk == 0 || ROW(h) >= COLUMNS) store_row(own[h], MATRIX(l, index), ROW(h) + skipped, rows, side);
}
