// Reduces symmetric matrices to tridiagonal ones by reflectors, in place: each matrix is its own team's workspace.
//
// Step k makes the reflector v of column k, and p = A v. The next step takes v wᵀ + w vᵀ from A, where
// w = p - (vᵀp / 2) v, as it multiplies by its own reflector. So a step passes over the matrix once.

// These columns come first. The third is zeros, and stands for the reflector before the first.
#define W_COLUMN 0
#define P_COLUMN 1
#define OF_MATRIX(j) ((j) + 3)

#define PARAMETERS_OF_STEP global T* work, ulong per_matrix, uint pitch, uint n, global T* diagonal, global T* beside
#define OWN_WORKSPACE(w) local T exchange[TEAM]; const Workspace w = {(global Pack*)work + get_group_id(0) * per_matrix, pitch, exchange}

// Brings column k up to date, and turns it into a reflector and two elements of the tridiagonal matrix.
INLINE void begin_step(Workspace w, uint k, uint n, global T* diagonal, global T* beside) {
  global const Pack *v = COLUMN(w, OF_MATRIX(k) - 1), *product = COLUMN(w, P_COLUMN);
  Pack products = 0;
  TEAM_PACKS(p, k, n) products += v[p] * product[p];
  const T half_dot = team_sum(w, products) / 2;
  const T own_v = AT(w, k, OF_MATRIX(k) - 1), own_w = AT(w, k, P_COLUMN) - half_dot * own_v;
  TEAM_PACKS(p, k, n) {
    const Pack update = from_row(k, p, product[p] - half_dot * v[p], 0);
    COLUMN(w, W_COLUMN)[p] = update;
    COLUMN(w, OF_MATRIX(k))[p] -= v[p] * own_w + update * own_v;
  }
  sync();
  if (MEMBER == 0) diagonal[get_group_id(0) * n + k] = AT(w, k, OF_MATRIX(k));
  make_reflector(w, OF_MATRIX(k), k + 1, n, beside + get_group_id(0) * n + k);
}

// A compiler cannot move a load ahead of a store, so a GPU loads several packs before it stores any.
#define AHEAD (TEAM > 1 ? 4 : 1)
#define SOME_PACKS(at, p) _Pragma("unroll") for (uint at = 0, p = next; at < AHEAD; at++, p += LANES) if (p < packs)

// Brings some of the later columns up to date, and finds their elements of p.
INLINE void finish_step(Workspace w, uint k, uint n, uint first, uint end) {
  global const Pack *v = COLUMN(w, OF_MATRIX(k)), *last_v = COLUMN(w, OF_MATRIX(k) - 1), *update = COLUMN(w, W_COLUMN);
  IN_STEP(j, first, end) {
    const uint own = min(j, end - 1);
    const T own_v = AT(w, own, OF_MATRIX(k) - 1), own_w = AT(w, own, W_COLUMN);
    global Pack* column = COLUMN(w, OF_MATRIX(own));
    Pack products = 0;
    const uint packs = j < end ? PACKS_FOR(n) : 0;
    for (uint next = (k + 1) / WIDTH + LANE; next < packs; next += AHEAD * LANES) {
      Pack x[AHEAD];
      SOME_PACKS(at, p) x[at] = column[p];
      SOME_PACKS(at, p) {
        column[p] = x[at] -= last_v[p] * own_w + update[p] * own_v;
        products += x[at] * v[p];
      }
    }
    const T product = lanes_sum(w, products);
    if (j < end && LANE == 0) AT(w, j, P_COLUMN) = product;
  }
  sync();
}

kernel GROUPED void last_steps(PARAMETERS_OF_STEP, uint first) {
  OWN_WORKSPACE(w);
  EACH(k, first, n) {
    begin_step(w, k, n, diagonal, beside);
    finish_step(w, k, n, k + 1, n);
  }
}

kernel GROUPED void begin(PARAMETERS_OF_STEP, uint k) {
  OWN_WORKSPACE(w);
  begin_step(w, k, n, diagonal, beside);
}

// Several teams share a matrix, along the second axis. Each takes `run` columns.
kernel GROUPED void finish(PARAMETERS_OF_STEP, uint k, uint run) {
  OWN_WORKSPACE(w);
  const uint first = k + 1 + get_group_id(1) * run;
  finish_step(w, k, n, first, min(first + run, n));
}
