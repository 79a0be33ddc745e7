// A team of work-items copies a matrix to a workspace, works on it there, and stores the results. The same code serves
// a lone work-item with the matrix in its registers, a CPU's thread, and a GPU's work-group; team.ts chooses.
//
// The workspace is column-major. A column is made of packs of WIDTH rows, and padded with zeros. The team is SLOTS sets
// of LANES work-items. A set takes a column at a time, and its lanes share the packs.

#if IN_PRIVATE
#define TEAM 1
#define SPACE private
// Every size is a constant and every loop is unrolled, so that no index is left to keep the matrix out of registers.
#define SIZE(given, constant) constant
#define LOOP(i, first, end, own, step) _Pragma("unroll") for (uint i = 0; i < (end); i++) if (i >= (first))
#else
#define TEAM GROUP
#define SIZE(given, constant) given
#define LOOP(i, first, end, own, step) for (uint i = (first) + (own); i < (end); i += (step))
#if IN_LOCAL
#define SPACE local
#else
#define SPACE global
#endif
#endif

#define SLOTS (TEAM / LANES)
#define MEMBER (TEAM == 1 ? 0 : local_id())
#define LANE (MEMBER % LANES)
#define SLOT (MEMBER / LANES)
#define PACKS_FOR(rows) (((rows) + WIDTH - 1) / WIDTH)

// Every member does all of EACH. SHARE and TEAM_PACKS are shared among the team, SHARE_PACKS among a set's lanes, and
// SHARE_COLUMNS among the sets.
#define EACH(i, first, end) LOOP(i, first, end, 0, 1)
#define SHARE(i, first, end) LOOP(i, first, end, MEMBER, TEAM)
#define TEAM_PACKS(p, first_row, end_row) SHARE(p, (first_row) / WIDTH, PACKS_FOR(end_row))
#if IN_PRIVATE
// An inner loop is unrolled in time only if its own bound is a constant.
#define SHARE_PACKS(p, first_row, end_row) EACH(p, first_row, PITCH) if (p < (end_row))
#else
#define SHARE_PACKS(p, first_row, end_row) LOOP(p, (first_row) / WIDTH, PACKS_FOR(end_row), LANE, LANES)
#endif
#define SHARE_COLUMNS(j, first, end) LOOP(j, first, end, SLOT, SLOTS)
// For a body in which lanes wait for each other. All the sets make the same number of rounds, so `j` may pass the end.
#if LANES == 1
#define IN_STEP(j, first, end) SHARE_COLUMNS(j, first, end)
#else
#define IN_STEP(j, first, end) for (uint round_ = (first), j = round_ + SLOT; round_ < (end); round_ += SLOTS, j += SLOTS)
#endif
// Neighbours in the team take neighbours in a row, as global memory wants.
#if IN_PRIVATE
#define SHARE_CELLS(i, rows, j, columns) EACH(i, 0, PITCH) EACH(j, 0, CAPACITY / PITCH) if (i < (rows) && j < (columns))
#elif TEAM == 1
#define SHARE_CELLS(i, rows, j, columns) EACH(i, 0, rows) EACH(j, 0, columns)
#else
#define SHARE_CELLS(i, rows, j, columns) \
  for (uint cell = MEMBER, i, j; i = cell / max(columns, 1u), j = cell - i * (columns), cell < (rows) * (columns); cell += TEAM)
#endif

INLINE void sync(void) {
  if (TEAM > 1) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

#if WIDTH == 1
typedef T Pack;
#define PACK_OF(values) (values)[0]
#else
typedef VECTOR(T, WIDTH) Pack;
#define PACK_OF(values) VECTOR(vload, WIDTH)(0, values)
#endif

typedef struct {
  SPACE Pack* packs;
  uint pitch;        // in packs
  local T* exchange; // a value for each member
} Workspace;

#if IN_PRIVATE || IN_LOCAL
#define COLUMN(w, j) ((w).packs + (j) * (w).pitch)
#else
#define COLUMN(w, j) ((w).packs + (size_t)(j) * (w).pitch)
#endif
#define AT(w, i, j) ((SPACE T*)COLUMN(w, j))[i]

#define TEAM_PARAMETERS ulong jobs, uint run, uint pitch, ulong scratch_packs, global T* scratch
#define TEAM_ID (IN_PRIVATE ? get_global_id(0) : get_group_id(0))
#define EACH_JOB(job) EACH_JOB_OF(TEAM_ID, job)

#if IN_PRIVATE || IN_LOCAL
#define WORKSPACE(w) SPACE Pack packs[CAPACITY]; local T exchange[TEAM]; const Workspace w = {packs, SIZE(pitch, PITCH), exchange}
#else
#define WORKSPACE(w) local T exchange[TEAM]; const Workspace w = {(global Pack*)scratch + TEAM_ID * scratch_packs, pitch, exchange}
#endif

INLINE void load(Workspace w, uint first_column, Matrix from, uint part, uint rows, uint columns) {
  SHARE_CELLS(p, PACKS_FOR(rows), j, columns) {
    T values[WIDTH];
#pragma unroll
    for (uint at = 0; at < WIDTH; at++) values[at] = p * WIDTH + at < rows ? element_of(from, part, p * WIDTH + at, j) : 0;
    COLUMN(w, first_column + j)[p] = PACK_OF(values);
  }
}

INLINE void store(Workspace w, Matrix to, uint rows, uint columns) {
  SHARE_CELLS(p, PACKS_FOR(rows), j, columns) {
    const union { Pack whole; T values[WIDTH]; } pack = {COLUMN(w, j)[p]};
#pragma unroll
    for (uint at = 0; at < WIDTH; at++) if (p * WIDTH + at < rows) ELEMENT(to, p * WIDTH + at, j) = pack.values[at];
  }
}

// The numbers of a pack's rows.
INLINE Pack rows_of(uint p) {
  const T counting[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return (T)(p * WIDTH) + PACK_OF(counting);
}

// One pack from this row on, and another above it.
INLINE Pack from_row(uint row, uint p, Pack from, Pack above) { return rows_of(p) >= (T)row ? from : above; }

// The sum of the products of some rows of two columns, in parts that `lanes_sum` adds up.
INLINE Pack products_of(SPACE const Pack* x, SPACE const Pack* y, uint first_row, uint end_row) {
  Pack products = 0;
  SHARE_PACKS(p, first_row, end_row) products += x[p] * y[p];
  return products;
}

INLINE Pack greater(Pack a, Pack b) { return b > a ? b : a; }

INLINE T total_of_pack(Pack x, bool is_sum) {
#if WIDTH == 16
  const VECTOR(T, 8) eight = COMBINED(is_sum, x.lo, x.hi);
#elif WIDTH == 8
  const Pack eight = x;
#endif
#if WIDTH >= 8
  const VECTOR(T, 4) four = COMBINED(is_sum, eight.lo, eight.hi);
#elif WIDTH == 4
  const Pack four = x;
#endif
#if WIDTH >= 4
  const VECTOR(T, 2) two = COMBINED(is_sum, four.lo, four.hi);
#elif WIDTH == 2
  const Pack two = x;
#endif
#if WIDTH >= 2
  return COMBINED(is_sum, two.x, two.y);
#else
  return x;
#endif
}

INLINE T lanes_sum(Workspace w, Pack x) { return total_of(w.exchange, total_of_pack(x, true), true, LANES); }
INLINE T team_sum(Workspace w, Pack x) { return total_of(w.exchange, total_of_pack(x, true), true, TEAM); }
INLINE T team_max(Workspace w, Pack x) { return total_of(w.exchange, total_of_pack(x, false), false, TEAM); }

// The greatest magnitude in a column, from some row on.
INLINE T largest_in(Workspace w, uint j, uint first_row, uint rows) {
  Pack largest = 0;
  TEAM_PACKS(p, first_row, rows) largest = greater(largest, from_row(first_row, p, fabs(COLUMN(w, j)[p]), 0));
  return team_max(w, largest);
}
