// Factors a panel into reflectors, and the upper triangle of R.

// The lanes that add up each column's products, and the columns that they do at once.
#define ADDERS (LANES > COLUMNS ? LANES / COLUMNS : 1)
#define AT_ONCE (LANES / ADDERS)

typedef struct {
  Pack projections[PACKS];
  T products[COLUMNS][LANES + ADDERS]; // padded, so that the adders read different banks
  T head;
} Shared;

// Of each column onto v, or 0 for the k that are finished.
INLINE void project(T* projections, T own[HELD][COLUMNS], const T* v, uint k, local Shared* shared, local T* exchange) {
  UNROLLED(j, COLUMNS) {
    T products = 0;
    UNROLLED(h, HELD) products += v[h] * own[h][j];
    shared->products[j][LANE] = products;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint first = 0; first < COLUMNS; first += AT_ONCE) {
    const uint j = first + LANE / ADDERS;
    T products = 0;
    UNROLLED(at, AT_ONCE) products += shared->products[j][at * ADDERS + LANE % ADDERS];
    products = total_of(exchange, products, true, ADDERS);
    if (LANE % ADDERS == 0) ((local T*)shared->projections)[j] = j + k < COLUMNS ? products : 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  read_row(projections, shared->projections);
}

kernel GROUPED void qr(IN(a), OUT(q), OUT(r), uint rows, uint columns, ulong jobs) {
  local Shared all_shared[TEAMS];
  local T exchange[GROUP];
  local Shared* shared = all_shared + TEAM;
  T own[HELD][COLUMNS];
  UNROLLED(h, HELD) load_row(own[h], MATRIX(a, OWN_JOB), ROW(h), UNLESS_IDLE(rows), columns);

  for (uint k = 0; k < COLUMNS; k++) {
    T largest = 0, squares = 0, leading, factor, v[HELD], projections[COLUMNS];
    UNROLLED(h, HELD) {
      if (ROW(h) == k) shared->head = own[h][0];
      largest = fmax(largest, ROW(h) < k ? 0 : fabs(own[h][0]));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const T scale = scale_for(total_of(exchange, largest, false, LANES));
    UNROLLED(h, HELD) {
      v[h] = ROW(h) > k ? own[h][0] * scale : 0;
      squares += v[h] * v[h];
    }
    const T left = find_reflector(shared->head, scale, total_of(exchange, squares, true, LANES), &leading, &factor);
    UNROLLED(h, HELD) {
      v[h] = ROW(h) == k ? leading : v[h] * factor;
      if (ROW(h) <= k && k < UNLESS_IDLE(columns)) ELEMENT(MATRIX(r, OWN_JOB), ROW(h), k) = ROW(h) < k ? own[h][0] : left;
    }
    project(projections, own, v, k, shared, exchange);
    UNROLLED(h, HELD) advance(own[h], v[h], projections, v[h]);
  }
  UNROLLED(h, HELD) store_row(own[h], MATRIX(q, OWN_JOB), ROW(h), UNLESS_IDLE(rows), columns);
}
