// A Householder reflector is I - v vᵀ, where v has the length √2, or is zero. So v alone says what it is.

// Replaces column j with the reflector that clears its rows after `first`, and changes none before. Gives what that
// leaves in row `first`.
INLINE T make_reflector(Workspace w, uint j, uint first, uint rows) {
  const T scale = scale_for(largest_in(w, j, first, rows)), head = AT(w, first, j);
  Pack squares = 0;
  TEAM_PACKS(p, first + 1, rows) {
    const Pack x = from_row(first + 1, p, COLUMN(w, j)[p] * scale, 0);
    squares += x * x;
  }
  const T tail = team_sum(w, squares), alpha = head * scale;
  const T length = copysign(sqrt(alpha * alpha + tail), alpha);
  const T leading = tail == 0 ? 0 : sqrt(1 + alpha / length), factor = tail == 0 ? 0 : 1 / (length * leading);
  sync();
  TEAM_PACKS(p, 0, rows) COLUMN(w, j)[p] = from_row(first, p, from_row(first + 1, p, COLUMN(w, j)[p] * scale * factor, leading), 0);
  sync();
  return tail == 0 ? head : -length / scale;
}
