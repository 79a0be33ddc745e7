// Solves a x = b for a triangle of a, where a job is one column of b. In substitute.cl that would leave all but one of a
// team idle. Here each has rows of the triangle, and holds COLUMNS of their elements at a time.

kernel GROUPED void substitute(IN(a), IN(b), OUT(x), uint side, uint sides, uint is_unit, ulong jobs FAULT_PARAMETERS) {
  local T solved[TEAMS][HELD * LANES];
  const ulong index = OWN_JOB / sides;
  const uint column = OWN_JOB % sides, n = UNLESS_IDLE(side), chunks = (side + COLUMNS - 1) / COLUMNS;
  T rest[HELD], scale[HELD], reciprocal[HELD];
  UNROLLED(h, HELD) {
    const uint i = min(ROW(h), side - 1);
    const T diagonal = is_unit || ROW(h) >= n ? 1 : ELEMENT(MATRIX(a, index), i, i);
    if (diagonal == 0) FAULT(index);
    // Each step waits for the last, so the divisions come first. The scale keeps them within range.
    scale[h] = scale_for(diagonal), reciprocal[h] = 1 / (diagonal * scale[h]);
    rest[h] = ROW(h) < n ? ELEMENT(MATRIX(b, index), i, column) : 0;
  }

  for (uint chunk = 0; chunk < chunks; chunk++) {
    const uint first = (IS_LOWER ? chunk : chunks - 1 - chunk) * COLUMNS;
    Matrix columns = MATRIX(a, index);
    columns.first += first * columns.per_column;
    T own[HELD][COLUMNS];
    UNROLLED(h, HELD) {
      const bool is_unsolved = IS_LOWER ? ROW(h) >= first : ROW(h) < first + COLUMNS;
      load_row(own[h], columns, ROW(h), is_unsolved ? n : 0, min(side - first, (uint)COLUMNS));
    }
    UNROLLED(step, COLUMNS) {
      const uint j = IS_LOWER ? step : COLUMNS - 1 - step, k = first + j;
      UNROLLED(h, HELD) if (ROW(h) == k) solved[TEAM][k] = rest[h] * reciprocal[h] * scale[h];
      barrier(CLK_LOCAL_MEM_FENCE);
      UNROLLED(h, HELD) rest[h] -= own[h][j] * solved[TEAM][k];
    }
  }
  UNROLLED(h, HELD) if (ROW(h) < n) ELEMENT(MATRIX(x, index), ROW(h), column) = solved[TEAM][ROW(h)];
}
