// Replaces column j with the reflector that clears its rows after `first`, and changes none before. What that
// leaves in row `first` goes to `result`.
INLINE void make_reflector(Workspace w, uint j, uint first, uint rows, SPACE T* result) {
  const T scale = scale_for(largest_in(w, j, first, rows)), head = AT(w, first, j);
  Pack squares = 0;
  TEAM_PACKS(p, first + 1, rows) {
    const Pack x = from_row(first + 1, p, COLUMN(w, j)[p] * scale, 0);
    squares += x * x;
  }
  T leading, factor;
  const T left = find_reflector(head, scale, team_sum(w, squares), &leading, &factor);
  if (MEMBER == 0) *result = left;
  sync();
  TEAM_PACKS(p, 0, rows) COLUMN(w, j)[p] = from_row(first, p, from_row(first + 1, p, COLUMN(w, j)[p] * scale * factor, leading), 0);
  sync();
}
