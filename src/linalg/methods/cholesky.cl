// Factors a panel: a block on the diagonal, of `side` rows, and the rows below it. Each of a matrix's `chunks` takes some
// of those, and factors the block for itself, so no team waits for another.

kernel GROUPED void cholesky(IN(a), OUT(l), uint side, uint all_rows, uint chunks, ulong jobs FAULT_PARAMETERS) {
  // By symmetry, the block's first column is also the row that the others take a multiple of. Steps use the two in turn.
  local Pack pivot_rows[TEAMS][2][PACKS];
  const ulong index = OWN_JOB / chunks;
  const uint chunk = OWN_JOB % chunks, rows = UNLESS_IDLE(all_rows), skipped = chunk * (HELD * LANES - COLUMNS);
  T own[HELD][COLUMNS];
  UNROLLED(h, HELD) load_row(own[h], MATRIX(a, index), ROW(h) + (ROW(h) < COLUMNS ? 0 : skipped), rows, side);

  bool is_definite = true;
  for (uint k = 0; k < COLUMNS; k++) {
    local Pack* shared = pivot_rows[TEAM][k % 2];
    UNROLLED(h, HELD) if (ROW(h) < COLUMNS) ((local T*)shared)[(ROW(h) - k) % COLUMNS] = ROW(h) < k ? 0 : own[h][0];
    barrier(CLK_LOCAL_MEM_FENCE);
    T pivot_row[COLUMNS];
    read_row(pivot_row, shared);
    const T pivot = k < side ? pivot_row[0] : 1, root = sqrt(pivot);
    is_definite &= pivot > 0;
    UNROLLED(h, HELD) {
      const T x = ROW(h) < k ? 0 : own[h][0];
      advance(own[h], x / pivot, pivot_row, ROW(h) == k ? root : x / root);
    }
  }

  if (!is_definite && rows > 0 && LANE == 0) FAULT(index);
  UNROLLED(h, HELD) if (chunk == 0 || ROW(h) >= COLUMNS) store_row(own[h], MATRIX(l, index), ROW(h) + skipped, rows, side);
}
