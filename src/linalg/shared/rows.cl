// A GPU's team of LANES work-items keeps a narrow matrix in its registers. Each has HELD rows of COLUMNS elements, padded
// with zeros. A work-group has one or more teams, and each has one job.
//
// Registers have no index, so a loop over the columns cannot name the kth. Each step therefore works on the first, and
// `advance` rotates the rows by one place. After COLUMNS steps, every element is back where it began.

#define TEAMS (GROUP / LANES)
#define TEAM (local_id() / LANES)
#define LANE (local_id() % LANES)
#define ROW(held) ((held) * LANES + LANE)
#define UNROLLED(i, count) _Pragma("unroll") for (uint i = 0; i < (count); i++)

// A team that is left over goes through the last job's steps with no rows, since it must meet the others at each barrier.
#define TEAM_ID ((ulong)get_group_id(0) * TEAMS + TEAM)
#define OWN_JOB min(TEAM_ID, jobs - 1)
#define UNLESS_IDLE(size) (TEAM_ID < jobs ? (size) : 0)

typedef VECTOR(T, WIDTH) Pack;
#define PACKS (COLUMNS / WIDTH)

INLINE void write_row(local Pack* to, const T* row) { UNROLLED(p, PACKS) to[p] = VECTOR(vload, WIDTH)(p, row); }
INLINE void read_row(T* row, local const Pack* from) { UNROLLED(p, PACKS) VECTOR(vstore, WIDTH)(from[p], p, row); }

INLINE Matrix transposed(Matrix m) { return (Matrix){m.first, m.per_column, m.per_row}; }

INLINE bool has_packs(Matrix m, uint columns) {
  return m.per_column == 1 && (m.per_row | columns) % WIDTH == 0 && (size_t)m.first % sizeof(Pack) == 0;
}

INLINE void load_row(T* row, Matrix from, uint i, uint rows, uint columns) {
  UNROLLED(j, COLUMNS) row[j] = 0;
  if (i >= rows) return;
  global const T* first = &ELEMENT(from, i, 0);
  if (has_packs(from, columns)) {
    UNROLLED(p, PACKS) if (p * WIDTH < columns) VECTOR(vstore, WIDTH)(((global const Pack*)first)[p], p, row);
  } else UNROLLED(j, COLUMNS) if (j < columns) row[j] = first[j * from.per_column];
}

INLINE void store_row(const T* row, Matrix to, uint i, uint rows, uint columns) {
  if (i >= rows) return;
  global T* first = &ELEMENT(to, i, 0);
  if (has_packs(to, columns)) {
    UNROLLED(p, PACKS) if (p * WIDTH < columns) ((global Pack*)first)[p] = VECTOR(vload, WIDTH)(p, row);
  } else UNROLLED(j, COLUMNS) if (j < columns) first[j * to.per_column] = row[j];
}

// Takes `factor` times another row from this one, and moves it to the left. `finished` replaces its first element, and
// comes in on the right. The other row must have zeros in the columns that are finished.
INLINE void advance(T* row, T factor, const T* other, T finished) {
  UNROLLED(j, COLUMNS - 1) row[j] = row[j + 1] - factor * other[j + 1];
  row[COLUMNS - 1] = finished;
}
