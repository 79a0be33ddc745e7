// Jacobi's method. A column of the workspace has one of A V above one of V, which starts as the identity. Pairs of
// columns are rotated until those of A V are orthogonal, which gives the singular values. For the EIGENVALUES of a
// symmetric A, they are rotated until Vᵀ A V is diagonal. The workspace has two more columns, for the values and ranks.

#define MOST_SWEEPS 60

// A lane keeps its packs of a pair of columns in registers, from their products until their rotation.
#define HELD ((PACKS_FOR(SIZE(MOST_ROWS, ROWS)) + LANES - 1) / LANES)
#define HELD_PACKS(h, p, rows) _Pragma("unroll") for (uint h = 0, p = LANE; h < HELD; h++, p += LANES) if (p < PACKS_FOR(rows))

// A CPU has too few registers for long columns, and loads those again.
INLINE void turn(SPACE Pack* x, SPACE Pack* y, Pack held_x, Pack held_y, T cosine, T sine) {
  const bool is_held = GROUP > 1 || HELD <= 2;
  const Pack left = is_held ? held_x : *x, right = is_held ? held_y : *y;
  *x = cosine * left - sine * right;
  *y = sine * left + cosine * right;
}

// Rotates two columns, if `is_pair`. Gives whether they were further from their goal than rounding explains. `norm` is
// that of the whole matrix, whose greatest element is near 1.
INLINE bool rotate(Workspace w, uint i, uint j, bool is_pair, uint m, uint n, T norm) {
  SPACE Pack *x = COLUMN(w, is_pair ? i : 0), *y = COLUMN(w, is_pair ? j : 0);
  const uint below = PACKS_FOR(m);
  Pack ax[HELD] = {0}, ay[HELD] = {0}, vx[HELD] = {0}, vy[HELD] = {0}, xx = 0, yy = 0, xy = 0;
  HELD_PACKS(h, p, is_pair ? n : 0) vx[h] = x[below + p], vy[h] = y[below + p];
  HELD_PACKS(h, p, is_pair ? m : 0) {
    ax[h] = x[p], ay[h] = y[p];
    xx += (EIGENVALUES ? vx[h] : ax[h]) * ax[h];
    yy += (EIGENVALUES ? vy[h] : ay[h]) * ay[h];
    // Rounding leaves Vᵀ A V a little unsymmetric, and rotations can clear only the mean of the two sides.
    xy = EIGENVALUES ? xy + vx[h] * ay[h] + vy[h] * ax[h] : xy + ax[h] * ay[h];
  }
  const T alpha = lanes_sum(w, xx), beta = lanes_sum(w, yy), gamma = lanes_sum(w, xy) / (EIGENVALUES ? 2 : 1);

  // A column that is only rounding error counts as one of length ε, or it would be chased down to zero.
  const T least = EPSILON * EPSILON;
  const T noise = EPSILON * (EIGENVALUES ? norm / n : sqrt((alpha + least) * (beta + least)));
  if (!(fabs(gamma) > noise / 2)) return false;
  const T zeta = (beta - alpha) / (2 * gamma), tangent = copysign(1 / (fabs(zeta) + sqrt(1 + zeta * zeta)), zeta);
  const T cosine = 1 / sqrt(1 + tangent * tangent), sine = cosine * tangent;
  HELD_PACKS(h, p, m) turn(x + p, y + p, ax[h], ay[h], cosine, sine);
  HELD_PACKS(h, p, n) turn(x + below + p, y + below + p, vx[h], vy[h], cosine, sine);
  return fabs(gamma) > noise * (EIGENVALUES ? 2 * n : 4 + m / 4);
}

// Every column meets every other, in the rounds of a tournament. Gives whether another sweep is needed.
INLINE bool sweep(Workspace w, uint m, uint n, T norm) {
  const uint last = (n - 1) | 1;
  bool was_far = false;
  EACH(round, 0, last) {
    IN_STEP(table, 0, (last + 1) / 2) {
      const uint ahead = round + table, behind = round + last - table;
      const uint i = table == 0 ? last : ahead < last ? ahead : ahead - last, j = behind < last ? behind : behind - last;
      was_far |= rotate(w, i, j, 2 * table < last && i < n, m, n, norm);
    }
    sync();
  }
  return total_of(w.exchange, was_far, false, TEAM) > 0;
}

// Scales the matrix so that no square leaves the range, and puts the identity below it. Gives the scale.
INLINE T prepare(Workspace w, uint m, uint n, T* norm) {
  Pack largest = 0, squares = 0;
  SHARE_COLUMNS(j, 0, n) SHARE_PACKS(p, 0, m) largest = greater(largest, fabs(COLUMN(w, j)[p]));
  const T scale = scale_for(team_max(w, largest));
  SHARE_COLUMNS(j, 0, n) {
    SHARE_PACKS(p, 0, m) {
      const Pack x = COLUMN(w, j)[p] * scale;
      COLUMN(w, j)[p] = x;
      squares += x * x;
    }
    SHARE_PACKS(p, 0, n) COLUMN(w, j)[PACKS_FOR(m) + p] = rows_of(p) == (T)j ? (Pack)1 : (Pack)0;
  }
  *norm = sqrt(team_sum(w, squares));
  sync();
  return scale;
}

// `values` is a row, and `scaled_u` gets A V, times any number. Eigenvalues ascend, and singular values descend.
kernel GROUPED void jacobi(IN(a), OUT(values), OUT(v), OUT(scaled_u), uint rows, uint columns, TEAM_PARAMETERS FAULT_PARAMETERS) {
  WORKSPACE(w);
  const uint m = SIZE(rows, ROWS), n = SIZE(columns, COLUMNS), below = PACKS_FOR(m);
  EACH_JOB(job) {
    load(w, 0, MATRIX(a, job), EIGENVALUES ? SYMMETRIC : WHOLE, m, n);
    sync();
    T norm;
    const T scale = prepare(w, m, n, &norm);
    bool is_unsettled = true;
    for (uint sweeps = 0; sweeps < MOST_SWEEPS && is_unsettled; sweeps++) is_unsettled = sweep(w, m, n, norm);
    if (MEMBER == 0 && (is_unsettled || !isfinite(norm))) FAULT(job);

    // The rotations' rounding has changed the lengths of V's columns a little.
    IN_STEP(j, 0, n) {
      SPACE const Pack* x = COLUMN(w, j < n ? j : 0);
      const T square = lanes_sum(w, products_of(x + below, x + below, 0, n));
      const T value = lanes_sum(w, products_of(x, EIGENVALUES ? x + below : x, 0, m)) / square;
      if (j < n && LANE == 0) AT(w, j, n) = EIGENVALUES ? value : -sqrt(value), AT(w, below * WIDTH + j, n) = 1 / sqrt(square);
    }
    sync();
    SHARE(j, 0, n) {
      uint rank = 0;
      EACH(other, 0, n) rank += precedes(AT(w, other, n), other, AT(w, j, n), j);
      AT(w, j, n + 1) = rank;
      const T value = (EIGENVALUES ? AT(w, j, n) : -AT(w, j, n)) / scale;
      ELEMENT(MATRIX(values, job), 0, rank) = value;
      if (isinf(value)) FAULT(job);
    }
    sync();
    SHARE_CELLS(i, n, j, n) ELEMENT(MATRIX(v, job), i, (uint)AT(w, j, n + 1)) = AT(w, below * WIDTH + i, j) * AT(w, below * WIDTH + j, n);
    if (!EIGENVALUES) SHARE_CELLS(i, m, j, n) ELEMENT(MATRIX(scaled_u, job), i, (uint)AT(w, j, n + 1)) = AT(w, i, j);
    sync();
  }
}
