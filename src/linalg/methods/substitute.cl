// Solves u x = b for the PART of u, which is an upper triangle. A job is one of the `chunks` of b's columns.

kernel GROUPED void substitute(IN(u), IN(b), OUT(x), uint side, uint chunks, uint all_sides, ulong jobs FAULT_PARAMETERS) {
  local Column triangles[TEAMS][COLUMNS];
  const ulong index = OWN_JOB / chunks;
  const uint n = UNLESS_IDLE(side), first = OWN_JOB % chunks * HELD * LANES;
  T own[COLUMNS];
  for (uint j = LANE; j < n; j += LANES) {
    load_row(own, transposed(MATRIX(u, index)), j, n, n);
    write_row(triangles[TEAM][j], own);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (PART == UPPER && has_zero_on_diagonal(triangles[TEAM], n)) FAULT(index);

  for (uint h = 0; h < HELD && first + ROW(h) < all_sides; h++) {
    load_row(own, transposed(MATRIX(b, index)), first + ROW(h), all_sides, n);
    substitute_column(own, triangles[TEAM], n, false, PART == UNIT_UPPER);
    store_row(own, transposed(MATRIX(x, index)), first + ROW(h), all_sides, n);
  }
}
